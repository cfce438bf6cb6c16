// Predicts the tax class of a Brooklyn property from its sale.
#include "parts.hpp"
#include "workflow/figures.hpp"

namespace brooklyn {
namespace {

using namespace iskra;
using apps::Json;

const Names kFeatures{"year_of_sale", "sale_price", "neighborhood_id"};

struct Split {
  DataFrame train;
  DataFrame test;
};

Split split(const DataFrame& data, const apps::Arguments& arguments) {
  if (arguments.modulo)
    return {data.filter(col("row") % 5 != 0).cache(), data.filter(col("row") % 5 == 0).cache()};
  const std::vector<DataFrame> parts = data.randomSplit({0.8, 0.2}, arguments.seed);
  return {parts[0].cache(), parts[1].cache()};
}

Json countsOf(const DataFrame& data, const std::string& column) {
  return apps::objectOf(data.groupBy(column).count().orderBy({col("count").desc(), column}));
}

/// Class 1 is small homes, with its subclasses; everything else becomes 0.
DataFrame withTwoClasses(const DataFrame& sales) {
  std::vector<std::pair<Value, Value>> merged;
  for (const char* small : {"1A", "1B", "1C", "1D"}) merged.emplace_back(small, "1");
  for (const char* other : {"2", "2A", "2B", "2C", "3", "4"}) merged.emplace_back(other, "0");
  return sales.replace(merged, {"tax_class"}).withColumn("label", col("tax_class").cast("int"));
}

Json testFigures(const DataFrame& predictions, bool binary) {
  const ml::MulticlassMetrics classes(predictions.cache(), "prediction", "label");
  Json figures{{"accuracy", classes.accuracy()}, {"f1", classes.weightedF1()}};
  if (!binary) return figures;
  const ml::BinaryMetrics curves(predictions, "rawPrediction", "label");
  const double area = curves.areaUnderROC();
  figures.update({{"auc", area}, {"auc_unbinned", area}, {"roc", apps::rocPoints(curves)}});
  return figures;
}

Json logisticOn(const Split& data, const Names& features) {
  const ml::PipelineModel pipeline =
      ml::Pipeline{ml::VectorAssembler({.inputCols = features}), ml::LogisticRegression()}.fit(
          data.train);
  const auto& model = pipeline.stage<ml::LinearModel>();
  const bool binary = model.numClasses() == 2;
  Json figures =
      binary ? Json{{"coefficients", model.coefficients()}, {"intercept", model.intercept()}}
             : Json{{"coefficients", model.coefficientMatrix()},
                    {"intercepts", model.interceptVector()}};
  figures["iterations"] = model.summary().totalIterations();
  figures["objective"] = model.summary().objectiveHistory.back();
  figures.update(testFigures(pipeline.transform(data.test), binary));
  return {{"features", features}, {"default", figures}};
}

/// A neighbourhood's index says nothing by its size, so it gets a slot of its own instead.
Json doBetter(const Split& data) {
  const ml::OneHotEncoder encoder(
      {.inputCol = "neighborhood_id", .outputCol = "neighborhood_slots"});
  const ml::VectorAssembler assembler(
      {.inputCols = {"year_of_sale", "sale_price", "neighborhood_slots"}});
  const ml::GBTClassifier boosting({.boosting = "newton",
                                    .maxIter = 40,
                                    .stepSize = 0.4,
                                    .maxDepth = 6,
                                    .maxBins = 255,
                                    .minInstancesPerNode = 20});
  const ml::PipelineModel linear =
      ml::Pipeline{encoder, assembler, ml::LogisticRegression()}.fit(data.train);
  const ml::PipelineModel boosted = ml::Pipeline{encoder, assembler, boosting}.fit(data.train);
  const auto& trees = boosted.stage<ml::TreeModel>();
  return {{"one_hot", testFigures(linear.transform(data.test), true)},
          {"boosting", testFigures(boosted.transform(data.test), true)},
          {"importances", apps::topFeatures(trees.featureNames(), trees.featureImportances())}};
}

Json compute(const Context& sc, const apps::Arguments& arguments) {
  const DataFrame source = readCsv(sc, arguments.file).cache();
  Json results{{"rows", source.count()}, {"schema", apps::schemaJson(source)}};
  for (const ColumnSummary& column : source.summarize())
    results["null_counts"][column.name] = column.nulls;

  const auto neighborhoods =
      ml::StringIndexer(
          {.inputCol = "neighborhood", .outputCol = "neighborhood_id", .handleInvalid = "skip"})
          .fit(source);
  results["neighborhood_counts"] = countsOf(source, "neighborhood");
  results["neighborhood_labels"] = neighborhoods.labels();

  const DataFrame complete = neighborhoods.transform(source.withRowNumber("row"))
                                 .select({"row", col("tax_class").cast("string"), "year_of_sale",
                                          "sale_price", "neighborhood_id"})
                                 .dropna()
                                 .cache();
  const DataFrame merged = withTwoClasses(complete);
  const Split two = split(merged, arguments);
  results["rows_after_dropna"] = complete.count();
  results["tax_class_counts"] = countsOf(complete, "tax_class");
  results["label_counts"] = countsOf(merged, "label");
  results["split"] = {{"train", two.train.count()}, {"test", two.test.count()}};
  results["one_feature"] = logisticOn(two, {"sale_price"});
  results["three_features"] = logisticOn(two, kFeatures);

  const auto classes =
      ml::StringIndexer({.inputCol = "tax_class", .outputCol = "label"}).fit(complete);
  results["multinomial"] = logisticOn(split(classes.transform(complete), arguments), kFeatures);
  results["multinomial"]["labels"] = classes.labels();
  results["better"] = doBetter(two);
  return results;
}

}  // namespace
}  // namespace brooklyn

int main(int argc, char** argv) {
  return iskra::apps::runWorkflow(argc, argv,
                                  {.name = "brooklyn",
                                   .title = "Predicting the tax class of Brooklyn properties",
                                   .input = "a CSV file of Brooklyn sales with the columns "
                                            "neighborhood, tax_class, sale_price and year_of_sale",
                                   .sample = brooklyn::syntheticSales,
                                   .compute = brooklyn::compute,
                                   .present = brooklyn::present});
}
