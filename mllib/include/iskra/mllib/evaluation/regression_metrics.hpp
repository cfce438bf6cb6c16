#pragma once

#include "iskra/rdd/context.hpp"

namespace iskra {

struct RecordBatch;

/// How far predictions are from observations.
class RegressionMetrics {
 public:
  /// Collective: one pass. Throws `Error` if there are no pairs, or one is not finite.
  explicit RegressionMetrics(const Rdd<std::pair<double, double>>& predictionAndObservations);
  explicit RegressionMetrics(
      const Rdd<std::tuple<double, double, double>>& predictionObservationAndWeights);
  /// The same three as columns of doubles. The logarithmic error and the explained variance take
  /// longer, and are NaN unless `complete`.
  RegressionMetrics(const Rdd<RecordBatch>& columns, bool complete);

  std::int64_t count() const { return count_; }
  double meanSquaredError() const { return squaredError_; }
  double rootMeanSquaredError() const;
  double meanAbsoluteError() const { return absoluteError_; }
  /// Of log(1 + x), so it is NaN if any value is below -1.
  double rootMeanSquaredLogError() const;
  /// The mean squared distance of the predictions from the observations' mean.
  double explainedVariance() const { return explainedVariance_; }
  /// Minus infinity or NaN if all observations are equal.
  double r2() const { return 1 - squaredError_ / variance_; }

 private:
  std::int64_t count_ = 0;
  double variance_ = 0;
  double explainedVariance_ = 0;
  double squaredError_ = 0;
  double absoluteError_ = 0;
  double squaredLogError_ = 0;
};

}  // namespace iskra
