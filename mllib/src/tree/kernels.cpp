#include "tree/kernels.hpp"

#include "iskra/base/key.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tree/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace iskra::ml::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Deep in a tree a node's rows are far apart, so each is fetched well before it is needed.
constexpr std::size_t kAhead = 16;

template <typename Bin>
void addPairs(const BinMatrix<Bin>& matrix, std::span<const std::uint32_t> offsets,
              std::span<const RowIndex> rows, const std::int64_t* targets,
              std::int64_t* HWY_RESTRICT histogram) {
  const std::size_t features = offsets.size() - 1;
  const std::size_t stride = matrix.stride;
  const Bin* const byRow = matrix.byRow.data();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t ahead = rows[std::min(i + kAhead, rows.size() - 1)];
    __builtin_prefetch(byRow + ahead * stride);
    __builtin_prefetch(targets + ahead);
    const Bin* const bins = byRow + rows[i] * stride;
#if HWY_TARGET != HWY_SCALAR
    const hn::Full128<std::int64_t> d;
    const auto term = hn::InterleaveLower(d, hn::Set(d, 1), hn::Set(d, targets[rows[i]]));
#endif
#pragma GCC unroll 4
    for (std::size_t feature = 0; feature < features; ++feature) {
      std::int64_t* const cell = histogram + 2 * std::size_t{offsets[feature] + bins[feature]};
#if HWY_TARGET != HWY_SCALAR
      hn::Store(hn::Add(hn::Load(d, cell), term), d, cell);
#else
      cell[0] += 1;
      cell[1] += targets[rows[i]];
#endif
    }
  }
}

void addPairsOf(const BinnedRows& data, std::span<const RowIndex> rows, const std::int64_t* targets,
                std::int64_t* histogram) {
  if (const auto* narrow = std::get_if<0>(&data.matrix)) {
    addPairs(*narrow, data.offsets, rows, targets, histogram);
  } else {
    addPairs(std::get<1>(data.matrix), data.offsets, rows, targets, histogram);
  }
}

// The compiler vectorises this for each target.
void unpack(const std::int64_t* HWY_RESTRICT sums, std::size_t size, int lowBits, int middleBits,
            std::int64_t* HWY_RESTRICT fields) {
  for (std::size_t i = 0; i < size; ++i) fields[i] += sums[i] & ((std::int64_t{1} << lowBits) - 1);
  for (std::size_t i = 0; i < size; ++i)
    fields[size + i] += sums[i] >> lowBits & ((std::int64_t{1} << middleBits) - 1);
  for (std::size_t i = 0; i < size; ++i) fields[2 * size + i] += sums[i] >> (lowBits + middleBits);
}

// And this. NaN's word is the greatest, so adding one makes it the least.
void order(std::span<const double> values, std::uint64_t wrap, std::uint64_t* HWY_RESTRICT words) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t word = orderedWord(values[i]);
    words[i] = word + (word == ~std::uint64_t{0} ? wrap : 0);
  }
}

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::ml {
namespace {

HWY_EXPORT(addPairsOf);
HWY_EXPORT(unpack);
HWY_EXPORT(order);

template <typename Bin, typename AddRow>
void forEachRow(const BinMatrix<Bin>& matrix, std::span<const RowIndex> rows,
                const std::int64_t* values, AddRow addRow) {
  const std::size_t stride = matrix.stride;
  const Bin* const byRow = matrix.byRow.data();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t ahead = rows[std::min(i + HWY_NAMESPACE::kAhead, rows.size() - 1)];
    __builtin_prefetch(byRow + ahead * stride);
    if (values != nullptr) __builtin_prefetch(values + ahead);
    addRow(rows[i], byRow + rows[i] * stride, values != nullptr ? values[rows[i]] : 1);
  }
}

// Each row is written to both sides and kept on one, since a branch could not be predicted.
template <typename Bin, typename GoesLeft>
std::size_t partitionBy(const Bin* column, GoesLeft goesLeft, std::span<RowIndex> rows,
                        RowIndex* spare) {
  std::size_t left = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RowIndex row = rows[i];
    rows[left] = row;
    spare[i - left] = row;
    left += goesLeft(column[row]) ? 1 : 0;
  }
  std::copy_n(spare, rows.size() - left, rows.data() + left);
  return left;
}

}  // namespace

