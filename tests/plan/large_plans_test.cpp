// Tables that are large enough for the shuffles and spills that small ones never need.
#include "plan/tables.hpp"

namespace iskra::test {
namespace {
using std::int64_t;
using Id = std::optional<int64_t>;
using Pairs = std::vector<std::tuple<Id, Id>>;

/// The wanted pairs in any order, and in one order whatever the ranks and the budget.
void expectPairs(const std::function<DataFrame(const Context&)>& query, const Pairs& wanted) {
  const auto pairsIn = [&](const Context& context) {
    return query(context).rdd<Id, Id>().collect();
  };
  const Pairs usual = pairsIn(sc());
  EXPECT_EQ(usual.size(), wanted.size());
  EXPECT_TRUE(pairsIn(starved()) == usual);
  const Pairs slow = pairsIn(unoptimized());
  // Every rank has the same pairs, so one can check them.
  if (!sc().isRoot()) return;
  const Pairs ordered = sorted(wanted);
  EXPECT_TRUE(sorted(usual) == ordered);
  EXPECT_TRUE(slow == usual || sorted(slow) == ordered);
  EXPECT_TRUE(pairsIn(alone()) == usual);
}

/// `candidates(row)` are the right rows that match a left row.
Pairs joinPairs(int64_t leftRows, int64_t rightRows, std::string_view how,
                FunctionRef<std::vector<int64_t>(int64_t)> candidates) {
  Pairs pairs;
  std::vector<bool> matched(static_cast<std::size_t>(rightRows));
  for (int64_t left = 0; left < leftRows; ++left) {
    const std::vector<int64_t> matches = candidates(left);
    if (how == "semi" || how == "anti") {
      if (matches.empty() == (how == "anti")) pairs.emplace_back(left, left);
      continue;
    }
    for (const int64_t right : matches) {
      pairs.emplace_back(left, right);
      matched[static_cast<std::size_t>(right)] = true;
    }
    if (matches.empty() && (how == "left" || how == "full")) pairs.emplace_back(left, null);
  }
  for (int64_t right = 0; right < rightRows && (how == "right" || how == "full"); ++right) {
    if (!matched[static_cast<std::size_t>(right)]) pairs.emplace_back(null, right);
  }
  return pairs;
}

class LargeJoin : public testing::TestWithParam<std::string> {
 protected:
  /// Of the columns "left" and "right", which may hold their numbers in any type.
  static DataFrame ids(const DataFrame& joined) {
    const bool hasRight = joined.schema().find("right").has_value();
    return joined.select(col("left").cast("bigint").alias("a"),
                         col(hasRight ? "right" : "left").cast("bigint").alias("b"));
  }
};

// Each side has null keys, repeated keys, and keys that the other lacks.
TEST_P(LargeJoin, ShufflesBothSides) {
  static constexpr int64_t kLeft = 140'000;
  static constexpr int64_t kRight = 135'000;
  const auto query = [](const Context& context) {
    const DataFrame left =
        numbers(context, "i", kLeft)
            .select(col("i").cast("decimal(30,2)").alias("left"),
                    F::when(col("i") % 101 != 0, col("i") % 120'000).alias("id"));
    const DataFrame right =
        numbers(context, "i", kRight)
            .select(col("i").cast("string").alias("right"),
                    F::when(col("i") % 103 != 0, col("i") % 110'000 + 15'000).alias("owner"));
    return ids(left.join(right,
                         col("id") == col("owner") && (col("left") + F::length("right")) % 7 != 0,
                         GetParam()));
  };
  expectPairs(query, joinPairs(kLeft, kRight, GetParam(), [](int64_t left) {
                std::vector<int64_t> matches;
                if (left % 101 == 0) return matches;
                for (int64_t right = left % 120'000 - 15'000; right >= 0 && right < kRight;
                     right += 110'000) {
                  if (right % 103 != 0 && (left + std::ssize(std::to_string(right))) % 7 != 0)
                    matches.push_back(right);
                }
                return matches;
              }));
}

TEST_P(LargeJoin, BroadcastsASideThatIsOverTheBudget) {
  static constexpr int64_t kLeft = 9000;
  static constexpr int64_t kRight = 600;
  const auto query = [](const Context& context) {
    const DataFrame left = numbers(context, "left", kLeft).withColumn("id", col("left") % 700);
    const DataFrame right =
        numbers(context, "i", kRight)
            .select(F::concat({F::repeat(lit(" "), 1000), col("i").cast("string")}).alias("right"),
                    (col("i") % 500 * 2).alias("owner"));
    return ids(left.join(right, col("id") == col("owner"), GetParam()));
  };
  expectPairs(query, joinPairs(kLeft, kRight, GetParam(), [](int64_t left) {
                std::vector<int64_t> matches;
                for (int64_t right = left % 700 / 2; left % 2 == 0 && right < kRight; right += 500)
                  matches.push_back(right);
                return matches;
              }));
}

TEST_P(LargeJoin, MatchesRanges) {
  static constexpr int64_t kLeft = 6000;
  static constexpr int64_t kRight = 700;
  const auto query = [](const Context& context) {
    const DataFrame ranges = numbers(context, "right", kRight)
                                 .withColumn("from", col("right") * 9 - 50)
                                 .withColumn("until", col("from") + col("right") % 20);
    return ids(
        numbers(context, "left", kLeft)
            .join(ranges, col("from") <= col("left") && col("left") < col("until"), GetParam()));
  };
  expectPairs(query, joinPairs(kLeft, kRight, GetParam(), [](int64_t left) {
                std::vector<int64_t> matches;
                for (int64_t right = left / 9; right < std::min(left / 9 + 8, kRight); ++right) {
                  if (const int64_t from = right * 9 - 50; from <= left && left < from + right % 20)
                    matches.push_back(right);
                }
                return matches;
              }));
}

INSTANTIATE_TEST_SUITE_P(, LargeJoin,
                         testing::Values("inner", "left", "right", "full", "semi", "anti"),
                         [](const auto& test) { return test.param; });

TEST(LargeSplit, HasTheSameRowsWhateverIsSelectedOrCachedLater) {
  const auto groupsIn = [](const Context& context) {
    const DataFrame left =
        numbers(context, "id", 140'000).withColumn("note", F::repeat(col("id").cast("string"), 20));
    const DataFrame right = numbers(context, "i", 135'000).withColumn("owner", col("i") % 50'000);
    return left.join(right, col("id") == col("owner"))
        .groupBy("id")
        .agg({F::max("note").alias("note"), F::sum("i").alias("total")});
  };
  const auto testSet = [](const DataFrame& all) { return all.randomSplit({0.9, 0.1}, 3)[1]; };
  const auto idsOf = [](const DataFrame& table) {
    return table.rdd().map([](const Row& row) { return row["id"].as<int64_t>(); }).collect();
  };
  const DataFrame groups = groupsIn(sc());
  const DataFrame chosen = testSet(groups);
  const std::vector<int64_t> ids = idsOf(chosen.select("id"));
  EXPECT_NEAR(static_cast<double>(ids.size()), 5000, 300);
  EXPECT_TRUE(idsOf(testSet(groupsIn(sc()))) == ids);
  EXPECT_TRUE(idsOf(testSet(groupsIn(starved())).select("id", "note")) == ids);
  groups.cache();
  EXPECT_TRUE(idsOf(chosen) == ids);
}

TEST(LargeAggregate, HasGroupsThatAreOverTheBudget) {
  static constexpr int64_t kGroups = 3000;
  const auto query = [](const Context& context) {
    const Column padded = F::concat({F::repeat(lit("0"), 500), (col("i") + 10'000).cast("string")});
    return numbers(context, "i", 3 * kGroups)
        .groupBy(
            F::structOf({(col("i") % kGroups).alias("n"), F::repeat(lit("k"), 100)}).alias("key"))
        .agg({F::max(padded).alias("last"), F::min(F::array({padded})).alias("first"),
              F::sum(col("i").cast("decimal(30,2)")).alias("total")})
        .select(col("key.n"),
                (col("last").cast("bigint") + col("first").getItem(0).cast("bigint") + col("total"))
                    .cast("bigint"));
  };
  Pairs wanted;
  for (int64_t n = 0; n < kGroups; ++n) wanted.emplace_back(n, 5 * n + 5 * kGroups + 20'000);
  expectPairs(query, wanted);
}

}  // namespace
}  // namespace iskra::test
