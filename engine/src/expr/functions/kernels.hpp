#pragma once

#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/detail/column/widened.hpp"
#include "iskra/detail/expr/function.hpp"

/// What vector kernels share.
namespace iskra::expr {

/// A column of `make(row)` for every row, null or not, in a loop that can be vectorised.
template <typename Make>
ColumnPtr mapAllRows(const DataType& type, std::size_t rows, Mask validity, const Make& make) {
  Buffer<std::remove_cvref_t<std::invoke_result_t<Make, std::size_t>>> values(rows);
  simd::fill(values.data(), rows, make);
  return makeColumn(type, std::move(values), std::move(validity));
}

/// No value is larger in size than two to this power.
inline int magnitudeBits(std::span<const std::int64_t> values) {
  const auto addBits = [all = values.data()](std::uint64_t bits, std::size_t row) {
    return bits | static_cast<std::uint64_t>(all[row] ^ (all[row] >> 63));
  };
  return static_cast<int>(std::bit_width(simd::fold(values.size(), std::uint64_t{0}, addBits)));
}

// For a kernel that takes scalars: an argument has `rows` rows, or else one.

/// `validityOf` for such arguments.
inline Mask validityWithScalars(Inputs in, std::size_t rows) {
  std::vector<ColumnPtr> varying;
  for (const ColumnPtr& column : in) {
    if (column->size == rows) {
      varying.push_back(column);
    } else if (column->hasNulls()) {
      return detail::noRows(rows);
    }
  }
  return validityOf(varying);
}

/// `use(a, b)`, with functions from a row to each operand's value.
template <typename T, typename Use>
auto withOperands(std::span<const T> a, std::span<const T> b, const Use& use) {
  const auto each = [](const T* values) {
    return [values](std::size_t row) { return values[row]; };
  };
  const auto same = [](T value) { return [value](std::size_t) { return value; }; };
  if (a.size() < b.size()) return use(same(a[0]), each(b.data()));
  if (b.size() < a.size()) return use(each(a.data()), same(b[0]));
  return use(each(a.data()), each(b.data()));
}

/// The row of such an argument that stands for `row`.
inline std::size_t rowIn(const ColumnData& argument, std::size_t row) {
  return argument.size == 1 ? 0 : row;
}

/// An argument's type beside a decimal. As in Spark, an integer literal has only its own digits.
DataType decimalOperand(const Arguments& arguments, std::size_t index);

/// Where `a` equals `b`, or else where it is less. Either may be a scalar. What it says of a null
/// row means nothing.
Mask compare(const ColumnPtr& a, const ColumnPtr& b, std::size_t rows, bool forEqual);

}  // namespace iskra::expr
