#include <numeric>

#include "iskra/ml/evaluation.hpp"
#include "learners/linalg/summary.hpp"
#include "pipelines/evaluation/scored_rows.hpp"

namespace iskra::ml {
namespace {

std::size_t classIn(double value, const std::string& column) {
  if (value >= 0 && value <= kMaxClasses && value == static_cast<int>(value))
    return static_cast<std::size_t>(value);
  fail(
      "{} has the value {}, but classes are the whole numbers from 0 to {}; use a regression "
      "evaluator",
      inQuotes(column), value, kMaxClasses - 1);
}

double totalLogLoss(const DataFrame& data, const std::string& probabilityCol,
                    const std::string& labelCol, const std::string& weightCol) {
  const auto ofLabel = [labelCol](Inputs in, const RecordBatch& batch) {
    const std::vector<ColumnPtr> shares = denseSlots(*in[0]);
    const double* const labels = in[1]->doubles().data();
    Buffer<double> own;
    own.generate(batch.rows, [&](std::size_t row) {
      const std::size_t label = classIn(labels[row], labelCol);
      return label < shares.size() ? shares[label]->doubles()[row] : 0;
    });
    return doubleColumn(std::move(own));
  };
  const Column vectors = checkedColumn(probabilityCol, [](const expr::ExprPtr& column) {
    return expr::widenTo(column, DataType::kVector, "logLoss");
  });
  const Column probability =
      derived("probabilityOf", 0, {vectors, numbersOf(labelCol, "the label")},
              {DataType::kDouble, ofLabel})
          .alias(probabilityCol);
  static constexpr double kLeast = 1e-15;
  return scoredRows(data, probability, labelCol, weightCol)
      .map([](const Scored& row) {
        const auto [share, label, weight] = row;
        return -weight * std::log(std::max(share, kLeast));
      })
      .sum();
}

/// The named one of `metrics`, as a function of what `compute` gives.
template <typename Metrics, typename Compute>
Evaluator choose(const std::string& name,
                 std::vector<std::tuple<std::string, bool, double (Metrics::*)() const>> metrics,
                 Compute compute) {
  Names known;
  for (const auto& [own, largerIsBetter, metric] : metrics) {
    if (!sameName(known.emplace_back(own), name)) continue;
    return {own, largerIsBetter, [compute, member = metric](const DataFrame& data) {
              return (compute(data).*member)();
            }};
  }
  fail("there is no metric {}; {}", inQuotes(name), suggest(name, known));
}

}  // namespace

MulticlassMetrics::MulticlassMetrics(const DataFrame& data, const std::string& predictionCol,
                                     const std::string& labelCol, const std::string& weightCol,
                                     const std::string& probabilityCol) {
  const auto toCell = [=](const Scored& row) {
    const auto [score, label, weight] = row;
    return std::pair(std::pair(classIn(label, labelCol), classIn(score, predictionCol)), weight);
  };
  const auto cells =
      scoredRows(data, numbersOf(predictionCol, "the prediction"), labelCol, weightCol)
          .map(toCell)
          .reduceByKey(std::plus())
          .collect();
  std::size_t classes = 0;
  for (const auto& [cell, weight] : cells)
    classes = std::max({classes, cell.first + 1, cell.second + 1});
  confusion_.assign(classes, std::vector<double>(classes));
  for (const auto& [cell, weight] : cells) total_ += confusion_[cell.first][cell.second] = weight;
  if (total_ == 0) throw UndefinedMetric("there are no rows to score");
  logLoss_ = probabilityCol.empty()
                 ? std::nan("")
                 : totalLogLoss(data, probabilityCol, labelCol, weightCol) / total_;
}

double MulticlassMetrics::actual(std::size_t label) const {
  return std::accumulate(confusion_.at(label).begin(), confusion_.at(label).end(), 0.0);
}

double MulticlassMetrics::accuracy() const {
  double right = 0;
  for (std::size_t label = 0; label < confusion_.size(); ++label) right += confusion_[label][label];
  return right / total_;
}

double MulticlassMetrics::precision(std::size_t label) const {
  double predicted = 0;
  for (const std::vector<double>& row : confusion_) predicted += row.at(label);
  return predicted > 0 ? confusion_[label][label] / predicted : 0;
}

double MulticlassMetrics::recall(std::size_t label) const {
  return actual(label) > 0 ? confusion_[label][label] / actual(label) : 0;
}

double MulticlassMetrics::f1(std::size_t label) const {
  const double sum = precision(label) + recall(label);
  return sum > 0 ? 2 * precision(label) * recall(label) / sum : 0;
}

double MulticlassMetrics::weighted(double (MulticlassMetrics::*metric)(std::size_t) const) const {
  double sum = 0;
  for (std::size_t label = 0; label < confusion_.size(); ++label)
    sum += (this->*metric)(label)*actual(label);
  return sum / total_;
}

RegressionMetrics regressionMetrics(const DataFrame& data, const std::string& predictionCol,
                                    const std::string& labelCol, const std::string& weightCol) {
  return {scoredColumns(data, numbersOf(predictionCol, "the prediction"), labelCol, weightCol),
          true};
}

BinaryClassificationEvaluator::BinaryClassificationEvaluator(const Options& options)
    : Evaluator(choose<BinaryMetrics>(options.metricName,
                                      {{"areaUnderROC", true, &BinaryMetrics::areaUnderROC},
                                       {"areaUnderPR", true, &BinaryMetrics::areaUnderPR}},
                                      [options](const DataFrame& data) {
                                        return BinaryMetrics(data, options.rawPredictionCol,
                                                             options.labelCol, options.weightCol);
                                      })) {}

MulticlassClassificationEvaluator::MulticlassClassificationEvaluator(const Options& options)
    : Evaluator(choose<MulticlassMetrics>(
          options.metricName,
          {{"f1", true, &MulticlassMetrics::weightedF1},
           {"accuracy", true, &MulticlassMetrics::accuracy},
           {"weightedPrecision", true, &MulticlassMetrics::weightedPrecision},
           {"weightedRecall", true, &MulticlassMetrics::weightedRecall},
           {"logLoss", false, &MulticlassMetrics::logLoss}},
          [options](const DataFrame& data) {
            return MulticlassMetrics(
                data, options.predictionCol, options.labelCol, options.weightCol,
                sameName(options.metricName, "logLoss") ? options.probabilityCol : "");
          })) {}

RegressionEvaluator::RegressionEvaluator(const Options& options)
    : Evaluator(choose<RegressionMetrics>(
          options.metricName,
          {{"rmse", false, &RegressionMetrics::rootMeanSquaredError},
           {"mse", false, &RegressionMetrics::meanSquaredError},
           {"mae", false, &RegressionMetrics::meanAbsoluteError},
           {"r2", true, &RegressionMetrics::r2},
           {"var", true, &RegressionMetrics::explainedVariance}},
          [options](const DataFrame& data) {
            return RegressionMetrics(
                scoredColumns(data, numbersOf(options.predictionCol, "the prediction"),
                              options.labelCol, options.weightCol),
                sameName(options.metricName, "var"));
          })) {}

}  // namespace iskra::ml