void addCountsAndTargets(const BinnedRows& data, std::span<const RowIndex> rows,
                         const std::int64_t* targets, std::int64_t* histogram) {
  HWY_DYNAMIC_DISPATCH(addPairsOf)(data, rows, targets, histogram);
}

void toOrderedWords(std::span<const double> values, bool nanIsLeast, std::uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(order)(values, nanIsLeast ? 1 : 0, words);
}

void unpackSums(std::span<const std::int64_t> sums, int lowBits, int middleBits,
                std::int64_t* fields) {
  HWY_DYNAMIC_DISPATCH(unpack)(sums.data(), sums.size(), lowBits, middleBits, fields);
}

void addToWord(const BinnedRows& data, std::span<const RowIndex> rows, const std::int64_t* values,
               std::size_t width, std::size_t word, const std::uint16_t* shifts,
               std::int64_t* histogram) {
  const auto addRow = [=, offsets = data.offsets.data(), features = data.features.size()](
                          RowIndex row, const auto* bins, std::int64_t value) {
    std::int64_t* const words = histogram + word + (shifts != nullptr ? shifts[row] : 0);
#pragma GCC unroll 4
    for (std::size_t feature = 0; feature < features; ++feature)
      words[(offsets[feature] + bins[feature]) * width] += value;
  };
  std::visit([&](const auto& matrix) { forEachRow(matrix, rows, values, addRow); }, data.matrix);
}

PackedHistogram::PackedHistogram(const BinnedRows& data)
    : data_(data),
      spaced_(data.matrix.index() == 0),
      sums_(spaced_ ? data.features.size() * kSpacing : data.offsets.back(), 0) {}

void PackedHistogram::add(std::span<const RowIndex> rows, const std::int64_t* values) {
  if (!spaced_) return addToWord(data_, rows, values, 1, 0, nullptr, sums_.data());
  const auto addRow = [sums = sums_.data(), features = data_.features.size()](
                          RowIndex, const std::uint8_t* bins, std::int64_t value) {
    constexpr std::size_t kAtOnce = 4;
    std::int64_t* next = sums;
    std::size_t feature = 0;
#pragma GCC unroll 2
    for (; feature + kAtOnce <= features; feature += kAtOnce, next += kAtOnce * kSpacing) {
      std::uint32_t four = 0;
      std::memcpy(&four, bins + feature, sizeof four);
      for (std::size_t k = 0; k < kAtOnce; ++k)
        next[k * kSpacing + (four >> (8 * k) & 0xFF)] += value;
    }
    for (; feature < features; ++feature, next += kSpacing) next[bins[feature]] += value;
  };
  forEachRow(std::get<0>(data_.matrix), rows, values, addRow);
}

std::size_t partitionRows(const BinnedRows& data, const Split& split, std::span<RowIndex> rows,
                          RowIndex* spare) {
  const auto feature = static_cast<std::size_t>(split.feature);
  const auto partition = [&](const auto& matrix) {
    const auto* const column = matrix.columns[feature].data();
    if (split.leftCategories.empty() && !split.missingLeft) {
      return partitionBy(
          column, [last = split.lastLeftBin](std::uint32_t bin) { return bin <= last; }, rows,
          spare);
    }
    const FeatureBins& bins = data.features[feature];
    Buffer<bool> isLeft(bins.size(), false);
    if (bins.categories == 0) std::fill_n(isLeft.begin(), split.lastLeftBin + 1, true);
    if (bins.hasMissing) isLeft.back() = split.missingLeft;
    for (const int category : split.leftCategories)
      isLeft[static_cast<std::size_t>(category)] = true;
    return partitionBy(
        column, [table = isLeft.data()](std::uint32_t bin) { return table[bin]; }, rows, spare);
  };
  return std::visit(partition, data.matrix);
}

}  // namespace iskra::ml
#endif
