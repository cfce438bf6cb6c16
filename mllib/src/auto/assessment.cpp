#include "iskra/ml/auto/assessment.hpp"

#include <numeric>

#include "iskra/ml/auto/trained_model.hpp"

namespace iskra::ml::automl {
namespace {

Column weightOf(const std::string& weight) {
  return weight.empty() ? lit(1.0) : col(weight).cast(DataType::kDouble);
}

double definedR2(const RegressionMetrics& errors) {
  return std::isfinite(errors.r2()) ? errors.r2() : std::nan("");
}

}  // namespace

Assessment::Assessment(const Target& target, const DataFrame& scored, const DataFrame& reference,
                       bool weighted)
    : target_(target), rows_(scored.count()), scored_(scored) {
  const std::string weight = weighted ? kWeight : "";
  Names needed =
      target.classifies() ? Names{kLabel, kClass, "probability"} : Names{kLabel, "prediction"};
  if (weighted) needed.push_back(weight);
  scored_ = scored.select(needed).cache();
  target.classifies() ? assessClasses(reference, weight) : assessNumbers(reference, weight);
}

void Assessment::assessNumbers(const DataFrame& reference, const std::string& weight) {
  const RegressionMetrics own = regressionMetrics(scored_, "prediction", kLabel, weight);
  const Row sums =
      reference
          .agg({functions::sum(col(kLabel) * weightOf(weight)), functions::sum(weightOf(weight))})
          .first();
  const Column mean = lit(sums[0].as<double>() / sums[1].as<double>());
  const RegressionMetrics trivial =
      regressionMetrics(scored_.withColumn("prediction", mean), "prediction", kLabel, weight);
  metrics_ = {{"rmse", own.rootMeanSquaredError(), trivial.rootMeanSquaredError()},
              {"mae", own.meanAbsoluteError(), trivial.meanAbsoluteError()},
              {"r2", definedR2(own), definedR2(trivial)}};
}

void Assessment::assessClasses(const DataFrame& reference, const std::string& weight) {
  const Value commonest = reference.groupBy(kLabel)
                              .agg({functions::sum(weightOf(weight)).alias("count")})
                              .orderBy({col("count").desc(), kLabel})
                              .first()[0];
  const MulticlassMetrics own(scored_, kClass, kLabel, weight);
  const MulticlassMetrics trivial(scored_.withColumn(kClass, lit(commonest)), kClass, kLabel,
                                  weight);
  confusion_ = own.confusionMatrix();
  metrics_ = {{"accuracy", own.accuracy(), trivial.accuracy()},
              {"f1", own.weightedF1(), trivial.weightedF1()},
              {"auc", meanAreaUnderROC(weight), 0.5}};
}

/// With several classes, the mean of each one's area against all others. With two, it keeps the
/// curves.
double Assessment::meanAreaUnderROC(const std::string& weight) {
  constexpr std::size_t kMostCurves = 30;
  const bool binary = target_.classes.size() == 2;
  std::vector<double> areas;
  for (std::size_t label = binary ? 1 : 0;
       label < target_.classes.size() && target_.classes.size() <= kMostCurves; ++label) {
    // Doubled, so that a tree's pure leaves are not mistaken for hard predictions.
    const DataFrame single = scored_.withColumns(
        {(col(kLabel) == label).alias(kLabel), (shareOf(label) * 2).alias("probability")});
    try {
      const BinaryMetrics curves(single, "probability", kLabel, weight);
      areas.push_back(curves.areaUnderROC());
      if (binary) curves_ = curves;
    } catch (const UndefinedMetric&) {
      scored_.context().warn(fmt::format(
          "the test rows are all, or none, of the class {}, so it has no AUC; test on more rows",
          inQuotes(target_.classes[label])));
    }
  }
  if (areas.empty()) return std::nan("");
  return std::accumulate(areas.begin(), areas.end(), 0.0) / static_cast<double>(areas.size());
}

Histogram Assessment::residuals(int buckets) const {
  return scored_.select({col(kLabel) - col("prediction")})
      .rdd<double>()
      .map([](const std::tuple<double>& cell) { return std::get<0>(cell); })
      .histogram(buckets);
}

bool Assessment::isNearlyPerfect() const {
  constexpr double kSuspicious = 0.995;
  const std::string name = target_.classifies() ? "accuracy" : "r2";
  return std::ranges::find(metrics_, name, &Metric::name)->value >= kSuspicious;
}

}  // namespace iskra::ml::automl
