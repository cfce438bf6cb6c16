#include <nlohmann/json.hpp>

#include "mllib/points.hpp"

namespace iskra::test {
namespace {

using Points = std::vector<LabeledPoint>;
using Json = nlohmann::json;

StatCounter labelsOf(const Points& points) {
  std::vector<double> labels;
  for (const LabeledPoint& point : points) labels.push_back(point.label);
  StatCounter counter;
  counter.add(labels);
  return counter;
}

template <typename GoesLeft>
std::array<Points, 2> divide(const Points& points, const GoesLeft& goesLeft) {
  std::array<Points, 2> sides;
  for (const LabeledPoint& point : points) sides.at(goesLeft(point) ? 0 : 1).push_back(point);
  return sides;
}

/// Tries every threshold and every subset of categories.
double bestGain(const Points& points, const TreeOptions& options) {
  double best = 0;
  const auto consider = [&](const auto& goesLeft) {
    double gain = labelsOf(points).variance();
    for (const Points& side : divide(points, goesLeft)) {
      if (std::ssize(side) < options.minInstancesPerNode) return;
      gain -= labelsOf(side).variance() * static_cast<double>(side.size()) /
              static_cast<double>(points.size());
    }
    if (gain >= options.minInfoGain) best = std::max(best, gain);
  };
  for (int feature = 0; feature < points[0].features.size(); ++feature) {
    if (options.categoricalFeaturesInfo.contains(feature)) {
      for (int subset = 1; subset < 1 << options.categoricalFeaturesInfo.at(feature); ++subset) {
        consider([=](const LabeledPoint& point) {
          return (subset >> static_cast<int>(point.features[feature]) & 1) != 0;
        });
      }
    } else {
      for (const LabeledPoint& at : points) {
        consider([&](const LabeledPoint& point) {
          return point.features[feature] <= at.features[feature];
        });
      }
    }
  }
  return best;
}

void expectOptimal(const Tree& tree, int index, const Points& points, TreeOptions options) {
  const TreeNode& node = tree.nodes().at(static_cast<std::size_t>(index));
  EXPECT_EQ(node.weight, points.size());
  EXPECT_NEAR(node.prediction, labelsOf(points).mean(), 1e-12);
  EXPECT_NEAR(node.impurity, labelsOf(points).variance(), 1e-12);
  EXPECT_NEAR(node.gain, options.maxDepth-- > 0 ? bestGain(points, options) : 0, 1e-12);
  if (node.isLeaf()) return;
  const auto sides = divide(points, [&](const LabeledPoint& point) {
    return node.goesLeft(point.features[node.feature]);
  });
  expectOptimal(tree, node.left, sides[0], options);
  expectOptimal(tree, node.left + 1, sides[1], options);
}

TEST(RegressionTree, EverySplitIsTheBestThatASerialSearchFinds) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Points points = randomPoints(seed, 70, 3);
    TreeOptions options{
        .maxDepth = seed % 4 == 0 ? 30 : 3, .maxBins = 101, .minInfoGain = seed % 3 * 0.04};
    if (seed % 2 == 0) {
      options.categoricalFeaturesInfo = {{1, 6}};
      for (LabeledPoint& point : points) {
        point.features = {point.features[0], std::round(2 * point.features[1] + 2),
                          point.features[2]};
      }
    } else {
      options.minInstancesPerNode = 5;
    }
    const Tree tree = DecisionTree::trainRegressor(sc().parallelize(points), options).tree();
    expectOptimal(tree, 0, points, options);
    EXPECT_EQ(tree.nodes(),
              DecisionTree::trainRegressor(starved().parallelize(points).map(toSparse), options)
                  .tree()
                  .nodes());
  }
}

