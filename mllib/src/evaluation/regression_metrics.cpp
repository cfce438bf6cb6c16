#include "iskra/mllib/evaluation/regression_metrics.hpp"

#include "iskra/base/vectorized.hpp"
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

/// Rows are scored in runs of a fixed length, so that rounding does not depend on where batches
/// end.
class Run {
 public:
  void add(std::span<const Weighted> rows, Sums& sums) {
    for (const auto& [predicted, observed, weight] : rows) {
      predicted_[size_] = predicted;
      observed_[size_] = observed;
      weights_[size_] = weight;
      if (++size_ == kRows) flush(sums);
    }
  }

  void flush(Sums& sums) {
    const std::size_t size = std::exchange(size_, 0);
    for (Buffer<double>* column : {&predicted_, &observed_, &weights_, &terms_})
      column->resize(size);
    const double* const p = predicted_.data();
    const double* const y = observed_.data();
    const double* const w = weights_.data();
    double* const terms = terms_.data();
    const bool finite = ml::allFinite(predicted_) && ml::allFinite(observed_);
    for (std::size_t i = 0; !finite && i < size; ++i) {
      if (!std::isfinite(p[i]) || !std::isfinite(y[i]))
        fail("a row has prediction {} and label {}; drop rows that are not finite", p[i], y[i]);
    }
    sums.rows += static_cast<std::int64_t>(size);
    sums.observations.merge(ml::momentsOf(observed_, w));
    const auto add = [&](WideSum& sum, auto term) {
      simd::fill(terms, size, term);
      sum.add(wideSumOf(terms_));
    };
    add(sums.errors[0], [=](std::size_t i) { return w[i] * (p[i] - y[i]) * (p[i] - y[i]); });
    add(sums.errors[1], [=](std::size_t i) { return w[i] * std::abs(p[i] - y[i]); });
    simd::fill(terms, size,
               [=](std::size_t i) { return y[i] < -1 ? NAN : (1 + p[i]) / (1 + y[i]); });
    ml::logarithm(terms_);
    add(sums.errors[2], [=](std::size_t i) { return w[i] * terms[i] * terms[i]; });
  }

 private:
  static constexpr std::size_t kRows = 1024;
  std::size_t size_ = 0;
  Buffer<double> predicted_{kRows}, observed_{kRows}, weights_{kRows}, terms_{kRows};
};

Sums summarize(Stream<Weighted> rows) {
  Sums sums;
  Run run;
  while (const Batch<Weighted> batch = rows.next()) run.add(batch, sums);
  run.flush(sums);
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
