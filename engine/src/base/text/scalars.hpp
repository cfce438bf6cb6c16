#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

/// Numbers, dates and booleans as people write them.
namespace iskra::io {

/// Also of no-break spaces.
std::string_view trimSpaces(std::string_view text);
/// A quick way to tell that `trimSpaces` leaves most texts alone. `text` must not be empty.
inline bool mayHaveSpaces(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  const auto last = static_cast<unsigned char>(text.back());
  return std::min(first, last) <= ' ' || first == 0xC2 || last == 0xA0;
}

/// "NA", "null", "-", a spreadsheet's error such as "#DIV/0!", and the like.
bool isMissingMarker(std::string_view text);

/// "true" or "false", in any letter case. It does not branch on which.
inline std::optional<bool> parseBoolean(std::string_view text) {
  if (text.size() - 4 > 1) return std::nullopt;
  const auto fourAt = [](const char* letters) {
    std::uint32_t word = 0;
    std::memcpy(&word, letters, sizeof word);
    return word | 0x20202020;
  };
  const bool isTrue = text.size() == 4;
  const char* const word = &"falsetrue"[5 * int{isTrue}];
  if (fourAt(text.data()) != fourAt(word) || (text.back() | 0x20) != 'e') return std::nullopt;
  return isTrue;
}

struct Number {
  double value = 0;
  /// Set if it is written as a whole number that fits in 64 bits.
  std::optional<std::int64_t> integer{};
  /// Too large for its type, so more likely a code than an amount.
  bool overflows = false;
  /// Has a leading zero and no decimal mark, as a postcode may.
  bool padded = false;
  bool grouped = false;
  /// A bit for the currency sign that it has, if any.
  unsigned currency = 0;
  bool isPercent = false;
  /// Negative as accountants write it: "(12)" or "12-".
  bool isDebit = false;
};

/// With `decimal` as the decimal mark. If `formatted`, it may have a currency or percent sign,
/// brackets or a minus after it, and thousands set apart by the other of point and comma, a space
/// or an apostrophe.
std::optional<Number> parseNumber(std::string_view text, char decimal = '.',
                                  bool formatted = false);

/// A quicker way to the double or integer of a text without spaces, a plus or any formatting.
template <typename T>
std::optional<T> parseBare(std::string_view text);

struct Moment {
  /// Since 1970, in UTC.
  std::int64_t micros = 0;
  /// The date as it was written, whatever its time zone.
  std::int32_t days = 0;
  std::int16_t year = 0;
  bool hasTime = false;
  bool hasShortYear = false;
  /// The seconds by which the time as it was written is ahead of UTC.
  std::int32_t offset = 0;
};

/// As in POSIX.
inline constexpr int kFirstShortYear = 1969;

/// Year first, or with the month's name, or else in the order that `dayFirst` gives. A year of
/// two digits is one of the hundred from `firstYear` on.
std::optional<Moment> parseMoment(std::string_view text, bool dayFirst,
                                  int firstYear = kFirstShortYear);
/// Much faster than `parseMoment`, for a date of ten characters in numbers and an optional
/// "hh:mm:ss". Without `dayFirst`, only for one that means the same in either order.
inline std::optional<Moment> parseFixedMoment(std::string_view text, std::optional<bool> dayFirst) {
  if (text.size() != 10 && text.size() != 19) return std::nullopt;
  unsigned largest = 0;
  const auto twoDigits = [&](std::size_t at) {
    const auto tens = static_cast<unsigned>(text[at] - '0');
    const auto units = static_cast<unsigned>(text[at + 1] - '0');
    largest = std::max({largest, tens, units});
    return 10 * tens + units;
  };
  const auto dateAt = [&](std::size_t year, std::size_t month, std::size_t day) {
    return std::chrono::year(static_cast<int>(100 * twoDigits(year) + twoDigits(year + 2))) /
           std::chrono::month(twoDigits(month)) / std::chrono::day(twoDigits(day));
  };
  std::chrono::year_month_day date{};
  if (text[4] == '-' && text[7] == '-') {
    date = dateAt(0, 5, 8);
  } else if (text[2] == text[5] &&
             (text[2] == '.' || (dayFirst && (text[2] == '/' || text[2] == '-')))) {
    date = text[2] == '.' || *dayFirst ? dateAt(6, 3, 0) : dateAt(6, 0, 3);
  }
  Moment moment{.hasTime = text.size() > 10};
  if (moment.hasTime) {
    const std::array time{twoDigits(11), twoDigits(14), twoDigits(17)};
    if ((text[10] != ' ' && text[10] != 'T') || text[13] != ':' || text[16] != ':' ||
        time[0] > 23 || std::max(time[1], time[2]) > 59)
      return std::nullopt;
    moment.micros = std::int64_t{(time[0] * 60 + time[1]) * 60 + time[2]} * 1'000'000;
  }
  if (largest > 9 || !date.ok()) return std::nullopt;
  const std::chrono::days days = std::chrono::sys_days(date).time_since_epoch();
  moment.micros += std::chrono::microseconds(days).count();
  moment.days = static_cast<std::int32_t>(days.count());
  moment.year = static_cast<std::int16_t>(int{date.year()});
  return moment;
}

/// For casts: what `parseMoment` reads the same in either order, and Spark's forms such as "2024",
/// "2024-02-29 13" and "2024-02-29 13:05:06 Europe/Paris". Guessing a column's type must not use
/// it, since it takes numbers for years.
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
