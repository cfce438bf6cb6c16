#include <Eigen/Cholesky>

#include "iskra/detail/base/vectorized.hpp"
#include "iskra/ml/linear.hpp"
#include "learners/optimization/least_squares.hpp"
#include "pipelines/regression/linear_terms.hpp"

namespace iskra::ml {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

ColumnPtr shifted(const ColumnPtr& column, double centre) {
  Buffer<double> values(column->size);
  simd::fill(values.data(), column->size,
             [centre, x = column->doubles().data()](std::size_t row) { return x[row] - centre; });
  return doubleColumn(std::move(values));
}

/// Sums of products lose their digits far from zero, so the means come off first.
Rdd<InstanceBlock> centred(const Rdd<InstanceBlock>& blocks, const VectorXd& centres,
                           double labelCentre) {
  return blocks.map([=](InstanceBlock block) {
    std::vector<ColumnPtr> slots = denseSlots(*block.features);
    for (std::size_t slot = 0; slot < slots.size(); ++slot)
      slots[slot] = shifted(slots[slot], centres[static_cast<Eigen::Index>(slot)]);
    block.features = denseVectorColumn(std::move(slots));
    block.labels = shifted(block.labels, labelCentre);
    return block;
  });
}

/// The exact minimum of a quadratic objective, unless the features are nearly dependent.
std::optional<VectorXd> solveDirectly(Objective objective, const Penalty& penalty) {
  constexpr double kWorstCondition = 1e-12;
  const Eigen::Index size = penalty.l2.size();
  VectorXd atZero;
  VectorXd gradient;
  objective(VectorXd::Zero(size), atZero);
  MatrixXd hessian(size, size);
  for (Eigen::Index i = 0; i < size; ++i) {
    objective(VectorXd::Unit(size, i), gradient);
    hessian.col(i) = gradient - atZero;
    // A weight that has no effect stays at zero.
    hessian(i, i) += hessian(i, i) == 0 ? 1 : penalty.l2[i];
  }
  return solveSymmetric(hessian, -atZero, kWorstCondition);
}

}  // namespace

void LinearRegressionOptions::declare(Params& params) {
  declareLinear(*this, params);
  params
      .add("solver", &solver,
           "normal equations in one pass, or passes of L-BFGS; auto takes the first up to 1,024 "
           "features")
      .oneOf({"auto", "normal", "l-bfgs"});
}

// As in Spark, the label is standardised too, and the penalty divided by its spread.
LinearModel LinearRegression::fit(const DataFrame& data) const {
  constexpr int kMostForNormal = 1024;
  constexpr int kLimitForNormal = 4096;
  const LinearRegressionOptions& set = options();
  const detail::Job::Stage stage(data.context().job(), "LinearRegression", 0);
  const Instances instances = instancesOf(data, columnsOf(set));
  const int features = instances.features;
  const bool normal =
      set.solver == "normal" || (set.solver == "auto" && features <= kMostForNormal);
  if (normal && features > kLimitForNormal)
    fail("the normal solver takes up to {} features, not {}; use l-bfgs", kLimitForNormal,
         features);
  Rdd<InstanceBlock> blocks =
      instances.blocksFor(normal ? gramSums(features) : static_cast<std::size_t>(features)).cache();
  const Summary summary = Summary::of(instances, blocks);
  const double weight = summary.label.weight();
  if (!std::isfinite(summary.label.moments().squaredDeviations()))
    fail("the values of the label {} are too large to square; scale them down",
         inQuotes(set.labelCol));

  VectorXd spreads(features);
  for (int i = 0; i < features; ++i)
    spreads[i] = summary.features[static_cast<std::size_t>(i)].stdev();
  const double labelSpread = summary.label.stdev() > 0 ? summary.label.stdev() : 1;
  const double labelCentre = set.fitIntercept ? summary.label.mean() : 0;
  // A penalty on weights as they are is steepest for the narrowest features. Counting it into their
  // spread leaves the objective the same, and lets L-BFGS reach its minimum in few steps.
  if (!set.standardization && set.solver != "l-bfgs") {
    const double ridge = set.regParam * (1 - set.elasticNetParam) / labelSpread;
    spreads = (spreads.array() > 0).select((spreads.array().square() + ridge).sqrt(), 0);
  }
  const Standardizer scaling(summary, spreads, set.fitIntercept);
  const bool centring = set.fitIntercept && std::cmp_equal(instances.valuesPerRow, features);
  if (centring) blocks = centred(blocks, scaling.centres, labelCentre);
  Standardizer onBlocks = scaling;
  if (centring) onBlocks.centres.setZero();

  const MatrixXd gram = normal ? gramOf(blocks, features) : MatrixXd();
  const auto objective = [&](const VectorXd& x, VectorXd& gradient) {
    VectorXd model = onBlocks.toPlain(x) * labelSpread;
    if (!centring) model[features] += labelCentre;
    const SquaredError error = normal ? squaredError(gram, model) : squaredError(blocks, model);
    gradient = onBlocks.toStandardGradient(error.gradient) / (weight * labelSpread);
    return error.loss / (weight * labelSpread * labelSpread);
  };
  const Penalty penalty =
      scaling.penalty(set.regParam / labelSpread, set.elasticNetParam, set.standardization, 1);
  Optimum optimum;
  if (const auto exact =
          normal && penalty.l1.isZero(0) ? solveDirectly(objective, penalty) : std::nullopt) {
    VectorXd gradient;
    optimum = {*exact, {objective(*exact, gradient) + penalty.l2.dot(exact->cwiseAbs2()) / 2}};
  } else {
    // Steps on the normal equations read no rows, so they can run to the end.
    constexpr int kCheapIterations = 10'000;
    constexpr double kTight = 1e-13;
    optimum = minimize(data.context().job(), objective, penalty, VectorXd::Zero(features + 1),
                       normal ? kCheapIterations : set.maxIter, normal ? kTight : set.tol);
  }
  const VectorXd plain = scaling.toPlain(optimum.x) * labelSpread;
  PredictionModel::Shape shape = shapeOf(set, instances, 0);
  shape.allowsMissing = true;  // The prediction is then NaN too.
  return LinearModel(std::move(shape), {{plain.begin(), plain.end() - 1}},
                     {plain[features] + labelCentre})
      .withSummary(std::move(optimum.history), data, set.labelCol, set.weightCol);
}

}  // namespace iskra::ml
