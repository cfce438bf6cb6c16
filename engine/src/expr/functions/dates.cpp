#include <chrono>

#include "frame/kernels.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra::functions {
namespace {
namespace chrono = std::chrono;

chrono::sys_days dayOf(Date date) { return chrono::sys_days(chrono::days(date.days)); }

template <typename Part>
Column calendarPart(std::string_view name, const Column& date, Part part) {
  const auto kernel = [part](std::span<const ColumnPtr> in, const RecordBatch&) {
    return detail::mapAllRows(DataType::kInteger, in,
                              [part, days = in[0]->integers.data()](std::size_t row) {
                                return std::int64_t{part(dayOf({days[row]}))};
                              });
  };
  return detail::typedFunction(detail::callName(name, {date}), DataType::kInteger, {date},
                               {DataType::kDate}, kernel, false);
}

Column clockPart(std::string name, const Column& time, std::int64_t secondsEach,
                 std::int64_t wrap) {
  const auto part = [=](Timestamp value) {
    return (value.micros - value.date().days * Timestamp::kPerDay) / 1'000'000 / secondsEach % wrap;
  };
  return udf(part, std::move(name))(time);
}

}  // namespace

Column toDate(const Column& column) {
  return column.cast(DataType::kDate).alias(detail::callName("to_date", {column}));
}
Column toTimestamp(const Column& column) {
  return column.cast(DataType::kTimestamp).alias(detail::callName("to_timestamp", {column}));
}

Column year(const Column& date) {
  return calendarPart("year", date, [](chrono::year_month_day day) { return int{day.year()}; });
}
Column quarter(const Column& date) {
  return calendarPart("quarter", date, [](chrono::year_month_day day) {
    return static_cast<int>(unsigned{day.month()} + 2) / 3;
  });
}
Column month(const Column& date) {
  return calendarPart("month", date, [](chrono::year_month_day day) {
    return static_cast<int>(unsigned{day.month()});
  });
}
Column dayOfMonth(const Column& date) {
  return calendarPart("dayofmonth", date, [](chrono::year_month_day day) {
    return static_cast<int>(unsigned{day.day()});
  });
}
Column dayOfWeek(const Column& date) {
  return udf([](Date value) { return chrono::weekday(dayOf(value)).c_encoding() + 1; },
             "dayofweek")(date);
}
Column dayOfYear(const Column& date) {
  return calendarPart("dayofyear", date, [](chrono::year_month_day day) {
    return static_cast<int>(
               (chrono::sys_days(day) - chrono::sys_days(day.year() / 1 / 1)).count()) +
           1;
  });
}

Column hour(const Column& time) { return clockPart("hour", time, 3600, 24); }
Column minute(const Column& time) { return clockPart("minute", time, 60, 60); }
Column second(const Column& time) { return clockPart("second", time, 1, 60); }

Column unixTimestamp(const Column& time) {
  return toTimestamp(time)
      .cast(DataType::kInteger)
      .alias(detail::callName("unix_timestamp", {time}));
}

Column dateAdd(const Column& date, const Operand& days) {
  const auto add = [](Date start, int count) {
    constexpr std::int64_t kFirst = -719'528;  // 0000-01-01
    constexpr std::int64_t kLast = 2'932'896;  // 9999-12-31
    const Date result{start.days + count};
    if (result.days < kFirst || result.days > kLast)
      fail("adding {} days leaves the years 0 to 9999; add fewer", count);
    return result;
  };
  return udf(add, "date_add")(date, days);
}

Column dateDiff(const Column& end, const Column& start) {
  return udf([](Date last, Date first) { return last.days - first.days; }, "datediff")(end, start);
}

}  // namespace iskra::functions
