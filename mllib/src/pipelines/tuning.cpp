#include "iskra/ml/tuning.hpp"

#include "iskra/frame/functions.hpp"
#include "learners/checks.hpp"

namespace iskra::ml {

ParamGridBuilder& ParamGridBuilder::addGrid(const Estimator& stage, const std::string& name,
                                            const std::vector<Value>& values) {
  constexpr std::size_t kMostEntries = 10'000;
  if (values.empty() || maps_.size() * values.size() > kMostEntries) {
    fail("the grid would have {} entries; it must have from 1 to {}", maps_.size() * values.size(),
         kMostEntries);
  }
  for (const Value& value : values) stage.clone()->set(name, value);
  std::vector<ParamMap> maps;
  for (const ParamMap& map : maps_) {
    for (const Value& value : values) maps.emplace_back(map).push_back({stage.id(), name, value});
  }
  maps_ = std::move(maps);
  return *this;
}

Search::Search(const Estimator& estimator, std::vector<ParamMap> grid, Evaluator evaluator)
    : estimator_(estimator.clone()), grid_(std::move(grid)), evaluator_(std::move(evaluator)) {
  if (grid_.empty()) fail("the grid is empty; build it with ParamGridBuilder");
  for (const ParamMap& map : grid_) {
    for (const Setting& setting : map) {
      if (!estimator.contains(setting.stage))
        fail(
            "the grid sets {} of a stage that is not in the estimator; pass the same stage to both",
            setting.name);
    }
  }
}

std::vector<double> Search::validate(const DataFrame& training, const DataFrame& validation) const {
  std::vector<double> metrics;
  for (const TransformerPtr& model : estimator_->fitEach(training, grid_)) {
    const double metric = metrics.emplace_back(evaluator_.evaluate(model->transform(validation)));
    if (!std::isfinite(metric)) {
      throw UndefinedMetric(
          fmt::format("{} is {} on the validation rows, as when all their labels are equal",
                      evaluator_.metricName(), metric));
    }
  }
  return metrics;
}

std::size_t Search::bestOf(const std::vector<double>& metrics) const {
  const auto best = evaluator_.isLargerBetter() ? std::ranges::max_element(metrics)
                                                : std::ranges::min_element(metrics);
  return static_cast<std::size_t>(best - metrics.begin());
}

TunedModel Search::refitBest(const DataFrame& data, std::vector<double> metrics) const {
  const std::size_t best = bestOf(metrics);
  const TransformerPtr model = estimator_->fitEach(data, {grid_[best]}).front();
  const auto* const pipeline = dynamic_cast<const PipelineModel*>(model.get());
  return {pipeline != nullptr ? *pipeline : PipelineModel({model}), std::move(metrics), best,
          grid_[best]};
}

// Each run of as many rows as there are folds gives one row to each, in a random order.
DataFrame withFolds(const DataFrame& data, const std::string& name,
                    const CrossValidatorOptions& options) {
  const auto foldOf = [folds = static_cast<std::uint64_t>(options.numFolds),
                       seed = options.seed](std::uint64_t row) {
    const auto keyOf = [&](std::uint64_t other) {
      return std::pair(combineHashes(combineHashes(seed, other), 0), other);
    };
    std::int64_t fold = 0;
    for (std::uint64_t other = row / folds * folds; other < (row / folds + 1) * folds; ++other)
      fold += keyOf(other) < keyOf(row) ? 1 : 0;
    return fold;
  };
  // A checkpoint knows a function by its name, and not by what it has captured.
  const auto fold = udf(foldOf, fmt::format("fold_of_{}_seed_{}", options.numFolds, options.seed));
  return (options.stratifyBy.empty() ? data : data.orderBy(options.stratifyBy))
      .withRowNumber(name)
      .withColumn(name, fold(name));
}

CrossValidator::CrossValidator(const Estimator& estimator, std::vector<ParamMap> grid,
                               Evaluator evaluator, CrossValidatorOptions options)
    : Search(estimator, std::move(grid), std::move(evaluator)), options_(std::move(options)) {
  constexpr int kMostFolds = 1000;
  checkParameter("numFolds", options_.numFolds,
                 options_.numFolds >= 2 && options_.numFolds <= kMostFolds, "from 2 to 1000");
}

std::vector<double> CrossValidator::averageMetrics(const DataFrame& data) const {
  const int folds = options_.numFolds;
  detail::Job& job = data.context().job();
  detail::Job::Stage stage(job, "cross-validation", static_cast<std::size_t>(folds));
  const std::string name = options_.foldCol.empty() ? "(fold)" : options_.foldCol;
  const DataFrame folded = options_.foldCol.empty() ? withFolds(data, name, options_) : data;
  std::set<std::int64_t> found;
  for (const Row& row : folded.select({name}).distinct().take(folds + 1)) {
    if (row[0].type() != DataType::kInteger || row[0].as<std::int64_t>() < 0 ||
        row[0].as<std::int64_t>() >= folds) {
      fail("the fold column {} has the value {}; it must hold the integers from 0 to {}",
           inQuotes(name), inQuotes(row[0].toString()), folds - 1);
    }
    found.insert(row[0].as<std::int64_t>());
  }
  for (int fold = 0; fold < folds; ++fold) {
    if (!found.contains(fold))
      fail("fold {} has no rows in {}; use fewer folds", fold, inQuotes(name));
  }

  std::vector<double> sums(grid_.size());
  int counted = 0;
  int fold = 0;
  std::vector<std::int64_t> accumulators;
  std::uint64_t signature = hashValue(estimator_->signature(), evaluator_.metricName(), folds, name,
                                      options_.stratifyBy, options_.seed);
  for (const ParamMap& map : grid_) signature = hashValue(signature, toString(map));
  const detail::Checkpoint checkpoint(job, "cross-validation", signature);
  if (checkpoint.restore(fold, sums, counted, accumulators)) job.restoreTotals(accumulators);
  for (; fold < folds; ++fold, stage.step()) {
    checkpoint.enter(fold);
    try {
      const std::vector<double> metrics = validate(folded.filter(col(name) != fold).cache(),
                                                   folded.filter(col(name) == fold).cache());
      std::ranges::transform(sums, metrics, sums.begin(), std::plus());
      ++counted;
    } catch (const UndefinedMetric& problem) {
      data.context().warn(fmt::format("fold {} is left out: {}; use fewer folds, or stratify them",
                                      fold, problem.what()));
    } catch (const Error& error) {
      fail("in fold {}: {}. If a rare value is the cause, use fewer folds or stratify them", fold,
           error.what());
    }
    if (job.hasCheckpoints())
      checkpoint.step(fold + 1, true, fold + 1, sums, counted, job.totals());
  }
  if (counted == 0)
    fail("{} is undefined on every fold; use fewer folds, or stratify them",
         evaluator_.metricName());
  for (double& sum : sums) sum /= counted;
  return sums;
}

TrainValidationSplit::TrainValidationSplit(const Estimator& estimator, std::vector<ParamMap> grid,
                                           Evaluator evaluator, TrainValidationSplitOptions options)
    : Search(estimator, std::move(grid), std::move(evaluator)), options_(options) {
  checkParameter("trainRatio", options.trainRatio, options.trainRatio > 0 && options.trainRatio < 1,
                 "above 0 and below 1");
}

TunedModel TrainValidationSplit::fit(const DataFrame& data) const {
  const std::vector<DataFrame> parts =
      data.randomSplit({options_.trainRatio, 1 - options_.trainRatio}, options_.seed);
  return refitBest(data, validate(parts[0].cache(), parts[1].cache()));
}

}  // namespace iskra::ml
