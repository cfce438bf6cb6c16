#include "engine/frame/frames.hpp"
#include "iskra/ml/auto.hpp"
#include "mllib/tables.hpp"

namespace iskra::test {
namespace {

constexpr std::array kTypes{"tinyint", "smallint", "float", "decimal(5,2)", "decimal(30,2)"};

/// A label "y" that follows "x", a feature "gaps" with nulls, and a weight "w", all of one type.
DataFrame tableOf(std::string_view type) {
  Rows rows;
  for (int i = 0; i < 60; ++i)
    rows.push_back({i % 6, i % 7 == 0 ? Value() : Value(i % 4), i % 6 / 3, 1 + i % 2});
  const DataFrame data = frame({"x", "gaps", "y", "w"}, rows);
  std::vector<Column> columns;
  for (const std::string& name : data.columns()) columns.push_back(col(name).cast(type));
  return data.select(columns);
}

TEST(NumericTypes, StagesTreatThemAllAsDoubles) {
  const ml::Pipeline pipeline{
      ml::Imputer({.inputCol = "gaps", .outputCol = "filled"}),
      ml::Bucketizer({.inputCol = "x", .outputCol = "bucket", .splits = {0, 2, 9}}),
      ml::OneHotEncoder({.inputCol = "x", .outputCol = "hot"}),
      ml::VectorAssembler({.inputCols = {"x", "filled", "bucket", "hot"}, .outputCol = "features"}),
      ml::LogisticRegression({.labelCol = "y", .weightCol = "w", .regParam = 0.1})};
  const auto resultOf = [&](std::string_view type) {
    const DataFrame scored = pipeline.fit(tableOf(type)).transform(tableOf(type));
    return std::pair(
        numbersIn(scored, "probability"),
        ml::MulticlassMetrics(scored, "prediction", "y", "w", "probability").logLoss());
  };
  const auto expected = resultOf("double");
  for (const char* type : kTypes) EXPECT_EQ(resultOf(type), expected) << type;
}

TEST(NumericTypes, AutoTrainTakesThemAll) {
  for (const char* type : kTypes) {
    const auto result = ml::automl::train(
        tableOf(type), {.label = "y", .weight = "w", .request = {.model = "tree"}});
    EXPECT_THAT(result.model.stage<ml::InputTable>().options().inputTypes,
                testing::ElementsAre("double", "double"));
    EXPECT_EQ(result.assessment.metrics().front().value, 1) << type;
  }
}

TEST(NumericTypes, FloatLabelsAreSpelledAsFloats) {
  const DataFrame data = tableOf("double").withColumn("y", (col("y") + 0.1).cast("float"));
  const auto result = ml::automl::train(data, {.label = "y", .request = {.model = "tree"}});
  EXPECT_THAT(result.assessment.target().classes, testing::ElementsAre("0.1", "1.1"));
  EXPECT_EQ(result.assessment.metrics().front().value, 1);
}

TEST(NumericTypes, NanInFloatsGetsNoIndex) {
  const DataFrame data = frame({"x"}, {{1.5}, {std::nan("")}}).select(col("x").cast("float"));
  EXPECT_THAT(ml::StringIndexer({.inputCol = "x", .outputCol = "index"}).fit(data).labels(0),
              testing::ElementsAre("1.5"));
}

}  // namespace
}  // namespace iskra::test
