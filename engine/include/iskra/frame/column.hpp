#pragma once

#include <functional>

#include "iskra/frame/column_data.hpp"

namespace iskra {

class Column;
class Operand;

/// An expression whose names and types have been checked against a schema.
struct Bound {
  DataType type = DataType::kNull;
  std::function<ColumnPtr(const RecordBatch&)> evaluate;
  /// The columns that it reads.
  std::vector<std::size_t> inputs{};
  /// It can throw, so it must not see rows that a condition has ruled out.
  bool fallible = false;
  Attributes attributes{};
  /// Null unless it is known to have this value in every row.
  Value constant{};
};

enum class Aggregate { kCount, kCountDistinct, kSum, kAverage, kMin, kMax, kVariance, kFirst };

/// What the names in an expression mean.
class Scope {
 public:
  explicit Scope(const Schema& schema) : schema_(schema) {}
  virtual ~Scope() = default;

  virtual Bound column(std::string_view name);
  /// Throws `Error`, except in `agg` and `select`.
  virtual Bound aggregate(Aggregate kind, const std::vector<Column>& arguments,
                          const std::string& name);

  /// The expression that is column `index` of a batch.
  static Bound reference(std::size_t index, const Field& field);

 private:
  const Schema& schema_;
};

/// An expression over a DataFrame's columns. A null operand gives null, except where noted.
/// Overflow, division by zero and a failed cast are errors, as in Spark's ANSI mode.
class Column {
 public:
  using Binder = std::function<Bound(Scope&)>;

  Column(std::string name, Binder binder);
  /// The column of that name.
  Column(const char* name) : Column(std::string(name)) {}
  Column(const std::string& name);

  const std::string& name() const { return name_; }
  /// Throws `Error` for an unknown column or a mismatch of types.
  Bound bind(Scope& scope) const { return (*binder_)(scope); }

  Column alias(std::string name) const;
  Column cast(DataType type) const;
  Column cast(std::string_view type) const { return cast(parseTypeName(type)); }
  /// Gives null where `cast` would fail.
  Column tryCast(DataType type) const;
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

  /// For `orderBy`. Nulls come first when ascending and last when descending.
  Column asc() const { return ordered(true); }
  Column desc() const { return ordered(false); }
  bool ascending() const { return ascending_; }

  /// Whether this is just a column's name.
  bool isReference() const { return isReference_; }

 private:
  Column ordered(bool ascending) const;

  std::string name_;
  std::shared_ptr<const Binder> binder_;
  bool ascending_ = true;
  bool isReference_ = false;
};

Column col(const std::string& name);
Column lit(const Value& value);

/// A column or a constant. Here a string is a constant, and not a column's name.
class Operand : public Column {
 public:
  Operand(Column column) : Column(std::move(column)) {}
  template <std::convertible_to<Value> T>
  Operand(const T& value) : Column(lit(value)), constant_(value) {}

  /// Null for a column.
  const Value& constant() const { return constant_; }

 private:
  Value constant_;
};

/// The primitive behind all functions: `kernel(arguments, batch)` computes a batch at a time.
using Kernel = std::function<ColumnPtr(std::span<const ColumnPtr>, const RecordBatch&)>;
Bound applyKernel(DataType type, std::vector<Bound> arguments, Kernel kernel,
                  bool fallible = false);

/// Widens `bound` to `type`, or throws an `Error` that says what `user` needs of `name`.
Bound coerce(Bound bound, DataType type, std::string_view user, std::string_view name);

/// `value` as another type, by the rules of `cast`.
Value convertValue(const Value& value, DataType type);

/// The type that holds both. Throws an `Error` that names `user` if there is none.
DataType commonType(DataType a, DataType b, std::string_view user);

namespace detail {

enum class Operator {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAnd,
  kOr
};
Column binary(Operator operation, const Column& left, const Column& right);

template <typename A, typename B>
concept Operands = (std::derived_from<A, Column> ||
                    std::derived_from<B, Column>)&&std::convertible_to<const A&, Operand> &&
                   std::convertible_to<const B&, Operand>;

}  // namespace detail

#define ISKRA_COLUMN_OPERATOR(symbol, operation)                                       \
  template <typename A, typename B>                                                    \
    requires detail::Operands<A, B>                                                    \
  Column operator symbol(const A& left, const B& right) {                              \
    return detail::binary(detail::Operator::operation, Operand(left), Operand(right)); \
  }
ISKRA_COLUMN_OPERATOR(+, kAdd)
ISKRA_COLUMN_OPERATOR(-, kSubtract)
ISKRA_COLUMN_OPERATOR(*, kMultiply)
ISKRA_COLUMN_OPERATOR(/, kDivide)
ISKRA_COLUMN_OPERATOR(%, kRemainder)
ISKRA_COLUMN_OPERATOR(==, kEqual)
ISKRA_COLUMN_OPERATOR(!=, kNotEqual)
ISKRA_COLUMN_OPERATOR(<, kLess)
ISKRA_COLUMN_OPERATOR(<=, kLessOrEqual)
ISKRA_COLUMN_OPERATOR(>, kGreater)
ISKRA_COLUMN_OPERATOR(>=, kGreaterOrEqual)
// In three-valued logic: false and null is false, and true or null is true.
ISKRA_COLUMN_OPERATOR(&&, kAnd)
ISKRA_COLUMN_OPERATOR(||, kOr)
#undef ISKRA_COLUMN_OPERATOR

template <std::derived_from<Column> C>
Column operator!(const C& condition) {
  return (condition == false).alias(fmt::format("(NOT {})", condition.name()));
}
template <std::derived_from<Column> C>
Column operator-(const C& number) {
  return (number * -1).alias(fmt::format("(- {})", number.name()));
}

}  // namespace iskra
