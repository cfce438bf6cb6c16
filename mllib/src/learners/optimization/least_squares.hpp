#pragma once

#include "learners/linalg/instances.hpp"

namespace iskra::ml {

/// Collective: Zᵀ W Z over all rows, where Z is the features, then ones, then the labels.
Eigen::MatrixXd gramOf(const Rdd<InstanceBlock>& blocks, int features);

/// Solves `matrix * x = right` for a positive definite matrix. Nothing if its smallest pivot is
/// below `worstCondition` times its largest.
std::optional<Eigen::VectorXd> solveSymmetric(const Eigen::MatrixXd& matrix, Eigen::VectorXd right,
                                              double worstCondition);

/// Half the squared error of a linear model, summed over rows, with its gradient. A model is its
/// weights and then its intercept.
struct SquaredError {
  Eigen::VectorXd gradient;
  double loss = 0;
  /// The loss of a model of zeros.
  double baseline = 0;
  double weight = 0;

  static auto fields(auto& self) {
    return std::tie(self.gradient, self.loss, self.baseline, self.weight);
  }
};

/// Local: over the rows that `gram` sums up.
SquaredError squaredError(const Eigen::MatrixXd& gram, const Eigen::VectorXd& model);

/// Collective: over a Bernoulli sample of the rows, or all of them if `fraction` is 1.
SquaredError squaredError(const Rdd<InstanceBlock>& blocks, const Eigen::VectorXd& model,
                          double fraction = 1, std::uint64_t seed = 0);

}  // namespace iskra::ml
