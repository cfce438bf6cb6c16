#include "mllib/tables.hpp"

namespace iskra::test {
namespace {

TEST(Checkpoints, OfOneModelsPredictionsAreNotTakenForAnothers) {
  const DataFrame data = pointTable(sc(), 200);
  const auto check = [&](const ml::Transformer& first, const ml::Transformer& second) {
    const TempFolder folder;
    for (const ml::Transformer* model : {&first, &second}) {
      const Context context(Communicator::world(), {.checkpoints = folder.path()});
      EXPECT_EQ(numbersIn(model->transform(pointTable(context, 200)).checkpoint(), "prediction"),
                numbersIn(model->transform(data), "prediction"));
    }
  };
  check(ml::LinearRegression().fit(data), ml::LinearRegression({.regParam = 1}).fit(data));
  check(ml::DecisionTreeRegressor().fit(data),
        ml::DecisionTreeRegressor({.maxDepth = 1}).fit(data));
}

}  // namespace
}  // namespace iskra::test
