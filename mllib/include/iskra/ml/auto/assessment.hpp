#pragma once

#include "table_plan.hpp"
#include "workflow/figures.hpp"

namespace iskra::cli {

/// How a model did on some rows.
struct Assessment {
  /// Collective. `scored` has labels and predictions, and `kWeight` if it is `weighted`. The
  /// baseline always predicts the mean, or the commonest class, of `reference`.
  Assessment(const Target& target, const DataFrame& scored, const DataFrame& reference,
             bool weighted);

  /// The model's metrics beside the baseline's.
  report::Table table(const std::string& modelName) const;
  /// Collective: a ROC curve, or the residuals.
  std::vector<std::string> charts() const;
  /// Empty for regression.
  report::Table confusion() const;
  bool isNearlyPerfect() const;

  std::int64_t rows;
  /// NaN where the rows do not define one.
  apps::Json metrics;
  apps::Json baseline;

 private:
  void assessClasses(const DataFrame& reference, const std::string& weight);

  Target target_;
  DataFrame scored_;
  std::optional<ml::BinaryMetrics> curves_;
  std::vector<std::vector<double>> confusion_;
};

/// Splits the run's time among its phases.
class Stopwatch {
 public:
  /// All time since the last call, or the start, goes to `phase`.
  void charge(const char* phase);
  const apps::Json& seconds() const { return seconds_; }

 private:
  apps::Json seconds_{{"read", 0.0}, {"fit", 0.0}, {"evaluate", 0.0}};
  double last_ = 0;
};

/// What `--json` prints.
std::string resultJson(std::int64_t trainingRows, const Assessment& assessment,
                       const Stopwatch& watch);

/// Collective: files read as `table` expects them; the label only if `withLabel`.
DataFrame readFor(const Context& context, const ml::InputTableOptions& table, const Names& files,
                  CsvOptions options, bool withLabel);

/// Collective. Throws `Error` unless `iskra train` made the model.
ml::PipelineModel loadTrained(const Context& context, const std::string& path);

/// The predicted probability of a class, which is 0 if the training rows lacked it.
Column shareOf(std::size_t label);

Target targetOf(const ml::PipelineModel& model);

}  // namespace iskra::cli
