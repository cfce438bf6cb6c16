#include "iskra/frame/masks.hpp"

#include <numeric>

#include "iskra/base/vectorized.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frame/masks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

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

void findNan(const double* values, std::size_t rows, std::uint8_t* bits) {
  findMarked(values, rows, bits);
}

/// Where a bit is set, `out` gets `from`, or 1 if that is null.
template <typename T>
HWY_INLINE void blend(const std::uint8_t* bits, std::size_t rows, const T* from, T* out) {
  const hn::CappedTag<T, kLine> d;
  for (std::size_t row = 0; row < rows; row += hn::Lanes(d)) {
    const std::uint64_t some = bits[row / kLine] >> (row % kLine);
    const auto mask = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&some));
    hn::Store(from != nullptr
                  ? hn::IfThenElse(mask, hn::Load(d, from + row), hn::Load(d, out + row))
                  : hn::IfThenElseZero(mask, hn::Set(d, 1)),
              d, out + row);
  }
}

void blendIntegers(const std::uint8_t* bits, std::size_t rows, const std::int64_t* from,
                   std::int64_t* out) {
  blend(bits, rows, from, out);
}

void blendDoubles(const std::uint8_t* bits, std::size_t rows, const double* from, double* out) {
  blend(bits, rows, from, out);
}

std::size_t listRows(const Mask& mask, std::uint32_t* rows) {
  const hn::CappedTag<std::uint32_t, 16> d;
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < 64 * mask.size(); row += hn::Lanes(d)) {
    const std::uint64_t some =
        (mask[row / 64] >> (row % 64)) & ((std::uint64_t{1} << hn::Lanes(d)) - 1);
    const auto numbers = hn::Add(hn::Iota(d, 0), hn::Set(d, row));
    hn::StoreU(
        hn::Compress(numbers, hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&some))), d,
        rows + count);
    count += hwy::PopCount(some);
  }
  return count;
}

}  // namespace iskra::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::detail {
namespace {

HWY_EXPORT(findNonZero);
HWY_EXPORT(findNan);
HWY_EXPORT(blendIntegers);
HWY_EXPORT(blendDoubles);
HWY_EXPORT(listRows);

std::size_t wordsFor(std::size_t rows) { return (rows + 63) / 64; }

const std::uint8_t* bytesOf(const Mask& mask) {
  return reinterpret_cast<const std::uint8_t*>(mask.data());
}

Mask cutAt(Mask mask, std::size_t rows) {
  if (rows % 64 != 0) mask.back() &= (std::uint64_t{1} << (rows % 64)) - 1;
  return mask;
}

}  // namespace

Mask allRows(std::size_t rows) { return cutAt(Mask(wordsFor(rows), ~std::uint64_t{0}), rows); }

Mask trueRows(const ColumnData& flags) {
  Mask mask(wordsFor(flags.size), 0);
  HWY_DYNAMIC_DISPATCH(findNonZero)
  (flags.integers.data(), flags.size, reinterpret_cast<std::uint8_t*>(mask.data()));
  return cutAt(std::move(mask), flags.size);
}

Mask nanRows(const ColumnData& numbers) {
  Mask mask(wordsFor(numbers.size), 0);
  HWY_DYNAMIC_DISPATCH(findNan)
  (numbers.doubles.data(), numbers.size, reinterpret_cast<std::uint8_t*>(mask.data()));
  return cutAt(std::move(mask), numbers.size);
}

Mask nullRows(const ColumnData& column) {
  return column.hasNulls() ? column.nulls : Mask(wordsFor(column.size), 0);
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
  const Mask picked = maskOf(rows.size(), [all = mask.data(), rows](std::size_t i) {
    return all[rows[i] / 64] >> (rows[i] % 64) & 1;
  });
  return anyRow(picked) ? picked : Mask();
}

std::size_t countRows(const Mask& mask) {
  return simd::fold(mask.size(), std::size_t{0},
                    [words = mask.data()](std::size_t count, std::size_t i) {
                      return count + static_cast<std::size_t>(std::popcount(words[i]));
                    });
}

ColumnPtr withoutNulls(const ColumnPtr& column) {
  if (!column->hasNulls()) return column;
  ColumnData unmarked = *column;
  unmarked.nulls = {};
  return gather(share(std::move(unmarked)), rowsOf(presentRows(*column)));
}

ColumnPtr booleanColumn(const Mask& mask, std::size_t rows, Mask nulls) {
  ColumnData flags{.type = DataType::kBoolean,
                   .size = rows,
                   .nulls = std::move(nulls),
                   .integers = Buffer<std::int64_t>(rows)};
  HWY_DYNAMIC_DISPATCH(blendIntegers)(bytesOf(mask), rows, nullptr, flags.integers.data());
  return finishColumn(std::move(flags));
}

void copyRows(const Mask& mask, const ColumnData& from, ColumnData& to) {
  if (to.type == DataType::kDouble) {
    HWY_DYNAMIC_DISPATCH(blendDoubles)
    (bytesOf(mask), to.size, from.doubles.data(), to.doubles.data());
  } else {
    HWY_DYNAMIC_DISPATCH(blendIntegers)
    (bytesOf(mask), to.size, from.integers.data(), to.integers.data());
  }
}

}  // namespace iskra::detail
#endif
