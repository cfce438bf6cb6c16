#include "mllib/points.hpp"

namespace iskra::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pointwise;

/// Spark's update, row by row. The intercept comes last.
std::vector<double> serialSgd(const std::vector<LabeledPoint>& points, const SgdOptions& options) {
  const int features = points[0].features.size();
  Eigen::VectorXd w = Eigen::VectorXd::Zero(features + 1);
  if (options.initialWeights) w.head(features) = options.initialWeights->toEigen();
  w[features] = options.intercept ? 1 : 0;
  for (int t = 1; t <= options.iterations; ++t) {
    RowRandom random(42U + static_cast<unsigned>(t), 0);
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(w.size());
    Eigen::VectorXd x(w.size());
    double drawn = 0;
    for (const LabeledPoint& point : points) {
      if (random.next() >= options.miniBatchFraction) continue;
      x << point.features.toEigen(), options.intercept ? 1 : 0;
      gradient += (w.dot(x) - point.label) * x;
      ++drawn;
    }
    const double rate = options.step / std::sqrt(t);
    const double penalty = rate * options.regParam;
    const Eigen::VectorXd before = w;
    w = w * (options.regType == RegType::kL2 ? 1 - penalty : 1) - rate * gradient / drawn;
    if (options.regType == RegType::kL1) w = w.array().sign() * (w.array().abs() - penalty).max(0);
    if (t > 1 && (w - before).norm() < options.convergenceTol * std::max(w.norm(), 1.0)) break;
  }
  return {w.begin(), w.end()};
}

std::vector<double> fit(const Rdd<LabeledPoint>& points, const SgdOptions& options) {
  const LinearRegressionModel model = LinearRegressionWithSGD::train(points, options);
  std::vector<double> all = model.weights().toArray();
  all.push_back(model.intercept());
  return all;
}

TEST(Sgd, FollowsSparksUpdateOnEveryPath) {
  for (unsigned seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    const int features = std::array{1, 7, 45}[seed / 12];
    const auto points = randomPoints(seed, seed % 5 == 0 ? 60 : 3001, features);
    SgdOptions options{.iterations = seed % 4 == 0 ? 2 : 25,
                       .step = 0.3,
                       .miniBatchFraction = seed % 4 == 1 ? 0.4 : 1,
                       .regParam = 0.05,
                       .regType = static_cast<RegType>(seed % 3),
                       .intercept = seed % 2 == 0,
                       .convergenceTol = 0.02};
    if (seed % 7 == 0) options.initialWeights = points[1].features;
    const auto dense = sc().parallelize(points, 3);
    const auto mixed = dense.map(
        [](const LabeledPoint& point) { return point.label > 2 ? point : toSparse(point); });
    for (const auto& data : {dense, dense.map(toSparse), mixed}) {
      EXPECT_THAT(fit(data, options), Pointwise(DoubleNear(1e-12), serialSgd(points, options)));
    }
    EXPECT_EQ(fit(starved().parallelize(points), options),
              fit(alone().parallelize(points), options));
  }
}

TEST(Sgd, SaysWhenItDiverges) {
  const auto houses = sc().parallelize<LabeledPoint>({{118, {42, 31}},
                                                      {171, {55, 12}},
                                                      {160, {61, 44}},
                                                      {219, {68, 5}},
                                                      {213, {74, 27}},
                                                      {204, {80, 58}},
                                                      {275, {88, 9}},
                                                      {268, {95, 36}},
                                                      {313, {103, 18}},
                                                      {321, {117, 49}},
                                                      {396, {126, 3}},
                                                      {420, {140, 22}}});
  std::vector<double> weights;
  EXPECT_THAT(warningsOf([&] {
                weights = fit(houses, {.iterations = 10, .step = 0.0001, .convergenceTol = 0});
              }),
              IsEmpty());
  EXPECT_THAT(weights, Pointwise(DoubleNear(1e-10), {2.7997826362, 0.4884426574, 0.0}));
  EXPECT_THAT(warningsOf([&] { weights = fit(houses, {.iterations = 10, .convergenceTol = 0}); }),
              mentions("diverged", "step size 1", "scale"));
  EXPECT_THAT(weights, Pointwise(DoubleNear(0.01e36), {-5.45e36, -1.51e36, 0.0}));
  EXPECT_ERROR(fit(houses, {.iterations = 200, .convergenceTol = 0}), "diverged", "iteration 9",
               "step size 1", "scale");
}

