#include "plan/tables.hpp"

namespace iskra::test {
namespace {
using testing::ElementsAre;

TEST(Select, TakesNamesWithoutBraces) {
  const DataFrame table = createDataFrame(sc(), {{1, 2, 3}}, {"a", "b", "c"});
  EXPECT_THAT(table.select("a").columns(), ElementsAre("a"));
  EXPECT_THAT(table.select("a", "b").columns(), ElementsAre("a", "b"));
  EXPECT_THAT(table.select({"a", "b"}).columns(), ElementsAre("a", "b"));
  EXPECT_EQ(textOf(table.select(std::string("c"), col("a") + 1, "b")), "[3,2,2]");
}

TEST(RowAndValue, PrintWithFmt) {
  EXPECT_EQ(fmt::format("{}", Row{1, "tea", null, Decimal("2.50")}), "[1,tea,NULL,2.50]");
  EXPECT_EQ(fmt::format("{} {:>5} {}", Value(0.5), Value("rye"), Value(Array{{1, null}})),
            "0.5   rye [1, NULL]");
}

TEST(RowAndValue, GiveAnIntegerInAnyTypeThatItFits) {
  EXPECT_EQ(numbers(sc(), "i", 300).agg({F::max("i")}).first()[0].as<int>(), 299);
  EXPECT_EQ(Value(7).as<std::size_t>(), 7);
  EXPECT_ERROR(Value(std::int64_t{1} << 40).as<int>(), "1099511627776", "32");
  EXPECT_ERROR(Value(-1).as<unsigned>(), "-1");
}

TEST(RowAndValue, StillOpenFromAnObjectFileThatHadFewerTypes) {
  EXPECT_THAT(sc().objectFile<Row>(ISKRA_TEST_CASES "/row_objects_v1").collect(),
              ElementsAre(Row{1, 2.5, "tea", true},
                          Row{null, Date{19782}, Timestamp{-1}, std::vector{0.5, -2.0}}, Row()));
}

TEST(Udf, ThatThrowsIsNamedWithItsColumnAndValue) {
  const auto parse = udf([](const std::string& text) { return std::stod(text); }, "parseFare");
  const DataFrame table = createDataFrame(sc(), {{"7.25"}, {"free"}, {"8"}}, {"fare"});
  EXPECT_ERROR(table.select(parse("fare")).collect(), "parseFare", "'fare'", "free", "stod");
  EXPECT_ERROR(table.withColumnRenamed("fare", "price").filter(parse("price") > 1).count(),
               "parseFare", "'price'", "free");
}

// The expected tables are what Spark 4.1 prints.

TEST(Show, NestedTypesAsSparkDoes) {
  using enum DataType::Kind;
  const Schema schema{
      {"list", DataType::array(kInt32)},
      {"prices", DataType::map(kString, kDouble)},
      {"item", DataType::structOf({{"n", kInt32}, {"tags", DataType::array(kString)}})},
      {"days", DataType::array(DataType::structOf({{"k", kDate}}))}};
  const std::vector<Row> rows{{Array{{1, null, 3}}, Map{{"a", "b"}, {1.5, null}},
                               Struct{{7, Array{{"x", "y"}}}}, Array{{Struct{{Date{19782}}}}}},
                              {Array(), Map(), Struct{{null, null}}, Array{{Value()}}},
                              {null, null, null, null}};
  EXPECT_EQ("\n" + createDataFrame(sc().parallelize(rows), schema).showString(), R"(
+------------+--------------------+------------+--------------+
|        list|              prices|        item|          days|
+------------+--------------------+------------+--------------+
|[1, NULL, 3]|{a -> 1.5, b -> N...| {7, [x, y]}|[{2024-02-29}]|
|          []|                  {}|{NULL, NULL}|        [NULL]|
|        NULL|                NULL|        NULL|          NULL|
+------------+--------------------+------------+--------------+
)");
}

TEST(Show, DecimalsAsSparkDoes) {
  const DataFrame table = createDataFrame(sc(),
                                          {{"12.5", "0.0000000001"},
                                           {"-0.05", "1234567890123456789012345678.5"},
                                           {"0", "0"},
                                           {null, null}},
                                          {"a", "b"})
                              .select(col("a").cast("decimal(9,2)").alias("price"),
                                      col("b").cast("decimal(38,10)").alias("wide"));
  const Column price = col("price");
  EXPECT_EQ(
      "\n" + table.select("*", price * price, price / 3, col("wide") + price).showString(20, 0), R"(
+-----+---------------------------------------+---------------+-----------+--------------------------------------+
|price|wide                                   |(price * price)|(price / 3)|(wide + price)                        |
+-----+---------------------------------------+---------------+-----------+--------------------------------------+
|12.50|0.0000000001                           |156.2500       |4.166667   |12.500000000                          |
|-0.05|1234567890123456789012345678.5000000000|0.0025         |-0.016667  |1234567890123456789012345678.450000000|
|0.00 |0.0000000000                           |0.0000         |0.000000   |0.000000000                           |
|NULL |NULL                                   |NULL           |NULL       |NULL                                  |
+-----+---------------------------------------+---------------+-----------+--------------------------------------+
)");
  EXPECT_EQ("\n" + table.agg({F::sum(price), F::avg(price), F::max("wide")}).showString(), R"(
+----------+----------+--------------------+
|sum(price)|avg(price)|           max(wide)|
+----------+----------+--------------------+
|     12.45|  4.150000|12345678901234567...|
+----------+----------+--------------------+
)");
}

TEST(Show, TheRemainingTypesAsSparkDoes) {
  const Row row{0.1,
                Binary{std::string("\0\xff"
                                   "A",
                                   3)},
                TimestampNtz{97'445'600'000}, YearMonthInterval{-14},
                DayTimeInterval{93'784'500'000}};
  const DataFrame table = createDataFrame(sc(), std::vector<Row>{row}, {"f", "b", "t", "ym", "dt"});
  EXPECT_EQ("\n" + table.withColumn("f", col("f").cast(DataType::kFloat)).showString(20, 0), R"(
+---+----------+---------------------+-----------------------------+-------------------------------------+
|f  |b         |t                    |ym                           |dt                                   |
+---+----------+---------------------+-----------------------------+-------------------------------------+
|0.1|[00 FF 41]|1970-01-02 03:04:05.6|INTERVAL '-1-2' YEAR TO MONTH|INTERVAL '1 02:03:04.5' DAY TO SECOND|
+---+----------+---------------------+-----------------------------+-------------------------------------+
)");
}

}  // namespace
}  // namespace iskra::test
