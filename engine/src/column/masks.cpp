#include "iskra/detail/column/masks.hpp"

#include <numeric>

#include "iskra/detail/base/vectorized.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "column/masks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/bit_positions.hpp"

// The loops run on to the end of a `Buffer`'s last cache line, which holds eight values.
HWY_BEFORE_NAMESPACE();
namespace iskra::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t kLine = 8;

/// Integers that are not zero, or doubles that are NaN.
template <typename T>
HWY_INLINE void findMarked(const T* values, std::size_t rows, std::uint8_t* bits) {
  const hn::CappedTag<T, kLine> d;
  for (std::size_t line = 0; line < rows; line += kLine) {
    std::uint64_t all = 0;
    for (std::size_t lane = 0; lane < kLine; lane += hn::Lanes(d)) {
      std::uint64_t some = 0;
      const auto loaded = hn::Load(d, values + line + lane);
      hn::StoreMaskBits(d, hn::Not(hn::Eq(loaded, std::is_integral_v<T> ? hn::Zero(d) : loaded)),
                        reinterpret_cast<std::uint8_t*>(&some));
      all |= some << lane;
    }
    bits[line / kLine] = static_cast<std::uint8_t>(all);
  }
}

void findNonZero(const std::int64_t* values, std::size_t rows, std::uint8_t* bits) {
  findMarked(values, rows, bits);
}

void findNonZeroBytes(const std::uint8_t* values, std::size_t rows, std::uint8_t* bits) {
  const hn::CappedTag<std::uint8_t, 64> d;
  for (std::size_t word = 0; 64 * word < rows; ++word) {
    std::uint64_t all = 0;
    for (std::size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      std::uint64_t some = 0;
      hn::StoreMaskBits(d, hn::Ne(hn::Load(d, values + 64 * word + lane), hn::Zero(d)),
                        reinterpret_cast<std::uint8_t*>(&some));
      all |= some << lane;
    }
    std::memcpy(bits + sizeof all * word, &all, sizeof all);
  }
}

void findNan(const double* values, std::size_t rows, std::uint8_t* bits) {
  findMarked(values, rows, bits);
}

/// Without `inside` and `outside`, they are ones and zeros.
template <typename T>
HWY_INLINE void blend(const std::uint8_t* bits, std::size_t rows, const T* inside, const T* outside,
                      T* out) {
  const hn::CappedTag<T, kLine> d;
  for (std::size_t row = 0; row < rows; row += hn::Lanes(d)) {
    const std::uint64_t some = bits[row / kLine] >> (row % kLine);
    const auto mask = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&some));
    hn::Store(inside != nullptr
                  ? hn::IfThenElse(mask, hn::Load(d, inside + row), hn::Load(d, outside + row))
                  : hn::IfThenElseZero(mask, hn::Set(d, 1)),
              d, out + row);
  }
}

void blendIntegers(const std::uint8_t* bits, std::size_t rows, const std::int64_t* inside,
                   const std::int64_t* outside, std::int64_t* out) {
  blend(bits, rows, inside, outside, out);
}

void blendDoubles(const std::uint8_t* bits, std::size_t rows, const double* inside,
                  const double* outside, double* out) {
  blend(bits, rows, inside, outside, out);
}

std::size_t listRows(const Mask& mask, std::uint32_t* rows) {
  std::uint32_t* end = rows;
  for (std::uint32_t word = 0; word < mask.size(); ++word)
    end = simd::HWY_NAMESPACE::appendPositions(end, 64 * word, mask[word]);
  return static_cast<std::size_t>(end - rows);
}

}  // namespace iskra::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::detail {
namespace {

HWY_EXPORT(findNonZero);
HWY_EXPORT(findNonZeroBytes);
HWY_EXPORT(findNan);
HWY_EXPORT(blendIntegers);
HWY_EXPORT(blendDoubles);
HWY_EXPORT(listRows);

std::size_t wordsFor(std::size_t rows) { return (rows + 63) / 64; }

const std::uint8_t* bytesOf(const Mask& mask) {
  return reinterpret_cast<const std::uint8_t*>(mask.data());
}

template <typename Combine>
Mask combined(const Mask& a, const Mask& b, Combine combine) {
  ISKRA_ASSERT(a.size() == b.size());
  Mask result;
  result.generate(a.size(), [&](std::size_t word) { return combine(a[word], b[word]); });
  return result;
}

Mask cutAt(Mask mask, std::size_t rows) {
  if (rows % 64 != 0) mask.back() &= (std::uint64_t{1} << (rows % 64)) - 1;
  return mask;
}

template <typename T>
Mask marked(const Buffer<T>& values, void (*find)(const T*, std::size_t, std::uint8_t*)) {
  Mask mask(wordsFor(values.size()), 0);
  find(values.data(), values.size(), reinterpret_cast<std::uint8_t*>(mask.data()));
  return cutAt(std::move(mask), values.size());
}

}  // namespace

