#pragma once

#include "iskra/detail/base/vectorized.hpp"
#include "iskra/frame/cells.hpp"
#include "iskra/frame/masks.hpp"

/// What the implementations of expressions share.
namespace iskra::detail {

template <typename T>
auto& valuesOf(auto& column) {
  if constexpr (std::is_same_v<T, double>) {
    return column.doubles;
  } else {
    return column.integers;
  }
}

/// A column of `make(row)` for every row, null or not, in a loop that can be vectorised.
template <typename Make>
ColumnPtr mapAllRows(DataType type, std::span<const ColumnPtr> inputs, const Make& make) {
  ColumnData result = withNullsOf(type, inputs);
  auto& values = valuesOf<std::invoke_result_t<Make, std::size_t>>(result);
  values.resize(result.size);
  simd::fill(values.data(), result.size, make);
  return finishColumn(std::move(result));
}

/// The rows for which `test(row)` holds, in a loop that can be vectorised.
template <typename Test>
Mask rowsWhere(std::size_t rows, Test test) {
  Buffer<std::uint8_t> holds(rows);
  simd::fill(holds.data(), rows,
             [test](std::size_t row) { return static_cast<std::uint8_t>(test(row)); });
  return nonZeroRows(holds);
}

/// `bound` on a batch. It fails at no row outside `wanted`, and its values there mean nothing.
ColumnPtr evaluateWhere(const Bound& bound, const RecordBatch& batch, const Mask& wanted);

/// An expression that evaluates its `arguments` itself, as and when it likes.
Bound lazyKernel(DataType type, const std::vector<Bound>& arguments,
                 std::function<ColumnPtr(const RecordBatch&)> evaluate);

/// Binds them all and widens them to one type.
std::vector<Bound> bindAlike(Scope& scope, const std::vector<Column>& columns,
                             std::string_view user);

/// `orNull` gives null for a value that does not convert. Throws `Error` if no value could.
Bound castTo(Bound bound, DataType type, bool orNull, const std::string& name);

/// For two columns of one type.
Kernel comparisonFor(Operator operation);

/// Negative, zero or positive, for two values of one type that are not null.
int compareCells(const ColumnData& a, std::size_t i, const ColumnData& b, std::size_t j);

}  // namespace iskra::detail
