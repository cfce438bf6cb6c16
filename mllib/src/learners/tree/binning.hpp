#pragma once

#include "iskra/mllib/tree/tree.hpp"
#include "learners/linalg/instances.hpp"

namespace iskra::ml {

using RowIndex = std::uint32_t;

/// How one feature's values map to bins.
struct FeatureBins {
  /// Above 0 for a categorical feature, whose bins are its categories.
  int categories = 0;
  /// Otherwise a value's bin is the number of thresholds below it.
  std::vector<double> thresholds{};

  /// NaN is allowed, and has the last bin.
  bool hasMissing = false;

  /// Not counting that one.
  std::size_t valueBins() const {
    return categories > 0 ? static_cast<std::size_t>(categories) : thresholds.size() + 1;
  }
  std::size_t size() const { return valueBins() + (hasMissing ? 1 : 0); }

  /// `size()` for a value that is none of the categories.
  std::uint32_t binOf(double value) const {
    if (hasMissing && std::isnan(value)) return static_cast<std::uint32_t>(valueBins());
    if (categories == 0)
      return static_cast<std::uint32_t>(std::ranges::lower_bound(thresholds, value) -
                                        thresholds.begin());
    const bool isCategory = value >= 0 && value < categories && value == static_cast<int>(value);
    return isCategory ? static_cast<std::uint32_t>(value) : static_cast<std::uint32_t>(size());
  }

  static auto fields(auto& self) {
    return std::tie(self.categories, self.thresholds, self.hasMissing);
  }
};

/// Spark's thresholds for `rows` values: `nonZeros`, and zeros for the rest.
std::vector<double> chooseThresholds(std::span<const double> nonZeros, std::int64_t rows, int bins);

/// Collective. `categories` is by feature. Thresholds come from all rows of a small input, and from
/// a sample of a large one. A feature may have `maxCategories` categories, or `maxBins`.
std::vector<FeatureBins> findBins(const Instances& data, const std::map<int, int>& categories,
                                  int maxBins, bool allowMissing = false, int maxCategories = 0);

}  // namespace iskra::ml
