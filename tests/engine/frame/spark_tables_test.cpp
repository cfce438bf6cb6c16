// Corner cases of DataFrames. The expected names and values are those of PySpark 4.1.

#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

namespace F = functions;

TEST(AsInSpark, ComputedColumnsHaveTheirDefaultNames) {
  const DataFrame data = frame({"a", "b", "t"}, {{1, 2, "x"}});
  const Column a = col("a");
  const Column b = col("b");
  const Column t = col("t");
  const std::vector<std::pair<Column, std::string>> names{
      {F::sqrt(a), "SQRT(a)"},
      {F::pow(a, b), "POWER(a, b)"},
      {a != b, "(NOT (a = b))"},
      {F::when(a > 1, 2).otherwise(3), "CASE WHEN (a > 1) THEN 2 ELSE 3 END"},
      {F::round(a, 2), "round(a, 2)"},
      {F::substring(t, 1, 2), "substring(t, 1, 2)"},
      {a.isin({1, 2}), "(a IN (1, 2))"},
      {a.isNull(), "(a IS NULL)"},
      {a.isNotNull(), "(a IS NOT NULL)"},
      {!(a > b), "(NOT (a > b))"},
      {-a, "negative(a)"},
      {F::log(a), "ln(a)"},
      {a.cast("double"), "a"},
      {F::coalesce({a, lit(0)}), "coalesce(a, 0)"},
      {t.like("x%"), "t LIKE x%"},
      {a.between(1, 2), "((a >= 1) AND (a <= 2))"},
      {a.eqNullSafe(b), "(a <=> b)"},
      {F::floor(a), "FLOOR(a)"},
      {t.startsWith("x"), "startswith(t, x)"},
      {F::count(), "count(1)"},
      {F::countDistinct("a"), "count(DISTINCT a)"},
      {F::stddev(a), "stddev(a)"},
      {F::variance(a), "variance(a)"},
      {F::sum(a + 1), "sum((a + 1))"}};
  for (const auto& [column, name] : names) EXPECT_EQ(data.select({column}).columns()[0], name);
}

TEST(AsInSpark, ReplaceKeepsAColumnsType) {
  const DataFrame data = frame({"a"}, {{1}, {9'007'199'254'740'993}}).replace({{1, 2.5}});
  EXPECT_EQ(typesOf(data), "a:integer");
  EXPECT_EQ(textOf(data), "2; 9007199254740993");
}

TEST(AsInSpark, NothingIsInAnEmptyList) {
  EXPECT_EQ(textOf(frame({"a"}, {{1}, {null}}).select({col("a").isin({})})), "false; false");
}

TEST(AsInSpark, UnionByNameRefusesAnExtraColumn) {
  EXPECT_ERROR(frame({"a"}, {{1}}).unionByName(frame({"extra", "a"}, {{2, 3}})), "extra");
}

TEST(AsInSpark, NamesTakeBackticksAndAnyCase) {
  EXPECT_EQ(textOf(frame({"a.b", "Größe", "ΑΞΙΑ"}, {{1, 2, 3}}).select("`a.b`", "GRÖßE", "αξια")),
            "1|2|3");
}

TEST(AsInSpark, WithColumnsSeesItsEarlierColumns) {
  EXPECT_EQ(
      textOf(
          frame({"a"}, {{1}}).withColumns({(col("a") + 1).alias("b"), (col("b") * 10).alias("c")})),
      "1|2|20");
}

TEST(AsInSpark, FiltersAndSortsSeeAColumnThatSelectDropped) {
  const DataFrame kept = frame({"a", "b"}, {{1, 30}, {2, 20}, {3, 10}}).select("a");
  EXPECT_EQ(textOf(kept.filter(col("b") > 10).orderBy({col("b")})), "2; 1");
}

TEST(AsInSpark, ExtremesKeepANegativeZero) {
  EXPECT_EQ(textOf(frame({"a"}, {{-0.0}}).agg({F::min("a"), F::max("a")})), "-0.0|-0.0");
}

TEST(AsInSpark, TextIsCastWhereANumberIsWanted) {
  const DataFrame texts = frame({"a"}, {{"1"}, {"02"}});
  const DataFrame numbers = frame({"a"}, {{2}});
  EXPECT_EQ(textOf(texts.agg({F::sum("a")})), "3.0");
  EXPECT_EQ(textOf(texts.unionWith(numbers)), "1; 2; 2");
  EXPECT_EQ(texts.join(numbers, {"a"}).count(), 1);
  EXPECT_EQ(texts.filter(col("a").isin({2})).count(), 1);
}

}  // namespace
}  // namespace iskra::test
