#pragma once

#include "iskra/ml/auto.hpp"
#include "workflow/figures.hpp"

/// How `train` and `evaluate` print their results.
namespace iskra::cli {

namespace automl = ml::automl;

/// The model's metrics beside the baseline's.
report::Table metricsTable(const automl::Assessment& assessment, const std::string& modelName);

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
std::string resultJson(std::int64_t trainingRows, const automl::Assessment& assessment,
                       const Stopwatch& watch);

}  // namespace iskra::cli
