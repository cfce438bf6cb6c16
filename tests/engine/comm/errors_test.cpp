#include "support/support.hpp"

namespace iskra::test {
namespace {

TEST(AgreedErrors, TheEarliestInDataOrderWinsOnEveryRank) {
  const auto rows = sc().range(0, 1000).map([](std::int64_t i) {
    if (i == 437 || i == 937) throw std::runtime_error(fmt::format("bad reading {}", i));
    return std::pair{i % 7, i};
  });
  EXPECT_ERROR(rows.reduceByKey(std::plus()).collect(), "bad reading 437", "on rank");
  EXPECT_ERROR(rows.count(), "bad reading 437");
  EXPECT_ERROR((rows.filter([](auto) { return false; }) + rows).sortByKey().first(),
               "bad reading 437");
  EXPECT_EQ(sc().range(10).sum(), 45) << "the job goes on after an error that was caught";
}

TEST(AgreedErrors, AMergeThatThrowsReachesEveryRank) {
  const auto merge = [](std::int64_t a, std::int64_t b) {
    return a + b > 4000 ? throw Error("too much") : a + b;
  };
  EXPECT_ERROR(sc().range(100).reduce(merge), "too much");
}

TEST(AgreedErrors, DifferentActionsAreBothNamed) {
  if (sc().numRanks() == 1) GTEST_SKIP();
  const auto rows = sc().range(100);
  EXPECT_ERROR(sc().isRoot() ? rows.count() : rows.sum(), "rank 0 is in count", "rank 1 is in sum");
  EXPECT_ERROR(rows.sample(false, 0.5, static_cast<std::uint64_t>(sc().rank())).count(),
               "other data or arguments");
}

TEST(AgreedErrors, AnActionInsideAFunctionIsRefused) {
  const auto rows = sc().range(10);
  EXPECT_ERROR(rows.map([rows](std::int64_t i) { return i * rows.count(); }).collect(),
               "inside a function");
}

TEST(AgreedErrors, AStepOnRootFailsOrSucceedsEverywhere) {
  EXPECT_EQ(sc().onRoot([] { return sc().rank() + 7; }), 7);
  EXPECT_EQ(*sc().broadcast(fmt::format("from {}", sc().rank())), "from 0");
  EXPECT_ERROR(sc().onRoot([] { fail("only here"); }), "only here");
}

}  // namespace
}  // namespace iskra::test
