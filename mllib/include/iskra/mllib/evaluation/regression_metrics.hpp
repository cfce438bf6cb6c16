#pragma once

#include "iskra/rdd/context.hpp"

namespace iskra {

/// How far predictions are from observations.
class RegressionMetrics {
 public:
  /// Collective: one pass. Throws `Error` if there are no pairs, or one is not finite.
  explicit RegressionMetrics(const Rdd<std::pair<double, double>>& predictionAndObservations);

  std::int64_t count() const { return observations_.count(); }
  double meanSquaredError() const { return squaredErrors_.mean(); }
  double rootMeanSquaredError() const;
  double meanAbsoluteError() const { return absoluteErrors_.mean(); }
  /// Of log(1 + x), so it is NaN if any value is below -1.
  double rootMeanSquaredLogError() const;
  double r2() const { return 1 - meanSquaredError() / observations_.variance(); }

 private:
  StatCounter observations_;
  StatCounter squaredErrors_;
  StatCounter absoluteErrors_;
  StatCounter squaredLogErrors_;
};

}  // namespace iskra
