#include "iskra/mllib/evaluation/regression_metrics.hpp"

#include "iskra/column/record_batch.hpp"
#include "iskra/detail/base/vectorized.hpp"
#include "iskra/iskra.hpp"
#include "learners/linalg/kernels.hpp"

namespace iskra {
namespace {

struct Sums {
  std::int64_t rows = 0;
  Moments observations;
  Moments predictions;
  /// Squared, absolute and squared logarithmic errors.
  std::array<ExactSum, 3> errors{};

  void add(const RecordBatch& batch, bool complete) {
    const double* const p = batch[0].doubles().data();
    const double* const y = batch[1].doubles().data();
    const double* const w = batch[2].doubles().data();
    const bool finite = ml::allFinite(batch[0].doubles()) && ml::allFinite(batch[1].doubles());
    for (std::size_t i = 0; !finite && i < batch.rows; ++i) {
      if (!std::isfinite(p[i]) || !std::isfinite(y[i]))
        fail("a row has prediction {} and label {}; drop rows that are not finite", p[i], y[i]);
    }
    rows += static_cast<std::int64_t>(batch.rows);
    observations.add(batch[1].doubles(), batch[2].doubles());
    Buffer<double> terms(batch.rows);
    const auto addTerms = [&](ExactSum& sum, auto term) {
      simd::fill(terms.data(), batch.rows, term);
      sum.add(terms);
    };
    addTerms(errors[0], [=](std::size_t i) { return w[i] * (p[i] - y[i]) * (p[i] - y[i]); });
    addTerms(errors[1], [=](std::size_t i) { return w[i] * std::abs(p[i] - y[i]); });
    if (!complete) return errors[2].add(std::nan(""));
    predictions.add(batch[0].doubles(), batch[2].doubles());
    simd::fill(terms.data(), batch.rows,
               [=](std::size_t i) { return y[i] < -1 ? NAN : (1 + p[i]) / (1 + y[i]); });
    ml::logarithm(terms);
    addTerms(errors[2],
             [w, logs = terms.data()](std::size_t i) { return w[i] * logs[i] * logs[i]; });
  }

  void merge(const Sums& later) {
    rows += later.rows;
    observations.merge(later.observations);
    predictions.merge(later.predictions);
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i].add(later.errors[i]);
  }

  static auto fields(auto& self) {
    return std::tie(self.rows, self.observations, self.predictions, self.errors);
  }
};

using Triple = std::tuple<double, double, double>;

/// A batch ends after a fixed number of rows, so that it depends on the data alone.
Stream<RecordBatch> toColumns(Stream<Triple> rows) {
  for (auto row = rows.begin(); row != rows.end();) {
    std::array<Buffer<double>, 3> values{};
    for (Buffer<double>& column : values) column.reserve(kFrameBatchRows);
    for (; row != rows.end() && values[0].size() < kFrameBatchRows; ++row) {
      const auto [prediction, observation, weight] = *row;
      values[0].emplace(prediction);
      values[1].emplace(observation);
      values[2].emplace(weight);
    }
    RecordBatch batch{values[0].size()};
    for (Buffer<double>& column : values) batch.columns.push_back(doubleColumn(std::move(column)));
    co_yield Batch<RecordBatch>({&batch, 1});
  }
}

}  // namespace

RegressionMetrics::RegressionMetrics(
    const Rdd<std::pair<double, double>>& predictionAndObservations)
    : RegressionMetrics(predictionAndObservations.map([](const std::pair<double, double>& row) {
        return std::tuple(row.first, row.second, 1.0);
      })) {}

RegressionMetrics::RegressionMetrics(
    const Rdd<std::tuple<double, double, double>>& predictionObservationAndWeights)
    : RegressionMetrics(
          predictionObservationAndWeights.mapStream(
              "columns", {}, [](Stream<Triple> rows, Place) { return toColumns(std::move(rows)); }),
          true) {}

RegressionMetrics::RegressionMetrics(const Rdd<RecordBatch>& columns, bool complete) {
  const auto summarize = [complete](Stream<RecordBatch> batches) {
    Sums sums;
    for (const RecordBatch& batch : batches) sums.add(batch, complete);
    return sums;
  };
  const Sums sums = columns.reducePartitions("RegressionMetrics", summarize,
                                             [](Sums& a, const Sums& b) { a.merge(b); });
  const double weight = sums.observations.weight();
  if (weight == 0) fail("there are no rows to score; check the input and the split");
  count_ = sums.rows;
  variance_ = sums.observations.squaredDeviations(weight);
  const double bias = sums.predictions.mean() - sums.observations.mean();
  explainedVariance_ =
      complete ? sums.predictions.squaredDeviations(weight) + bias * bias : std::nan("");
  squaredError_ = sums.errors[0].dividedBy(weight);
  absoluteError_ = sums.errors[1].dividedBy(weight);
  squaredLogError_ = sums.errors[2].dividedBy(weight);
}

double RegressionMetrics::rootMeanSquaredError() const { return std::sqrt(squaredError_); }

double RegressionMetrics::rootMeanSquaredLogError() const { return std::sqrt(squaredLogError_); }

}  // namespace iskra
