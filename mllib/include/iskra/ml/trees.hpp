#pragma once

#include "iskra/ml/predictor.hpp"
#include "iskra/mllib/tree/tree.hpp"

namespace iskra::ml {

/// A decision tree, a forest or boosted trees.
class TreeModel final : public PredictionModel {
 public:
  /// How the trees' sum becomes a prediction.
  enum class Link { kAverage, kSparkBoosting, kNewtonBoosting };

  /// Tree i adds its prediction times `weights[i]` to score `i % base.size()`; a classification
  /// tree adds its class shares to all.
  TreeModel(Shape shape, Link link, std::vector<Tree> trees, std::vector<double> weights,
            std::vector<double> base);
  explicit TreeModel(const Json& saved);

  const std::vector<Tree>& trees() const;
  const std::vector<double>& treeWeights() const;
  int totalNumNodes() const;
  /// Each feature's share of the gain, in the order of `featureNames()`.
  std::vector<double> featureImportances() const;
  std::string toDebugString() const;

  /// A boosted model as it was after that many rounds.
  TreeModel firstRounds(int rounds) const;
  int rounds() const;

  std::string_view kind() const override { return "TreeModel"; }
  void saveState(Json& state) const override;

 private:
  struct Forest;

  Formula formula() const override;

  std::shared_ptr<const Forest> forest_;
};
using DecisionTreeClassificationModel = TreeModel;
using DecisionTreeRegressionModel = TreeModel;
using RandomForestClassificationModel = TreeModel;
using RandomForestRegressionModel = TreeModel;
using GBTClassificationModel = TreeModel;
using GBTRegressionModel = TreeModel;

struct DecisionTreeOptions {
  std::string featuresCol = "features";
  std::string labelCol = "label";
  std::string weightCol{};
  std::string predictionCol = "prediction";
  int maxDepth = 5;
  int maxBins = 32;
  int minInstancesPerNode = 1;
  double minInfoGain = 0;
  std::string impurity = "auto";
  int maxCategories = 0;

  void declare(Params& params);
};

struct RandomForestOptions {
  std::string featuresCol = "features";
  std::string labelCol = "label";
  std::string weightCol{};
  std::string predictionCol = "prediction";
  int numTrees = 20;
  int maxDepth = 5;
  int maxBins = 32;
  int minInstancesPerNode = 1;
  double minInfoGain = 0;
  std::string impurity = "auto";
  std::string featureSubsetStrategy = "auto";
  double subsamplingRate = 1;
  bool bootstrap = true;
  std::uint64_t seed = kDefaultSeed;
  int maxCategories = 0;

  void declare(Params& params);
};

struct GBTOptions {
  std::string featuresCol = "features";
  std::string labelCol = "label";
  std::string weightCol{};
  std::string predictionCol = "prediction";
  std::string boosting = "gradient";
  int maxIter = 20;
  double stepSize = 0.1;
  int maxDepth = 5;
  int maxBins = 32;
  int minInstancesPerNode = 1;
  double minInfoGain = 0;
  double regLambda = 1;
  std::string featureSubsetStrategy = "all";
  double subsamplingRate = 1;
  std::string validationIndicatorCol{};
  double validationFraction = 0;
  double validationTol = 0.01;
  int patience = 1;
  std::uint64_t seed = kDefaultSeed;
  int maxCategories = 0;

  void declare(Params& params);
};

enum class Task { kClassification, kRegression };

/// Collective.
TreeModel fitTrees(const DataFrame& data, Task task, const DecisionTreeOptions& options);
TreeModel fitTrees(const DataFrame& data, Task task, const RandomForestOptions& options);
TreeModel fitTrees(const DataFrame& data, Task task, const GBTOptions& options);

/// Collective: models that differ only in maxIter are cut from the longest of them.
std::vector<TransformerPtr> fitSharingRounds(const DataFrame& data, Task task,
                                             const std::vector<GBTOptions>& variants);

template <typename Options, Task ForTask>
class TreeEstimator final : public EstimatorOf<TreeEstimator<Options, ForTask>, Options> {
 public:
  explicit TreeEstimator(Options options = {})
      : EstimatorOf<TreeEstimator, Options>(std::move(options)) {}

  TreeModel fit(const DataFrame& data) const { return fitTrees(data, ForTask, this->options()); }

  std::string_view kind() const override {
    constexpr bool kClassifies = ForTask == Task::kClassification;
    if (std::is_same_v<Options, GBTOptions>) return kClassifies ? "GBTClassifier" : "GBTRegressor";
    if (std::is_same_v<Options, RandomForestOptions>)
      return kClassifies ? "RandomForestClassifier" : "RandomForestRegressor";
    return kClassifies ? "DecisionTreeClassifier" : "DecisionTreeRegressor";
  }

  std::vector<TransformerPtr> fitEach(const DataFrame& data,
                                      const std::vector<ParamMap>& maps) const override {
    if constexpr (std::is_same_v<Options, GBTOptions>) {
      std::vector<GBTOptions> variants;
      variants.reserve(maps.size());
      for (const ParamMap& map : maps)
        variants.push_back(static_cast<const TreeEstimator&>(*this->with(map)).options());
      return fitSharingRounds(data, ForTask, variants);
    }
    return Estimator::fitEach(data, maps);
  }
};

using DecisionTreeClassifier = TreeEstimator<DecisionTreeOptions, Task::kClassification>;
using DecisionTreeRegressor = TreeEstimator<DecisionTreeOptions, Task::kRegression>;
using RandomForestClassifier = TreeEstimator<RandomForestOptions, Task::kClassification>;
using RandomForestRegressor = TreeEstimator<RandomForestOptions, Task::kRegression>;
using GBTClassifier = TreeEstimator<GBTOptions, Task::kClassification>;
using GBTRegressor = TreeEstimator<GBTOptions, Task::kRegression>;

}  // namespace iskra::ml
