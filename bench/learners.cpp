// Learners, on a table of features and a label. Every fifth row is a test row.
#include "bench.hpp"
#include "iskra/ml.hpp"
#include "iskra/mllib.hpp"

namespace iskra::bench {
namespace {
using namespace ml;

struct Split {
  DataFrame train;
  DataFrame test;
};

/// Text columns are categories, one-hot encoded if `oneHot`.
Split load(const Bench& bench, bool oneHot) {
  DataFrame table = readCsv(bench.sc, bench.file);
  if (table.schema().find("cnt"))
    table =
        table.drop({"instant", "dteday", "casual", "registered"}).withColumnRenamed("cnt", "label");
  const Names features = table.drop("label").columns();
  Names texts;
  std::ranges::copy_if(features, std::back_inserter(texts), [&](const std::string& name) {
    return table.schema().field(name).type == DataType::kString;
  });
  std::vector<AnyStage> stages;
  if (!texts.empty()) stages.emplace_back(StringIndexer({.inputCols = texts, .outputCols = texts}));
  if (!texts.empty() && oneHot)
    stages.emplace_back(
        OneHotEncoder({.inputCols = texts, .outputCols = texts, .dropLast = false}));
  stages.emplace_back(VectorAssembler({.inputCols = features}));
  const DataFrame rows = Pipeline(stages).fit(table).transform(table).withRowNumber("row");
  const auto part = [&](const Column& condition) {
    return materialized(rows.filter(condition).select({"features", "label"}));
  };
  return {part(col("row") % 5 != 0), part(col("row") % 5 == 0)};
}

Rdd<LabeledPoint> pointsOf(const DataFrame& rows) {
  return materialized(detail::mapFrameRows(
      rows.select({col("features"), col("label").cast("double")}).batches(),
      [](const RecordBatch& batch, std::size_t row) {
        std::vector<int> indices;
        std::vector<double> values;
        const VectorRows& vectors = batch[0].vectors();
        vectors.forEachActive(row, [&](std::size_t slot, double value) {
          indices.push_back(static_cast<int>(slot));
          values.push_back(value);
        });
        return LabeledPoint{batch[1].doubles()[row],
                            vectors.isSparse()
                                ? Vector(static_cast<int>(vectors.width), indices, values)
                                : Vector(values)};
      }));
}

void timePoints(const Bench& bench, const Split& data) {
  const auto train = pointsOf(data.train);
  const auto test = pointsOf(data.test);
  const auto rmse = [&](const auto& model) {
    return RegressionMetrics(test.map([&](const LabeledPoint& point) {
             return std::pair{model.predict(point.features), point.label};
           }))
        .rootMeanSquaredError();
  };
  const auto sgd = [&](double fraction) {
    return LinearRegressionWithSGD::train(
        train,
        {.iterations = 100, .step = 0.1, .miniBatchFraction = fraction, .convergenceTol = 0});
  };
  const auto tree = [&](int fewest) {
    return DecisionTree::trainRegressor(
        train, {.maxDepth = 10, .maxBins = 32, .minInstancesPerNode = fewest});
  };
  for (const std::string family : {"points.", "target."}) {
    bench.time(
        family + "sgd", [&] { return sgd(1); }, rmse);
  }
  bench.time(
      "points.tree", [&] { return tree(20); }, rmse);
  bench.time(
      "target.tree", [&] { return tree(1); }, rmse);
  bench.time(
      "points.sgd-minibatch", [&] { return sgd(0.1); }, rmse);
  if (!bench.wants("points.predict")) return;
  const auto features =
      materialized(train.map([](const LabeledPoint& point) { return point.features; }));
  bench.time(
      "points.predict", [&, model = tree(1)] { return materialized(model.predict(features)); },
      [](const auto& rows) { return rows.mean(); });
}

GBTOptions newton(int trees, int bins = 255) {
  return {.boosting = "newton",
          .maxIter = trees,
          .maxDepth = 6,
          .maxBins = bins,
          .minInstancesPerNode = 20};
}

void timeEstimators(const Bench& bench, const Split& data) {
  const auto time = [&](const std::string& name, const Estimator& estimator,
                        const Evaluator& evaluator) {
    bench.time(
        name, [&] { return estimator.fitStage(data.train); },
        [&](const TransformerPtr& model) {
          return evaluator.evaluate(model->transform(data.test));
        });
  };
  const auto timeScoring = [&](const std::string& name, const Estimator& estimator) {
    if (!bench.wants(name)) return;
    bench.time(
        name,
        [&, model = estimator.fitStage(data.test)] {
          return materialized(model->transform(data.train).select({"probability"}));
        },
        [](const DataFrame& scored) { return scored.count(); });
  };
  const BinaryClassificationEvaluator auc;
  const MulticlassClassificationEvaluator accuracy({.metricName = "accuracy"});
  const RegressionEvaluator rmse;
  const RandomForestClassifier forest({.numTrees = 20, .maxDepth = 10, .maxBins = 64});
  time("target.logistic", LogisticRegression(), auc);
  time("target.gbt", GBTClassifier(newton(100)), auc);
  timeScoring("target.predict", GBTClassifier(newton(100)));
  time("learn.linear", LinearRegression(), rmse);
  time("learn.ridge", LinearRegression({.regParam = 0.1, .standardization = false}), rmse);
  time("learn.lasso",
       LinearRegression({.regParam = 0.01, .elasticNetParam = 1, .standardization = false}), rmse);
  time("learn.logistic", LogisticRegression({.regParam = 1e-4, .standardization = false}),
       accuracy);
  time("learn.tree-16",
       DecisionTreeRegressor({.maxDepth = 16, .maxBins = 64, .minInstancesPerNode = 20}), rmse);
  time("learn.forest", forest, accuracy);
  time("learn.forest-regressor",
       RandomForestRegressor({.numTrees = 20, .maxDepth = 10, .maxBins = 64}), rmse);
  time("learn.gbt", GBTClassifier(newton(20)), accuracy);
  time("learn.gbt-regressor", GBTRegressor(newton(20)), rmse);
  time("learn.gbt-spark", GBTRegressor({.maxIter = 20, .maxDepth = 6, .maxBins = 255}), rmse);
  time("learn.gbt-categories", GBTClassifier(newton(20, 16384)), accuracy);
  timeScoring("learn.predict-logistic", LogisticRegression({.regParam = 1e-4}));
  timeScoring("learn.predict-gbt", GBTClassifier(newton(50)));
  timeScoring("learn.predict-forest", forest);
  const GBTClassifier boosting(newton(20));
  const auto grid = ParamGridBuilder().addGrid(boosting, "maxDepth", {3, 6}).build();
  bench.time(
      "learn.cross-validation", [&] { return CrossValidator(boosting, grid, auc).fit(data.train); },
      [&](const TunedModel& tuned) { return accuracy.evaluate(tuned.transform(data.test)); });
  if (!bench.wants("learn.save-load")) return;
  bench.time("learn.save-load", [&, model = PipelineModel::of(forest.fit(data.test)),
                                 path = bench.scratch + "/model.json"] {
    model.save(bench.sc, path);
    return PipelineModel::load(bench.sc, path).stage<TreeModel>().trees().size();
  });
}

}  // namespace

void timeLearners(const Bench& bench) {
  const bool points =
      bench.wants("points.") || bench.wants("target.sgd") || bench.wants("target.tree");
  if (!points && !bench.wants("learn.") && !bench.wants("target.logistic") &&
      !bench.wants("target.gbt") && !bench.wants("target.predict"))
    return;
  const Split data = load(bench, !bench.wants("learn.gbt-categories"));
  timeEstimators(bench, data);
  if (points) timePoints(bench, data);
}

}  // namespace iskra::bench
