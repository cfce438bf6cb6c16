#pragma once

#include "iskra/ml/params.hpp"
#include "iskra/mllib/evaluation/regression_metrics.hpp"

namespace iskra::ml {

/// The rows do not define the metric, as when they lack a class.
class UndefinedMetric : public Error {
 public:
  using Error::Error;
};

/// Exact curves of a binary classifier, over all distinct scores. All methods are collective.
class BinaryMetrics {
 public:
  /// The score is a number, or a vector whose second entry is. Throws `UndefinedMetric` unless the
  /// labels have both 1 and 0, for which -1 may stand.
  BinaryMetrics(const DataFrame& data, const std::string& scoreCol, const std::string& labelCol,
                const std::string& weightCol = "");

  double areaUnderROC() const;
  double areaUnderPR() const;
  /// Columns "FPR" and "TPR", from (0, 0) to (1, 1).
  DataFrame roc() const;
  /// Columns "recall" and "precision".
  DataFrame pr() const;

  /// The weights of both classes.
  struct Counts {
    double positive = 0;
    double negative = 0;

    Counts operator+(const Counts& other) const {
      return {positive + other.positive, negative + other.negative};
    }
    static auto fields(auto& self) { return std::tie(self.positive, self.negative); }
  };

 private:
  /// For each score, falling: the rows above it, and those at or above it.
  std::optional<Rdd<std::pair<Counts, Counts>>> steps_;
  Counts total_;
};

class MulticlassMetrics {
 public:
  /// Collective. The log loss needs `probabilityCol`.
  MulticlassMetrics(const DataFrame& data, const std::string& predictionCol,
                    const std::string& labelCol, const std::string& weightCol = "",
                    const std::string& probabilityCol = "");

  /// Weights by true class, then by predicted class.
  const std::vector<std::vector<double>>& confusionMatrix() const { return confusion_; }
  double accuracy() const;
  double precision(std::size_t label) const;
  double recall(std::size_t label) const;
  double f1(std::size_t label) const;
  /// Over the classes, weighted by how often each is the true one.
  double weightedPrecision() const { return weighted(&MulticlassMetrics::precision); }
  double weightedRecall() const { return weighted(&MulticlassMetrics::recall); }
  double weightedF1() const { return weighted(&MulticlassMetrics::f1); }
  double logLoss() const { return logLoss_; }

 private:
  double weighted(double (MulticlassMetrics::*metric)(std::size_t) const) const;
  double actual(std::size_t label) const;

  std::vector<std::vector<double>> confusion_;
  double total_ = 0;
  double logLoss_ = 0;
};

/// Collective.
RegressionMetrics regressionMetrics(const DataFrame& data, const std::string& predictionCol,
                                    const std::string& labelCol, const std::string& weightCol = "");

/// One number for a table of predictions.
class Evaluator {
 public:
  /// Collective.
  double evaluate(const DataFrame& predictions) const { return measure_(predictions); }
  bool isLargerBetter() const { return largerIsBetter_; }
  const std::string& metricName() const { return name_; }

  Evaluator(std::string name, bool largerIsBetter, std::function<double(const DataFrame&)> measure)
      : name_(std::move(name)), largerIsBetter_(largerIsBetter), measure_(std::move(measure)) {}

 private:
  std::string name_;
  bool largerIsBetter_;
  std::function<double(const DataFrame&)> measure_;
};

struct BinaryClassificationEvaluator : Evaluator {
  struct Options {
    std::string rawPredictionCol = "rawPrediction";
    std::string labelCol = "label";
    std::string weightCol{};
    /// Or "areaUnderPR".
    std::string metricName = "areaUnderROC";
  };
  explicit BinaryClassificationEvaluator(const Options& options);
  BinaryClassificationEvaluator() : BinaryClassificationEvaluator(Options()) {}
};

struct MulticlassClassificationEvaluator : Evaluator {
  struct Options {
    std::string predictionCol = "prediction";
    std::string labelCol = "label";
    std::string weightCol{};
    std::string probabilityCol = "probability";
    /// Or "accuracy", "weightedPrecision", "weightedRecall" or "logLoss".
    std::string metricName = "f1";
  };
  explicit MulticlassClassificationEvaluator(const Options& options);
  MulticlassClassificationEvaluator() : MulticlassClassificationEvaluator(Options()) {}
};

struct RegressionEvaluator : Evaluator {
  struct Options {
    std::string predictionCol = "prediction";
    std::string labelCol = "label";
    std::string weightCol{};
    /// Or "mse", "mae", "r2" or "var".
    std::string metricName = "rmse";
  };
  explicit RegressionEvaluator(const Options& options);
  RegressionEvaluator() : RegressionEvaluator(Options()) {}
};

}  // namespace iskra::ml
