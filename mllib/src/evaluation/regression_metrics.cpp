#include "iskra/mllib/evaluation/regression_metrics.hpp"

#include "iskra/iskra.hpp"

namespace iskra {
namespace {

using Counters = std::array<StatCounter, 4>;

Counters summarize(Stream<std::pair<double, double>> pairs) {
  constexpr std::size_t kRun = 512;
  Counters counters;
  std::array<std::array<double, kRun>, 4> terms{};
  std::size_t size = 0;
  const auto flush = [&] {
    for (std::size_t i = 0; i < counters.size(); ++i) counters[i].add({terms[i].data(), size});
    size = 0;
  };
  for (const auto& [predicted, observed] : pairs) {
    if (!std::isfinite(predicted) || !std::isfinite(observed)) {
      fail("RegressionMetrics: a row has prediction {} and label {}; drop rows that are not finite",
           predicted, observed);
    }
    const double error = predicted - observed;
    const double logError = observed < -1 ? NAN : std::log((1 + predicted) / (1 + observed));
    terms[0][size] = observed;
    terms[1][size] = error * error;
    terms[2][size] = std::abs(error);
    terms[3][size] = logError * logError;
    if (++size == kRun) flush();
  }
  flush();
  return counters;
}

}  // namespace

RegressionMetrics::RegressionMetrics(
    const Rdd<std::pair<double, double>>& predictionAndObservations) {
  std::tie(observations_, squaredErrors_, absoluteErrors_, squaredLogErrors_) =
      std::tuple_cat(predictionAndObservations.reducePartitions(
          "RegressionMetrics", &summarize, [](Counters& a, const Counters& b) {
            for (std::size_t i = 0; i < a.size(); ++i) a[i].merge(b[i]);
          }));
  if (count() == 0)
    fail("RegressionMetrics: there are no rows to score; check the input and the split");
}

double RegressionMetrics::rootMeanSquaredError() const { return std::sqrt(meanSquaredError()); }

double RegressionMetrics::rootMeanSquaredLogError() const {
  return std::sqrt(squaredLogErrors_.mean());
}

}  // namespace iskra
