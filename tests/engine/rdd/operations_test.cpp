#include <numeric>

#include "support/support.hpp"

namespace iskra::test {
namespace {

using std::int64_t;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using Strings = std::vector<std::string>;

TEST(Sources, RangeAndParallelizeCutLikeSpark) {
  EXPECT_THAT(sc().range(10, 0, -3).collect(), ElementsAre(10, 7, 4, 1));
  EXPECT_THAT(sc().range(5, 5).collect(), IsEmpty());
  EXPECT_THAT(sc().range(INT64_MIN, INT64_MAX, INT64_MAX).collect(),
              ElementsAre(INT64_MIN, -1, INT64_MAX - 1));
  EXPECT_THAT(sc().parallelize<int>({1, 2, 3, 4, 5}, 2).glom().collect(),
              ElementsAre(ElementsAre(1, 2), ElementsAre(3, 4, 5)));
  EXPECT_THAT(sc().parallelize<bool>({true, false}).collect(), ElementsAre(true, false));
  EXPECT_ERROR(sc().range(0, 1, 0), "step");
  EXPECT_ERROR(sc().range(5).repartition(0), "numPartitions is 0");
}

TEST(Narrow, FunctionsMayReturnAnyKindOfRange) {
  const auto rows = sc().range(0, 4, 1, 2);
  EXPECT_EQ(
      rows.flatMap([](int64_t i) { return std::views::iota(int64_t{0}, i * 10'000); }).count(),
      60'000);
  EXPECT_THAT(
      rows.flatMap([](int64_t i) { return i > 1 ? std::optional(i) : std::nullopt; }).collect(),
      ElementsAre(2, 3));
  EXPECT_THAT(rows.mapPartitions([](Stream<int64_t>& part) {
                    return std::array{std::accumulate(part.begin(), part.end(), 0L)};
                  })
                  .collect(),
              ElementsAre(1, 5));
  EXPECT_THAT(
      rows.mapPartitions([](const std::vector<int64_t>& part) { return std::vector{part.size()}; })
          .collect(),
      ElementsAre(2, 2));
  EXPECT_THAT(rows.mapPartitionsWithIndex([](int index, auto& part) {
                    return std::map<int, int64_t>{{index, *part.begin()}};
                  })
                  .collect(),
              ElementsAre(Pair(0, 0), Pair(1, 2)));
  EXPECT_EQ(rows.map([](int64_t) { return std::pair{"text", 1}; }).countByKey().at("text"), 4);
}

TEST(Narrow, CachedRowsAreNeverMovedFrom) {
  const Strings words{std::string(40, 'a'), std::string(40, 'b')};
  const auto lists = sc().parallelize(words).glom().cache();
  const auto flat = lists.flatMap([](const Strings& list) -> const Strings& { return list; });
  for (int pass = 0; pass < 2; ++pass) EXPECT_EQ(flat.zipWithIndex().keys().collect(), words);
}

TEST(Zip, NeedsEqualTotalsOnly) {
  const auto numbers = sc().range(1, 11, 1, 2).filter([](int64_t x) { return x > 4; });
  EXPECT_THAT(numbers.zip(sc().parallelize<char>({'a', 'b', 'c', 'd', 'e', 'f'}, 2)).collect(),
              ElementsAre(Pair(5, 'a'), Pair(6, 'b'), Pair(7, 'c'), Pair(8, 'd'), Pair(9, 'e'),
                          Pair(10, 'f')));
  EXPECT_ERROR(numbers.zip(sc().parallelize<char>({'a', 'b', 'c', 'd', 'e'}, 2)).collect(),
               "6 and 5");
}

TEST(Sampling, SplitsAreStable) {
  const auto splitsOn = [](const Context& context) {
    const auto ids = context.range(10'000).distinct();
    const auto parts = ids.randomSplit({0.7, 0.3}, 42);
    const auto keyed = ids.zipWithIndex();
    const auto test = keyed.sample(false, 0.2, 42);
    EXPECT_EQ(parts[0].collect(), parts[0].collect());
    return std::array{parts[0].collect(), parts[1].collect(), test.keys().collect(),
                      keyed.subtractByKey(test).keys().collect()};
  };
  const auto splits = splitsOn(sc());
  EXPECT_EQ(splits, splitsOn(alone()));
  for (const std::size_t first : {0, 2}) {
    auto both = splits[first];
    both.insert(both.end(), splits[first + 1].begin(), splits[first + 1].end());
    EXPECT_EQ(sorted(both), sc().range(10'000).collect());
  }
  EXPECT_NEAR(static_cast<double>(splits[0].size()), 7000, 183);
  EXPECT_NEAR(static_cast<double>(splits[2].size()), 2000, 160);
}

TEST(Sampling, DependsOnPositionsAndNotOnPartitions) {
  for (const bool replace : {false, true}) {
    EXPECT_EQ(sc().range(0, 5001, 1, 7).sample(replace, 0.4, 3).collect(),
              sc().range(0, 5001, 1, 2).sample(replace, 0.4, 3).collect());
  }
  EXPECT_NE(sc().range(100).sample(false, 0.5, 1).collect(),
            sc().range(100).sample(false, 0.5, 2).collect());
  EXPECT_ERROR(sc().range(9).sample(false, 1.5), "1.5");
  EXPECT_ERROR(sc().range(9).randomSplit({}), "weights");
}

TEST(Sampling, WithReplacementIsPoisson) {
  for (const double mean : {3.0, 900.0}) {
    const auto copies = sc().range(2000).sample(true, mean).countByValue();
    StatCounter counts;
    for (int64_t id = 0; id < 2000; ++id)
      counts.add(std::array{copies.contains(id) ? static_cast<double>(copies.at(id)) : 0});
    EXPECT_NEAR(counts.mean(), mean, 4 * std::sqrt(mean / 2000));
    EXPECT_NEAR(counts.variance(), mean, 0.15 * mean);
  }
}

TEST(Sampling, ByKeyAndByCount) {
  const auto rows = sc().range(9000).keyBy([](int64_t i) { return i % 3; });
  const auto counts = rows.sampleByKey(false, {{0, 0}, {1, 0.5}, {2, 1}}).countByKey();
  EXPECT_THAT(counts, ElementsAre(Pair(1, testing::AllOf(testing::Gt(1390), testing::Lt(1610))),
                                  Pair(2, 3000)));
  EXPECT_ERROR(rows.sampleByKey(false, {{0, 1}}).count(), "no fraction");

  const auto all = sc().range(50).takeSample(false, 80, 5);
  EXPECT_EQ(sorted(all), sc().range(50).collect());
  EXPECT_NE(sorted(all), all);
  EXPECT_EQ(sc().range(3).takeSample(true, 80, 5), alone().range(3).takeSample(true, 80, 5));
  EXPECT_EQ(sc().range(3).takeSample(true, 80).size(), 80);
  EXPECT_THAT(sc().emptyRdd<int>().takeSample(true, 3), IsEmpty());
}

TEST(Actions, PickRowsInOrder) {
  const auto words = sc().parallelize<std::string>({"pear", "fig", "plum", "yam", "apple"});
  EXPECT_THAT(words.take(2), ElementsAre("pear", "fig"));
  EXPECT_THAT(words.top(2), ElementsAre("yam", "plum"));
  EXPECT_THAT(words.takeOrdered(3, &std::string::size), ElementsAre("fig", "yam", "pear"));
  EXPECT_EQ(words.min(), "apple");
  EXPECT_EQ(words.max(&std::string::size), "apple");
  EXPECT_EQ(words.reduce(std::plus()), "pearfigplumyamapple");
  EXPECT_EQ(words.collectToRoot().size(), sc().isRoot() ? 5 : 0);
  EXPECT_THAT(words.keyBy(&std::string::size).collectAsMap(),
              ElementsAre(Pair(3, "yam"), Pair(4, "plum"), Pair(5, "apple")));
  EXPECT_THAT(words.keyBy(&std::string::size).partitionBy(3).lookup(4),
              ElementsAre("pear", "plum"));
  EXPECT_EQ(sc().range(1'000'000'000'000).filter([](int64_t i) { return i > 9; }).first(), 10);
}

TEST(Actions, ZeroStartsEveryPartitionAndTheMerge) {
  EXPECT_EQ(sc().range(0, 4, 1, 3).fold(100, std::plus()), 406);
  EXPECT_EQ(sc().range(4).treeAggregate(
                std::string(), [](std::string& text, int64_t i) { text += std::to_string(i); },
                std::plus()),
            "0123");
}

TEST(Actions, AnEmptyRddHasNoElementToGive) {
  const auto none = sc().range(100).filter([](int64_t) { return false; });
  EXPECT_TRUE(none.isEmpty());
  EXPECT_EQ(none.sum(), 0);
  EXPECT_EQ(none.sortBy(std::identity()).distinct().count(), 0);
  EXPECT_ERROR(none.reduce(std::plus()), "reduce", "empty");
  EXPECT_ERROR(none.first(), "first", "empty");
  EXPECT_ERROR(none.max(), "max", "empty");
  EXPECT_ERROR(none.mean(), "mean", "empty");
  EXPECT_ERROR(none.histogram(3), "no numbers");
}

TEST(Numbers, IntegerSumsAreChecked) {
  EXPECT_EQ(sc().parallelize<int>({INT32_MAX, INT32_MAX}).sum(), 4'294'967'294);
  EXPECT_EQ(sc().parallelize<int64_t>({INT64_MAX, 5, -9}).sum(), INT64_MAX - 4);
  EXPECT_ERROR(sc().parallelize<int64_t>({INT64_MAX, 1}).sum(), "64 bits");
}

TEST(Numbers, SpreadIsRightFarFromZero) {
  const StatCounter stats =
      sc().range(30'000).map([](int64_t i) { return 1e15 + static_cast<double>(i % 3); }).stats();
  EXPECT_EQ(stats.count(), 30'000);
  EXPECT_DOUBLE_EQ(stats.mean(), 1e15 + 1);
  EXPECT_NEAR(stats.variance(), 2.0 / 3, 1e-12);
  EXPECT_EQ(stats.max() - stats.min(), 2);
}

TEST(Numbers, HistogramsCloseOnlyTheLastBucket) {
  const Histogram halves = sc().range(51).histogram(2);
  EXPECT_THAT(halves.edges, ElementsAre(0, 25, 50));
  EXPECT_THAT(halves.counts, ElementsAre(25, 26));
  const auto odd = sc().parallelize<double>({-1, -0.0, 1, NAN, 10, 11});
  EXPECT_THAT(odd.histogram({0.0, 1.0, 10.0}), ElementsAre(1, 2));
  EXPECT_THAT(sc().parallelize<double>({4, NAN, 4}).histogram(5).counts, ElementsAre(2));
  EXPECT_ERROR(odd.histogram({2.0, 1.0}), "ascending");
}

TEST(Accumulators, CountEachRowOnceAndExactly) {
  const auto rows = sc().longAccumulator();
  const auto total = sc().doubleAccumulator();
  const auto counted = sc().range(1000).keyBy([=](int64_t i) {
    rows.add(1);
    total.add(i % 2 == 0 ? 0.1 : i % 4 == 1 ? 1e100 : -1e100);
    return i;
  });
  counted.sortByKey().count();
  EXPECT_EQ(total.value(), 50);
  sc().range(9).keyBy(std::identity()).join(counted).count();
  counted.foreach ([](const auto&) {});
  rows.add(7);
  EXPECT_EQ(rows.value(), 3007);
}

TEST(Lineage, CachingAndUnpersistingTakeEffectOnTheHandle) {
  const auto calls = sc().longAccumulator();
  const auto rows = sc().range(10).filter([calls](int64_t) { return calls.add(1), true; });
  rows.cache();
  rows.zipWithIndex().count();
  rows.count();
  EXPECT_EQ(calls.value(), 10);
  EXPECT_EQ(rows.toDebugString(),
            "filter (10 partitions) [cached]\n  range(0, 10, 1) (10 partitions)\n");
  rows.unpersist().count();
  EXPECT_EQ(calls.value(), 20);
}

}  // namespace
}  // namespace iskra::test
