#pragma once

#include "table_plan.hpp"

namespace iskra::cli {

struct ModelRequest {
  std::string model = "gbt";
  /// "NAME=VALUE".
  Names settings;
  /// "NAME=A,B,C".
  Names grid;
  int folds = 0;
  std::uint64_t seed = kDefaultSeed;
};

/// The pipeline for a table, with defaults that suit its size and the user's settings over them.
class ModelPlan {
 public:
  /// Throws `Error` for a setting that the model does not take.
  ModelPlan(const ModelRequest& request, TablePlan table, std::int64_t rows, bool weighted);

  /// Collective: says which values of the features the model will take as missing.
  void noteLostValues(const DataFrame& labelled) const;

  /// Collective: cross-validates, if that was asked for, and adopts the best settings. Gives a
  /// table.
  std::vector<Names> tune(const DataFrame& labelled);

  /// Collective. If it stops early, later fits take as many rounds and hold no rows back for it.
  ml::PipelineModel fit(const DataFrame& labelled);

  /// Such as "boosted trees".
  std::string description() const;

 private:
  void setDefaults(std::int64_t rows);
  std::vector<ml::AnyStage> stages(std::int64_t rows) const;
  int mostCategories() const;
  bool takesMissing() const;
  ml::StringIndexer indexer(const Names& texts) const;

  ModelRequest request_;
  TablePlan table_;
  std::shared_ptr<ml::Estimator> learner_;
  std::vector<ml::ParamMap> grid_;
  std::set<std::string> userSet_;
  bool stopsEarly_ = false;
};

/// The features of a model that `ModelPlan` fitted, and their shares of its importance.
std::pair<Names, std::vector<double>> importancesOf(const ml::PipelineModel& model);

}  // namespace iskra::cli
