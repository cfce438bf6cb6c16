#include <fmt/format.h>

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/text/scalars.hpp"

namespace iskra::io {
namespace {
namespace chrono = std::chrono;

char* write(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

constexpr std::uint64_t kHundredMillion = 100'000'000;
constexpr std::uint64_t kZeros = 0x3030303030303030;

/// The eight digits of `value` in the bytes of a word, the first the lowest.
[[gnu::always_inline]] inline std::uint64_t digitsOf(std::uint64_t value) {
  const std::uint64_t fours = value / 10'000 | value % 10'000 << 32;
  const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
  return tens | (twos - 10 * tens) << 8;
}

/// The last `count` of those.
char* writeDigits(char* out, std::uint64_t digits, int count) {
  boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(out),
                                  (digits + kZeros) >> (64 - 8 * count));
  return out + count;
}

template <int Digits>
char* writePadded(char* out, std::uint64_t value) {
  if constexpr (Digits == 2) return writeDigits(out, value / 10 << 48 | value % 10 << 56, 2);
  return writeDigits(out, digitsOf(value), Digits);
}

char* writeUnsigned(char* out, std::uint64_t value) {
  if (value >= kHundredMillion)
    return writePadded<8>(writeUnsigned(out, value / kHundredMillion), value % kHundredMillion);
  const std::uint64_t digits = digitsOf(value);
  return writeDigits(out, digits, 8 - std::countr_zero(digits | std::uint64_t{1} << 56) / 8);
}

struct Decimal {
  std::uint64_t digits;
  int exponent;
};

/// The shortest decimal that reads back as a number from 0.001 to 10^7, and of those the nearest.
/// In this range all the arithmetic is exact in 128 bits.
Decimal shortestDecimal(double size) {
  static constexpr auto kPowers = [] {
    std::array<std::uint64_t, 20> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  constexpr std::uint64_t kImplicitOne = std::uint64_t{1} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(size);
  const int shift = 1075 - static_cast<int>(bits >> 52);
  // With so many places, neighbouring doubles are from one to ten units apart.
  const int places = (shift * 1233 >> 12) + 1;
  const std::uint64_t gap = kPowers[static_cast<std::size_t>(places)];
  const __uint128_t scaled = __uint128_t{(bits & (kImplicitOne - 1)) | kImplicitOne} * gap;
  // So at most one multiple of ten is nearer to this one than to those.
  Decimal tens{static_cast<std::uint64_t>((scaled + gap / 2) >> shift) / 10, 1 - places};
  if (10 * tens.digits > static_cast<std::uint64_t>((scaled - gap / 2) >> shift)) {
    for (; tens.digits % 10 == 0; ++tens.exponent) tens.digits /= 10;
    return tens;
  }
  const std::uint64_t isOdd = static_cast<std::uint64_t>(scaled >> shift) & 1;
  const std::uint64_t belowHalf = (std::uint64_t{1} << (shift - 1)) - 1;
  return {static_cast<std::uint64_t>((scaled + belowHalf + isOdd) >> shift), -places};
}

/// For a number from 0.001 to 10^7 that is not whole.
char* writeFraction(char* out, double size) {
  constexpr std::ptrdiff_t kPlaces = 24;
  const auto [digits, exponent] = shortestDecimal(size);
  std::array<char, 2 * kPlaces> padded{};
  char* end = writeDigits(padded.data(), digits / kHundredMillion / kHundredMillion << 56, 8);
  end = writePadded<8>(writePadded<8>(end, digits / kHundredMillion % kHundredMillion),
                       digits % kHundredMillion);
  out = write(writeUnsigned(out, static_cast<std::uint32_t>(size)), ".");
  std::memcpy(out, end + exponent, kPlaces);
  return out - exponent;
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
  *out = '-';
  const auto bits = static_cast<std::uint64_t>(value);
  return writeUnsigned(out + (value < 0 ? 1 : 0), value < 0 ? 0 - bits : bits);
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
  if (static_cast<double>(scaled) / kScale != size) return writeFraction(out, size);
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
