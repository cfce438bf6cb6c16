#include "mllib/tables.hpp"

namespace iskra::test {
namespace {
using namespace ml;

TEST(Moments, OfLearnersAreThoseOfTheEngine) {
  Rows rows;
  for (int i = 0; i < 3000; ++i) rows.push_back({i < 2 ? (1 - 2 * i) * 1e14 : 0.001 * i, 0.0});
  const DataFrame table = createDataFrame(sc(), rows, {"label", "zero"});
  const Row expected = table.agg({functions::avg("label"), functions::stddev("label")}).first();

  const DataFrame own = VectorAssembler({.inputCols = {"label"}}).transform(table);
  const auto scaler = StandardScaler({.inputCol = "features", .outputCol = "scaled"}).fit(own);
  EXPECT_EQ(scaler.mean().at(0), expected[0].as<double>());
  EXPECT_EQ(scaler.std().at(0), expected[1].as<double>());

  const DataFrame constant = VectorAssembler({.inputCols = {"zero"}}).transform(table);
  EXPECT_EQ(DecisionTreeRegressor().fit(constant).predict({0.0}), expected[0].as<double>());
}

TEST(Moments, TakeAWeightAsSoManyCopies) {
  const auto stumpOf = [](bool repeated) {
    return DecisionTreeRegressor({.weightCol = "weight", .maxDepth = 0})
        .fit(pointTable(sc(), 3000, 0, repeated))
        .predict({0.0, 0.0, 0.0, 0.0});
  };
  EXPECT_EQ(stumpOf(false), stumpOf(true));
}

}  // namespace
}  // namespace iskra::test
