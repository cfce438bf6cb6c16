#include "iskra/ml/linear.hpp"
#include "pipelines/regression/linear_terms.hpp"

namespace iskra::ml {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

/// Adds a block's log loss to the last of `sums`, and its gradient to the rest. `models` has one
/// model for two classes, or one for each class.
void addBlock(const InstanceBlock& block, const VectorXd& models, std::size_t count,
              VectorXd& sums) {
  const ColumnData& x = *block.features;
  const double* const labels = block.label();
  const std::size_t width = x.vectors().width;
  const std::size_t stride = width + 1;
  std::vector<Buffer<double>> terms;
  for (std::size_t k = 0; k < count; ++k)
    terms.push_back(
        multiply(x, {models.data() + k * stride, width}, models.data()[k * stride + width]));

  Buffer<double> losses;
  if (count == 1) {
    // With the margin's sign turned against the label, one formula serves both classes.
    double* const margins = terms[0].data();
    for (std::size_t row = 0; row < x.size; ++row) margins[row] *= 1 - 2 * labels[row];
    logistic(terms[0], &losses);
    for (std::size_t row = 0; row < x.size; ++row) margins[row] *= 1 - 2 * labels[row];
  } else {
    const auto own = [&](std::size_t row) -> double& {
      return terms[static_cast<std::size_t>(labels[row])][row];
    };
    losses.generate(x.size, own);
    const Buffer<double> logSums = softmax(terms);
    for (std::size_t row = 0; row < x.size; ++row) {
      losses[row] = logSums[row] - losses[row];
      own(row) -= 1;
    }
  }
  const auto weigh = [&](Buffer<double>& values) {
    if (block.weights)
      std::ranges::transform(values, block.weights->doubles(), values.begin(), std::multiplies());
    return total(values);
  };
  sums[sums.size() - 1] += weigh(losses);
  for (std::size_t k = 0; k < count; ++k) {
    sums.data()[k * stride + width] += weigh(terms[k]);
    addTransposed(x, terms[k].data(), {sums.data() + k * stride, width});
  }
}

/// The intercepts that fit best while all weights are zero.
VectorXd startingModels(const std::vector<double>& classes, Index count, Index stride) {
  VectorXd intercepts(count);
  for (Index k = 0; k < count; ++k)
    intercepts[k] = std::log1p(classes[static_cast<std::size_t>(k)]);
  intercepts.array() -= intercepts.mean();
  if (count == 1) intercepts[0] = std::log(classes[1] / classes[0]);
  VectorXd models = VectorXd::Zero(count * stride);
  models.reshaped(stride, count).row(stride - 1) = intercepts;
  return models;
}

/// For rows that all have the class `only`. The best intercept is infinite; this one gives the same
/// probabilities, and can be saved.
LinearModel constantModel(PredictionModel::Shape shape, std::size_t only, std::size_t count) {
  constexpr double kCertain = 1e300;
  std::vector<double> intercepts(count);
  intercepts[count == 1 ? 0 : only] = count == 1 && only == 0 ? -kCertain : kCertain;
  std::vector coefficients(count, std::vector<double>(shape.featureNames.size()));
  return {std::move(shape), std::move(coefficients), std::move(intercepts)};
}

}  // namespace

void LogisticRegressionOptions::declare(Params& params) {
  declareLinear(*this, params);
  params.add("family", &family, "auto is binomial for two classes")
      .oneOf({"auto", "binomial", "multinomial"});
  params
      .add("threshold", &threshold, "with two classes, the probability above which 1 is predicted")
      .between(0, 1);
}

LinearModel LogisticRegression::fit(const DataFrame& data) const {
  const LogisticRegressionOptions& set = options();
  detail::Job::Stage stage(data.context().job(), "LogisticRegression",
                           static_cast<std::size_t>(set.maxIter));
  const Instances instances = instancesOf(data, columnsOf(set));
  const Rdd<InstanceBlock> blocks =
      instances.blocksFor(static_cast<std::size_t>(instances.features)).cache();
  const Summary summary = Summary::of(instances, blocks, true);
  if (!set.fitIntercept) checkClasses(summary.classes, instances);
  const std::size_t classes = std::max<std::size_t>(summary.classes.size(), 2);
  if (set.family == "binomial" && classes > 2)
    fail("the label {} has {} classes, but binomial takes 2; set family to auto",
         inQuotes(set.labelCol), classes);
  const Index count = classes > 2 || set.family == "multinomial" ? static_cast<Index>(classes) : 1;
  const Index stride = instances.features + 1;
  PredictionModel::Shape shape = shapeOf(set, instances, classes);
  shape.threshold = set.threshold;
  if (std::ranges::count_if(summary.classes, [](double weight) { return weight > 0; }) == 1) {
    const auto only = static_cast<std::size_t>(summary.label.max());
    data.context().warn(fmt::format(
        "the label {} has only the class {} in the training rows, so the model always predicts it",
        inQuotes(set.labelCol), only));
    return constantModel(std::move(shape), only, static_cast<std::size_t>(count))
        .withSummary({0}, data, set.labelCol, set.weightCol);
  }

  VectorXd spreads(instances.features);
  for (Index i = 0; i < spreads.size(); ++i)
    spreads[i] = summary.stddev(static_cast<std::size_t>(i));
  const Standardizer scaling(summary, spreads, set.fitIntercept);
  const auto toPlain = [&](const VectorXd& standard) {
    VectorXd plain(standard.size());
    for (Index k = 0; k < count; ++k)
      plain.segment(k * stride, stride) = scaling.toPlain(standard.segment(k * stride, stride));
    return plain;
  };
  const auto objective = [&](const VectorXd& x, VectorXd& gradient) {
    const auto summarize = [&, models = toPlain(x)](Stream<InstanceBlock> partition) {
      VectorXd sums = VectorXd::Zero(models.size() + 1);
      for (const InstanceBlock& block : partition)
        addBlock(block, models, static_cast<std::size_t>(count), sums);
      return sums;
    };
    const VectorXd means = blocks.reducePartitions("gradient", summarize,
                                                   [](VectorXd& a, const VectorXd& b) { a += b; }) /
                           summary.label.weight();
    gradient.resize(x.size());
    for (Index k = 0; k < count; ++k)
      gradient.segment(k * stride, stride) =
          scaling.toStandardGradient(means.segment(k * stride, stride));
    stage.step();
    return means[x.size()];
  };
  Optimum optimum =
      minimize(data.context().job(), objective,
               scaling.penalty(set.regParam, set.elasticNetParam, set.standardization, count),
               set.fitIntercept ? startingModels(summary.classes, count, stride)
                                : VectorXd::Zero(count * stride),
               set.maxIter, set.tol);

  // Adding the same to every class changes nothing, so what no penalty has fixed is centred.
  Eigen::MatrixXd terms = toPlain(optimum.x).reshaped(stride, count);
  for (Index i = set.regParam == 0 ? 0 : stride - 1; count > 1 && i < stride; ++i)
    terms.row(i).array() -= terms.row(i).mean();
  std::vector<std::vector<double>> coefficients;
  std::vector<double> intercepts;
  for (const auto model : terms.colwise()) {
    coefficients.emplace_back(model.begin(), model.end() - 1);
    intercepts.push_back(model[stride - 1]);
  }
  return LinearModel(std::move(shape), std::move(coefficients), std::move(intercepts))
      .withSummary(std::move(optimum.history), data, set.labelCol, set.weightCol);
}

}  // namespace iskra::ml
