#pragma once

#include <bit>
#include <functional>

#include "iskra/column/column_data.hpp"
#include "iskra/detail/base/vectorized.hpp"

/// Sets of a batch's rows.
namespace iskra::detail {

Mask allRows(std::size_t rows);
inline Mask noRows(std::size_t rows) { return {(rows + 63) / 64, 0}; }
Mask nonZeroRows(const Buffer<std::int64_t>& values);
Mask nonZeroRows(const Buffer<std::uint8_t>& values);
Mask nanRows(const Buffer<double>& values);

inline bool hasRow(const Mask& mask, std::size_t row) {
  return (mask[row / 64] >> (row % 64) & 1) != 0;
}
inline void addRow(Mask& mask, std::size_t row) {
  mask[row / 64] |= std::uint64_t{1} << (row % 64);
}
/// Makes a row null in the validity of a column of `rows`.
inline void setNull(Mask& validity, std::size_t rows, std::size_t row) {
  if (validity.empty()) validity = allRows(rows);
  validity[row / 64] &= ~(std::uint64_t{1} << (row % 64));
}

/// The rows for which `bitOf(row)` is 1.
template <typename BitOf>
Mask maskOf(std::size_t rows, const BitOf& bitOf) {
  Mask mask;
  mask.generate((rows + 63) / 64, [&](std::size_t word) {
    std::uint64_t bits = 0;
    for (std::size_t row = std::min(rows, 64 * word + 64); row-- > 64 * word;)
      bits = 2 * bits + bitOf(row);
    return bits;
  });
  return mask;
}

/// The rows for which `test(row)` holds, in a loop that can be vectorised.
template <typename Test>
Mask rowsWhere(std::size_t rows, Test test) {
  Buffer<std::uint8_t> holds(rows);
  simd::fill(holds.data(), rows,
             [test](std::size_t row) { return static_cast<std::uint8_t>(test(row)); });
  return nonZeroRows(holds);
}

Mask operator&(const Mask& a, const Mask& b);
Mask operator|(const Mask& a, const Mask& b);
Mask operator^(const Mask& a, const Mask& b);
Mask operator-(const Mask& kept, const Mask& dropped);

/// These two have a word for all rows, even if none is null.
inline Mask presentRows(const ColumnData& column) {
  return column.hasNulls() ? column.validity : allRows(column.size);
}
inline Mask nullRows(const ColumnData& column) {
  return column.hasNulls() ? allRows(column.size) - column.validity : noRows(column.size);
}

inline bool anyRow(const Mask& mask) {
  return std::ranges::any_of(mask, [](std::uint64_t word) { return word != 0; });
}
std::size_t countRows(const Mask& mask);
inline std::size_t countPresent(const ColumnData& column) {
  return column.hasNulls() ? countRows(column.validity) : column.size;
}

template <typename Use>
void forEachRow(const Mask& mask, const Use& use) {
  for (std::size_t word = 0; word < mask.size(); ++word) {
    for (std::uint64_t bits = mask[word]; bits != 0; bits &= bits - 1)
      use(64 * word + static_cast<std::size_t>(std::countr_zero(bits)));
  }
}

template <typename Use>
void forEachNull(const ColumnData& column, const Use& use) {
  if (column.hasNulls()) forEachRow(nullRows(column), use);
}

/// Each of `rows` that `validity` does not make null.
template <typename Use>
void forEachPresent(const Mask& validity, std::size_t rows, const Use& use) {
  if (!validity.empty()) return forEachRow(validity, use);
  for (std::size_t row = 0; row < rows; ++row) use(row);
}

Buffer<std::uint32_t> rowsOf(const Mask& mask);
Buffer<std::uint32_t> rowRange(std::size_t first, std::size_t count);
/// The bits of the given rows.
Mask pickBits(const Mask& mask, RowNumbers rows);
/// A one or a zero for each of `rows`.
Buffer<std::int64_t> unpackBits(const Mask& mask, std::size_t rows);
ColumnPtr withoutNulls(const ColumnPtr& column);

/// Gives `to` the values of `inside` in the rows of `mask`, and those of `outside`, which may be
/// its own, in the rest. Both are the data of a `Buffer`.
void chooseRows(const Mask& mask, const std::int64_t* inside, const std::int64_t* outside,
                Buffer<std::int64_t>& to);
void chooseRows(const Mask& mask, const double* inside, const double* outside, Buffer<double>& to);

}  // namespace iskra::detail
