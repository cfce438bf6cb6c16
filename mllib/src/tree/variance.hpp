#pragma once

#include "tree/grower.hpp"

namespace iskra::ml {

struct GrowthLimits {
  int maxDepth = 0;
  int minInstancesPerNode = 1;
  double minInfoGain = 0;
};

/// Collective: a regression tree for this rank's `targets`, split by variance, whose nodes predict
/// the mean.
Tree fitVarianceTree(const BinnedRows& data, std::span<const double> targets,
                     const GrowthLimits& limits);

}  // namespace iskra::ml
