#pragma once

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/simd.hpp"
#include "learners/tree/fixed_point.hpp"

/// The kinds of tree that the one learner grows. Each is collective, and gives a tree whose nodes
/// have their values.
namespace iskra::ml {

struct TreeRules {
  Growth growth;
  int minInstancesPerNode = 1;
  double minInfoGain = 0;

  static auto fields(auto& self) {
    return std::tie(self.growth.maxDepth, self.growth.featuresPerNode, self.growth.seed,
                    self.minInstancesPerNode, self.minInfoGain);
  }
};

/// Splits by the variance of `targets`; nodes predict the mean.
GrownTree fitVarianceTree(const BinnedRows& data, const Buffer<double>& targets,
                          const Sample& sample, const TreeRules& rules);

/// Splits by Gini impurity or entropy; nodes predict the heaviest class.
GrownTree fitClassTree(const BinnedRows& data, std::size_t classes, bool entropy,
                       const Sample& sample, const TreeRules& rules);

/// A loss's first and second derivatives at each row, times the row's weight.
struct Derivatives {
  Buffer<double> gradients;
  Buffer<double> hessians;
};

/// Splits by second-order gain; nodes predict the Newton step, shrunk by `l2`.
GrownTree fitNewtonTree(const BinnedRows& data, const Derivatives& derivatives, double l2,
                        const Sample& sample, const TreeRules& rules);

/// The bins of a feature that hold any rows, in order. An empty bin changes no split, and the
/// lowest of equal thresholds is wanted.
template <typename HasRows>
void findOccupied(std::size_t bins, const HasRows& hasRows, Buffer<std::uint32_t>& occupied) {
  occupied.resize(bins);
  std::size_t count = 0;
  for (std::uint32_t bin = 0; bin < bins; ++bin) {
    occupied[count] = bin;
    count += hasRows(bin) ? 1 : 0;
  }
  occupied.truncate(count);
}

/// Sorts bins by `keyOf(bin)`. Keys that agree to eleven digits go by their bins.
template <typename KeyOf>
void sortBins(Buffer<std::uint32_t>& bins, const KeyOf& keyOf) {
  constexpr std::uint64_t kBinBits = 0xFFFF;
  static_assert(kMaxBins <= kBinBits + 1);
  Buffer<std::uint64_t> words;
  words.generate(bins.size(), [&](std::size_t i) {
    return (orderedWord(keyOf(bins[i])) & ~kBinBits) | bins[i];
  });
  simd::sort(words);
  std::ranges::transform(words, bins.begin(), [](std::uint64_t word) {
    return static_cast<std::uint32_t>(word & kBinBits);
  });
}

/// A split that sends `left` to the left, for a feature with the given bins.
inline Split makeSplit(int feature, const FeatureBins& bins, double gain,
                       std::span<const std::uint32_t> left, std::int64_t leftRows,
                       std::int64_t rightRows, const TreeRules& rules) {
  const std::int64_t enough = std::int64_t{2} * rules.minInstancesPerNode;
  Split split{.feature = feature,
              .gain = gain,
              .lastLeftBin = left.back(),
              .leftSize = static_cast<double>(leftRows),
              .rightSize = static_cast<double>(rightRows),
              .leftCanSplit = leftRows >= enough,
              .rightCanSplit = rightRows >= enough};
  if (bins.categories == 0) return split;
  Buffer<std::uint64_t> sorted;
  sorted.generate(left.size(), [&](std::size_t i) { return left[i]; });
  simd::sort(sorted);
  split.leftCategories.assign(sorted.begin(), sorted.end());
  return split;
}

}  // namespace iskra::ml
