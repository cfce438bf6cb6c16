#pragma once

#include "iskra/ml/auto/table_plan.hpp"

namespace iskra::ml::automl {

struct ModelRequest {
  /// Or "forest", "tree", "linear" or "logistic".
  std::string model = "gbt";
  /// "NAME=VALUE".
  Names settings{};
  /// "NAME=A,B,C".
  Names grid{};
  int folds = 0;
  std::uint64_t seed = kDefaultSeed;
};

/// What cross-validation found.
struct Tuning {
  std::string metricName;
  int folds = 0;
  std::vector<ParamMap> grid;
  /// The mean over the folds, for each entry of `grid`.
  std::vector<double> metrics;
  std::size_t best = 0;
};

/// The pipeline for a table, with defaults that suit its size and the user's settings over them.
class ModelPlan {
 public:
  /// Throws `Error` for a setting that the model does not take.
  ModelPlan(const ModelRequest& request, TablePlan table, std::int64_t rows, bool weighted);

  /// Collective: says which values of the features the model will take as missing.
  void noteLostValues(const DataFrame& labelled) const;

  /// Collective: cross-validates, if that was asked for, and adopts the best settings.
  std::optional<Tuning> tune(const DataFrame& labelled);

  /// Collective. If it stops early, later fits take as many rounds and hold no rows back for it.
  PipelineModel fit(const DataFrame& labelled);

  /// Such as "boosted trees".
  std::string description() const;

 private:
  void setDefaults(std::int64_t rows);
  std::vector<AnyStage> stages(std::int64_t rows) const;
  int mostCategories() const;
  bool takesMissing() const;
  StringIndexer indexer(const Names& texts) const;

  ModelRequest request_;
  TablePlan table_;
  std::shared_ptr<Estimator> learner_;
  std::vector<ParamMap> grid_;
  std::set<std::string> userSet_;
  bool stopsEarly_ = false;
};

/// The features of a model, and their shares of its importance.
struct Importances {
  Names names;
  std::vector<double> shares;
};

/// Local, for a model that `ModelPlan` fitted.
Importances importancesOf(const PipelineModel& model);

}  // namespace iskra::ml::automl