TEST(Sgd, NamesTheBadRowOrParameter) {
  const auto with = [](const LabeledPoint& odd) {
    auto points = randomPoints(1, 500, 2);
    points[321] = odd;
    return sc().parallelize(points);
  };
  EXPECT_ERROR(fit(with({NAN, {1, 2}}), {}), "row 321", "label is nan");
  EXPECT_ERROR(fit(with({1, {1, INFINITY}}), {}), "row 321", "feature 1 is inf");
  EXPECT_ERROR(fit(with({1, {1, 2, 3}}), {}), "row 321", "3 features", "2 are expected");
  EXPECT_ERROR(fit(sc().emptyRdd<LabeledPoint>(), {}), "no rows");
  const auto good = with({1, {1, 2}});
  EXPECT_ERROR(fit(good, {.step = -1}), "step is -1");
  EXPECT_ERROR(fit(good, {.miniBatchFraction = 0}), "miniBatchFraction is 0");
  EXPECT_ERROR(fit(good, {.initialWeights = Vector{1}}), "initialWeights");
  EXPECT_ERROR(fit(good, {.regParam = NAN}), "regParam is nan");
}

TEST(LinearModel, PredictsForOneVectorOrMany) {
  const LinearRegressionModel model({2, -1}, 0.5);
  EXPECT_THAT(
      model.predict(sc().parallelize<Vector>({{1, 1}, Vectors::sparse(2, {1}, {4})})).collect(),
      ElementsAre(1.5, -3.5));
  EXPECT_ERROR(model.predict({1, 2, 3}), "3 features");
  EXPECT_ERROR(model.predict({1, NAN}), "feature 1 is nan");
}

TEST(Vectors, CompareAndShuffleByValue) {
  EXPECT_EQ(
      sc().parallelize<Vector>({{0, 3}, Vectors::sparse(2, {1}, {3}), {3, 0}}).distinct().count(),
      2);
  EXPECT_EQ(testing::PrintToString(Vectors::sparse(2, {1}, {3})), "(2,[1],[3.0])");
  EXPECT_ERROR(Vectors::sparse(3, {2, 1}, {1, 1}), "ascend");
  EXPECT_ERROR(Vectors::sparse(3, {3}, {1}), "index 3");
}

TEST(RegressionMetrics, MatchHandCalculation) {
  using Pairs = std::vector<std::pair<double, double>>;
  const RegressionMetrics metrics(sc().parallelize(Pairs{{1, 3}, {3, 1}, {7, 7}, {0, 1}}));
  EXPECT_DOUBLE_EQ(metrics.meanSquaredError(), 2.25);
  EXPECT_DOUBLE_EQ(metrics.rootMeanSquaredError(), 1.5);
  EXPECT_DOUBLE_EQ(metrics.meanAbsoluteError(), 1.25);
  EXPECT_DOUBLE_EQ(metrics.rootMeanSquaredLogError(), std::log(2) * std::sqrt(0.75));
  EXPECT_DOUBLE_EQ(metrics.r2(), 0.625);
  EXPECT_THAT(RegressionMetrics(sc().parallelize(Pairs{{-2, -3}})).rootMeanSquaredLogError(),
              testing::IsNan());
  EXPECT_ERROR(RegressionMetrics(sc().parallelize(Pairs{{NAN, 1}})), "not finite");
  EXPECT_ERROR(RegressionMetrics(sc().parallelize(Pairs{})), "no rows");
}

}  // namespace
}  // namespace iskra::test
