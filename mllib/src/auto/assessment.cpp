#include "assessment.hpp"

#include <numeric>

#include "launcher.hpp"
#include "report/charts.hpp"

namespace iskra::cli {
namespace {

using apps::Json;

Column weightOf(const std::string& weight) {
  return weight.empty() ? lit(1.0) : col(weight).cast(DataType::kDouble);
}

Json errorsOf(const DataFrame& scored, const std::string& weight) {
  const RegressionMetrics errors = ml::regressionMetrics(scored, "prediction", kLabel, weight);
  return {{"rmse", errors.rootMeanSquaredError()},
          {"mae", errors.meanAbsoluteError()},
          {"r2", std::isfinite(errors.r2()) ? errors.r2() : std::nan("")}};
}

}  // namespace

Assessment::Assessment(const Target& target, const DataFrame& scored, const DataFrame& reference,
                       bool weighted)
    : rows(scored.count()), target_(target), scored_(scored) {
  const std::string weight = weighted ? kWeight : "";
  Names needed =
      target.classifies() ? Names{kLabel, kClass, "probability"} : Names{kLabel, "prediction"};
  if (weighted) needed.push_back(weight);
  scored_ = scored.select(needed).cache();
  if (target.classifies()) {
    assessClasses(reference, weight);
  } else {
    metrics = errorsOf(scored_, weight);
    const Row sums =
        reference
            .agg({functions::sum(col(kLabel) * weightOf(weight)), functions::sum(weightOf(weight))})
            .first();
    baseline = errorsOf(
        scored_.withColumn("prediction", lit(sums[0].as<double>() / sums[1].as<double>())), weight);
  }
}

void Assessment::assessClasses(const DataFrame& reference, const std::string& weight) {
  const Value commonest = reference.groupBy(kLabel)
                              .agg({functions::sum(weightOf(weight)).alias("count")})
                              .orderBy({col("count").desc(), kLabel})
                              .first()[0];
  const ml::MulticlassMetrics own(scored_, kClass, kLabel, weight);
  const ml::MulticlassMetrics trivial(scored_.withColumn(kClass, lit(commonest)), kClass, kLabel,
                                      weight);
  confusion_ = own.confusionMatrix();
  metrics = {{"accuracy", own.accuracy()}, {"f1", own.weightedF1()}, {"auc", std::nan("")}};
  baseline = {{"accuracy", trivial.accuracy()}, {"f1", trivial.weightedF1()}, {"auc", 0.5}};

  // With several classes, the mean of each one's area against all others.
  constexpr std::size_t kMostCurves = 30;
  const bool binary = target_.classes.size() == 2;
  std::vector<double> areas;
  for (std::size_t label = binary ? 1 : 0;
       label < target_.classes.size() && target_.classes.size() <= kMostCurves; ++label) {
    // Doubled, so that a tree's pure leaves are not mistaken for hard predictions.
    const DataFrame single = scored_.withColumns(
        {(col(kLabel) == label).alias(kLabel), (shareOf(label) * 2).alias("probability")});
    try {
      const ml::BinaryMetrics curves(single, "probability", kLabel, weight);
      areas.push_back(curves.areaUnderROC());
      if (binary) curves_ = curves;
    } catch (const ml::UndefinedMetric&) {
      scored_.context().warn(fmt::format(
          "the test rows are all, or none, of the class {}, so it has no AUC; test on more rows",
          inQuotes(target_.classes[label])));
    }
  }
  if (!areas.empty())
    metrics["auc"] =
        std::accumulate(areas.begin(), areas.end(), 0.0) / static_cast<double>(areas.size());
}

report::Table Assessment::table(const std::string& modelName) const {
  report::Table table{
      {""}, {modelName}, {target_.classifies() ? "always the commonest class" : "always the mean"}};
  for (const auto& entry : metrics.items()) {
    table[0].push_back(entry.key());
    table[1].push_back(report::number(entry.value()));
    table[2].push_back(report::number(baseline[entry.key()]));
  }
  return table;
}

std::vector<std::string> Assessment::charts() const {
  if (curves_)
    return {report::rocChart("ROC curve for " + inQuotes(target_.classes[1]),
                             apps::rocPoints(*curves_))};
  if (target_.classifies()) return {};
  const Histogram residuals =
      scored_.select({col(kLabel) - col("prediction")})
          .rdd<double>()
          .map([](const std::tuple<double>& cell) { return std::get<0>(cell); })
          .histogram(40);
  return {report::histogramChart({"Residuals", "Actual less predicted", "Rows"}, residuals.edges,
                                 residuals.counts)};
}

report::Table Assessment::confusion() const {
  constexpr std::size_t kMostShown = 30;
  if (confusion_.empty() || confusion_.size() > kMostShown) return {};
  report::Table table{{"actual \\ predicted"}};
  for (std::size_t label = 0; label < confusion_.size(); ++label) {
    const std::string name =
        label < target_.classes.size() ? report::shortened(target_.classes[label], 24) : "(new)";
    table[0].push_back(name);
    auto& row = table.emplace_back(1, name);
    for (const double weight : confusion_[label]) row.push_back(report::number(weight, 6));
  }
  return table;
}

bool Assessment::isNearlyPerfect() const {
  constexpr double kSuspicious = 0.995;
  return metrics[target_.classifies() ? "accuracy" : "r2"].get<double>() >= kSuspicious;
}

void Stopwatch::charge(const char* phase) {
  const double now = secondsSinceStart();
  seconds_[phase] = seconds_[phase].get<double>() + now - std::exchange(last_, now);
}

std::string resultJson(std::int64_t trainingRows, const Assessment& assessment,
                       const Stopwatch& watch) {
  return Json{{"rows", {{"train", trainingRows}, {"test", assessment.rows}}},
              {"metrics", assessment.metrics},
              {"baseline", assessment.baseline},
              {"seconds", watch.seconds()}}
             .dump(1) +
         '\n';
}

DataFrame readFor(const Context& context, const ml::InputTableOptions& table, const Names& files,
                  CsvOptions options, bool withLabel) {
  options.inferSchema = false;
  options.notation = table.notation();
  for (std::size_t i = 0; i < table.inputCols.size(); ++i)
    options.types[table.inputCols[i]] = parseTypeName(table.inputTypes[i]);
  if (withLabel) options.types[table.labelCol] = parseTypeName(table.labelType);
  return readCsvFiles(context, files, options);
}

ml::PipelineModel loadTrained(const Context& context, const std::string& path) {
  ml::PipelineModel model = ml::PipelineModel::load(context, path);
  if (model.find<ml::InputTable>() == nullptr) {
    fail(
        "{} does not say which columns it takes; use a model from `iskra train`, or start the "
        "pipeline with an InputTable",
        printable(path));
  }
  return model;
}

Column shareOf(std::size_t label) {
  return {"probability", [label](Scope& scope) {
            return applyKernel(DataType::kDouble, {scope.column("probability")},
                               [label](std::span<const ColumnPtr> in, const RecordBatch& batch) {
                                 return label < in[0]->slots.size()
                                            ? in[0]->slots[label]
                                            : constantColumn(0.0, DataType::kDouble, batch.rows);
                               });
          }};
}

Target targetOf(const ml::PipelineModel& model) {
  const ml::InputTableOptions& input = model.stage<ml::InputTable>().options();
  const auto* const classes = model.find<ml::IndexToString>();
  return {{input.labelCol, parseTypeName(input.labelType)},
          classes != nullptr ? classes->options().labels : Names()};
}

}  // namespace iskra::cli
