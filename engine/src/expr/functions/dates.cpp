#include <chrono>

#include "expr/functions/kernels.hpp"
#include "expr/registry.hpp"
#include "expr/resolve.hpp"

// Times are in UTC.
namespace iskra::expr {
namespace {
namespace chrono = std::chrono;
using enum DataType::Kind;
using std::int32_t;
using std::int64_t;

constexpr int64_t kPerSecond = 1'000'000;

chrono::sys_days dayOf(Date date) { return chrono::sys_days(chrono::days(date.days)); }
chrono::year_month_day calendarOf(Date date) { return dayOf(date); }
int32_t monthOf(Date date) { return static_cast<int32_t>(unsigned{calendarOf(date).month()}); }
int64_t sinceMidnight(Timestamp time) {
  return time.micros - time.date().days * Timestamp::kPerDay;
}
int32_t secondOfDay(Timestamp time) {
  return static_cast<int32_t>(sinceMidnight(time) / kPerSecond);
}

constexpr int64_t kFirstDay = -719'528;  // 0000-01-01
constexpr int64_t kLastDay = 2'932'896;  // 9999-12-31

[[noreturn]] void failOutOfYears() { fail("the result leaves the years 0 to 9999; add less"); }

Date plusDays(Date start, Int128 days) {
  const Int128 result = start.days + days;
  if (result < kFirstDay || result > kLastDay) failOutOfYears();
  return {static_cast<int64_t>(result)};
}

/// A day that the month lacks becomes its last.
Date plusMonths(Date start, Int128 months) {
  const chrono::year_month_day day = calendarOf(start);
  const Int128 month = Int128{int{day.year()}} * 12 + unsigned{day.month()} - 1 + months;
  if (month < 0 || month / 12 > 9999) failOutOfYears();
  const chrono::year_month_day last =
      chrono::year(static_cast<int>(month / 12)) / static_cast<int>(month % 12 + 1) / chrono::last;
  return {chrono::sys_days(last.year() / last.month() / std::min(day.day(), last.day()))
              .time_since_epoch()
              .count()};
}

Timestamp plusMicros(Timestamp start, Int128 micros) {
  const Int128 result = start.micros + micros;
  if (result < kFirstDay * Timestamp::kPerDay || result >= (kLastDay + 1) * Timestamp::kPerDay)
    failOutOfYears();
  return {static_cast<int64_t>(result)};
}

Timestamp plusMonths(Timestamp start, Int128 months) {
  return {plusMonths(start.date(), months).days * Timestamp::kPerDay + sinceMidnight(start)};
}

/// A date or time moved forwards, or with a `Sign` of -1 backwards, by `step`.
template <int Sign>
std::optional<Signature> shifting(const DataType& start, const DataType& step,
                                  const Value* constant) {
  if (start == kDate && isIntegral(step))
    return signatureOf([](Date date, int64_t days) { return plusDays(date, Int128{Sign} * days); });
  if (start == kDate && step == kYearMonthInterval)
    return signatureOf(
        [](Date date, YearMonthInterval by) { return plusMonths(date, Int128{Sign} * by.months); });
  if (!isDatetime(start) || !isInterval(step)) return std::nullopt;
  if (start == kDate && constant != nullptr && !constant->isNull() &&
      constant->get<DayTimeInterval>().micros % Timestamp::kPerDay == 0)
    return signatureOf([](Date date, DayTimeInterval by) {
      return plusDays(date, Sign * (by.micros / Timestamp::kPerDay));
    });
  const DataType type = start == kDate ? DataType(kTimestamp) : start;
  Signature signature = step == kDayTimeInterval
                            ? signatureOf(
                                  [](Timestamp time, DayTimeInterval by) {
                                    return plusMicros(time, Int128{Sign} * by.micros);
                                  },
                                  type)
                            : signatureOf(
                                  [](Timestamp time, YearMonthInterval by) {
                                    return plusMonths(time, Int128{Sign} * by.months);
                                  },
                                  type);
  signature.parameters[0] = type;
  return signature;
}

std::optional<Signature> laterBy(const Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  const auto by = [&](std::size_t step) {
    const DataType& type = arguments.type(step);
    return shifting<1>(arguments.type(1 - step), type == kNull ? DataType(kDayTimeInterval) : type,
                       arguments.constant(step));
  };
  if (auto signature = by(1)) return signature;
  auto mirrored = by(0);
  if (!mirrored) return std::nullopt;
  std::ranges::reverse(mirrored->parameters);
  mirrored->kernel = [kernel = mirrored->kernel](Inputs in, const RecordBatch& batch) {
    return kernel(std::array{in[1], in[0]}, batch);
  };
  return mirrored;
}

std::optional<Signature> earlierOrBetween(const Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  const auto isTime = [](const DataType& type) {
    return isDatetime(type) || type == kString || type == kNull;
  };
  if (!isTime(arguments.type(0)) || !isTime(arguments.type(1)) ||
      !isDatetime(arguments.commonType()))
    return shifting<-1>(arguments.type(0), arguments.type(1), arguments.constant(1));
  return signatureOf([](Timestamp end, Timestamp start) {
    DayTimeInterval between;
    if (__builtin_sub_overflow(end.micros, start.micros, &between.micros))
      fail("the interval is too long");
    return between;
  });
}

}  // namespace

void addDates(Registry& registry) {
  registry.addOverload("+", "", laterBy);
  registry.addOverload("-", "", earlierOrBetween);
  registry.addExpansion("to_date", "The date of a text or a time.", 1,
                        [](const Exprs& in) { return castTo(in[0], kDate); });
  registry.addExpansion("to_timestamp", "The time of a text, a date or a number of seconds.", 1,
                        [](const Exprs& in) { return castTo(in[0], kTimestamp); });

  registry.add("year", "The year of a date.",
               [](Date date) noexcept { return int32_t{calendarOf(date).year()}; });
  registry.add("quarter", "The quarter of a date, from 1.",
               [](Date date) noexcept { return (monthOf(date) + 2) / 3; });
  registry.add("month", "The month of a date, from 1.",
               [](Date date) noexcept { return monthOf(date); });
  registry.add("dayofmonth", "The day of the month.", [](Date date) noexcept {
    return static_cast<int32_t>(unsigned{calendarOf(date).day()});
  });
  registry.add("dayofweek", "The day of the week. Sunday is 1.", [](Date date) noexcept {
    return static_cast<int32_t>(chrono::weekday(dayOf(date)).c_encoding() + 1);
  });
  registry.add("dayofyear", "The day of the year, from 1.", [](Date date) noexcept {
    return static_cast<int32_t>(
        (dayOf(date) - chrono::sys_days(calendarOf(date).year() / 1 / 1)).count() + 1);
  });
  registry.add("hour", "The hour of a time.",
               [](Timestamp time) noexcept { return secondOfDay(time) / 3600; });
  registry.add("minute", "The minute of a time.",
               [](Timestamp time) noexcept { return secondOfDay(time) / 60 % 60; });
  registry.add("second", "The second of a time.",
               [](Timestamp time) noexcept { return secondOfDay(time) % 60; });
  registry
      .add("unix_timestamp", "The whole seconds since the start of 1970.",
           [](Timestamp time) noexcept { return time.micros / kPerSecond; })
      .print = printedAs("unix_timestamp({}, yyyy-MM-dd HH:mm:ss)");

  registry.add("date_add", "The date so many days later.",
               [](Date date, int64_t days) { return plusDays(date, days); });
  registry.add("date_sub", "The date so many days earlier.",
               [](Date date, int64_t days) { return plusDays(date, -Int128{days}); });
  registry.add("add_months", "The date so many months later, or that month's last day.",
               [](Date date, int64_t months) { return plusMonths(date, months); });
  registry.add(
      "datediff", "The days from the second date to the first.",
      [](Date end, Date start) noexcept { return static_cast<int32_t>(end.days - start.days); });
}

}  // namespace iskra::expr
