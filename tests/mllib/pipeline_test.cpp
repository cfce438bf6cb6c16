#include <nlohmann/json.hpp>

#include "mllib/tables.hpp"

namespace iskra::test {
namespace {

using namespace ml;
using testing::ElementsAre;

DataFrame reported(const std::string& name, const Context& context = sc()) {
  return readCsv(context, fmt::format("{}/{}.csv", ISKRA_TEST_CASES, name), {.numPartitions = 8});
}

TEST(ReportedCases, UnseenCategory) {
  const auto indices = [](const char* handleInvalid) {
    const auto model =
        StringIndexer({.inputCol = "colour", .outputCol = "index", .handleInvalid = handleInvalid})
            .fit(reported("unseen_train"));
    EXPECT_THAT(model.labels(), ElementsAre("slate", "amber", "moss"));
    return numbersIn(model.transform(reported("unseen_new")), "index");
  };
  EXPECT_ERROR(indices("error"), "line 3", "'colour'", "'violet'");
  EXPECT_THAT(indices("keep"), ElementsAre(2, 3, 0, 1));
  EXPECT_THAT(indices("skip"), ElementsAre(2, 0, 1));
}

TEST(ReportedCases, MoreCategoriesThanBins) {
  const DataFrame data = reported("forty_categories");
  const auto accuracy = [&](int bins) {
    const Pipeline pipeline{
        StringIndexer({.inputCol = "district", .outputCol = "index"}),
        VectorAssembler({.inputCols = {"index"}}),
        DecisionTreeClassifier({.labelCol = "flooded", .maxDepth = 1, .maxBins = bins})};
    return MulticlassClassificationEvaluator({.labelCol = "flooded", .metricName = "accuracy"})
        .evaluate(pipeline.fit(data).transform(data));
  };
  EXPECT_ERROR(accuracy(32), "'district' has 40 categories", "32");
  EXPECT_EQ(accuracy(40), 1);
}

TEST(ReportedCases, NullInAssembler) {
  const DataFrame data = reported("null_feature");
  EXPECT_ERROR(VectorAssembler({.inputCols = {"depth", "flow"}}).transform(data).collect(),
               "'depth'", "Imputer", "handleInvalid");
  EXPECT_EQ(VectorAssembler({.inputCols = {"depth", "flow"}, .handleInvalid = "skip"})
                .transform(data)
                .count(),
            4);
  const PipelineModel model =
      Pipeline{Imputer({.inputCol = "depth", .outputCol = "depth"}),
               VectorAssembler({.inputCols = {"depth"}}), MinMaxScaler({.outputCol = "scaled"})}
          .fit(data);
  EXPECT_THAT(model.stage<ImputerModel>().surrogates(), ElementsAre(2.75));
  EXPECT_THAT(numbersIn(model.transform(data), "scaled"), near({0, 0.5, 0.4, 1, 0.5, 0.6}, 1e-15));
}

TEST(ReportedCases, RanksWithNoRowsOrOneClass) {
  const auto rowsOn = [](const Context& context) {
    return VectorAssembler({.inputCols = {"dose"}})
        .transform(reported("six_rows_sorted", context))
        .withColumnRenamed("cured", "label");
  };
  EXPECT_NEAR(rowsOn(sc()).summarize()[0].mean.as<double>(), 3.666667, 1e-6);
  const LinearModel model = LogisticRegression().fit(rowsOn(sc()));
  EXPECT_NEAR(model.coefficients()[0], 0.921289, 1e-3);
  EXPECT_NEAR(model.intercept(), -3.372884, 1e-3);
  EXPECT_NEAR(model.summary().areaUnderROC(), 0.888889, 1e-6);
  EXPECT_EQ(DecisionTreeClassifier().fit(rowsOn(sc())).toDebugString(),
            DecisionTreeClassifier().fit(rowsOn(alone())).toDebugString());
  EXPECT_EQ(GBTClassifier().fit(rowsOn(sc())).toDebugString(),
            GBTClassifier().fit(rowsOn(alone())).toDebugString());
}

TEST(ReportedCases, SavedModelPredictsTheSame) {
  const TempFolder folder;
  const Pipeline prepare{StringIndexer({.inputCol = "site", .outputCol = "site"}),
                         Imputer({.inputCol = "offset", .outputCol = "offset"}),
                         VectorAssembler({.inputCols = {"pressure", "site", "offset"}})};
  for (const Pipeline& pipeline :
       {Pipeline{prepare, DecisionTreeClassifier({.labelCol = "alarm", .maxDepth = 1})},
        Pipeline{prepare, StandardScaler({.outputCol = "features"}),
                 LogisticRegression({.labelCol = "alarm"})},
        Pipeline{prepare, GBTClassifier({.labelCol = "alarm"})}}) {
    const PipelineModel model = pipeline.fit(reported("close_values"));
    model.save(sc(), folder / "model.json");
    const DataFrame after =
        PipelineModel::load(folder / "model.json").transform(reported("close_values", alone()));
    EXPECT_THAT(numbersIn(after, "prediction"), ElementsAre(1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0));
    EXPECT_EQ(numbersIn(after, "probability"),
              numbersIn(model.transform(reported("close_values")), "probability"));
  }
}

TEST(ReportedCases, AucNeedsScores) {
  const DataFrame data = reported("auc_scores");
  EXPECT_DOUBLE_EQ(
      BinaryClassificationEvaluator({.rawPredictionCol = "probability"}).evaluate(data), 29.0 / 35);
  EXPECT_THAT(
      warningsOf([&] {
        EXPECT_NEAR(
            BinaryClassificationEvaluator({.rawPredictionCol = "prediction"}).evaluate(data),
            0.528571, 1e-6);
      }),
      mentions("hard predictions"));
}

TEST(ReportedCases, FoldWithOneClass) {
  const Pipeline pipeline{VectorAssembler({.inputCols = {"vibration"}}),
                          LogisticRegression({.labelCol = "failed"})};
  const CrossValidator validator(pipeline, ParamGridBuilder().build(),
                                 BinaryClassificationEvaluator({.labelCol = "failed"}),
                                 {.numFolds = 5, .stratifyBy = "failed"});
  EXPECT_THAT(warningsOf([&] { validator.fit(reported("two_positives")); }),
              mentions("fold ", "class 1", "fewer folds"));
}

TEST(Features, FollowSparksRules) {
  const DataFrame data =
      createDataFrame(sc(), {{10, 1}, {2, 4}, {null, 4}, {2, 1}, {10, 9}}, {"n", "x"})
          .withColumn("nan", functions::coalesce({col("n"), lit(std::nan(""))}));
  const auto through = [&](const Pipeline& pipeline) {
    return numbersIn(pipeline.fit(data).transform(data), "out");
  };
  EXPECT_THAT(
      through({StringIndexer({.inputCol = "n", .outputCol = "out", .handleInvalid = "keep"})}),
      ElementsAre(0, 1, 2, 1, 0));
  EXPECT_EQ(through({Imputer({.inputCol = "n", .outputCol = "out", .strategy = "median"})})[2], 2);
  EXPECT_THAT(through({Imputer(
                  {.inputCol = "x", .outputCol = "out", .strategy = "mode", .missingValue = 9})}),
              ElementsAre(1, 4, 4, 1, 1));
  const Bucketizer buckets({.inputCol = "nan",
                            .outputCol = "out",
                            .splits = {-HUGE_VAL, 2, 5, 10},
                            .handleInvalid = "keep"});
  EXPECT_THAT(through({buckets}), ElementsAre(2, 1, 3, 1, 2));
  const OneHotEncoder slots({.inputCol = "out", .outputCol = "out"});
  EXPECT_THAT(through({buckets, slots}), ElementsAre(0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1));
  EXPECT_NEAR(through({buckets, slots, StandardScaler({.inputCol = "out", .outputCol = "out"})})[2],
              1 / std::sqrt(0.3), 1e-14);
  EXPECT_EQ(through({buckets, slots, MinMaxScaler({.inputCol = "out", .outputCol = "out"})})[0],
            0.5);
  EXPECT_EQ(IndexToString({.inputCol = "out", .outputCol = "out"})
                .transform(buckets.transform(data))
                .first()["out"],
            Value("5 to 10"));
  EXPECT_ERROR(through({Bucketizer({.inputCol = "x", .outputCol = "out", .splits = {0, 2, 5}})}),
               "'x' is 9", "splits");
  EXPECT_ERROR(Imputer({.inputCol = "n", .outputCol = "out"}).fit(data.filter(col("n").isNull())),
               "'n' has no values");
}

TEST(Evaluators, MatchHandCalculation) {
  const DataFrame data = createDataFrame(sc(),
                                         {{0, 0, 1, std::vector{0.5, 0.5}},
                                          {0, 1, 1, std::vector{0.25, 0.75}},
                                          {1, 1, 2, std::vector{0.125, 0.875}},
                                          {1, 0, 1, std::vector{0.75, 0.25}}},
                                         {"label", "prediction", "weight", "probability"});
  const MulticlassMetrics classes(data, "prediction", "label", "weight", "probability");
  EXPECT_THAT(classes.confusionMatrix(), ElementsAre(ElementsAre(1, 1), ElementsAre(1, 2)));
  EXPECT_DOUBLE_EQ(classes.precision(1), 2.0 / 3);
  EXPECT_DOUBLE_EQ(classes.weightedF1(), 0.6);
  EXPECT_DOUBLE_EQ(classes.logLoss(), -std::log(0.5 * 0.25 * 0.875 * 0.875 * 0.25) / 5);
  const BinaryMetrics curves(data, "probability", "label", "weight");
  EXPECT_DOUBLE_EQ(curves.areaUnderROC(), 2.0 / 3);
  EXPECT_DOUBLE_EQ(curves.areaUnderPR(), 2.0 / 3 + (0.5 + 0.6) / 2 / 3);
  EXPECT_THAT(numbersIn(curves.pr(), "precision"), near({1, 1, 2.0 / 3, 0.5, 0.6}, 1e-15));
  EXPECT_DOUBLE_EQ(RegressionEvaluator({.weightCol = "weight", .metricName = "mae"}).evaluate(data),
                   0.4);
  EXPECT_ERROR(RegressionEvaluator({.metricName = "rsme"}), "did you mean");
}

struct ShiftOptions {
  double by = 0;

