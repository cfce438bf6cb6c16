#include "mllib/tables.hpp"

namespace iskra::test {
namespace {

using namespace ml;

/// Each row is one of 60 categories, one-hot, and a number that is often zero or missing.
DataFrame oneHotTable(const Context& context, bool withMissing) {
  std::mt19937 random(3);
  Rows rows;
  for (int i = 0; i < 900; ++i) {
    const int category = i % 60;
    const double x = random() % 3 == 0 ? 0 : static_cast<double>(random() % 9) - 4;
    const bool label = category % 4 + x + static_cast<double>(random() % 3) > 2;
    rows.push_back(
        {category, withMissing && i % 11 == 3 ? std::nan("") : x, label ? 1.0 : 0.0, 1 + i % 3});
  }
  const DataFrame table = createDataFrame(context, rows, {"c", "x", "label", "weight"});
  return Pipeline({OneHotEncoder({.inputCol = "c", .outputCol = "hot"}),
                   VectorAssembler({.inputCols = {"hot", "x"}, .handleInvalid = "keep"})})
      .fit(table)
      .transform(table);
}

/// The same vectors, with every value stored.
DataFrame densified(const DataFrame& table) {
  return createDataFrame(table.context(), table.select({"features", "label", "weight"}).collect(),
                         {"features", "label", "weight"});
}

TEST(SparseTrees, AreThoseOfTheSameRowsStoredDensely) {
  const auto expectSame = [](auto learner, bool withMissing) {
    for (const char* const weight : {"", "weight"}) {
      learner.set("weightCol", weight);
      const DataFrame dense = densified(oneHotTable(alone(), withMissing));
      const DataFrame sparse = oneHotTable(sc(), withMissing);
      EXPECT_THAT(numbersIn(learner.fit(sparse).transform(sparse), "prediction"),
                  near(numbersIn(learner.fit(dense).transform(dense), "prediction"), 0));
    }
  };
  expectSame(DecisionTreeRegressor({.maxDepth = 8}), false);
  expectSame(DecisionTreeClassifier({.maxDepth = 8}), false);
  expectSame(RandomForestRegressor({.numTrees = 3}), false);
  expectSame(GBTRegressor({.boosting = "newton", .maxIter = 4}), true);
}

TEST(SparseTrees, TakeMemoryByStoredValuesNotByFeatures) {
  constexpr int kFeatures = 200'000;
  const auto points = sc().range(50'000).map([](std::int64_t row) {
    const int rare = 10 + static_cast<int>(row * 7919 % (kFeatures - 10));
    return LabeledPoint{row % 5 == 3 ? 8.0 : 1.0,
                        Vectors::sparse(kFeatures, {static_cast<int>(row % 5), rare}, {2, -1})};
  });
  const auto model = DecisionTree::trainRegressor(points, {.maxDepth = 2});
  EXPECT_EQ(model.predict(Vectors::sparse(kFeatures, {3}, {2})), 8);
  EXPECT_EQ(model.predict(Vectors::sparse(kFeatures, {4}, {2})), 1);
}

}  // namespace
}  // namespace iskra::test
