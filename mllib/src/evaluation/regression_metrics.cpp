#include "iskra/mllib/evaluation/regression_metrics.hpp"

#include "iskra/iskra.hpp"
#include "linalg/kernels.hpp"

namespace iskra {
namespace {

using Weighted = std::tuple<double, double, double>;

struct Sums {
  std::int64_t rows = 0;
  ml::Moments observations;
  /// Squared, absolute and squared logarithmic errors.
  std::array<WideSum, 3> errors{};

  void merge(const Sums& later) {
    rows += later.rows;
    observations.merge(later.observations);
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i].add(later.errors[i]);
  }
  static auto fields(auto& self) { return std::tie(self.rows, self.observations, self.errors); }
};

Sums summarize(Stream<Weighted> rows) {
  Sums sums;
  for (const auto& [predicted, observed, weight] : rows) {
    if (!std::isfinite(predicted) || !std::isfinite(observed)) {
      fail("a row has prediction {} and label {}; drop rows that are not finite", predicted,
           observed);
    }
    const double error = predicted - observed;
    const double logError =
        observed < -1 ? std::nan("") : std::log((1 + predicted) / (1 + observed));
    ++sums.rows;
    sums.observations.merge({weight, observed, 0, observed, observed});
    sums.errors[0].add(weight * error * error);
    sums.errors[1].add(weight * std::abs(error));
    sums.errors[2].add(weight * logError * logError);
  }
  return sums;
}

}  // namespace

RegressionMetrics::RegressionMetrics(
    const Rdd<std::pair<double, double>>& predictionAndObservations)
    : RegressionMetrics(predictionAndObservations.map([](const std::pair<double, double>& row) {
        return Weighted(row.first, row.second, 1);
      })) {}

RegressionMetrics::RegressionMetrics(const Rdd<Weighted>& predictionObservationAndWeights) {
  const Sums sums = predictionObservationAndWeights.reducePartitions(
      "RegressionMetrics", &summarize, [](Sums& a, const Sums& b) { a.merge(b); });
  const double weight = sums.observations.weight;
  if (weight == 0) fail("there are no rows to score; check the input and the split");
  count_ = sums.rows;
  variance_ = sums.observations.squares / weight;
  squaredError_ = sums.errors[0].value(weight);
  absoluteError_ = sums.errors[1].value(weight);
  squaredLogError_ = sums.errors[2].value(weight);
}

double RegressionMetrics::rootMeanSquaredError() const { return std::sqrt(squaredError_); }

double RegressionMetrics::rootMeanSquaredLogError() const { return std::sqrt(squaredLogError_); }

}  // namespace iskra
