#include "learners/tree/kernels.hpp"

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/vectorized.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/tree/kernels.cpp"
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

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::ml {
namespace {

HWY_EXPORT(addPairsOf);

/// With byte bins each feature's sums start at a fixed distance, which the loop need not load. It
/// is an odd number of cache lines, so that features spread over the cache sets.
constexpr std::size_t kSpacing = 264;
/// So many features are summed in one pass, which keeps their sums in a near cache.
constexpr std::size_t kTileFeatures = 32;

template <typename Bin, typename AddRow>
void forEachRow(const BinMatrix<Bin>& matrix, std::span<const RowIndex> rows,
                const std::int64_t* values, AddRow addRow, std::size_t firstFeature = 0) {
  const std::size_t stride = matrix.stride;
  const Bin* const byRow = matrix.byRow.data() + firstFeature;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t ahead = rows[std::min(i + HWY_NAMESPACE::kAhead, rows.size() - 1)];
    __builtin_prefetch(byRow + ahead * stride);
    if (values != nullptr) __builtin_prefetch(values + ahead);
    addRow(rows[i], byRow + rows[i] * stride, values != nullptr ? values[rows[i]] : 1);
  }
}

// Each row is written to both sides and kept on one, since a branch could not be predicted.
template <typename GoesLeft>
std::size_t partitionBy(GoesLeft goesLeft, std::span<RowIndex> rows, RowIndex* spare) {
  std::size_t left = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RowIndex row = rows[i];
    rows[left] = row;
    spare[i - left] = row;
    left += goesLeft(row) ? 1 : 0;
  }
  std::copy_n(spare, rows.size() - left, rows.data() + left);
  return left;
}

}  // namespace

void addCountsAndTargets(const BinnedRows& data, std::span<const RowIndex> rows,
                         const std::int64_t* targets, std::int64_t* histogram) {
  HWY_DYNAMIC_DISPATCH(addPairsOf)(data, rows, targets, histogram);
}

// NaN's word is the greatest, so adding one makes it the least.
void toOrderedWords(std::span<const double> values, bool nanIsLeast, std::uint64_t* words) {
  simd::fill(words, values.size(),
             [all = values.data(), wrap = std::uint64_t{nanIsLeast ? 1U : 0U}](std::size_t i) {
               const std::uint64_t word = orderedWord(all[i]);
               return word + (word == ~std::uint64_t{0} ? wrap : 0);
             });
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

void PackedHistogram::add(std::span<const RowIndex> rows, const std::int64_t* values,
                          std::int64_t* histogram) {
  const std::size_t features = data_.features.size();
  const auto addUnpacked = [=, fields = fields_, offsets = data_.offsets.data()](
                               RowIndex, const auto* bins, std::int64_t value) {
    const auto [low, middle, high] = fields.unpack(value);
    for (std::size_t feature = 0; feature < features; ++feature) {
      const std::size_t size = offsets[feature + 1] - offsets[feature];
      std::int64_t* const words = histogram + 3 * std::size_t{offsets[feature]} + bins[feature];
      words[0] += low;
      words[size] += middle;
      words[2 * size] += high;
    }
  };
  const auto* const narrow = std::get_if<0>(&data_.matrix);
  // Unpacking the sums would cost more than packing saves.
  if (3 * std::min(rows.size(), kPackedRows) * features < data_.offsets.back())
    return std::visit([&](const auto& matrix) { forEachRow(matrix, rows, values, addUnpacked); },
                      data_.matrix);

  if (sums_.empty())
    sums_.assign(narrow != nullptr ? kTileFeatures * kSpacing : data_.offsets.back(), 0);
  for (std::size_t start = 0; start < rows.size(); start += kPackedRows) {
    const auto some = rows.subspan(start, std::min(kPackedRows, rows.size() - start));
    if (narrow != nullptr) {
      for (std::size_t first = 0; first < features; first += kTileFeatures)
        addTile(*narrow, some, values, first, histogram);
      continue;
    }
    addToWord(data_, some, values, 1, 0, nullptr, sums_.data());
    for (std::size_t feature = 0; feature < features; ++feature)
      drain(&sums_[data_.offsets[feature]], feature, histogram);
  }
}

void PackedHistogram::addTile(const BinMatrix<std::uint8_t>& matrix, std::span<const RowIndex> rows,
                              const std::int64_t* values, std::size_t first,
                              std::int64_t* histogram) {
  const std::size_t features = std::min(kTileFeatures, data_.features.size() - first);
  const auto addRow = [sums = sums_.data(), features](RowIndex, const std::uint8_t* bins,
                                                      std::int64_t value) {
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
  forEachRow(matrix, rows, values, addRow, first);
  for (std::size_t i = 0; i < features; ++i) drain(&sums_[i * kSpacing], first + i, histogram);
}

void PackedHistogram::drain(std::int64_t* sums, std::size_t feature,
                            std::int64_t* histogram) const {
  const std::size_t size = data_.offsets[feature + 1] - data_.offsets[feature];
  std::int64_t* const words = histogram + 3 * std::size_t{data_.offsets[feature]};
  simd::fold(size, 0, [=, fields = fields_](int, std::size_t bin) {
    const auto [low, middle, high] = fields.unpack(std::exchange(sums[bin], 0));
    words[bin] += low;
    words[size + bin] += middle;
    words[2 * size + bin] += high;
    return 0;
  });
}

std::size_t partitionRows(const BinnedRows& data, const Split& split, std::span<RowIndex> rows,
                          RowIndex* spare) {
  const auto feature = static_cast<std::size_t>(split.feature);
  const auto partition = [&](auto binOf) {
    if (split.leftCategories.empty() && !split.missingLeft)
      return partitionBy(
          [binOf, last = split.lastLeftBin](RowIndex row) { return binOf(row) <= last; }, rows,
          spare);
    const FeatureBins& bins = data.features[feature];
    Buffer<bool> isLeft(bins.size(), false);
    if (bins.categories == 0) std::fill_n(isLeft.begin(), split.lastLeftBin + 1, true);
    if (bins.hasMissing) isLeft.back() = split.missingLeft;
    for (const int category : split.leftCategories)
      isLeft[static_cast<std::size_t>(category)] = true;
    return partitionBy([binOf, table = isLeft.data()](RowIndex row) { return table[binOf(row)]; },
                       rows, spare);
  };
  if (data.sparse)
    return partition(
        [&bins = *data.sparse, feature](RowIndex row) { return bins.binOf(row, feature); });
  return std::visit(
      [&](const auto& matrix) {
        return partition([column = matrix.columns[feature].data()](RowIndex row) -> std::uint32_t {
          return column[row];
        });
      },
      data.matrix);
}

}  // namespace iskra::ml
#endif
