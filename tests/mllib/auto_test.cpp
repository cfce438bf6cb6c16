#include "iskra/ml/auto.hpp"

#include "mllib/tables.hpp"

namespace iskra::test {
namespace {

namespace automl = ml::automl;

/// Only the colour tells whether a thing was sold. The other columns have the names of a
/// classifier's outputs.
DataFrame sales() {
  Rows rows;
  for (int i = 0; i < 60; ++i)
    rows.push_back({i, i % 3 == 0 ? "red" : "blue", i % 5, i % 7, i % 3 == 0 ? "yes" : "no"});
  return createDataFrame(sc(), rows, {"id", "colour", "probability", "prediction", "sold"});
}

TEST(AutoTrain, ChoosesTheTaskAndTheFeatures) {
  for (const char* model : {"tree", "logistic"}) {
    const auto result = automl::train(sales(), {.label = "sold", .request = {.model = model}});
    EXPECT_THAT(result.assessment.target().classes, testing::ElementsAre("no", "yes"));
    EXPECT_THAT(result.model.stage<ml::InputTable>().options().inputCols,
                testing::ElementsAre("colour", "prediction", "probability"));
    EXPECT_EQ(result.trainingRows, 48);
    EXPECT_EQ(result.assessment.metrics().front().value, 1);
    EXPECT_EQ(result.model.transform(sales()).filter(col("prediction") == col("sold")).count(), 60);
  }
}

TEST(AutoTrain, RefusesUnknownChoices) {
  EXPECT_ERROR(automl::train(sales(), {.label = "sold", .task = "ranking"}), "'ranking'");
  EXPECT_ERROR(automl::train(sales(), {.label = "sold", .request = {.model = "forrest"}}),
               "'forrest'", "did you mean");
}

}  // namespace
}  // namespace iskra::test
