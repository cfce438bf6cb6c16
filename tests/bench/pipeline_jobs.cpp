#include "bench.hpp"
#include "iskra/ml.hpp"

namespace iskra::bench {

bool runPipelineJob(const Bench& bench) {
  if (bench.job != "logistic" && bench.job != "gbt" && bench.job != "spark-gbt" &&
      bench.job != "predict")
    return false;
  const DataFrame table = readCsv(bench.sc, bench.file);
  const DataFrame rows = ml::VectorAssembler({.inputCols = table.drop("label").columns()})
                             .transform(table)
                             .withRowNumber("row");
  const DataFrame train =
      materialized(rows.filter(col("row") % 5 != 0).select({"features", "label"}));
  const DataFrame test =
      materialized(rows.filter(col("row") % 5 == 0).select({"features", "label"}));
  const auto testAuc = [&](const ml::Transformer& model) {
    return ml::BinaryClassificationEvaluator().evaluate(model.transform(test));
  };

  ml::GBTOptions boosting{.maxIter = bench.trees, .maxDepth = bench.depth, .maxBins = bench.bins};
  if (bench.job != "spark-gbt") {
    boosting.boosting = "newton";
    boosting.minInstancesPerNode = 20;
  }
  if (bench.job == "logistic") {
    bench.time(
        "iskra", [&] { return ml::LogisticRegression().fit(train); }, testAuc);
  } else if (bench.job == "predict") {
    const ml::TreeModel model = ml::GBTClassifier(boosting).fit(test);
    bench.time(
        "iskra", [&] { return materialized(model.transform(train).select({"probability"})); },
        [](const DataFrame& scored) { return scored.count(); });
  } else {
    bench.time(
        "iskra", [&] { return ml::GBTClassifier(boosting).fit(train); }, testAuc);
  }
  return true;
}

}  // namespace iskra::bench
