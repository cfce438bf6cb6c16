#pragma once

#include "learners/linalg/summary.hpp"
#include "learners/optimization/lbfgs.hpp"
#include "pipelines/learners.hpp"

/// What linear and logistic regression share. Both optimise over standardised features, and a model
/// is each feature's weight, then the intercept.
namespace iskra::ml {

void declareLinear(auto& options, Params& params) {
  declareLearnerColumns(options, params);
  params.add("maxIter", &options.maxIter, "the most iterations of the optimiser").atLeast(0);
  params.add("tol", &options.tol, "the optimiser's tolerance").atLeast(0);
  params.add("regParam", &options.regParam, "the strength of the penalty").atLeast(0);
  params
      .add("elasticNetParam", &options.elasticNetParam, "the penalty's share of L1; the rest is L2")
      .between(0, 1);
  params.add("fitIntercept", &options.fitIntercept, "fit a constant term");
  params.add("standardization", &options.standardization,
             "penalise weights as if features had unit spread");
}

/// Between weights of standardised features and weights of the features as they are.
struct Standardizer {
  /// `spreads` is 0 for a constant feature, whose weight stays 0.
  Standardizer(const Summary& summary, const Eigen::VectorXd& spreads, bool withIntercept)
      : centres(spreads.size()),
        factors((spreads.array() > 0).select(spreads.cwiseInverse(), 0)),
        fitIntercept(withIntercept) {
    for (Eigen::Index i = 0; i < centres.size(); ++i)
      centres[i] = fitIntercept ? summary.features[static_cast<std::size_t>(i)].mean() : 0;
  }

  Eigen::VectorXd toPlain(const Eigen::VectorXd& standard) const {
    const Eigen::Index features = factors.size();
    Eigen::VectorXd plain(features + 1);
    plain.head(features) = standard.head(features).cwiseProduct(factors);
    plain[features] = standard[features] - plain.head(features).dot(centres);
    return plain;
  }

  Eigen::VectorXd toStandardGradient(const Eigen::VectorXd& plain) const {
    const Eigen::Index features = factors.size();
    Eigen::VectorXd standard(features + 1);
    standard.head(features) =
        (plain.head(features) - plain[features] * centres).cwiseProduct(factors);
    standard[features] = fitIntercept ? plain[features] : 0;
    return standard;
  }

  /// For `models` models end to end. Intercepts are never penalised.
  Penalty penalty(double strength, double l1Share, bool standardization,
                  Eigen::Index models) const {
    Eigen::VectorXd scales = Eigen::VectorXd::Zero(factors.size() + 1);
    scales.head(factors.size()) = standardization ? Eigen::VectorXd::Ones(factors.size()) : factors;
    return {(strength * l1Share * scales).replicate(models, 1),
            (strength * (1 - l1Share) * scales.cwiseAbs2()).replicate(models, 1)};
  }

  Eigen::VectorXd centres;
  Eigen::VectorXd factors;
  bool fitIntercept;
};

}  // namespace iskra::ml
