#pragma once

#include "iskra/frame/column.hpp"

/// Spark's column functions. Where one takes a `Column`, a string is that column's name.
namespace iskra::functions {

using iskra::callFunction;
using iskra::col;
using iskra::lit;
using iskra::udf;

/// The value of the first true condition. Each value is computed only for the rows that take it.
class When : public Column {
 public:
  explicit When(std::vector<Column> parts);

  When when(const Column& condition, const Operand& value) const;
  Column otherwise(const Operand& value) const;

 private:
  /// Conditions and values by turns.
  std::vector<Column> parts_;
};
When when(const Column& condition, const Operand& value);

/// The first that is not null.
Column coalesce(const std::vector<Column>& columns);
/// These two skip nulls.
Column greatest(const std::vector<Column>& columns);
Column least(const std::vector<Column>& columns);
Column asc(const Column& column);
Column desc(const Column& column);

// Aggregates, for `agg` and `select`. They skip nulls, and all but the counts are null if no value
// is left.
Column count();
Column count(const Column& column);
Column countDistinct(const Column& column);
Column countDistinct(std::initializer_list<Column> columns);
Column sum(const Column& column);
Column avg(const Column& column);
Column mean(const Column& column);
Column min(const Column& column);
Column max(const Column& column);
/// Of the sample.
Column variance(const Column& column);
Column stddev(const Column& column);

// Maths. A logarithm of zero or less is null.
Column abs(const Column& number);
Column sqrt(const Column& number);
Column exp(const Column& number);
Column log(const Column& number);
Column log2(const Column& number);
Column log10(const Column& number);
Column log1p(const Column& number);
Column pow(const Column& base, const Operand& exponent);
Column sin(const Column& radians);
Column cos(const Column& radians);
Column tan(const Column& radians);
Column atan2(const Column& y, const Column& x);
Column signum(const Column& number);
Column floor(const Column& number);
Column ceil(const Column& number);
/// Halves go away from zero.
Column round(const Column& number, int decimals = 0);
/// False for null.
Column isnan(const Column& number);
/// Null where the divisor is zero.
Column tryDivide(const Column& dividend, const Operand& divisor);

// Text. Lengths and positions count characters, from 1.
Column length(const Column& text);
Column lower(const Column& text);
Column upper(const Column& text);
Column trim(const Column& text);
Column ltrim(const Column& text);
Column rtrim(const Column& text);
/// A negative `position` counts from the end.
Column substring(const Column& text, std::int64_t position, std::int64_t count);
/// Where `part` first is, or 0.
Column instr(const Column& text, const std::string& part);
Column replace(const Column& text, const std::string& from, const std::string& to);
/// Piece number `index`, or "" if there are fewer.
Column splitPart(const Column& text, const std::string& separator, std::int64_t index);
Column repeat(const Column& text, const Operand& count);
Column concat(const std::vector<Column>& columns);
/// Skips nulls.
Column concatWs(const std::string& separator, const std::vector<Column>& columns);

// Dates and timestamps, in UTC.
Column toDate(const Column& column);
Column toTimestamp(const Column& column);
Column year(const Column& date);
Column quarter(const Column& date);
Column month(const Column& date);
Column dayOfMonth(const Column& date);
/// Sunday is 1.
Column dayOfWeek(const Column& date);
Column dayOfYear(const Column& date);
Column hour(const Column& time);
Column minute(const Column& time);
Column second(const Column& time);
Column unixTimestamp(const Column& time);
Column dateAdd(const Column& date, const Operand& days);
Column dateSub(const Column& date, const Operand& days);
/// A day that the month lacks becomes its last.
Column addMonths(const Column& date, const Operand& months);
Column dateDiff(const Column& end, const Column& start);

// Arrays, maps and structs. `Column::getItem` and `getField` take them apart.

Column array(const std::vector<Column>& columns);
/// Of keys and values by turns.
Column createMap(const std::vector<Column>& columns);
/// Spark's `struct`, which is a keyword in C++. Each field has its column's name.
Column structOf(const std::vector<Column>& columns);
Column size(const Column& arrayOrMap);
/// An array's element, counted from 1 or from -1 at the end, or a map's value.
Column elementAt(const Column& arrayOrMap, const Operand& key);

}  // namespace iskra::functions