Mask allRows(std::size_t rows) { return cutAt(Mask(wordsFor(rows), ~std::uint64_t{0}), rows); }

Mask nonZeroRows(const Buffer<std::int64_t>& values) {
  return marked(values, HWY_DYNAMIC_DISPATCH(findNonZero));
}

Mask nonZeroRows(const Buffer<std::uint8_t>& values) {
  return marked(values, HWY_DYNAMIC_DISPATCH(findNonZeroBytes));
}

Mask nanRows(const Buffer<double>& values) { return marked(values, HWY_DYNAMIC_DISPATCH(findNan)); }

Mask operator&(const Mask& a, const Mask& b) { return combined(a, b, std::bit_and()); }
Mask operator|(const Mask& a, const Mask& b) { return combined(a, b, std::bit_or()); }
Mask operator^(const Mask& a, const Mask& b) { return combined(a, b, std::bit_xor()); }
Mask operator-(const Mask& kept, const Mask& dropped) {
  return combined(kept, dropped, [](std::uint64_t a, std::uint64_t b) { return a & ~b; });
}

Buffer<std::uint32_t> rowsOf(const Mask& mask) {
  Buffer<std::uint32_t> rows(64 * mask.size());
  rows.truncate(HWY_DYNAMIC_DISPATCH(listRows)(mask, rows.data()));
  return rows;
}

Buffer<std::uint32_t> rowRange(std::size_t first, std::size_t count) {
  Buffer<std::uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(first));
  return rows;
}

Mask pickBits(const Mask& mask, RowNumbers rows) {
  // Such as a test of each text in a small dictionary.
  if (mask.size() == 1) {
    return rowsWhere(rows.size(), [bits = mask[0], at = rows.data()](std::size_t i) {
      return bits >> std::uint64_t{at[i]} & 1;
    });
  }
  return maskOf(rows.size(), [all = mask.data(), rows](std::size_t i) {
    return all[rows[i] / 64] >> (rows[i] % 64) & 1;
  });
}

std::size_t countRows(const Mask& mask) {
  return simd::fold(mask.size(), std::size_t{0},
                    [words = mask.data()](std::size_t count, std::size_t i) {
                      return count + static_cast<std::size_t>(std::popcount(words[i]));
                    });
}

ColumnPtr withoutNulls(const ColumnPtr& column) {
  if (!column->hasNulls()) return column;
  return gather(column, rowsOf(presentRows(*column)));
}

Buffer<std::int64_t> unpackBits(const Mask& mask, std::size_t rows) {
  Buffer<std::int64_t> words(rows);
  HWY_DYNAMIC_DISPATCH(blendIntegers)(bytesOf(mask), rows, nullptr, nullptr, words.data());
  return words;
}

void chooseRows(const Mask& mask, const std::int64_t* inside, const std::int64_t* outside,
                Buffer<std::int64_t>& to) {
  HWY_DYNAMIC_DISPATCH(blendIntegers)(bytesOf(mask), to.size(), inside, outside, to.data());
}

void chooseRows(const Mask& mask, const double* inside, const double* outside, Buffer<double>& to) {
  HWY_DYNAMIC_DISPATCH(blendDoubles)(bytesOf(mask), to.size(), inside, outside, to.data());
}

}  // namespace iskra::detail
#endif
