#include "tree/kernels.hpp"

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

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::ml {
namespace {

HWY_EXPORT(addPairsOf);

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

std::size_t partitionRows(const BinnedRows& data, const Split& split, std::span<RowIndex> rows,
                          RowIndex* spare) {
  const auto feature = static_cast<std::size_t>(split.feature);
  const auto partition = [&](const auto& matrix) {
    const auto* const column = matrix.columns[feature].data();
    if (split.leftCategories.empty()) {
      return partitionBy(
          column, [last = split.lastLeftBin](std::uint32_t bin) { return bin <= last; }, rows,
          spare);
    }
    Buffer<bool> isLeft(data.features[feature].size(), false);
    for (const int category : split.leftCategories)
      isLeft[static_cast<std::size_t>(category)] = true;
    return partitionBy(
        column, [table = isLeft.data()](std::uint32_t bin) { return table[bin]; }, rows, spare);
  };
  return std::visit(partition, data.matrix);
}

}  // namespace iskra::ml
#endif
