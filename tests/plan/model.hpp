#pragma once

#include <functional>

#include "iskra/column/value.hpp"

/// A plain serial model of tables, which shares no code with the engine's operators.
namespace iskra::test::model {

using Rows = std::vector<Row>;

/// Thrown where Spark's ANSI mode has an error: overflow, or division by zero.
struct Undefined {};

/// Spark's order: null is first, NaN is last, and -0.0 equals 0.0. Two numbers may differ in type.
std::weak_ordering compare(const Value& a, const Value& b);
/// Also tells 1 from 1.0, 1.5 from 1.50, and with `signedZeros` -0.0 from 0.0.
std::weak_ordering compareStrictly(const Row& a, const Row& b, bool signedZeros);
inline bool isTrue(const Value& value) { return !value.isNull() && value.get<bool>(); }

/// `symbol` is one of + - * / %, and `type` that of the result.
Value arithmetic(char symbol, const Value& a, const Value& b, const DataType& type);
/// From one numeric type to a decimal, to double, or between integers.
Value convert(const Value& number, const DataType& type);
/// `function` is "count", "countDistinct", "sum", "avg", "min" or "max".
Value aggregate(std::string_view function, std::vector<Value> values, const DataType& type);

Row project(const Row& row, const std::vector<std::size_t>& columns);
Rows project(const Rows& rows, const std::vector<std::size_t>& columns);
/// In the order of each group's first row.
std::vector<Rows> groups(const Rows& rows, const std::vector<std::size_t>& keys);

struct SortKey {
  std::size_t column;
  bool descending;
};
/// Stable.
Rows sort(Rows rows, const std::vector<SortKey>& keys);

struct Side {
  const Rows& rows;
  std::size_t width;
};
/// Tries every pair. `matches` gets the left row followed by the right one.
Rows join(Side left, Side right, std::string_view how,
          const std::function<bool(const Row&)>& matches);

}  // namespace iskra::test::model
