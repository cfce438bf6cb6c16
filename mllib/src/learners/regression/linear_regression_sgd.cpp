#include "iskra/mllib/regression/linear_regression_sgd.hpp"

#include "iskra/iskra.hpp"
#include "learners/checks.hpp"
#include "learners/linalg/kernels.hpp"
#include "learners/optimization/least_squares.hpp"

namespace iskra {
namespace {

constexpr std::uint64_t kMiniBatchSeed = 42;

void check(const SgdOptions& options) {
  using ml::checkParameter;
  checkParameter("iterations", options.iterations, options.iterations >= 0, "at least 0");
  checkParameter("step", options.step, options.step > 0, "above 0");
  checkParameter("miniBatchFraction", options.miniBatchFraction,
                 options.miniBatchFraction > 0 && options.miniBatchFraction <= 1,
                 "above 0 and at most 1");
  checkParameter("regParam", options.regParam, options.regParam >= 0, "at least 0");
  checkParameter("convergenceTol", options.convergenceTol,
                 options.convergenceTol >= 0 && options.convergenceTol <= 1, "from 0 to 1");
}

std::uint64_t signatureOf(const SgdOptions& options) {
  return hashValue(options.iterations, options.step, options.miniBatchFraction, options.regParam,
                   options.regType, options.intercept, options.convergenceTol);
}

Eigen::VectorXd startingModel(const SgdOptions& options, int features) {
  Eigen::VectorXd model = Eigen::VectorXd::Zero(features + 1);
  if (options.initialWeights) {
    try {
      checkFeatures(*options.initialWeights, features);
    } catch (const Error& error) {
      fail("initialWeights: {}", error.what());
    }
    model.head(features) = options.initialWeights->toEigen();
  }
  model[features] = options.intercept ? 1 : 0;
  return model;
}

/// With full batches, one pass for XᵀX can serve every step. It pays unless rows are very wide.
bool gramPays(const ml::Instances& data, const SgdOptions& options) {
  constexpr double kMostFeatures = 1024;
  constexpr double kProductsPerPass = 8;
  const auto perRow = static_cast<double>(data.valuesPerRow);
  const double features = data.features;
  return options.miniBatchFraction == 1 && features <= kMostFeatures &&
         perRow <= kProductsPerPass * (options.iterations + 1.0) &&
         static_cast<double>(data.rows) * perRow >= kProductsPerPass * features * features;
}

Eigen::VectorXd descend(const Eigen::VectorXd& model, const Eigen::VectorXd& gradient, double step,
                        const SgdOptions& options) {
  const double shrinkage = step * options.regParam;
  if (options.regType == RegType::kL2) return model * (1 - shrinkage) - step * gradient;
  Eigen::VectorXd moved = model - step * gradient;
  if (options.regType == RegType::kL1) {
    for (double& weight : moved) {
      weight = std::abs(weight) <= shrinkage ? 0 : weight - std::copysign(shrinkage, weight);
    }
  }
  return moved;
}

std::string divergence(const SgdOptions& options, std::string_view symptom) {
  return fmt::format(
      "training diverged: {}. The step size {} is too large for these features; use a smaller "
      "step, or scale the features to a similar, small range",
      symptom, options.step);
}

}  // namespace

LinearRegressionModel LinearRegressionWithSGD::train(const Rdd<LabeledPoint>& data,
                                                     const SgdOptions& options) {
  check(options);
  const Context context = data.context();
  detail::Job::Stage stage(context.job(), "LinearRegressionWithSGD",
                           static_cast<std::size_t>(options.iterations));
  const auto instances = ml::Instances::of(data);
  const Eigen::VectorXd start = startingModel(options, instances.features);

  const Eigen::MatrixXd gram =
      gramPays(instances, options)
          ? ml::gramOf(instances.blocksFor(ml::gramSums(instances.features)), instances.features)
          : Eigen::MatrixXd();
  const auto blocks = instances.blocksFor(static_cast<std::size_t>(instances.features)).cache();
  const auto errorAt = [&](const Eigen::VectorXd& model, double fraction, int iteration) {
    if (gram.size() > 0) return ml::squaredError(gram, model);
    return ml::squaredError(blocks, model, fraction,
                            kMiniBatchSeed + static_cast<std::uint64_t>(iteration));
  };

  // The first gradient over all rows stands for the data.
  const detail::Checkpoint checkpoint(
      context.job(), "SGD",
      context.job().hasCheckpoints()
          ? hashValue(signatureOf(options), start, errorAt(start, 1, 0).gradient)
          : 0);
  Eigen::VectorXd model = start;
  int iteration = 0;
  int updates = 0;
  bool finished = options.iterations == 0;
  for (checkpoint.restore(model, iteration, updates, finished); !finished; stage.step()) {
    finished = ++iteration == options.iterations;
    ml::SquaredError error = errorAt(model, options.miniBatchFraction, iteration);
    if (error.weight > 0) {
      if (!options.intercept) error.gradient[instances.features] = 0;
      const Eigen::VectorXd previous = model;
      model = descend(previous, error.gradient / error.weight, options.step / std::sqrt(iteration),
                      options);
      if (!model.allFinite())
        throw Error(
            divergence(options, fmt::format("the weights overflowed at iteration {}", iteration)));
      const double scale = std::max(model.stableNorm(), 1.0);
      finished |= ++updates > 1 && (model - previous).stableNorm() < options.convergenceTol * scale;
    }
    checkpoint.step(iteration, finished, model, iteration, updates, finished);
  }

  const ml::SquaredError last = errorAt(model, 1, 0);
  const auto beats = [&](double loss) { return last.loss <= 2 * loss; };
  if (!beats(last.baseline) && !beats(errorAt(start, 1, 0).loss)) {
    context.warn(divergence(options, "the model fits far worse than it did at the start"));
  }
  return {Eigen::VectorXd(model.head(instances.features)), model[instances.features]};
}

}  // namespace iskra
