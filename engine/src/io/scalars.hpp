#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Numbers, dates and booleans as people write them.
namespace iskra::io {

std::string_view trimSpaces(std::string_view text);

/// "NA", "null", "-" and the like.
bool isMissingMarker(std::string_view text);

std::optional<bool> parseBoolean(std::string_view text);

struct Number {
  double value = 0;
  /// Set if it is written as a whole number that fits in 64 bits.
  std::optional<std::int64_t> integer{};
  /// Digits with a leading zero, or too many of them: more likely a code than an amount.
  bool isCode = false;
  bool grouped = false;
  /// A bit for the currency sign that it has, if any.
  unsigned currency = 0;
};

/// With `decimal` as the decimal mark. If `formatted`, it may have a currency sign, and thousands
/// set apart by the other of point and comma, a space or an apostrophe.
std::optional<Number> parseNumber(std::string_view text, char decimal = '.',
                                  bool formatted = false);

/// A quicker way to the double or integer of a text without spaces, a plus or any formatting.
template <typename T>
std::optional<T> parseBare(std::string_view text);

struct Moment {
  /// Since 1970, in UTC.
  std::int64_t micros = 0;
  bool hasTime = false;
};

/// Year first, or with the month's name, or else in the order that `dayFirst` gives.
std::optional<Moment> parseMoment(std::string_view text, bool dayFirst);
/// The days of exactly "yyyy-mm-dd", much faster than `parseMoment`.
inline std::optional<std::int64_t> parseIsoDate(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  unsigned largest = 0;
  const auto twoDigits = [&](std::size_t at) {
    const auto tens = static_cast<unsigned>(text[at] - '0');
    const auto units = static_cast<unsigned>(text[at + 1] - '0');
    largest = std::max({largest, tens, units});
    return 10 * tens + units;
  };
  const std::chrono::year_month_day date{
      std::chrono::year(static_cast<int>(100 * twoDigits(0) + twoDigits(2))),
      std::chrono::month(twoDigits(5)), std::chrono::day(twoDigits(8))};
  if (largest > 9 || !date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}
/// Only what means the same in either order.
std::optional<Moment> parseClearMoment(std::string_view text);

/// Each of these needs room for `kLongestScalar` characters, and returns the end of its text.
inline constexpr std::size_t kLongestScalar = 48;
char* writeInteger(char* out, std::int64_t value);
/// As Java writes it, such as "80.0" or "1.0E7".
char* writeDouble(char* out, double value);
char* writeDate(char* out, std::int64_t days);
char* writeTimestamp(char* out, std::int64_t micros);

/// The number of characters in UTF-8 text, and the offset of character number `index`.
std::size_t countCharacters(std::string_view text);
std::size_t characterOffset(std::string_view text, std::size_t index);

}  // namespace iskra::io
