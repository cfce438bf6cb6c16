#pragma once

#include "iskra/ml/evaluation.hpp"
#include "iskra/ml/pipeline.hpp"

namespace iskra::ml {

/// Every combination of some values. The last parameter varies fastest.
class ParamGridBuilder {
 public:
  /// Throws `Error` for a name or a value that `stage` does not take.
  ParamGridBuilder& addGrid(const Estimator& stage, const std::string& name,
                            const std::vector<Value>& values);
  std::vector<ParamMap> build() const { return maps_; }

 private:
  std::vector<ParamMap> maps_{ParamMap()};
};

/// The outcome of a search. It transforms as its best model does.
struct TunedModel {
  /// Refitted on all rows. An estimator that is no pipeline gives a pipeline of one stage.
  PipelineModel bestModel;
  /// For each entry of the grid: the mean over the folds, or the one validation figure.
  std::vector<double> avgMetrics;
  std::size_t bestIndex;
  ParamMap bestParams;

  DataFrame transform(const DataFrame& data) const { return bestModel.transform(data); }
};

struct CrossValidatorOptions {
  int numFolds = 3;
  /// A column of fold numbers from 0; otherwise rows are dealt out evenly, at random.
  std::string foldCol{};
  /// A column whose values should each be spread evenly over the folds, usually the label.
  std::string stratifyBy{};
  std::uint64_t seed = kDefaultSeed;
};

/// What the two kinds of search share.
class Search {
 public:
  /// The first of the best.
  std::size_t bestOf(const std::vector<double>& metrics) const;

 protected:
  Search(const Estimator& estimator, std::vector<ParamMap> grid, Evaluator evaluator);

  /// The metric of each entry.
  std::vector<double> validate(const DataFrame& training, const DataFrame& validation) const;
  TunedModel refitBest(const DataFrame& data, std::vector<double> metrics) const;

  std::shared_ptr<const Estimator> estimator_;
  std::vector<ParamMap> grid_;
  Evaluator evaluator_;
};

class CrossValidator : public Search {
 public:
  CrossValidator(const Estimator& estimator, std::vector<ParamMap> grid, Evaluator evaluator,
                 CrossValidatorOptions options = {});

  /// Collective. A fold on which the metric is undefined is left out, with a warning.
  std::vector<double> averageMetrics(const DataFrame& data) const;
  TunedModel fit(const DataFrame& data) const { return refitBest(data, averageMetrics(data)); }

 private:
  CrossValidatorOptions options_;
};

struct TrainValidationSplitOptions {
  double trainRatio = 0.75;
  std::uint64_t seed = kDefaultSeed;
};

class TrainValidationSplit : public Search {
 public:
  TrainValidationSplit(const Estimator& estimator, std::vector<ParamMap> grid, Evaluator evaluator,
                       TrainValidationSplitOptions options = {});

  /// Collective.
  TunedModel fit(const DataFrame& data) const;

 private:
  TrainValidationSplitOptions options_;
};

/// `data` with a column `name` of fold numbers, as `CrossValidator` deals them.
DataFrame withFolds(const DataFrame& data, const std::string& name,
                    const CrossValidatorOptions& options);

}  // namespace iskra::ml
