// Each rule of the optimiser, as the plan before it and the plan after it.
#include "plan/tables.hpp"

namespace iskra::test {
namespace {

struct Shop {
  explicit Shop(const Context& context)
      : sales(table(context, {"sale", "item", "buyer"}, {5000, 100, 500})),
        items(table(context, {"id", "price"}, {100, 50})),
        buyers(table(context, {"person", "age"}, {500, 80})) {}

  /// Each column counts up to its period, over and over. The first goes round once.
  static DataFrame table(const Context& context, const Names& names,
                         const std::vector<int>& periods) {
    std::vector<Row> rows;
    for (int i = 0; i < periods[0]; ++i) {
      Row& row = rows.emplace_back();
      for (const int period : periods) row.emplace_back(i % period);
    }
    return createDataFrame(context, rows, names);
  }

  DataFrame sales, items, buyers;
};

/// Without the figures at the end of each line.
std::string planOf(const DataFrame& table) {
  std::istringstream lines(table.explainString());
  std::string plan = "\n";
  for (std::string line; std::getline(lines, line);)
    plan += line.substr(0, line.rfind("  [")) + "\n";
  return plan;
}

void expectRewrite(DataFrame (*query)(const Shop&), std::string_view before,
                   std::string_view after) {
  EXPECT_EQ(planOf(query(Shop(unoptimized()))), before);
  EXPECT_EQ(planOf(query(Shop(sc()))), after);
}

TEST(Rule, FoldsConstants) {
  expectRewrite(
      [](const Shop& shop) { return shop.items.filter(lit(1) < 2 && col("price") > lit(6) * 7); },
      R"(
Filter: (1 < 2) AND (price > (6 * 7))
  Scan parallelize(100 rows): id, price
)",
      R"(
Filter: (price > 42)
  Scan parallelize(100 rows): id, price
)");
}

TEST(Rule, FoldsNoConstantThatFails) {
  const DataFrame guarded =
      Shop(sc()).items.select(F::when(col("price") < 0, lit(1) / 0).otherwise(2.0));
  EXPECT_EQ(textOf(guarded.distinct()), "[2.0]");
}

TEST(Rule, PushesFiltersBelowJoinsAndAggregates) {
  expectRewrite(
      [](const Shop& shop) {
        return shop.sales.join(shop.items, col("item") == col("id"))
            .groupBy("buyer", "price")
            .count()
            .filter(col("buyer") < 9 && col("price") > 40 && col("count") > 1);
      },
      R"(
Filter: (buyer < 9) AND (price > 40) AND (count(1) > 1)
  Aggregate: count(1) by buyer, price
    Project: 1
      Join inner: (item = id)
        Scan parallelize(5000 rows): item, buyer
        Scan parallelize(100 rows): id, price
)",
      R"(
Filter: (count(1) > 1)
  Aggregate: count(1) by buyer, price
    Project: 1
      Join inner: (item = id)
        Filter: (buyer < 9)
          Scan parallelize(5000 rows): item, buyer
        Filter: (price > 40)
          Scan parallelize(100 rows): id, price
)");
}

TEST(Rule, PushesNoFilterThatCouldFailBelowAJoin) {
  const Shop shop(sc());
  const DataFrame sold =
      shop.items.join(shop.sales.filter(col("item") == 5), col("item") == col("id"));
  EXPECT_EQ(sold.filter(100 / col("price") > 1).count(), 50);
}

TEST(Rule, KeepsADivisionBehindTheInequalityThatGuardsIt) {
  const Shop shop(sc());
  const DataFrame youngest = shop.buyers.filter(col("person") == 0);
  EXPECT_EQ(
      shop.items.join(youngest, col("price") > col("age") && 1 / col("price") > col("age")).count(),
      98);
}

TEST(Rule, ReadsAndComputesOnlyTheColumnsThatAreUsed) {
  const Shop shop(sc());
  const DataFrame all =
      shop.sales.withColumn("twice", col("sale") * 2).join(shop.items, col("item") == col("id"));
  EXPECT_EQ(planOf(all), R"(
Join inner: (item = id)
  Project: (sale * 2) AS twice
    Scan parallelize(5000 rows): sale, item, buyer
  Scan parallelize(100 rows): id, price
)");
  EXPECT_EQ(planOf(all.select("buyer")), R"(
Join inner: (item = id)
  Scan parallelize(5000 rows): item, buyer
  Scan parallelize(100 rows): id
)");
}

TEST(Rule, MakesAnOuterJoinInnerUnderAFilterThatDropsItsNulls) {
  expectRewrite(
      [](const Shop& shop) {
        return shop.sales.join(shop.items, col("item") == col("id"), "left")
            .filter(col("price") > 40);
      },
      R"(
Filter: (price > 40)
  Join left: (item = id)
    Scan parallelize(5000 rows): sale, item, buyer
    Scan parallelize(100 rows): id, price
)",
      R"(
Join inner: (item = id)
  Scan parallelize(5000 rows): sale, item, buyer
  Filter: (price > 40)
    Scan parallelize(100 rows): id, price
)");
  const Shop shop(sc());
  const DataFrame full = shop.sales.join(shop.items, col("item") == col("id"), "full");
  EXPECT_THAT(planOf(full.filter(col("price").isNull())), mentions("Join full"));
  EXPECT_THAT(planOf(full.filter(col("price") > 40)),
              testing::AnyOf(mentions("Join left"), mentions("Join right")));
}

TEST(Rule, OrdersJoinsByTheirSizes) {
  expectRewrite(
      [](const Shop& shop) {
        return shop.items.crossJoin(shop.buyers)
            .join(shop.sales, col("item") == col("id") && col("buyer") == col("person"))
            .filter(col("age") == 30);
      },
      R"(
Filter: (age = 30)
  Join inner: (id = item) AND (person = buyer)
    Join inner
      Scan parallelize(100 rows): id, price
      Scan parallelize(500 rows): person, age
    Scan parallelize(5000 rows): sale, item, buyer
)",
      R"(
Join inner: (id = item)
  Scan parallelize(100 rows): id, price
  Join inner: (person = buyer)
    Filter: (age = 30)
      Scan parallelize(500 rows): person, age
    Scan parallelize(5000 rows): sale, item, buyer
)");
}

TEST(Rule, KeepsOnlyTheFirstRowsOfASortUnderALimit) {
  expectRewrite(
      [](const Shop& shop) { return shop.sales.orderBy(F::desc("buyer"), "sale").limit(3); }, R"(
Limit 3
  Subquery 1: sale, item, buyer
    Sort: buyer DESC, sale
      Scan parallelize(5000 rows): sale, item, buyer
)",
      R"(
Limit 3
  Subquery 1: sale, item, buyer
    Sort top 3: buyer DESC, sale
      Scan parallelize(5000 rows): sale, item, buyer
)");
}

TEST(Explain, ThatRunsThePlanGivesEachOperatorsRowsAndTime) {
  const Shop shop(sc());
  const DataFrame query =
      shop.sales.join(shop.items.filter(col("price") < 10), col("item") == col("id"))
          .groupBy("price")
          .count();
  EXPECT_THAT(query.explainString(),
              mentions("Scan parallelize(100 rows): id, price  [about 100 rows]"));
  const std::string report = query.explainString(true);
  EXPECT_THAT(report, testing::ContainsRegex(
                          R"(Aggregate: .* by price  \[10 rows, [0-9.]+ ms; estimated [0-9]+\])"));
  EXPECT_THAT(report, mentions("Join inner: (item = id)  [1000 rows, ",
                               "Filter: (price < 10)  [20 rows, "));
}

}  // namespace
}  // namespace iskra::test
