#pragma once

#include <Eigen/Core>
#include <vector>

#include "iskra/detail/runtime/job.hpp"

namespace iskra::ml {

/// A smooth function: returns its value at `x` and sets `gradient`.
using Objective = FunctionRef<double(const Eigen::VectorXd& x, Eigen::VectorXd& gradient)>;

/// The elastic net: `l1[i]` times |x[i]|, and `l2[i]` times half its square.
struct Penalty {
  Eigen::VectorXd l1;
  Eigen::VectorXd l2;
};

struct Optimum {
  Eigen::VectorXd x;
  /// The penalised value at the start and after each iteration.
  std::vector<double> history;
};

/// L-BFGS, step for step as Spark runs it, or OWL-QN if there is any L1 penalty. Every rank runs it
/// on the same values, so `objective` may be collective.
Optimum minimize(detail::Job& job, Objective objective, const Penalty& penalty,
                 Eigen::VectorXd start, int maxIterations, double tolerance);

}  // namespace iskra::ml
