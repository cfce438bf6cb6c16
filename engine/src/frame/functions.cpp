#include "iskra/frame/functions.hpp"

// Spark's C++ names for the calls of the registry's functions.
namespace iskra::functions {
namespace {

Column call(std::string_view name, const auto&... arguments) {
  return callFunction(name, {Column(arguments)...});
}

Column distinctCount(const std::vector<Column>& columns) {
  const expr::ExprPtr plain = callFunction("count", columns).expr();
  return Column(std::make_shared<const expr::Expr>(
      expr::AggregateCall{plain->as<expr::AggregateCall>()->function, true}, plain->arguments));
}

std::vector<Column> followedBy(std::vector<Column> columns, const std::vector<Column>& more) {
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

}  // namespace

When::When(std::vector<Column> parts)
    : Column(callFunction("when", parts)), parts_(std::move(parts)) {}
When When::when(const Column& condition, const Operand& value) const {
  return When(followedBy(parts_, {condition, value}));
}
Column When::otherwise(const Operand& value) const {
  return callFunction("when", followedBy(parts_, {value}));
}
When when(const Column& condition, const Operand& value) { return When({condition, value}); }

Column coalesce(const std::vector<Column>& columns) { return callFunction("coalesce", columns); }
Column greatest(const std::vector<Column>& columns) { return callFunction("greatest", columns); }
Column least(const std::vector<Column>& columns) { return callFunction("least", columns); }
Column asc(const Column& column) { return column.asc(); }
Column desc(const Column& column) { return column.desc(); }

Column count() { return count(lit(1)); }
Column count(const Column& column) {
  return call("count", column.isReference() && column.name() == "*" ? lit(1) : column);
}
Column countDistinct(const Column& column) { return distinctCount({column}); }
Column countDistinct(std::initializer_list<Column> columns) { return distinctCount(columns); }
Column sum(const Column& column) { return call("sum", column); }
Column avg(const Column& column) { return call("avg", column); }
Column mean(const Column& column) { return avg(column); }
Column min(const Column& column) { return call("min", column); }
Column max(const Column& column) { return call("max", column); }
Column variance(const Column& column) { return call("variance", column); }
Column stddev(const Column& column) { return call("stddev", column); }

Column abs(const Column& number) { return call("abs", number); }
Column sqrt(const Column& number) { return call("sqrt", number); }
Column exp(const Column& number) { return call("exp", number); }
Column log(const Column& number) { return call("ln", number); }
Column log2(const Column& number) { return call("log2", number); }
Column log10(const Column& number) { return call("log10", number); }
Column log1p(const Column& number) { return call("log1p", number); }
Column pow(const Column& base, const Operand& exponent) { return call("power", base, exponent); }
Column sin(const Column& radians) { return call("sin", radians); }
Column cos(const Column& radians) { return call("cos", radians); }
Column tan(const Column& radians) { return call("tan", radians); }
Column atan2(const Column& y, const Column& x) { return call("atan2", y, x); }
Column signum(const Column& number) { return call("signum", number); }
Column floor(const Column& number) { return call("floor", number); }
Column ceil(const Column& number) { return call("ceil", number); }
Column round(const Column& number, int decimals) { return call("round", number, lit(decimals)); }
Column isnan(const Column& number) { return call("isnan", number); }
Column tryDivide(const Column& dividend, const Operand& divisor) {
  return call("try_divide", dividend, divisor);
}

Column length(const Column& text) { return call("length", text); }
Column lower(const Column& text) { return call("lower", text); }
Column upper(const Column& text) { return call("upper", text); }
Column trim(const Column& text) { return call("trim", text); }
Column ltrim(const Column& text) { return call("ltrim", text); }
Column rtrim(const Column& text) { return call("rtrim", text); }
Column substring(const Column& text, std::int64_t position, std::int64_t count) {
  return call("substring", text, lit(position), lit(count));
}
Column instr(const Column& text, const std::string& part) { return call("instr", text, lit(part)); }
Column replace(const Column& text, const std::string& from, const std::string& to) {
  return call("replace", text, lit(from), lit(to));
}
Column splitPart(const Column& text, const std::string& separator, std::int64_t index) {
  return call("split_part", text, lit(separator), lit(index));
}
Column repeat(const Column& text, const Operand& count) { return call("repeat", text, count); }
Column concat(const std::vector<Column>& columns) { return callFunction("concat", columns); }
Column concatWs(const std::string& separator, const std::vector<Column>& columns) {
  return callFunction("concat_ws", followedBy({lit(separator)}, columns));
}

Column toDate(const Column& column) { return call("to_date", column); }
Column toTimestamp(const Column& column) { return call("to_timestamp", column); }
Column year(const Column& date) { return call("year", date); }
Column quarter(const Column& date) { return call("quarter", date); }
Column month(const Column& date) { return call("month", date); }
Column dayOfMonth(const Column& date) { return call("dayofmonth", date); }
Column dayOfWeek(const Column& date) { return call("dayofweek", date); }
Column dayOfYear(const Column& date) { return call("dayofyear", date); }
Column hour(const Column& time) { return call("hour", time); }
Column minute(const Column& time) { return call("minute", time); }
Column second(const Column& time) { return call("second", time); }
Column unixTimestamp(const Column& time) { return call("unix_timestamp", time); }
Column dateAdd(const Column& date, const Operand& days) { return call("date_add", date, days); }
Column dateSub(const Column& date, const Operand& days) { return call("date_sub", date, days); }
Column addMonths(const Column& date, const Operand& months) {
  return call("add_months", date, months);
}
Column dateDiff(const Column& end, const Column& start) { return call("datediff", end, start); }

Column array(const std::vector<Column>& columns) { return callFunction("array", columns); }
Column createMap(const std::vector<Column>& columns) { return callFunction("map", columns); }
Column size(const Column& arrayOrMap) { return call("size", arrayOrMap); }
Column elementAt(const Column& arrayOrMap, const Operand& key) {
  return call("element_at", arrayOrMap, key);
}

Column structOf(const std::vector<Column>& columns) {
  std::vector<Column> parts;
  std::string names;
  for (const Column& column : columns) {
    const bool isNamed = column.isReference() || column.expr()->as<expr::Alias>() != nullptr;
    names += (parts.empty() ? "" : ", ") + column.name();
    parts.insert(
        parts.end(),
        {lit(isNamed ? column.name() : fmt::format("col{}", parts.size() / 2 + 1)), column});
  }
  return callFunction("named_struct", parts).alias(fmt::format("struct({})", names));
}

}  // namespace iskra::functions
