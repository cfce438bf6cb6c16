#include <nlohmann/json.hpp>

#include "iskra/ml/trees.hpp"
#include "learners/linalg/summary.hpp"
#include "learners/tree/ensembles.hpp"
#include "pipelines/learners.hpp"

namespace iskra::ml {
namespace {

void declareTree(auto& options, Params& params) {
  declareLearnerColumns(options, params);
  params.add("maxDepth", &options.maxDepth, "the most splits from root to leaf")
      .between(0, kMaxTreeDepth);
  params.add("maxBins", &options.maxBins, "the most ranges or categories of a feature")
      .between(2, kMaxBins);
  params
      .add("maxCategories", &options.maxCategories,
           "the most categories of a feature, if that is to be more than maxBins")
      .between(0, kMaxBins);
  params.add("minInstancesPerNode", &options.minInstancesPerNode, "the fewest rows in a leaf")
      .atLeast(1);
  params.add("minInfoGain", &options.minInfoGain, "the least gain of a split").atLeast(0);
  if constexpr (requires { options.impurity; }) {
    params.add("impurity", &options.impurity, "auto is gini for classes and variance for numbers")
        .oneOf({"auto", "gini", "entropy", "variance"});
  }
  if constexpr (requires { options.seed; }) {
    params.add("featureSubsetStrategy", &options.featureSubsetStrategy,
               "the features that a node may use: auto, all, sqrt, log2, onethird, a number or a "
               "fraction");
    params.add("subsamplingRate", &options.subsamplingRate, "the share of rows for each tree")
        .above(0, 1);
    params.add("seed", &options.seed, "for the random choices");
  }
}

std::size_t featuresPerNode(const std::string& strategy, int features, std::string_view automatic) {
  const std::string_view rule = sameName(strategy, "auto") ? automatic : strategy;
  const double all = features;
  for (const auto& [name, count] : {std::pair{"all", all},
                                    {"sqrt", std::sqrt(all)},
                                    {"log2", std::log2(all)},
                                    {"onethird", all / 3}}) {
    if (sameName(rule, name)) return static_cast<std::size_t>(std::max(1.0, std::ceil(count)));
  }
  char* end = nullptr;
  const double number = std::strtod(strategy.c_str(), &end);
  const bool isFraction = strategy.find('.') != std::string::npos;
  if (*end != '\0' || !(number > 0) || (isFraction && number > 1)) {
    fail(
        "featureSubsetStrategy is {}; it must be auto, all, sqrt, log2, onethird, a whole number "
        "or a fraction up to 1.0",
        inQuotes(strategy));
  }
  return static_cast<std::size_t>(std::min(all, std::ceil(isFraction ? number * all : number)));
}

/// Training data, binned.
struct Prepared {
  Prepared(const DataFrame& data, Task task, const InstanceColumns& columns, const auto& options)
      : instances(instancesOf(data, columns)),
        rows(instances, findBins(instances, categoriesOf(instances), options.maxBins,
                                 columns.allowMissing, options.maxCategories)) {
    if (task == Task::kRegression) return;
    const std::vector<double> weights = weighClasses(rows, instances);
    checkClasses(weights, instances);
    classes = weights.size();
  }

  static std::map<int, int> categoriesOf(const Instances& data) {
    std::map<int, int> counts;
    for (int feature = 0; data.attributes && feature < data.features; ++feature) {
      const Names& categories = data.attributes->at(static_cast<std::size_t>(feature)).categories;
      if (!categories.empty()) counts[feature] = static_cast<int>(categories.size());
    }
    return counts;
  }

