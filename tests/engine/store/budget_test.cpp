#include <sys/resource.h>

#include <csignal>

#include "support/support.hpp"

namespace iskra::test {
namespace {

Rdd<std::pair<int, std::int64_t>> oneKey(const Context& context, std::int64_t rows) {
  return context.range(rows).map([](std::int64_t i) { return std::pair{0, i}; });
}

TEST(Budget, ACacheSpillsToAFileWithoutAName) {
  const TempFolder scratch;
  const Context context(Communicator::world(), {.memory = 1 << 20, .scratch = scratch.path()});
  const auto computed = context.longAccumulator();
  const auto rows = context.range(500'000).map([computed](std::int64_t i) {
    computed.add(1);
    return std::to_string(i);
  });
  rows.cache();
  EXPECT_EQ(rows.count(), 500'000);
  EXPECT_EQ(rows.map([](const std::string& text) { return std::stol(text); }).sum(),
            124'999'750'000);
  EXPECT_EQ(computed.value(), 500'000);
  EXPECT_GT(context.metrics().bytesSpilled, 0);
  EXPECT_THAT(scratch.list(), testing::IsEmpty());
}

TEST(Budget, AMissingScratchFolderIsNamed) {
  const TempFolder folder;
  const Context context(Communicator::world(), {.memory = 1, .scratch = folder / "absent"});
  EXPECT_ERROR(context.range(1000).distinct().count(), "absent", "ISKRA_SCRATCH");
}

TEST(Budget, AFullScratchDiskOnTheLastRankFailsEverywhere) {
  const Context context(Communicator::world(), {.memory = 1});
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  std::signal(SIGXFSZ, SIG_IGN);
  // The smaller limit strikes while rows are written, and the larger while they are received.
  for (const rlim_t bytes : {1000, 1'100'000}) {
    const rlimit limit{bytes, old.rlim_max};
    if (context.rank() + 1 == context.numRanks()) setrlimit(RLIMIT_FSIZE, &limit);
    const std::string error =
        errorOf([&] { oneKey(context, 100'000).partitionBy(64, [](int) { return 63; }).count(); });
    setrlimit(RLIMIT_FSIZE, &old);
    EXPECT_THAT(error, mentions("scratch file", "ISKRA_SCRATCH"));
  }
}

TEST(Budget, WhatCannotFitIsRefused) {
  const auto large = oneKey(starved(), 3'000'000);
  EXPECT_ERROR(large.collect(), "collect", "does not fit", "ISKRA_MEMORY");
  EXPECT_ERROR(large.groupByKey().count(), "one key", "does not fit", "reduceByKey");
  EXPECT_ERROR(large.join(large).count(), "both sides of a join", "does not fit");
  EXPECT_ERROR(starved().range(0, 3'000'000, 1, 1).glom().count(), "partition", "does not fit");
  EXPECT_ERROR(starved().range(1'000'000'000'000).collect(), "does not fit");
}

TEST(Budget, OneHugeKeyNeedsNoMemoryOutsideAGroup) {
  const auto large = oneKey(starved(), 3'000'000);
  EXPECT_EQ(oneKey(starved(), 2).fullOuterJoin(large).count(), 6'000'000);
  EXPECT_EQ(large.subtractByKey(large).count(), 0);
  const auto inOrder = large.sortByKey().values().zipWithIndex();
  EXPECT_EQ(inOrder.filter([](auto row) { return row.first == row.second; }).count(), 3'000'000);
}

TEST(Budget, BucketsThatAreSplitAgainKeepTheirOrder) {
  // One source partition makes few buckets, and long rows make each of them large.
  const auto digestsOn = [](const Context& context) {
    const auto rows = context.range(0, 20'000, 1, 1).map([](std::int64_t i) {
      return std::pair{i * 7919 % 15'000,
                       std::string(i % 64 == 0 ? 4000 : 1000, static_cast<char>('a' + i % 26))};
    });
    const auto heavy = rows + context.range(0, 300, 1, 1).map([](std::int64_t i) {
      return std::pair{i % 3, std::string(100'000, static_cast<char>('a' + i % 26))};
    });
    const auto digest = [](const auto& rdd) {
      return rdd.map([](const auto& row) { return hashKey(row); }).collect();
    };
    return std::vector{
        digest(heavy.groupByKey().mapValues([](const auto& all) { return all.back(); })),
        digest(heavy.sortBy([](const auto& row) { return row.second[0]; }))};
  };
  EXPECT_EQ(digestsOn(starved()), digestsOn(alone()));
}

}  // namespace
}  // namespace iskra::test
