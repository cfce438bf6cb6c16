#include "results.hpp"

#include "launcher.hpp"

namespace iskra::cli {

report::Table metricsTable(const automl::Assessment& assessment, const std::string& modelName) {
  const bool classifies = assessment.target().classifies();
  report::Table table{
      {""}, {modelName}, {classifies ? "always the commonest class" : "always the mean"}};
  for (const automl::Metric& metric : assessment.metrics()) {
    table[0].push_back(metric.name);
    table[1].push_back(report::number(metric.value));
    table[2].push_back(report::number(metric.baseline));
  }
  return table;
}

void Stopwatch::charge(const char* phase) {
  const double now = secondsSinceStart();
  seconds_[phase] = seconds_[phase].get<double>() + now - std::exchange(last_, now);
}

std::string resultJson(std::int64_t trainingRows, const automl::Assessment& assessment,
                       const Stopwatch& watch) {
  apps::Json metrics;
  apps::Json baseline;
  for (const automl::Metric& metric : assessment.metrics()) {
    metrics[metric.name] = metric.value;
    baseline[metric.name] = metric.baseline;
  }
  const apps::Json result{{"rows", {{"train", trainingRows}, {"test", assessment.rows()}}},
                          {"metrics", metrics},
                          {"baseline", baseline},
                          {"seconds", watch.seconds()}};
  return result.dump(1) + '\n';
}

}  // namespace iskra::cli
