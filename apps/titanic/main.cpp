// Predicts who survived the Titanic: first step by step, then as a Pipeline, then tuned.
// Read it from the top as a tour of DataFrames and pipelines.
#include "parts.hpp"
#include "workflow/figures.hpp"

namespace titanic {
namespace {

using namespace iskra;
using apps::Json;

const Names kFeatures{"Pclass", "SibSp", "Parch", "Fare", "AgeImputed", "GenderIndexed"};
constexpr int kFolds = 5;

struct Split {
  DataFrame train;
  DataFrame test;
};

Split split(const DataFrame& data, const apps::Arguments& arguments) {
  if (!arguments.modulo) {
    const std::vector<DataFrame> parts = data.randomSplit({0.7, 0.3}, arguments.seed);
    return {ml::withFolds(parts[0], "fold", {.numFolds = kFolds, .seed = arguments.seed}).cache(),
            parts[1].cache()};
  }
  const DataFrame numbered = data.withRowNumber("row");
  const Column isTest = col("row") % 10 < 3;
  return {numbered.filter(!isTest)
              .withRowNumber("fold")
              .withColumn("fold", col("fold") % kFolds)
              .cache(),
          numbered.filter(isTest).cache()};
}

// 1. The stages

ml::StringIndexer indexer() {
  return ml::StringIndexer({.inputCol = "Gender", .outputCol = "GenderIndexed"});
}
ml::Imputer imputer() { return ml::Imputer({.inputCol = "Age", .outputCol = "AgeImputed"}); }
ml::VectorAssembler assembler() { return ml::VectorAssembler({.inputCols = kFeatures}); }
ml::MinMaxScaler scaler() { return ml::MinMaxScaler({.outputCol = "scaled"}); }
ml::LogisticRegression logistic() {
  return ml::LogisticRegression({.featuresCol = "scaled", .labelCol = "Survived"});
}
ml::Evaluator evaluator() { return ml::BinaryClassificationEvaluator({.labelCol = "Survived"}); }

Json testFigures(const DataFrame& predictions) {
  Json figures{
      {"test_auc", evaluator().evaluate(predictions)},
      {"prediction_counts",
       apps::objectOf(
           predictions.groupBy(col("prediction").cast("int")).count().orderBy("prediction"))}};
  for (const Row& row : predictions.select({"probability"}).take(10)) {
    figures["first_probabilities"].push_back(row[0].as<std::vector<double>>()[1]);
  }
  return figures;
}

Json logisticFigures(const ml::LinearModel& model, const DataFrame& predictions) {
  const ml::BinaryMetrics training = model.summary().binary();
  Json figures{{"coefficients", model.coefficients()},
               {"intercept", model.intercept()},
               {"iterations", model.summary().totalIterations()},
               {"objective_history", model.summary().objectiveHistory},
               {"train_auc", training.areaUnderROC()},
               {"train_roc_points", training.roc().count()},
               {"test_roc", apps::rocPoints({predictions, "rawPrediction", "Survived"})}};
  figures.update(testFigures(predictions));
  return figures;
}

Json preparationFigures(const ml::StringIndexerModel& genders,
                        const ml::MinMaxScalerModel& scaling) {
  return {{"gender_labels", genders.labels()},
          {"scaler", {{"min", scaling.originalMin()}, {"max", scaling.originalMax()}}}};
}

// 2. Step by step, with ages filled in by gender

Json stepByStep(const DataFrame& passengers, const DataFrame& meanAges,
                const apps::Arguments& arguments) {
  auto age = functions::when(col("Age").isNotNull(), col("Age"));
  for (const Row& row : meanAges.collect()) age = age.when(col("Gender") == row[0], row[1]);
  DataFrame data = passengers.withColumn("AgeImputed", age.otherwise(null));

  const ml::StringIndexerModel genders = indexer().fit(data);
  data = assembler().transform(genders.transform(data));
  const ml::MinMaxScalerModel scaling = scaler().fit(data);
  const auto [train, test] = split(scaling.transform(data), arguments);

  const ml::LinearModel model = logistic().fit(train);
  Json figures = preparationFigures(genders, scaling);
  figures["logistic"] = logisticFigures(model, model.transform(test));
  return figures;
}

// 3. The same as a Pipeline, whose stages all learn from the training rows only

ml::Pipeline pipelineOf(const ml::AnyStage& learner) {
  return {indexer(), imputer(), assembler(), scaler(), learner};
}

Json asPipeline(const Split& data) {
  const ml::PipelineModel model = pipelineOf(logistic()).fit(data.train);
  Json figures = preparationFigures(model.stage<ml::StringIndexerModel>(),
                                    model.stage<ml::MinMaxScalerModel>());
  figures["imputer_surrogate"] = model.stage<ml::ImputerModel>().surrogates()[0];
  figures["logistic"] = logisticFigures(model.stage<ml::LinearModel>(), model.transform(data.test));

  const ml::GBTClassifier boosting(
      {.featuresCol = "scaled", .labelCol = "Survived", .maxIter = 20, .maxDepth = 4});
  const ml::PipelineModel boosted = pipelineOf(boosting).fit(data.train);
  Json& gbt = figures["gbt_depth4_iter20"] = testFigures(boosted.transform(data.test));
  for (const Tree& tree : boosted.stage<ml::TreeModel>().trees())
    gbt["tree_nodes"].push_back(tree.numNodes());
  return figures;
}

// 4. Cross-validation

template <typename Learner>
Json tune(const Split& data, const Learner& learner,
          const std::vector<std::pair<std::string, std::vector<Value>>>& axes) {
  ml::ParamGridBuilder builder;
  for (const auto& [name, values] : axes) builder.addGrid(learner, name, values);
  const std::vector<ml::ParamMap> grid = builder.build();
  const ml::TunedModel tuned = ml::CrossValidator(pipelineOf(learner), grid, evaluator(),
                                                  {.numFolds = kFolds, .foldCol = "fold"})
                                   .fit(data.train);

  Json figures = testFigures(tuned.transform(data.test));
  for (const ml::ParamMap& map : grid) {
    Json& entry = figures["params"].emplace_back();
    for (const ml::Setting& setting : map) entry[setting.name] = apps::toJson(setting.value);
  }
  figures["avg_metrics"] = tuned.avgMetrics;
  figures["best_params"] = figures["params"][tuned.bestIndex];
  if (const auto* trees = tuned.bestModel.find<ml::TreeModel>()) {
    figures["importances"] = apps::topFeatures(trees->featureNames(), trees->featureImportances());
  }
  return figures;
}

Json explore(const DataFrame& passengers) {
  Json results{{"rows", passengers.count()},
               {"schema", apps::schemaJson(passengers)},
               {"schema_text", passengers.schemaString()},
               {"first_rows", passengers.showString(5, 14)},
               {"missing_ages", passengers.filter(col("Age").isNull()).count()},
               {"features", kFeatures}};
  const DataFrame summary = passengers.describe();
  for (const Row& row : summary.collect()) {
    for (std::size_t i = 1; i < row.size(); ++i)
      results["describe"][summary.schema()[i].name][row[0].toString()] = apps::toJson(row[i]);
  }
  results["describe_text"] =
      summary.select({"summary", "Survived", "Pclass", "Age", "SibSp", "Parch", "Fare"})
          .showString(5, 12);
  return results;
}

Json compute(const Context& sc, const apps::Arguments& arguments) {
  DataFrame passengers = readCsv(sc, arguments.file);
  if (!passengers.schema().find("Gender") && passengers.schema().find("Sex"))
    passengers = passengers.withColumnRenamed("Sex", "Gender");
  Json results = explore(passengers.cache());

  const DataFrame meanAges = passengers.groupBy("Gender").avg({"Age"}).orderBy("Gender");
  results["mean_age_by_gender"] = apps::objectOf(meanAges);
  results["manual"] = stepByStep(passengers, meanAges, arguments);

  const Split data = split(passengers, arguments);
  results["split"] = {
      {"train", data.train.count()},
      {"test", data.test.count()},
      {"test_labels", apps::objectOf(data.test.groupBy("Survived").count().orderBy("Survived"))}};
  results["pipeline"] = asPipeline(data);
  results["cv_logistic"] = tune(data, logistic(), {{"maxIter", {1, 5, 10}}});
  results["cv_gbt"] =
      tune(data, ml::GBTClassifier({.featuresCol = "scaled", .labelCol = "Survived"}),
           {{"maxDepth", {2, 4, 6}}, {"maxBins", {20, 60}}, {"maxIter", {10, 20}}});
  return results;
}

}  // namespace
}  // namespace titanic

int main(int argc, char** argv) {
  return iskra::apps::runWorkflow(argc, argv,
                                  {.name = "titanic",
                                   .title = "Predicting who survived the Titanic",
                                   .input = "train.csv from Kaggle's Titanic competition",
                                   .sample = titanic::syntheticPassengers,
                                   .compute = titanic::compute,
                                   .present = titanic::present});
}
