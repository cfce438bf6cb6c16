#pragma once

#include "iskra/ml/auto/target.hpp"

namespace iskra::ml::automl {

/// One figure of a model, beside the baseline's. It is NaN where the rows do not define it.
struct Metric {
  std::string name;
  double value = 0;
  double baseline = 0;
};

/// How a model did on some rows.
class Assessment {
 public:
  /// Collective. `scored` has labels and predictions, and `kWeight` if it is `weighted`. The
  /// baseline always predicts the mean, or the commonest class, of `reference`.
  Assessment(const Target& target, const DataFrame& scored, const DataFrame& reference,
             bool weighted);

  const Target& target() const { return target_; }
  std::int64_t rows() const { return rows_; }
  /// "accuracy", "f1" and "auc", or "rmse", "mae" and "r2".
  const std::vector<Metric>& metrics() const { return metrics_; }
  /// Only for two classes that both occur.
  const std::optional<BinaryMetrics>& curves() const { return curves_; }
  /// Weights by actual, then predicted class. Empty for regression.
  const std::vector<std::vector<double>>& confusionMatrix() const { return confusion_; }
  /// Collective, for regression: of the labels less the predictions.
  Histogram residuals(int buckets) const;
  bool isNearlyPerfect() const;

 private:
  void assessNumbers(const DataFrame& reference, const std::string& weight);
  void assessClasses(const DataFrame& reference, const std::string& weight);
  double meanAreaUnderROC(const std::string& weight);

  Target target_;
  std::int64_t rows_;
  DataFrame scored_;
  std::vector<Metric> metrics_;
  std::optional<BinaryMetrics> curves_;
  std::vector<std::vector<double>> confusion_;
};

}  // namespace iskra::ml::automl
