#include "support/support.hpp"

namespace iskra::test {
namespace {

using std::int64_t;
using testing::ElementsAre;
using testing::Pair;
using Pairs = Rdd<std::pair<int64_t, int64_t>>;

Pairs pairs(int64_t rows, int64_t keys) {
  return sc().range(rows).keyBy([keys](int64_t i) { return i % keys; });
}

/// Over all ranks.
int64_t rowsShuffledBy(FunctionRef<void()> action) {
  int64_t rows = -sc().metrics().rowsShuffled;
  action();
  rows += sc().metrics().rowsShuffled;
  sc().job().comm().sumInPlace({"test"}, {&rows, 1});
  return rows;
}

TEST(Shuffle, ASkewedKeyIsMergedBeforeItTravels) {
  const Pairs rows =
      sc().range(1'000'000).keyBy([](int64_t i) { return i % 100 != 0 ? 0 : 1 + i / 100 % 10; });
  std::map<int64_t, int64_t> sums{{0, 495'000'000'000}};
  std::map<int64_t, int64_t> counts{{0, 990'000}};
  for (int64_t key = 1; key <= 10; ++key) {
    sums[key] = 499'400'000 + 100'000 * key;
    counts[key] = 1000;
  }
  const auto add = [](int64_t a, int64_t b) { return a + b; };
  EXPECT_EQ(rowsShuffledBy([&] { EXPECT_EQ(rows.reduceByKey(add).collectAsMap(), sums); }),
            11 * rows.getNumPartitions());
  // Sums of integers are known to be the same in any order, so a rank merges all of its partitions.
  EXPECT_EQ(rowsShuffledBy([&] { EXPECT_EQ(rows.reduceByKey(std::plus()).collectAsMap(), sums); }),
            11 * sc().job().ranks());
  EXPECT_EQ(rows.countByKey(), counts);
  EXPECT_EQ(rows.groupByKey()
                .mapValues([](const auto& group) { return std::ssize(group); })
                .collectAsMap(),
            counts);
}

TEST(Shuffle, SumsAreTheSameWhetherMergingEarlyPaysOrNot) {
  for (const int64_t keys : {50'000, 140'000, 100'000'000}) {
    const auto sumsOn = [keys](const Context& context) {
      return context.range(0, 900'000, 1, 3)
          .map([keys](int64_t i) {
            const int64_t key =
                static_cast<int64_t>(mixBits(mixBits(static_cast<std::uint64_t>(i))) >> 1) % keys;
            return std::pair{key, 1.0 / static_cast<double>(i + 1)};
          })
          .reduceByKey(std::plus());
    };
    EXPECT_TRUE(sumsOn(starved()).collect() == sumsOn(alone()).collect());
    EXPECT_NEAR(sumsOn(sc()).values().sum(), std::log(900'000.5) + 0.5772156649015329, 1e-11);
  }
}

TEST(Shuffle, PartitionedDataIsNotShuffledAgain) {
  const Pairs rows = pairs(600'000, 400'000).partitionBy(8);
  EXPECT_EQ(rowsShuffledBy([&] { rows.count(); }), 600'000);
  EXPECT_EQ(rowsShuffledBy([&] {
              const Pairs sums = rows.filter([](auto) { return true; }).reduceByKey(std::plus());
              EXPECT_EQ(sums.mapValues(std::negate()).join(rows.partitionBy(8)).count(), 600'000);
              EXPECT_EQ(rows.cogroup(sums).count(), 400'000);
            }),
            0);
}

TEST(Shuffle, ASmallJoinSideIsBroadcast) {
  const Pairs large = pairs(400'000, 1000);
  const Pairs small = pairs(10, 10);
  EXPECT_EQ(rowsShuffledBy([&] {
              EXPECT_EQ(large.join(small).count(), 4000);
              EXPECT_EQ(small.join(large).count(), 4000);
              EXPECT_EQ(small.rightOuterJoin(large).count(), 400'000);
              EXPECT_EQ(large.subtractByKey(small).count(), 396'000);
            }),
            0);
  EXPECT_EQ(pairs(2000, 2000).leftOuterJoin(large).count(), 401'000);
}

TEST(Shuffle, PartitionsGoWhereTheyAreAsked) {
  const auto sizes = [](const auto& rdd) {
    return rdd.glom().map([](const auto& part) { return part.size(); }).collect();
  };
  EXPECT_THAT(sizes(sc().range(0, 90, 1, 2).repartition(3)), ElementsAre(30, 30, 30));
  EXPECT_THAT(sizes(sc().range(0, 90, 1, 9).coalesce(2)), ElementsAre(50, 40));
  EXPECT_THAT(sizes(sc().range(0, 90, 1, 2).coalesce(5)), ElementsAre(45, 45));
  EXPECT_THAT(sizes(pairs(9, 9).partitionBy(2, [](int64_t key) { return key < 3 ? -1 : 4; })),
              ElementsAre(6, 3));
  for (const std::size_t size : sizes(pairs(100'000, 100'000).sortByKey(true, 4))) {
    EXPECT_NEAR(static_cast<double>(size), 25'000, 2500);
  }
}

TEST(Shuffle, CartesianPairsEachRowWithAllOthers) {
  EXPECT_THAT(starved().range(2).cartesian(starved().parallelize<char>({'a', 'b'})).collect(),
              ElementsAre(Pair(0, 'a'), Pair(0, 'b'), Pair(1, 'a'), Pair(1, 'b')));
}

TEST(Sort, OrderedInputMovesOnlyToKeepEqualKeysTogether) {
  const Pairs rows =
      sc().range(0, 100, 1, 10).keyBy([](int64_t i) { return i < 15 || i >= 42 ? i : 15; });
  EXPECT_EQ(rowsShuffledBy([&] { EXPECT_EQ(rows.sortByKey().collect(), rows.collect()); }), 22);
  EXPECT_THAT(rows.sortByKey().glom().map([](const auto& part) { return part.size(); }).take(5),
              ElementsAre(10, 32, 0, 0, 8));
}

template <typename KeyOf>
void expectStableSort(KeyOf keyOf) {
  using Row = std::pair<std::invoke_result_t<KeyOf, int64_t>, int64_t>;
  const auto rows = sc().range(60'000).keyBy(keyOf);
  for (const bool ascending : {true, false}) {
    std::vector<Row> expected = rows.collect();
    std::stable_sort(expected.begin(), expected.end(), [=](const Row& a, const Row& b) {
      return ascending ? a.first < b.first : b.first < a.first;
    });
    EXPECT_TRUE(rows.sortByKey(ascending).collect() == expected);
  }
}

TEST(Sort, IsStableForKeysThatOneWordCannotTellApart) {
  expectStableSort([](int64_t i) {
    return i % 1000 == 0 ? INT64_MIN : i % 999 == 0 ? INT64_MAX : i * 7919 % 500 - 250;
  });
  expectStableSort([](int64_t i) {
    if (i % 5000 == 0)
      return std::string(static_cast<std::size_t>(i / 5000 % 3), i % 2000 == 0 ? '\0' : '\xff');
    return fmt::format("https://example.com/{}/a/long/shared/path/{}", i % 3, i * 7919 % 9000);
  });
  expectStableSort([](int64_t i) {
    return std::pair{i % 4 == 0, -static_cast<double>(i * 7919 % 700)};
  });
}

}  // namespace
}  // namespace iskra::test
