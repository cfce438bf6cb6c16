#pragma once

#include "iskra/detail/expr/row_function.hpp"

namespace iskra {

class Operand;

/// An expression over a DataFrame's columns. A null operand gives null, except where noted.
/// Overflow, division by zero and a failed cast are errors, as in Spark's ANSI mode.
class Column {
 public:
  explicit Column(expr::ExprPtr expr) : expr_(std::move(expr)) {}
  /// The column of that name. "alias.name" is one of an aliased table, and "name.field" a field of
  /// a struct; backticks protect a point.
  Column(const char* name) : Column(std::string(name)) {}
  Column(const std::string& name);

  const expr::ExprPtr& expr() const { return expr_; }
  /// Its alias, or else the name that Spark gives it.
  std::string name() const { return nameOf(*expr_); }
  Column alias(std::string name) const;

  Column cast(const DataType& type) const;
  Column cast(std::string_view type) const { return cast(parseTypeName(type)); }
  /// Gives null where `cast` would fail.
  Column tryCast(const DataType& type) const;
  Column tryCast(std::string_view type) const { return tryCast(parseTypeName(type)); }

  Column isNull() const;
  Column isNotNull() const;
  Column isin(const std::vector<Value>& values) const;
  /// Includes both ends.
  Column between(const Operand& low, const Operand& high) const;
  /// Equality under which null equals null.
  Column eqNullSafe(const Operand& other) const;

  Column contains(const Operand& text) const;
  Column startsWith(const Operand& text) const;
  Column endsWith(const Operand& text) const;
  /// SQL's pattern: % is any text, _ any character, and a backslash escapes.
  Column like(std::string pattern) const;

  /// An array's element, counted from 0, or a map's value.
  Column getItem(const Operand& key) const;
  Column getField(const std::string& name) const;

  /// For `orderBy`. Nulls come first when ascending and last when descending.
  Column asc() const { return ordered(true); }
  Column desc() const { return ordered(false); }
  bool ascending() const { return ascending_; }

  /// Whether this is just a column's name.
  bool isReference() const { return expr_->as<expr::Name>() != nullptr; }

 private:
  Column ordered(bool ascending) const;

  expr::ExprPtr expr_;
  bool ascending_ = true;
};

Column col(const std::string& name);
Column lit(const Value& value);

/// Calls a built-in function or aggregate by its name in Spark's SQL. Throws `Error` if there is
/// none. `functionDescriptions` has them all.
Column callFunction(std::string_view name, const std::vector<Column>& arguments);
std::map<std::string, std::string> functionDescriptions();

/// A column or a constant. Here a string is a constant, and not a column's name.
class Operand : public Column {
 public:
  Operand(Column column) : Column(std::move(column)) {}
  template <std::convertible_to<Value> T>
  Operand(const T& value) : Column(lit(value)) {}
};

namespace detail {

template <typename A, typename B>
concept Operands = (std::derived_from<A, Column> ||
                    std::derived_from<B, Column>)&&std::convertible_to<const A&, Operand> &&
                   std::convertible_to<const B&, Operand>;

/// A call of any function, built in or not.
Column callOf(std::shared_ptr<const expr::Function> function, const std::vector<Column>& arguments);

}  // namespace detail

#define ISKRA_COLUMN_OPERATOR(symbol, function)                     \
  template <typename A, typename B>                                 \
    requires detail::Operands<A, B>                                 \
  Column operator symbol(const A& left, const B& right) {           \
    return callFunction(function, {Operand(left), Operand(right)}); \
  }
ISKRA_COLUMN_OPERATOR(+, "+")
ISKRA_COLUMN_OPERATOR(-, "-")
ISKRA_COLUMN_OPERATOR(*, "*")
ISKRA_COLUMN_OPERATOR(/, "/")
ISKRA_COLUMN_OPERATOR(%, "%")
ISKRA_COLUMN_OPERATOR(==, "=")
ISKRA_COLUMN_OPERATOR(!=, "!=")
ISKRA_COLUMN_OPERATOR(<, "<")
ISKRA_COLUMN_OPERATOR(<=, "<=")
ISKRA_COLUMN_OPERATOR(>, ">")
ISKRA_COLUMN_OPERATOR(>=, ">=")
// In three-valued logic: false and null is false, and true or null is true.
ISKRA_COLUMN_OPERATOR(&&, "and")
ISKRA_COLUMN_OPERATOR(||, "or")
#undef ISKRA_COLUMN_OPERATOR

template <std::derived_from<Column> C>
Column operator!(const C& condition) {
  return callFunction("not", {condition});
}

template <std::derived_from<Column> C>
Column operator-(const C& number) {
  return callFunction("negative", {number});
}

/// Makes a column function of a lambda with typed parameters: `udf([](double x) {...})("fare")`.
/// The result is null where an argument is, unless that parameter is a `std::optional`. It sees no
/// row that a filter or a `when` has ruled out. What it throws becomes an `Error` that names the
/// function, the columns and their values.
template <typename F>
auto udf(F f, std::string name = "udf") {
  expr::Signature signature = expr::signatureOf<false>(std::move(f));
  return [function = std::make_shared<const expr::Function>(
              expr::Function{.name = std::move(name),
                             .overloads = {expr::only(std::move(signature))},
                             .identity = hashText(typeid(F).name())})](const auto&... arguments) {
    return detail::callOf(function, {Column(arguments)...});
  };
}

}  // namespace iskra