  Instances instances;
  BinnedRows rows;
  std::size_t classes = 0;
};

/// The options' values, to compare by.
std::string keyOf(GBTOptions options) {
  // Without early stopping, a longer run only adds trees.
  if (options.validationIndicatorCol.empty() && options.validationFraction == 0)
    options.maxIter = 1;
  return GBTRegressor(std::move(options)).paramValues().dump();
}

}  // namespace

void DecisionTreeOptions::declare(Params& params) { declareTree(*this, params); }

void RandomForestOptions::declare(Params& params) {
  declareTree(*this, params);
  params.add("numTrees", &numTrees, "the number of trees").atLeast(1);
  params.add("bootstrap", &bootstrap, "draw each tree's rows with replacement");
}

void GBTOptions::declare(Params& params) {
  declareTree(*this, params);
  params
      .add("boosting", &boosting,
           "Spark's algorithm, or second-order steps with missing values and many classes")
      .oneOf({"gradient", "newton"});
  params.add("maxIter", &maxIter, "the most rounds of boosting").atLeast(1);
  params.add("stepSize", &stepSize, "the learning rate").above(0, 1);
  params.add("regLambda", &regLambda, "with newton, the L2 penalty on leaves").atLeast(0);
  params.add("validationIndicatorCol", &validationIndicatorCol,
             "a boolean column of the rows that decide when to stop, if any");
  params.add("validationFraction", &validationFraction, "a random share of the rows for the same")
      .between(0, 0.9);
  params
      .add("validationTol", &validationTol,
           "the least share of the validation loss that counts as progress")
      .atLeast(0);
  params.add("patience", &patience, "stop after this many rounds without progress").atLeast(1);
}

TreeModel fitTrees(const DataFrame& data, Task task, const DecisionTreeOptions& options) {
  return fitTrees(data, task,
                  RandomForestOptions{.featuresCol = options.featuresCol,
                                      .labelCol = options.labelCol,
                                      .weightCol = options.weightCol,
                                      .predictionCol = options.predictionCol,
                                      .numTrees = 1,
                                      .maxDepth = options.maxDepth,
                                      .maxBins = options.maxBins,
                                      .minInstancesPerNode = options.minInstancesPerNode,
                                      .minInfoGain = options.minInfoGain,
                                      .impurity = options.impurity,
                                      .bootstrap = false,
                                      .maxCategories = options.maxCategories});
}

TreeModel fitTrees(const DataFrame& data, Task task, const RandomForestOptions& options) {
  const bool classifies = task == Task::kClassification;
  if (options.impurity != "auto" && classifies == (options.impurity == "variance")) {
    fail("impurity is {}; a classifier takes gini or entropy, and a regressor variance",
         options.impurity);
  }
  const Prepared prepared(data, task, columnsOf(options), options);
  const std::size_t subset =
      featuresPerNode(options.featureSubsetStrategy, prepared.instances.features,
                      options.numTrees == 1 ? "all"
                      : classifies          ? "sqrt"
                                            : "onethird");
  std::vector<Tree> trees =
      fitForest(prepared.rows, {.rules = {{options.maxDepth, subset, options.seed},
                                          options.minInstancesPerNode,
                                          options.minInfoGain},
                                .trees = options.numTrees,
                                .classes = prepared.classes,
                                .entropy = options.impurity == "entropy",
                                .bootstrap = options.bootstrap,
                                .subsamplingRate = options.subsamplingRate});
  // A classifier's raw scores are the sum of its trees' shares, as in Spark.
  std::vector weights(trees.size(), classifies ? 1 : 1.0 / options.numTrees);
  return {shapeOf(options, prepared.instances, prepared.classes), TreeModel::Link::kAverage,
          std::move(trees), std::move(weights),
          std::vector<double>(std::max<std::size_t>(1, prepared.classes))};
}

TreeModel fitTrees(const DataFrame& data, Task task, const GBTOptions& options) {
  const bool newton = options.boosting == "newton";
  InstanceColumns columns = columnsOf(options);
  columns.heldOut = options.validationIndicatorCol;
  columns.allowMissing = newton;
  const Prepared prepared(data, task, columns, options);
  if (prepared.classes > 2 && !newton) {
    fail("the label {} has {} classes, but Spark's boosting takes 2; set boosting to newton",
         inQuotes(options.labelCol), prepared.classes);
  }
  const std::size_t subset =
      featuresPerNode(options.featureSubsetStrategy, prepared.instances.features, "all");
  Boosted boosted = fitBoosted(
      prepared.rows, {.rules = {{options.maxDepth, subset, options.seed},
                                options.minInstancesPerNode,
                                options.minInfoGain},
                      .rounds = options.maxIter,
                      .classes = prepared.classes,
                      .stepSize = options.stepSize,
                      .subsamplingRate = options.subsamplingRate,
                      .newton = newton,
                      .l2 = options.regLambda,
                      .validate = !columns.heldOut.empty() || options.validationFraction > 0,
                      .validationFraction = options.validationFraction,
                      .validationTol = options.validationTol,
                      .patience = options.patience});
  PredictionModel::Shape shape = shapeOf(options, prepared.instances, prepared.classes);
  shape.allowsMissing = newton;
  return {std::move(shape),
          newton ? TreeModel::Link::kNewtonBoosting : TreeModel::Link::kSparkBoosting,
          std::move(boosted.trees), std::move(boosted.weights), std::move(boosted.base)};
}

std::vector<TransformerPtr> fitSharingRounds(const DataFrame& data, Task task,
                                             const std::vector<GBTOptions>& variants) {
  std::map<std::string, GBTOptions> longest;
  for (const GBTOptions& variant : variants) {
    GBTOptions& options = longest.try_emplace(keyOf(variant), variant).first->second;
    options.maxIter = std::max(options.maxIter, variant.maxIter);
  }
  std::map<std::string, TreeModel> fitted;
  for (const auto& [key, options] : longest) fitted.emplace(key, fitTrees(data, task, options));
  std::vector<TransformerPtr> models;
  models.reserve(variants.size());
  for (const GBTOptions& variant : variants)
    models.push_back(
        std::make_shared<TreeModel>(fitted.at(keyOf(variant)).firstRounds(variant.maxIter)));
  return models;
}

}  // namespace iskra::ml
