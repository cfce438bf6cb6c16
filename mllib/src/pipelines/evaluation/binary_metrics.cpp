#include "iskra/ml/evaluation.hpp"
#include "learners/linalg/instances.hpp"
#include "pipelines/evaluation/scored_rows.hpp"

namespace iskra::ml {
namespace {

using Counts = BinaryMetrics::Counts;
using Step = std::pair<Counts, Counts>;
using Group = std::pair<double, Counts>;

Column scoreOf(const Field& field) {
  if (field.type != DataType::kVector) return numbersOf(field.name, "the score");
  const auto kernel = [name = field.name](Inputs in, const RecordBatch&) {
    if (const std::size_t width = in[0]->vectors().width; width != 2 || in[0]->hasNulls()) {
      fail("{} must hold the scores of 2 classes, not {}; use a multiclass evaluator",
           inQuotes(name), width);
    }
    return denseSlots(*in[0])[1];
  };
  return derived("score", 0, {field.name}, {DataType::kDouble, kernel}).alias(field.name);
}

/// Adds up the rows of each score, which a sort has brought together.
Stream<Step> stepsOf(Stream<Group> rows, Counts above) {
  BatchBuilder<Step> steps;
  for (auto row = rows.begin(); row != rows.end();) {
    Counts reached = above;
    for (const double score = row->first; row != rows.end() && row->first == score; ++row)
      reached = reached + row->second;
    steps.emplace(std::exchange(above, reached), reached);
    if (!steps.full()) continue;
    co_yield steps.batch();
    steps.clear();
  }
  co_yield steps.batch();
}

double precisionOf(const Counts& counts) {
  return counts.positive / (counts.positive + counts.negative);
}

}  // namespace

BinaryMetrics::BinaryMetrics(const DataFrame& data, const std::string& scoreCol,
                             const std::string& labelCol, const std::string& weightCol) {
  const Field& field = data.schema().field(scoreCol);
  const auto toGroup = [labelCol](const Scored& row) {
    const auto [score, label, weight] = row;
    if (label != 0 && label != 1 && label != -1)
      fail("the label {} has the value {}, but a binary evaluator takes 1, and 0 or -1",
           inQuotes(labelCol), label);
    return weight > 0
               ? std::optional(Group(score, {label > 0 ? weight : 0, label > 0 ? 0 : weight}))
               : std::nullopt;
  };
  const auto sorted = scoredRows(data, scoreOf(field), labelCol, weightCol)
                          .flatMap(toGroup)
                          .cache()
                          .sortByKey(false)
                          .cache();
  const auto sumOf = [](Stream<Group>& rows) {
    std::pair<Counts, bool> sum{{}, true};
    for (const auto& [score, counts] : rows)
      sum = {sum.first + counts, sum.second && (score == 0 || score == 1)};
    return std::array{sum};
  };
  std::vector<Counts> starts;
  bool hard = field.type != DataType::kVector;
  for (const auto& [counts, onlyZeroOrOne] : sorted.mapPartitions(sumOf).collect()) {
    starts.push_back(std::exchange(total_, total_ + counts));
    hard = hard && onlyZeroOrOne;
  }
  if (total_.positive == 0 || total_.negative == 0) {
    throw UndefinedMetric(
        fmt::format("no row has class {} in {}, so the area under a curve is undefined",
                    total_.positive == 0 ? 1 : 0, inQuotes(labelCol)));
  }
  if (hard) {
    data.context().warn(
        fmt::format("{} holds only hard predictions, 0 and 1, which understate the area under a "
                    "curve; use rawPrediction or probability",
                    inQuotes(scoreCol)));
  }
  steps_ = sorted.mapStream("curve", {}, [starts](Stream<Group> rows, Place place) {
    return stepsOf(std::move(rows), starts[static_cast<std::size_t>(place.partition)]);
  });
}

double BinaryMetrics::areaUnderROC() const {
  const auto trapezoid = [](const Step& step) {
    return (step.second.negative - step.first.negative) *
           (step.first.positive + step.second.positive);
  };
  return steps_->map(trapezoid).sum() / (2 * total_.positive * total_.negative);
}

// As in Spark, the curve starts at the precision of the highest score.
double BinaryMetrics::areaUnderPR() const {
  const auto trapezoid = [](const Step& step) {
    const Counts& before = step.first.positive + step.first.negative > 0 ? step.first : step.second;
    return (step.second.positive - step.first.positive) *
           (precisionOf(before) + precisionOf(step.second));
  };
  return steps_->map(trapezoid).sum() / (2 * total_.positive);
}

DataFrame BinaryMetrics::roc() const {
  const auto corner = [context = steps_->context()](double at) {
    return context.parallelize(std::vector{std::pair(at, at)});
  };
  const auto points = steps_->map([total = total_](const Step& step) {
    return std::pair(step.second.negative / total.negative, step.second.positive / total.positive);
  });
  return createDataFrame(corner(0) + points + corner(1), {"FPR", "TPR"});
}

DataFrame BinaryMetrics::pr() const {
  const auto points = steps_->map([total = total_](const Step& step) {
    return std::pair(step.second.positive / total.positive, precisionOf(step.second));
  });
  return createDataFrame(
      points.context().parallelize(std::vector{std::pair(0.0, points.first().second)}) + points,
      {"recall", "precision"});
}

}  // namespace iskra::ml
