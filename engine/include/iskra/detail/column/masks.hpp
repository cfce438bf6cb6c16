#pragma once

#include <bit>

#include "iskra/frame/column_data.hpp"

/// Sets of a batch's rows, a bit for each, as a column's nulls are. Bits past the last row are
/// zero.
namespace iskra::detail {

using Mask = Buffer<std::uint64_t>;

Mask allRows(std::size_t rows);
Mask nonZeroRows(const Buffer<std::int64_t>& values);
Mask nonZeroRows(const Buffer<std::uint8_t>& values);
/// Where a column of doubles is NaN.
Mask nanRows(const ColumnData& numbers);
/// The nulls of a column, with a word for all rows even if it has none.
Mask nullRows(const ColumnData& column);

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

/// `combine` of each word of two masks.
template <typename Combine>
Mask combined(const Mask& a, const Mask& b, Combine combine) {
  Mask result;
  result.generate(a.size(), [&](std::size_t word) { return combine(a[word], b[word]); });
  return result;
}
inline Mask operator&(const Mask& a, const Mask& b) { return combined(a, b, std::bit_and()); }
inline Mask operator|(const Mask& a, const Mask& b) { return combined(a, b, std::bit_or()); }
inline Mask operator-(const Mask& a, const Mask& b) {
  return combined(a, b, [](std::uint64_t kept, std::uint64_t dropped) { return kept & ~dropped; });
}

inline Mask presentRows(const ColumnData& column) {
  return allRows(column.size) - nullRows(column);
}

inline bool anyRow(const Mask& mask) {
  return std::ranges::any_of(mask, [](std::uint64_t word) { return word != 0; });
}

std::size_t countRows(const Mask& mask);

template <typename Use>
void forEachRow(const Mask& mask, const Use& use) {
  for (std::size_t word = 0; word < mask.size(); ++word) {
    for (std::uint64_t bits = mask[word]; bits != 0; bits &= bits - 1)
      use(64 * word + static_cast<std::size_t>(std::countr_zero(bits)));
  }
}

Buffer<std::uint32_t> rowsOf(const Mask& mask);
Buffer<std::uint32_t> rowRange(std::size_t first, std::size_t count);

/// The bits of the given rows.
Mask pickBits(const Mask& mask, RowNumbers rows);

ColumnPtr withoutNulls(const ColumnPtr& column);

/// A boolean column that is true in `mask`, and null in `nulls`.
ColumnPtr booleanColumn(Mask mask, std::size_t rows, Mask nulls = {});
/// A boolean column with `integers` in place of its `flags`, for code that works on words.
ColumnData withWords(const ColumnData& booleans);

/// Gives `to` the doubles or integers of `inside` in the rows of `mask`, and those of `outside`,
/// which may be `to` itself, in the rest.
void chooseRows(const Mask& mask, const ColumnData& inside, const ColumnData& outside,
                ColumnData& to);

}  // namespace iskra::detail
