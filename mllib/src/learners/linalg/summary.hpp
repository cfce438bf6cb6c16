#pragma once

#include "learners/linalg/kernels.hpp"

namespace iskra::ml {

inline constexpr int kMaxClasses = 1000;

/// What one pass shows of training data.
struct Summary {
  /// Collective. Throws `Error` if nothing has any weight.
  static Summary of(const Instances& data, const Rdd<InstanceBlock>& blocks,
                    bool countClasses = false);

  std::vector<StatCounter> features;
  StatCounter label;
  double squaredWeights = 0;
  /// The weight of each class.
  std::vector<double> classes;

  /// Of the sample, or 0 for a constant feature.
  double stddev(std::size_t feature) const;
};

/// A label as a class number. Throws an `Error` that names the column if it is none.
std::size_t classOf(double label, const Instances& data);

/// Throws an `Error` that names the column unless at least two classes have weight.
void checkClasses(const std::vector<double>& weights, const Instances& data);

}  // namespace iskra::ml
