#include <fmt/compile.h>

#include <charconv>
#include <cmath>

#include "io/scalars.hpp"

namespace iskra::io {
namespace {
namespace chrono = std::chrono;

char* write(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

template <int Digits>
char* writePadded(char* out, std::uint32_t value) {
  for (int digit = Digits; digit-- > 0; value /= 10)
    out[digit] = static_cast<char>('0' + value % 10);
  return out + Digits;
}

char* writeScientific(char* out, double value) {
  char* const end =
      std::to_chars(out, out + kLongestScalar, value, std::chars_format::scientific).ptr;
  char* mark = std::find(out, end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  if (std::find(out, mark, '.') == mark) mark = write(mark, ".0");
  return writeInteger(write(mark, "E"), exponent);
}

}  // namespace

char* writeInteger(char* out, std::int64_t value) {
  return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

char* writeDouble(char* out, double value) {
  if (!std::isfinite(value))
    return write(out, std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
  const double size = std::abs(value);
  if (size != 0 && (size < 1e-3 || size >= 1e7)) return writeScientific(out, value);
  *out = '-';
  out += std::signbit(value) ? 1 : 0;
  // A decimal this short that reads back as the number is the shortest that does.
  constexpr std::uint32_t kScale = 10'000;
  const auto scaled = static_cast<std::int64_t>((2 * kScale * size + 1) / 2);
  if (static_cast<double>(scaled) / kScale != size)
    return fmt::format_to(out, FMT_COMPILE("{}"), size);
  const auto fraction = static_cast<std::uint32_t>(scaled % kScale);
  const int zeros = int{fraction % 10 == 0} + int{fraction % 100 == 0} + int{fraction % 1000 == 0};
  return writePadded<4>(write(writeInteger(out, scaled / kScale), "."), fraction) - zeros;
}

char* writeDate(char* out, std::int64_t days) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(days))};
  const int year = int{date.year()};
  out = year >= 0 && year <= 9999 ? writePadded<4>(out, static_cast<std::uint32_t>(year))
                                  : fmt::format_to(out, "{:04}", year);
  out = writePadded<2>(write(out, "-"), unsigned{date.month()});
  return writePadded<2>(write(out, "-"), unsigned{date.day()});
}

char* writeTimestamp(char* out, std::int64_t micros) {
  const chrono::microseconds since(micros);
  const auto days = chrono::floor<chrono::days>(since);
  const chrono::hh_mm_ss time(since - days);
  const auto part = [](auto duration) { return static_cast<std::uint32_t>(duration.count()); };
  out = writePadded<2>(write(writeDate(out, days.count()), " "), part(time.hours()));
  out = writePadded<2>(write(out, ":"), part(time.minutes()));
  out = writePadded<2>(write(out, ":"), part(time.seconds()));
  if (time.subseconds().count() == 0) return out;
  out = writePadded<6>(write(out, "."), part(time.subseconds()));
  while (out[-1] == '0') --out;
  return out;
}

}  // namespace iskra::io
