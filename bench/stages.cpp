// Feature stages and evaluators, on a table of orders.
#include "bench.hpp"
#include "iskra/ml.hpp"

namespace iskra::bench {
namespace {

/// The sum of a column of vectors.
double sumOfVectors(const DataFrame& table) {
  return table.batches()
      .map([](const RecordBatch& batch) {
        const VectorRows& vectors = batch[0].vectors();
        double sum = 0;
        for (std::size_t row = 0; row < batch.rows; ++row)
          vectors.forEachActive(row, [&](std::size_t, double value) { sum += value; });
        return sum;
      })
      .sum();
}

}  // namespace

void timeStages(const Bench& bench) {
  if (!bench.wants("stage.")) return;
  using namespace ml;
  const StringIndexer indexer(
      {.inputCol = "tag", .outputCol = "out", .stringOrderType = "alphabetAsc"});
  const VectorAssembler assembler({.inputCols = {"id", "key", "qty"}});
  const DataFrame read = materialized(readCsv(bench.sc, bench.file));
  const StringIndexerModel tags = indexer.fit(read);
  const DataFrame orders = materialized(
      assembler.transform(tags.transform(read).withColumnRenamed("out", "index"))
          .withColumns({(col("qty") % 2).cast("double").alias("label"),
                        (col("key") % 1000 + col("qty") % 2 * 100 + col("id") / 1e8).alias("score"),
                        (col("qty") % 5).cast("double").alias("class"),
                        (col("key") % 5).cast("double").alias("guess")}));
  const auto time = [&](const std::string& name, const AnyStage& stage) {
    bench.time(
        "stage." + name,
        [&] {
          return materialized(Pipeline({stage}).fit(orders).transform(orders).select({"out"}));
        },
        [](const DataFrame& out) {
          return out.schema()[0].type == DataType::kVector ? sumOfVectors(out) : digestOf(out);
        });
  };
  time("StringIndexer", indexer);
  time("IndexToString",
       IndexToString({.inputCol = "index", .outputCol = "out", .labels = tags.labels()}));
  time("OneHotEncoder",
       OneHotEncoder({.inputCol = "index", .outputCol = "out", .dropLast = false}));
  time("Imputer", Imputer({.inputCol = "price", .outputCol = "out"}));
  time("Imputer-median", Imputer({.inputCol = "price", .outputCol = "out", .strategy = "median"}));
  time("Bucketizer",
       Bucketizer({.inputCol = "qty", .outputCol = "out", .splits = {0, 5, 10, 20, 40, 99}}));
  time("VectorAssembler", VectorAssembler({.inputCols = {"id", "key", "qty"}, .outputCol = "out"}));
  time("StandardScaler", StandardScaler({.outputCol = "out"}));
  time("MinMaxScaler", MinMaxScaler({.outputCol = "out"}));
  bench.time("stage.auc", [&] {
    return BinaryClassificationEvaluator({.rawPredictionCol = "score"}).evaluate(orders);
  });
  bench.time("stage.f1", [&] {
    return MulticlassClassificationEvaluator({.predictionCol = "guess", .labelCol = "class"})
        .evaluate(orders);
  });
  bench.time("stage.rmse",
             [&] { return RegressionEvaluator({.predictionCol = "score"}).evaluate(orders); });
}

}  // namespace iskra::bench
