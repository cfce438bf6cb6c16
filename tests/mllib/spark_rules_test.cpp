// Corner cases of the stages and evaluators. The expected values are PySpark 4.1's.
#include "engine/frame/frames.hpp"
#include "mllib/tables.hpp"

namespace iskra::test {
namespace {

using namespace ml;
using testing::ElementsAre;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

DataFrame numbers(const Rows& rows) { return frame({"x"}, rows); }

DataFrame assembled(const Rows& rows) {
  return VectorAssembler({.inputCols = {"x"}, .handleInvalid = "keep"}).transform(numbers(rows));
}

std::string outputOf(const Pipeline& pipeline, const DataFrame& data) {
  return textOf(pipeline.fit(data).transform(data).select({"out"}));
}

TEST(SparkRules, AnOutputColumnMustNotExist) {
  const DataFrame data = pointTable(sc(), 50, 2);
  const DataFrame scored = LogisticRegression().fit(data).transform(data);
  EXPECT_ERROR(DecisionTreeClassifier({.predictionCol = "second"}).fit(scored).transform(scored),
               "'rawPrediction'", "exists already");
  EXPECT_ERROR(VectorAssembler({.inputCols = {"weight"}}).transform(data), "'features'");
  EXPECT_ERROR(
      StringIndexer({.inputCol = "weight", .outputCol = "LABEL"}).fit(data).transform(data),
      "'LABEL'");
}

TEST(SparkRules, StringIndexerTakesNanAsInvalid) {
  const DataFrame data = numbers({{kNan}, {kNan}, {2.0}, {5.0}});
  const auto indexer = [](const char* handleInvalid) {
    return StringIndexer({.inputCol = "x", .outputCol = "out", .handleInvalid = handleInvalid});
  };
  EXPECT_ERROR(outputOf({indexer("error")}, data), "'NaN'");
  EXPECT_EQ(outputOf({indexer("skip")}, data), "0.0; 1.0");
  EXPECT_EQ(
      outputOf({indexer("keep"), IndexToString({.inputCol = "out", .outputCol = "out"})}, data),
      "__unknown; __unknown; 2.0; 5.0");
}

TEST(SparkRules, StringIndexerSkipsARowForAnyOfItsColumns) {
  const StringIndexer indexer(
      {.inputCols = {"a", "b", "c"}, .outputCols = {"i", "j", "out"}, .handleInvalid = "skip"});
  EXPECT_EQ(outputOf({indexer},
                     frame({"a", "b", "c"}, {{null, "p", "p"}, {"p", "p", "q"}, {"p", null, "p"}})),
            "1.0");
}

TEST(SparkRules, BucketizerKeepsNullAndPutsNegativeZeroBelowZero) {
  const auto buckets = [](const char* handleInvalid) {
    return outputOf({Bucketizer({.inputCol = "x",
                                 .outputCol = "out",
                                 .splits = {-1, 0, 1},
                                 .handleInvalid = handleInvalid})},
                    numbers({{null}, {-0.0}, {0.0}}));
  };
  EXPECT_EQ(buckets("error"), "NULL; 0.0; 1.0");
  EXPECT_EQ(buckets("keep"), "NULL; 0.0; 1.0");
  EXPECT_EQ(buckets("skip"), "0.0; 1.0");
}

TEST(SparkRules, OneHotEncoderKeepsNullAndTruncates) {
  const auto encode = [](const char* handleInvalid, const Rows& rows) {
    return OneHotEncoder({.inputCol = "x", .outputCol = "out", .handleInvalid = handleInvalid})
        .fit(numbers({{0.0}, {2.0}}))
        .transform(numbers(rows));
  };
  EXPECT_TRUE(encode("error", {{null}, {1.0}}).first()["out"].isNull());
  EXPECT_THAT(numbersIn(encode("keep", {{1.5}, {-0.5}}), "out"), ElementsAre(0, 1, 0, 0, 0, 0));
  const DataFrame vectors = VectorAssembler({.inputCols = {"out"}, .handleInvalid = "keep"})
                                .transform(encode("keep", {{null}, {0.0}}));
  const auto nan = testing::IsNan();
  EXPECT_THAT(numbersIn(vectors, "features"), ElementsAre(nan, nan, nan, 1, 0, 0));
}

TEST(SparkRules, VectorAssemblerKeepsNanInsideAVector) {
  for (const char* handleInvalid : {"error", "skip"}) {
    const VectorAssembler assembler(
        {.inputCols = {"features"}, .outputCol = "out", .handleInvalid = handleInvalid});
    EXPECT_THAT(numbersIn(assembler.transform(assembled({{kNan}, {1.0}})), "out"),
                ElementsAre(testing::IsNan(), 1));
  }
}

TEST(SparkRules, ImputerFillsNanOnlyIfThatIsTheMissingValue) {
  EXPECT_EQ(outputOf({Imputer({.inputCol = "x", .outputCol = "out", .missingValue = 0})},
                     numbers({{0.0}, {1.0}, {3.0}, {kNan}, {null}})),
            "2.0; 1.0; 3.0; NaN; 2.0");
}

TEST(SparkRules, LinearRegressionPredictsNanFromNan) {
  const LinearModel model =
      LinearRegression({.labelCol = "x"}).fit(assembled({{1.0}, {2.0}, {4.0}}));
  EXPECT_THAT(numbersIn(model.transform(assembled({{kNan}, {3.0}})), "prediction"),
              ElementsAre(testing::IsNan(), testing::DoubleNear(3, 1e-9)));
}

TEST(SparkRules, LogisticRegressionOnOneClassAlwaysPredictsIt) {
  for (const int only : {0, 1, 2}) {
    const DataFrame data = assembled({{1.0}, {2.0}}).withColumn("label", lit(only));
    std::optional<DataFrame> scored;
    EXPECT_THAT(warningsOf([&] { scored = LogisticRegression().fit(data).transform(data); }),
                mentions("only the class"));
    EXPECT_THAT(numbersIn(*scored, "prediction"), ElementsAre(only, only));
    std::vector<double> certain(std::max(only + 1, 2));
    certain.at(only) = 1;
    EXPECT_THAT(numbersIn(scored->limit(1), "probability"), near(certain, 1e-300));
  }
}

// Spark's mean is NaN here.
TEST(Departures, StandardScalerSkipsNan) {
  EXPECT_THAT(StandardScaler({.outputCol = "out"}).fit(assembled({{1.0}, {kNan}, {3.0}})).mean(),
              ElementsAre(2));
}

TEST(SparkRules, Evaluators) {
  const DataFrame data = frame({"prediction", "label"}, {{1.0, -1.0}, {2.0, 1.0}, {4.0, 1.0}});
  EXPECT_EQ(BinaryClassificationEvaluator({.rawPredictionCol = "prediction"}).evaluate(data), 1);
  EXPECT_DOUBLE_EQ(RegressionEvaluator({.metricName = "var"}).evaluate(data), 50.0 / 9);
  EXPECT_EQ(RegressionEvaluator({.metricName = "r2"}).evaluate(data.withColumn("label", lit(1.0))),
            -HUGE_VAL);
}

}  // namespace
}  // namespace iskra::test
