#pragma once

#include "iskra/frame/cells.hpp"

/// What the implementations of expressions share.
namespace iskra::detail {

/// A column of `type` that is null wherever one of `inputs` is, with room for its values.
ColumnData withNullsOf(DataType type, std::span<const ColumnPtr> inputs);

/// Zeroes the slots of null rows, which a loop has filled like any other.
ColumnPtr finishColumn(ColumnData column);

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
  valuesOf<std::invoke_result_t<Make, std::size_t>>(result).generate(result.size, make);
  return finishColumn(std::move(result));
}

/// The rows for which `keep(row)` holds.
template <typename Keep>
Buffer<std::uint32_t> rowsWhere(std::size_t rows, const Keep& keep) {
  Buffer<std::uint32_t> selected(rows);
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    selected[count] = row;
    count += keep(row) ? 1 : 0;
  }
  selected.truncate(count);
  return selected;
}

/// `bound` on some ascending `rows` of a batch, and on no others.
ColumnPtr evaluateRows(const Bound& bound, const RecordBatch& batch, RowNumbers rows);

/// An expression that evaluates its `arguments` itself, as and when it likes.
Bound lazyKernel(DataType type, const std::vector<Bound>& arguments,
                 std::function<ColumnPtr(const RecordBatch&)> evaluate);

/// Binds them all and widens them to one type.
std::vector<Bound> bindAlike(Scope& scope, const std::vector<Column>& columns,
                             std::string_view user);

/// `orNull` gives null for a value that does not convert. Throws `Error` if no value could.
Bound castTo(Bound bound, DataType type, bool orNull, const std::string& name);

/// Negative, zero or positive, for two values of one type that are not null.
int compareCells(const ColumnData& a, std::size_t i, const ColumnData& b, std::size_t j);

}  // namespace iskra::detail
