#pragma once

#include "iskra/mllib/tree/tree.hpp"
#include "linalg/instances.hpp"

namespace iskra::ml {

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

  static auto fields(auto& self) {
    return std::tie(self.categories, self.thresholds, self.hasMissing);
  }
};

/// Spark's thresholds for `rows` values: `nonZeros`, and zeros for the rest.
std::vector<double> chooseThresholds(std::span<const double> nonZeros, std::int64_t rows, int bins);

/// Collective. `categories` is by feature. Thresholds come from all rows of a small input, and from
/// a sample of a large one.
std::vector<FeatureBins> findBins(const Instances& data, const std::map<int, int>& categories,
                                  int maxBins, bool allowMissing = false);

}  // namespace iskra::ml
