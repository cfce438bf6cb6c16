#pragma once

#include "iskra/ml/evaluation.hpp"
#include "iskra/ml/predictor.hpp"

namespace iskra::ml {

/// How a fit went. A loaded model has none.
struct TrainingSummary {
  /// At the start and after each iteration.
  std::vector<double> objectiveHistory;
  /// The training rows with their predictions; lazy.
  DataFrame predictions;
  std::string labelCol;
  std::string weightCol;

  int totalIterations() const { return static_cast<int>(objectiveHistory.size()) - 1; }
  /// Collective, for a binary classifier.
  BinaryMetrics binary() const { return {predictions, "rawPrediction", labelCol, weightCol}; }
  double areaUnderROC() const { return binary().areaUnderROC(); }
  DataFrame roc() const { return binary().roc(); }
  DataFrame pr() const { return binary().pr(); }
};

/// Linear or logistic regression. Coefficients are on the features' own scale.
class LinearModel final : public PredictionModel {
 public:
  /// One row of `coefficients` and one intercept, or one for each class of a multinomial model.
  LinearModel(Shape shape, std::vector<std::vector<double>> coefficients,
              std::vector<double> intercepts);
  explicit LinearModel(const Json& saved);

  /// These two throw `Error` for a multinomial model.
  const std::vector<double>& coefficients() const;
  double intercept() const;
  const std::vector<std::vector<double>>& coefficientMatrix() const { return terms_->coefficients; }
  const std::vector<double>& interceptVector() const { return terms_->intercepts; }

  const TrainingSummary& summary() const;
  LinearModel withSummary(std::vector<double> history, const DataFrame& data, std::string labelCol,
                          std::string weightCol) const;

  std::string_view kind() const override { return "LinearModel"; }
  void saveState(Json& state) const override;

 private:
  struct Terms {
    std::vector<std::vector<double>> coefficients;
    std::vector<double> intercepts;
  };

  void check() const;
  Formula formula() const override;

  std::shared_ptr<const Terms> terms_;
  std::shared_ptr<const TrainingSummary> summary_;
};
using LogisticRegressionModel = LinearModel;
using LinearRegressionModel = LinearModel;

struct LogisticRegressionOptions {
  std::string featuresCol = "features";
  std::string labelCol = "label";
  std::string weightCol{};
  std::string predictionCol = "prediction";
  int maxIter = 100;
  double tol = 1e-6;
  double regParam = 0;
  double elasticNetParam = 0;
  bool fitIntercept = true;
  bool standardization = true;
  std::string family = "auto";
  double threshold = 0.5;

  void declare(Params& params);
};

class LogisticRegression final : public EstimatorOf<LogisticRegression, LogisticRegressionOptions> {
 public:
  explicit LogisticRegression(LogisticRegressionOptions options = {})
      : EstimatorOf(std::move(options)) {}

  std::string_view kind() const override { return "LogisticRegression"; }
  LinearModel fit(const DataFrame& data) const;
};

struct LinearRegressionOptions {
  std::string featuresCol = "features";
  std::string labelCol = "label";
  std::string weightCol{};
  std::string predictionCol = "prediction";
  int maxIter = 100;
  double tol = 1e-6;
  double regParam = 0;
  double elasticNetParam = 0;
  bool fitIntercept = true;
  bool standardization = true;
  std::string solver = "auto";

  void declare(Params& params);
};

class LinearRegression final : public EstimatorOf<LinearRegression, LinearRegressionOptions> {
 public:
  explicit LinearRegression(LinearRegressionOptions options = {})
      : EstimatorOf(std::move(options)) {}

  std::string_view kind() const override { return "LinearRegression"; }
  LinearModel fit(const DataFrame& data) const;
};

}  // namespace iskra::ml
