#include "plan/tables.hpp"

namespace iskra::test {
namespace {
using std::int64_t;

class SharedExpression : public testing::Test {
 protected:
  Column counted(const Column& number) {
    return udf([this](int64_t value) { return ++calls_, value; })(number);
  }

  /// Collective: on all ranks, since the last time.
  int64_t calls() {
    sc().job().comm().sumInPlace({"calls"}, {&calls_, 1});
    return std::exchange(calls_, 0);
  }

 private:
  int64_t calls_ = 0;
};

TEST_F(SharedExpression, UnderAndAroundAnAggregateIsComputedOnce) {
  Column total = counted(-F::sum(counted("i")));
  for (int depth = 0; depth < 40; ++depth) total = F::abs(total);
  EXPECT_EQ(textOf(numbers(sc(), "i", 10).agg({total})), "[45]");
  EXPECT_EQ(calls(), 11);
}

TEST_F(SharedExpression, DoubledSixtyTimesIsComputedOnce) {
  Column x = counted("i");
  for (int depth = 0; depth < 60; ++depth) x = x + x;
  for (const Context& context : {sc(), unoptimized()}) {
    EXPECT_EQ(textOf(numbers(context, "i", 2).select(x)), "[0] [1152921504606846976]");
    EXPECT_EQ(calls(), 2);
    EXPECT_EQ(numbers(context, "i", 2).filter(x > 0).count(), 1);
    EXPECT_EQ(calls(), 2);
  }
}

TEST_F(SharedExpression, DoubledByWithColumnIsComputedOnce) {
  DataFrame table = numbers(sc(), "i", 2).withColumn("x", counted("i"));
  for (int depth = 0; depth < 60; ++depth) table = table.withColumn("x", col("x") + col("x"));
  EXPECT_EQ(textOf(table.filter(col("x") > 0)), "[1,1152921504606846976]");
  EXPECT_EQ(calls(), 2);
  EXPECT_LT(table.explainString().size(), 10'000);
}

TEST(DeepPlan, OfChainedWithColumnDoesNotOverflowTheStack) {
  for (const Context& context : {sc(), unoptimized()}) {
    DataFrame table = numbers(context, "i", 3);
    for (int step = 0; step < 20'000; ++step) table = table.withColumn("i", col("i") + 1);
    EXPECT_EQ(textOf(table.filter(col("i") > 20'000)), "[20001] [20002]");
    EXPECT_THAT(table.explainString(), mentions("Scan"));
  }
}

TEST(DeepPlan, OfChainedFiltersDoesNotOverflowTheStack) {
  DataFrame table = numbers(sc(), "i", 10);
  for (int step = 0; step < 2000; ++step)
    table = table.withColumn("i", col("i") + 1).filter(col("i") != 2005);
  EXPECT_EQ(textOf(table), "[2000] [2001] [2002] [2003] [2004]");
}

TEST(DeepPlan, OfUnionsWithItselfDoesNotMultiplyThePartitions) {
  DataFrame table = numbers(sc(), "i", 10);
  for (int step = 0; step < 22; ++step)
    table = table.unionWith(table.select({(col("i") + 1).alias("i")})).distinct();
  EXPECT_EQ(table.count(), 32);
}

}  // namespace
}  // namespace iskra::test
