#include <malloc.h>

#include <numeric>

#include "iskra/frame.hpp"
#include "support/support.hpp"

namespace iskra::test {
namespace {
using std::int64_t;
using Pair = std::pair<int64_t, int64_t>;
using Token = std::shared_ptr<int>;

constexpr int kRounds = 40;

Rdd<Pair> zeros(const Context& context, int64_t count) {
  return context.range(0, count, 1, 4).map([](int64_t i) { return Pair(i, 0); });
}

/// Adds one to each value. The step holds `token` for as long as it lives.
Rdd<Pair> increment(const Rdd<Pair>& rows, const Token& token) {
  return rows.map([token](Pair row) { return Pair(row.first, row.second + 1); });
}

TEST(Rounds, ThatShuffleReleaseTheShufflesBeforeThem) {
  // A round takes 0.3 MB, cached and shuffled, so all of them would spill.
  const Context context(Communicator::world(), {.memory = 1'500'000});
  const auto token = std::make_shared<int>();
  Rdd<Pair> rows = zeros(context, 10'000);
  for (int round = 0; round < kRounds; ++round) {
    const auto next = increment(rows, token).reduceByKey(std::plus()).cache();
    next.count();
    std::exchange(rows, next).unpersist();
  }
  EXPECT_EQ(context.metrics().bytesSpilled, 0);
  EXPECT_EQ(token.use_count(), 1);
  EXPECT_EQ(rows.unpersist().values().sum(), kRounds * 10'000);
  EXPECT_THAT(rows.toDebugString(), mentions("range"));
}

TEST(Rounds, ThatJoinInPlaceReleaseOldRoundsAndStayRight) {
  for (const Context& context : {sc(), starved()}) {
    for (const bool byCheckpoint : {false, true}) {
      const auto token = std::make_shared<int>();
      const auto ones = increment(zeros(context, 100), nullptr);
      const auto computed = context.longAccumulator();
      Rdd<Pair> rows = zeros(context, 100);
      std::optional<Rdd<Pair>> middle;
      for (int round = 1; round <= kRounds; ++round) {
        const auto next = rows.join(ones).mapValues([token, computed](const Pair& both) {
          computed.add(1);
          return both.first + both.second;
        });
        byCheckpoint ? next.checkpoint().count() : next.cache().count();
        if (!byCheckpoint) rows.unpersist();
        rows = next;
        if (round == 9) middle = next;
      }
      EXPECT_EQ(computed.value(), kRounds * 100);
      EXPECT_EQ(middle->unpersist().values().sum(), 900);
      EXPECT_EQ(middle->cache().zipWithIndex().values().max(), 99);
      middle.reset();
      EXPECT_LE(token.use_count(), 6);
      EXPECT_EQ(rows.unpersist().values().sum(), kRounds * 100);
    }
  }
}

TEST(Rounds, KeepTheirLineageWhileTheCacheIsNotFull) {
  Rdd<Pair> rows = zeros(sc(), 100);
  for (int round = 0; round < 12; ++round) {
    const auto next = increment(rows, nullptr).cache();
    EXPECT_EQ(next.first(), Pair(0, round + 1));
    std::exchange(rows, next).unpersist();
  }
  EXPECT_EQ(rows.values().sum(), 1200);
}

TEST(Rounds, OfDataFramesAreReleasedToo) {
  using Step = DataFrame (*)(const DataFrame&);
  for (const Step step : std::initializer_list<Step>{
           [](const DataFrame& rows) { return rows; },
           [](const DataFrame& rows) { return rows.orderBy("key"); },
           [](const DataFrame& rows) {
             return rows.groupBy("key").agg({functions::max("x").alias("x")});
           }}) {
    const auto token = std::make_shared<int>();
    DataFrame table = createDataFrame(
        sc().range(100).map([](int64_t i) { return std::tuple(i, int64_t{0}); }), {"key", "x"});
    for (int round = 0; round < kRounds; ++round) {
      const auto addOne = udf([token](int64_t x) { return x + 1; });
      const DataFrame next = step(table.withColumn("x", addOne("x"))).cache();
      next.count();
      std::exchange(table, next).unpersist();
    }
    EXPECT_LE(token.use_count(), 16);
    EXPECT_EQ(table.unpersist().agg({functions::sum("x")}).first()[0].as<int64_t>(), kRounds * 100);
  }
}

TEST(LongChains, OfMapsDoNotOverflowTheStack) {
  constexpr int kSteps = 100'000;
  Rdd<int64_t> rows = sc().range(0, 4, 1, 2);
  Rdd<int64_t> failing = rows.map([](int64_t) -> int64_t { fail("the first step failed"); });
  for (int step = 0; step < kSteps; ++step) {
    rows = rows.map([](int64_t i) { return i + 1; });
    failing = failing.filter([](int64_t) { return true; });
  }
  EXPECT_EQ(rows.first(), kSteps);
  EXPECT_EQ(rows.sum(), 4 * kSteps + 6);
  EXPECT_ERROR(failing.count(), "the first step failed");
}

TEST(LongChains, OfColumnsDoNotOverflowTheStack) {
  constexpr int kSteps = 50'000;
  DataFrame table = createDataFrame(sc(), {{0}}, {"x"});
  for (int step = 0; step < kSteps; ++step) table = table.withColumn("x", col("x") + 1);
  EXPECT_EQ(table.first()[0].as<int64_t>(), kSteps);
}

TEST(LongChains, OfUnionsTakeMemoryInProportion) {
  constexpr int64_t kSteps = 1000;
  const auto heapBytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = heapBytes();
  Rdd<int64_t> rows = sc().range(0, 1, 1, 16);
  for (int64_t step = 1; step < kSteps; ++step) {
    const auto more = sc().range(step, step + 1, 1, 16);
    rows = (step % 100 == 0 ? rows.map(std::identity()) : rows) + more;
  }
  EXPECT_EQ(rows.getNumPartitions(), 16 * kSteps);
  EXPECT_LT(heapBytes(), before + 4096 * kSteps);
  std::vector<int64_t> expected(kSteps);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(rows.collect(), expected);
}

}  // namespace
}  // namespace iskra::test