TEST(RegressionTree, IsTheSameOnAnyRanksWithSampledThresholdsOrManyBins) {
  const Points points = randomPoints(1, 110'000, 3, 2000);
  for (const int bins : {32, 1500}) {
    const TreeOptions options{.maxDepth = 12, .maxBins = bins};
    const Tree tree = DecisionTree::trainRegressor(sc().parallelize(points), options).tree();
    EXPECT_TRUE(tree.nodes() ==
                DecisionTree::trainRegressor(alone().parallelize(points), options).tree().nodes());
    std::set<double> thresholds;
    for (const TreeNode& node : tree.nodes()) {
      if (node.feature == 0) thresholds.insert(node.threshold);
    }
    EXPECT_THAT(thresholds.size(), testing::AllOf(testing::Gt(bins / 3), testing::Lt(bins)));
  }
}

TEST(RegressionTree, SeparatesNeighbouringDoublesAndLeavesPureNodesAlone) {
  const double low = std::nextafter(1.0, 2);
  const double high = std::nextafter(low, 2);
  const auto model = DecisionTree::trainRegressor(
      sc().parallelize<LabeledPoint>({{0.1, {0.5}}, {0.1, {0.7}}, {0.1, {low}}, {1e9, {high}}}));
  EXPECT_EQ(model.numNodes(), 3);
  EXPECT_EQ(model.predict({low}), 0.1);
  EXPECT_EQ(model.predict({high}), 1e9);
}

TEST(RegressionTree, PrintsAsSparkDoesAndSendsUnseenCategoriesRight) {
  const auto points =
      sc().parallelize<LabeledPoint>({{1, {2, 0}}, {3, {2, 4}}, {1, {0, 0}}, {20, {1, 0}}});
  const auto model = DecisionTree::trainRegressor(points, {.categoricalFeaturesInfo = {{0, 4}}});
  EXPECT_EQ(model.toDebugString(), R"(DecisionTreeModel regressor of depth 2 with 5 nodes
  If (feature 0 in {0.0,2.0})
   If (feature 1 <= 2.0)
    Predict: 1.0
   Else (feature 1 > 2.0)
    Predict: 3.0
  Else (feature 0 not in {0.0,2.0})
   Predict: 20.0
)");
  EXPECT_THAT(model.predict(sc().parallelize<Vector>({{3, 0}, {0.5, 0}, {0, 9}})).collect(),
              testing::ElementsAre(20, 20, 3));
  EXPECT_ERROR(model.predict({0, NAN}), "feature 1 is nan");
  EXPECT_ERROR(DecisionTree::trainRegressor(points, {.categoricalFeaturesInfo = {{0, 2}}}), "row 0",
               "feature 0 is 2");
  EXPECT_ERROR(DecisionTree::trainRegressor(points, {.categoricalFeaturesInfo = {{0, 40}}}),
               "40 categories", "maxBins is 32");
  EXPECT_ERROR(DecisionTree::trainRegressor(points, {.categoricalFeaturesInfo = {{2, 3}}}),
               "categoricalFeaturesInfo");
  EXPECT_ERROR(DecisionTree::trainRegressor(points, {.maxDepth = 31}), "maxDepth is 31");
  EXPECT_ERROR(DecisionTree::trainRegressor(points, {.maxBins = 1}), "maxBins is 1");
}

/// `expected` lists nodes in pre-order.
void expectStructure(const Tree& tree, int index, Json::const_iterator& expected) {
  const TreeNode& node = tree.nodes().at(static_cast<std::size_t>(index));
  const Json& spark = *expected++;
  const auto expectClose = [](double actual, double value) {
    EXPECT_NEAR(actual, value, 1e-9 * value);
  };
  expectClose(node.prediction, spark["prediction"]);
  expectClose(node.impurity, spark["impurity"]);
  ASSERT_EQ(node.feature, spark.value("feature", -1));
  if (node.isLeaf()) return;
  expectClose(node.gain, spark["gain"]);
  EXPECT_EQ(node.threshold, spark.value("threshold", 0.0));
  EXPECT_EQ(node.leftCategories, spark.value("left_categories", std::vector<int>()));
  expectStructure(tree, node.left, expected);
  expectStructure(tree, node.left + 1, expected);
}

TEST(RegressionTree, MatchesSparkOnTheLeadingBikeRows) {
  const std::string path = sharedFile("data/bike/hour.csv");
  if (path.empty()) GTEST_SKIP() << "the bike data is absent";
  const Json spark =
      Json::parse(readFile(sharedFile("reference/expected/bike.json")))["exact_trees"];
  const auto points =
      sc().textFile(path)
          .zipWithIndex()
          .filter([](const auto& line) { return line.second > 0 && line.second <= 10'000; })
          .map([](const auto& line) {
            const std::string numbers =
                line.first.substr(line.first.find(',', line.first.find(',') + 1) + 1);
            const std::vector<double> cells = Json::parse(fmt::format("[{}]", numbers));
            return LabeledPoint{cells.back(), Vector(std::span(cells).first(12))};
          })
          .cache();
  std::map<int, int> arities;
  for (const auto& entry : spark["categorical_features_info"].items())
    arities[std::stoi(entry.key())] = entry.value();
  for (const int depth : {5, 10}) {
    for (const bool categorical : {false, true}) {
      const Json& expected =
          spark[fmt::format("depth{}_{}", depth, categorical ? "categorical" : "continuous")];
      const auto model = DecisionTree::trainRegressor(
          points, {.categoricalFeaturesInfo = categorical ? arities : std::map<int, int>(),
                   .maxDepth = depth});
      const RegressionMetrics metrics(
          model.predict(points.map(&LabeledPoint::features)).zip(points.map(&LabeledPoint::label)));
      const double tolerance = depth == 5 ? 1e-9 : 0.005;
      EXPECT_NEAR(metrics.meanSquaredError() / expected["mse"].get<double>(), 1, tolerance);
      EXPECT_NEAR(metrics.meanAbsoluteError() / expected["mae"].get<double>(), 1, tolerance);
      EXPECT_NEAR(metrics.rootMeanSquaredLogError() / expected["rmsle"].get<double>(), 1,
                  tolerance);
      EXPECT_NEAR(model.numNodes() / expected["nodes"].get<double>(), 1, tolerance);
      if (depth > 5) continue;
      auto first = expected["structure"].begin();
      expectStructure(model.tree(), 0, first);
    }
  }
}

}  // namespace
}  // namespace iskra::test
