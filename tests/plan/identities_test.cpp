// Columns and plans are told apart by what they are, and not only by their names.
#include "plan/tables.hpp"

namespace iskra::test {
namespace {

class ColumnOfATable : public testing::Test {
 protected:
  DataFrame before = createDataFrame(sc(), {{1, 10}, {2, 20}, {3, 30}}, {"item", "price"});
  DataFrame after = createDataFrame(sc(), {{1, 11}, {2, 25}}, {"item", "price"});
};

TEST_F(ColumnOfATable, StaysThatTablesAfterAJoin) {
  for (const DataFrame& both :
       {before.join(after, Names{"item"}), before.join(after, before["item"] == after["item"])}) {
    EXPECT_EQ(textOf(both.agg({F::sum(after["price"] - before["price"])})), "[6]");
    EXPECT_EQ(both.filter(after["price"] != before["price"]).count(), 2);
  }
}

TEST_F(ColumnOfATable, IsNullWhereItsTableHasNoMatch) {
  EXPECT_EQ(textOf(before.join(after, {"item"}, "left").filter(after["item"].isNull())),
            "[3,30,NULL]");
}

TEST_F(ColumnOfATable, TellsATableFromOneThatWasMadeOfIt) {
  const DataFrame dear = before.filter(col("price") > 10);
  EXPECT_EQ(textOf(before.join(dear, before["price"] < dear["price"])
                       .select(before["item"].alias("a"), dear["item"].alias("b"))
                       .orderBy("a", "b")),
            "[1,2] [1,3] [2,3]");
}

TEST_F(ColumnOfATable, ThatCouldBeEitherSidesIsAnError) {
  EXPECT_ERROR(before.join(after, before["item"] == after["item"]).select("price"), "price");
  EXPECT_ERROR(before.join(before, before["item"] == before["item"]), "alias");
}

TEST(PlanIdentity, KeepsACheckpointFromAFilterWithAnotherConstant) {
  const TempFolder folder;
  // Each run ends without success, so that its checkpoints stay.
  const auto countAndCalls = [&](int least) {
    const Context context(Communicator::world(), {.checkpoints = folder.path()});
    std::int64_t calls = 0;
    const auto counted = udf([&calls](std::int64_t i) { return ++calls, i; });
    std::int64_t count = 0;
    warningsOf([&] {
      count = numbers(context, "i", 100).filter(counted("i") >= least).checkpoint().count();
    });
    context.job().comm().sumInPlace({"calls"}, {&calls, 1});
    return std::pair(count, calls);
  };
  EXPECT_THAT(countAndCalls(10), testing::Pair(90, 100));
  EXPECT_THAT(countAndCalls(10), testing::Pair(90, 0));
  EXPECT_THAT(countAndCalls(70), testing::Pair(30, 100));
}

TEST(PlanIdentity, RefusesRanksThatRunDifferentPlans) {
  if (sc().numRanks() == 1) GTEST_SKIP();
  const DataFrame table = createDataFrame(sc(), {{1, 10}, {2, 20}, {3, 30}}, {"a", "b"});
  EXPECT_ERROR(table.agg({F::sum(sc().isRoot() ? "a" : "b").alias("total")}).collect(), "rank 0");
  EXPECT_ERROR(table.filter(col("a") > sc().rank()).count(), "rank 0");
  EXPECT_EQ(textOf(table.agg({F::sum("a")})), "[6]");
}

}  // namespace
}  // namespace iskra::test
