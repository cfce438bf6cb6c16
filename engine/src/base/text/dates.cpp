#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/text/scalars.hpp"

namespace iskra::io {
namespace {
namespace chrono = std::chrono;

constexpr std::int64_t kMicrosPerSecond = 1'000'000;

/// Reads a text from the left. Once something is not as expected, it stays failed.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool finished() const { return ok_ && rest_.empty(); }
  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  void require(bool condition) { ok_ = ok_ && condition; }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }
  bool atDigit() const { return peek() >= '0' && peek() <= '9'; }
  /// How many digits the last number had.
  int digits() const { return digits_; }

  bool skip(char wanted) {
    if (rest_.empty() || rest_.front() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int number(int fewest, int most) {
    int value = 0;
    for (digits_ = 0; digits_ < most && atDigit(); ++digits_, rest_.remove_prefix(1))
      value = 10 * value + (peek() - '0');
    require(digits_ >= fewest);
    return value;
  }

  /// The next letters, in lower case.
  std::string word() {
    constexpr std::size_t kLongest = 10;
    std::string letters;
    for (; letters.size() < kLongest && (peek() | 0x20) >= 'a' && (peek() | 0x20) <= 'z';
         rest_.remove_prefix(1)) {
      letters += static_cast<char>(peek() | 0x20);
    }
    return letters;
  }

 private:
  std::string_view rest_;
  int digits_ = 0;
  bool ok_ = true;
};

int monthName(Cursor& in) {
  constexpr std::array<std::string_view, 12> kMonths{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const std::string word = in.word();
  const auto* const found =
      std::ranges::find_if(kMonths, [&](std::string_view name) { return name.starts_with(word); });
  in.require(word.size() >= 3);
  in.skip('.');
  return static_cast<int>(found - kMonths.begin()) + 1;
}

int trailingYear(Cursor& in) {
  const int year = in.number(2, 4);
  in.require(in.digits() != 3);
  return year;
}

struct Day {
  int year = 0;
  int month = 0;
  int day = 0;
  bool hasShortYear = false;
};

Day readDay(Cursor& in, bool dayFirst) {
  Day date;
  if (!in.atDigit()) {  // "Jan 5, 2020"
    date.month = monthName(in);
    in.require(in.skip(' ') || in.skip('-'));
    date.day = in.number(1, 2);
    in.skip(',');
    in.require(in.skip(' ') || in.skip('-'));
    date.year = trailingYear(in);
    date.hasShortYear = in.digits() == 2;
    return date;
  }
  const int first = in.number(1, 4);
  const int firstDigits = in.digits();
  const char mark = in.peek();
  in.require(firstDigits != 3 && (in.skip('-') || in.skip('/') || in.skip('.') || in.skip(' ')));
  if (!in.ok()) return date;
  const bool named = !in.atDigit();
  const int second = named ? monthName(in) : in.number(1, 2);
  const int secondDigits = in.digits();
  in.require(in.skip(mark) && (named || mark != ' '));
  if (firstDigits == 4) return {first, second, in.number(1, 2)};
  const int year = trailingYear(in);
  // "1.2.10" and "10-11-12" are more often versions and codes.
  in.require(named || in.digits() == 4 || mark == '/' ||
             (mark == '.' && firstDigits + secondDigits == 4));
  // No one writes the month first with points.
  const bool startsWithDay = named || dayFirst || mark == '.';
  return {year, startsWithDay ? second : first, startsWithDay ? first : second, in.digits() == 2};
}

/// Moves `moment` on from its midnight.
void addTime(Cursor& in, Moment& moment) {
  int hour = in.number(1, 2);
  in.require(in.skip(':'));
  const int minute = in.number(2, 2);
  const int second = in.skip(':') ? in.number(2, 2) : 0;
  std::int64_t micros = 0;
  if (in.skip('.')) {
    micros = in.number(1, 6);
    for (int digits = in.digits(); digits < 6; ++digits) micros *= 10;
    in.number(0, 3);
  }
  in.require(hour < 24 && minute < 60 && second < 60);
  in.skip(' ');
  if (const std::string word = in.word(); word == "am" || word == "pm") {
    in.require(hour >= 1 && hour <= 12);
    hour = hour % 12 + (word == "pm" ? 12 : 0);
  } else {
    in.require(word.empty() || word == "z" || word == "utc" || word == "gmt");
  }
  if (const int sign = in.skip('+') ? 1 : in.skip('-') ? -1 : 0) {
    moment.offset = sign * 3600 * in.number(2, 2);
    if (in.skip(':') || in.atDigit()) moment.offset += sign * 60 * in.number(2, 2);
  }
  moment.micros += ((hour * 60 + minute) * 60 + second - moment.offset) * kMicrosPerSecond + micros;
}

/// The seconds east of UTC in "+1", "-05:30" or "+0530".
std::optional<std::int64_t> parseOffset(std::string_view text) {
  constexpr int kFarthest = 18 * 3600;
  Cursor in(text);
  const int sign = in.skip('-') ? -1 : 1;
  in.require(sign < 0 || in.skip('+'));
  const int hours = in.number(1, 2);
  const int minutes = in.skip(':') ? in.number(1, 2) : in.atDigit() ? in.number(2, 2) : 0;
  const int seconds = in.skip(':') ? in.number(2, 2) : 0;
  const int total = (hours * 60 + minutes) * 60 + seconds;
  if (!in.finished() || minutes > 59 || seconds > 59 || total > kFarthest) return std::nullopt;
  return sign * total;
}

/// Names become paths in the tz database, so a cell must not be able to name any other file.
bool isZoneName(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  const auto isUpper = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return !text.empty() && text.size() <= kLongest && isUpper(text[0]) &&
         std::ranges::all_of(text, [&](char next) {
           return isUpper(next) || (next >= 'a' && next <= 'z') || (next >= '0' && next <= '9') ||
                  std::string_view("/_+-").find(next) != std::string_view::npos;
         });
}

/// The seconds by which the clocks of `zone` were ahead of UTC when they showed `local`. A time
/// that they skipped or showed twice gets the offset from before the change, as in Spark.
std::optional<std::int64_t> offsetOf(std::string_view zone, chrono::seconds local) {
  if (zone.empty() || zone == "Z") return 0;
  for (const std::string_view prefix : {"UTC", "GMT", "UT", ""}) {
    if (zone == prefix) return 0;
    if (!zone.starts_with(prefix)) continue;
    if (const auto offset = parseOffset(zone.substr(prefix.size()))) return offset;
  }
  absl::TimeZone rules;
  if (!isZoneName(zone) || !absl::LoadTimeZone(std::string(zone), &rules)) return std::nullopt;
  return local.count() - absl::ToUnixSeconds(rules.At(absl::CivilSecond() + local.count()).pre);
}

/// Spark's form, "yyyy-m-d h:m:s.fraction zone", which may end after any of its parts.
std::optional<Moment> parseSparkMoment(std::string_view text) {
  Cursor in(text);
  std::array parts{in.number(4, 4), 1, 1, 0, 0, 0};
  std::size_t given = 1;
  for (const char mark : {'-', '-', ' ', ':', ':'}) {
    if (!in.skip(mark) && !(mark == ' ' && in.skip('T'))) break;
    parts.at(given++) = in.number(1, 2);
  }
  const auto [year, month, day, hour, minute, second] = parts;
  const bool hasSeconds = given == parts.size();
  std::int64_t micros = 0;
  if (hasSeconds && in.skip('.')) {
    micros = in.number(0, 6);
    for (int digits = in.digits(); digits < 6; ++digits) micros *= 10;
    while (in.atDigit()) in.number(1, 1);
  }
  const auto date = chrono::year(year) / month / day;
  if (!(hasSeconds ? in.ok() : in.finished()) || !date.ok() || hour > 23 || minute > 59 ||
      second > 59)
    return std::nullopt;
  const chrono::days days = chrono::sys_days(date).time_since_epoch();
  const chrono::seconds local = days + chrono::seconds((hour * 60 + minute) * 60 + second);
  const auto offset = offsetOf(trimSpaces(in.rest()), local);
  if (!offset) return std::nullopt;
  return Moment{.micros = (local.count() - *offset) * kMicrosPerSecond + micros,
                .days = static_cast<std::int32_t>(days.count()),
                .year = static_cast<std::int16_t>(year),
                .hasTime = given > 3,
                .offset = static_cast<std::int32_t>(*offset)};
}

}  // namespace

std::optional<Moment> parseMoment(std::string_view text, bool dayFirst, int firstYear) {
  Cursor in(text);
  Day day = readDay(in, dayFirst);
  if (day.hasShortYear) day.year = firstYear + (day.year + 100 - firstYear % 100) % 100;
  const auto date = chrono::year(day.year) / day.month / day.day;
  if (!in.ok() || !date.ok()) return std::nullopt;
  const chrono::days days = chrono::sys_days(date).time_since_epoch();
  Moment moment{.micros = chrono::microseconds(days).count(),
                .days = static_cast<std::int32_t>(days.count()),
                .year = static_cast<std::int16_t>(day.year),
                .hasShortYear = day.hasShortYear};
  in.skip(',');
  moment.hasTime = in.skip('T') || in.skip(' ');
  if (moment.hasTime) addTime(in, moment);
  return in.finished() && !text.ends_with(',') ? std::optional(moment) : std::nullopt;
}

std::optional<Moment> parseClearMoment(std::string_view text) {
  if (const auto fixed = parseFixedMoment(text, std::nullopt)) return fixed;
  const auto dayFirst = parseMoment(text, true);
  const auto monthFirst = parseMoment(text, false);
  if (!dayFirst && !monthFirst) return parseSparkMoment(text);
  return dayFirst && monthFirst && dayFirst->micros == monthFirst->micros ? dayFirst : std::nullopt;
}

}  // namespace iskra::io