  void declare(Params& params) { params.add("by", &by, "what to add to the weight"); }
};

/// A user's own stage.
struct Shift final : WithOptions<Transformer, ShiftOptions> {
  using WithOptions::WithOptions;

  std::string_view kind() const override { return "Shift"; }
  std::vector<Edit> edits() const override {
    return {Edit{{(col("weight") + options().by).alias("weight")}}};
  }
};

struct CountingShifter final : EstimatorOf<CountingShifter, ShiftOptions> {
  std::string_view kind() const override { return "CountingShifter"; }
  Shift fit(const DataFrame&) const { return ++*fits, Shift(options()); }

  std::shared_ptr<int> fits = std::make_shared<int>(0);
};

TEST(Tuning, FitsUnchangedStagesOnceAndSavesAUsersOwn) {
  const CountingShifter shifter;
  const DecisionTreeRegressor tree;
  const auto grid = ParamGridBuilder()
                        .addGrid(shifter, "by", {3, 4})
                        .addGrid(tree, "maxDepth", {0, 4, 1})
                        .build();
  const DataFrame data = pointTable(sc(), 300).cache();
  const TunedModel tuned =
      CrossValidator(Pipeline{shifter, tree}, grid, RegressionEvaluator()).fit(data);
  EXPECT_EQ(toString(tuned.bestParams), "by=3, maxDepth=4");
  EXPECT_EQ(*shifter.fits, 3 * 2 + 1);
  EXPECT_EQ(
      TrainValidationSplit(Pipeline{shifter, tree}, grid, RegressionEvaluator({.metricName = "r2"}))
          .fit(data)
          .bestIndex,
      1);
  EXPECT_ERROR(CrossValidator(DecisionTreeRegressor(), grid, RegressionEvaluator()),
               "not in the estimator");
  EXPECT_ERROR(
      CrossValidator(tree, {{}}, RegressionEvaluator(), {.numFolds = 5, .foldCol = "weight"})
          .fit(data),
      "fold 4 has no rows");

  const TempFolder folder;
  EXPECT_ERROR(tuned.bestModel.save(sc(), folder / "model.json"), "'Shift'", "registerTransformer");
  registerTransformer("Shift", [](const Json& saved) -> TransformerPtr {
    return std::make_shared<Shift>(optionsFrom<ShiftOptions>(saved));
  });
  tuned.bestModel.save(sc(), folder / "model.json");
  EXPECT_EQ(
      numbersIn(PipelineModel::load(sc(), folder / "model.json").transform(data), "weight")[0], 4);
}

TEST(Tuning, StratifiedFoldsShareEachClassEvenly) {
  const DataFrame folds =
      withFolds(pointTable(sc(), 500, 3), "fold", {.numFolds = 4, .stratifyBy = "label"});
  const DataFrame spread =
      folds.groupBy({"label", "fold"})
          .count()
          .groupBy("label")
          .agg({(functions::max("count") - functions::min("count")).alias("gap")});
  EXPECT_THAT(numbersIn(spread, "gap"), testing::Each(testing::Le(2)));
}

}  // namespace
}  // namespace iskra::test
