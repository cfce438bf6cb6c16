// Short cuts that depend on the data, on inputs that enter and leave them.
#include <random>

#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

namespace F = functions;
using std::int64_t;
using Pair = std::pair<int64_t, int64_t>;

RC_GTEST_PROP(ShortCuts, ConstantsOnEitherSideActLikeColumns, ()) {
  const std::vector<Value> all{null, -3,  0,   7,        INT64_MIN,   INT64_MAX,
                               -0.0, 2.5, 7.0, HUGE_VAL, std::nan("")};
  const auto any = [&](int from, int count) { return *(all.begin() + from + pick(count)); };
  const bool whole = pick(2) == 0;
  const Value constant = any(1, 10);
  Rows rows{{whole ? Value(1) : Value(1.0), constant}};
  for (int i = pick(4); i > 0; --i) rows.push_back({whole ? any(0, 6) : any(6, 5), constant});
  const DataFrame data =
      createDataFrame(alone().parallelize(rows, 1),
                      detail::schemaOf({"x", "c"}, {rows[0][0].type(), constant.type()}));
  const auto resultOf = [&](const char* operation, const Column& left, const Column& right) {
    std::string text;
    errorOf([&] { text = textOf(data.select({callFunction(operation, {left, right})})); });
    return text;
  };
  for (const char* operation : {"+", "-", "*", "/", "%", "=", "!=", "<", "<=", ">", ">="}) {
    RC_ASSERT(resultOf(operation, "x", lit(constant)) == resultOf(operation, "x", "c"));
    RC_ASSERT(resultOf(operation, lit(constant), "x") == resultOf(operation, "c", "x"));
  }
  const Column x("x");
  const Column c("c");
  for (const Row& row : data.select({x.cast("double"), c.cast("double")})
                            .select({x, c, x<c, x == c, x> c})
                            .collect()) {
    if (row[0].isNull()) continue;
    const int order = compareKeys(row[0].as<double>(), row[1].as<double>());
    RC_ASSERT(textOf(Rows{{row[2], row[3], row[4]}}) ==
              textOf(Rows{{order<0, order == 0, order> 0}}));
  }
}

TEST(ShortCuts, KeysMayFillDriftFromAndLeaveTheirBox) {
  constexpr int64_t kRows = 60'000;
  const std::vector<std::function<Pair(int64_t)>> shapes{
      [](int64_t i) { return Pair(i % 300 - 150, i % 7); },
      [](int64_t i) { return Pair(i / 3, 0); },
      [](int64_t i) { return Pair(INT64_MIN + (kRows - i) / 3, INT64_MAX - i / 20'000); },
      [](int64_t i) { return Pair(i * 7919 % 200'000 / 8 * 8, 1); },
      [](int64_t i) {
        return Pair(i == 30'000 ? INT64_MAX : i % 5000, i == 45'000 ? INT64_MIN : 0);
      },
      [](int64_t i) { return Pair(i % 100 * (1 + i / 1000 * 50), i % 3); }};
  for (const auto& keyOf : shapes) {
    std::map<Pair, int64_t> sums;
    for (int64_t i = 0; i < kRows; ++i) sums[keyOf(i)] += i;
    std::vector<std::tuple<int64_t, int64_t, int64_t>> expected;
    expected.reserve(sums.size());
    for (const auto& [key, sum] : sums) expected.emplace_back(key.first, key.second, sum);
    const DataFrame data = createDataFrame(sc().range(0, kRows, 1, 2).map([=](int64_t i) {
      return std::tuple(keyOf(i).first, keyOf(i).second, i);
    }),
                                           {"a", "b", "i"});
    const DataFrame groups = data.groupBy({"a", "b"}).sum({"i"});
    EXPECT_TRUE(sorted(groups.rdd<int64_t, int64_t, int64_t>().collect()) == expected);
    // Keys on every side of the table's box are looked up.
    const DataFrame early = data.filter(col("i") < 50);
    const auto isEarly =
        [&, keys = early.select({"a", "b"}).rdd<int64_t, int64_t>().countByValue()](int64_t i) {
          return keys.contains(keyOf(i));
        };
    EXPECT_EQ(data.join(early, {"a", "b"}, "semi").count(),
              std::ranges::count_if(std::views::iota(int64_t{0}, kRows), isEarly));
  }
}

TEST(ShortCuts, OneSidesRangeDropsOnlyRowsThatTheJoinWouldDrop) {
  constexpr int64_t kRows = 300'000;
  const auto table = [](int64_t first, int partitions, const std::string& name) {
    return createDataFrame(sc().range(first, first + kRows, 1, partitions).map([](int64_t i) {
             return std::tuple(i, i, i);
           }),
                           {"k", "j", name})
        .cache();
  };
  const DataFrame left = table(0, 8, "a");
  for (const int partitions : {4, 16}) {
    const DataFrame right = table(kRows - 1000, partitions, "b");
    for (const auto& [how, rows] : std::map<std::string, int64_t>{{"inner", 1000},
                                                                  {"semi", 1000},
                                                                  {"anti", kRows - 1000},
                                                                  {"left", kRows},
                                                                  {"right", kRows},
                                                                  {"full", 2 * kRows - 1000}}) {
      const DataFrame joined = left.join(right, {"k", "j"}, how);
      EXPECT_EQ(joined.count(), rows) << how;
      if (joined.schema().find("b")) {
        EXPECT_EQ(joined.filter(col("a") == col("b")).count(), 1000) << how;
      }
    }
  }
}

TEST(ShortCuts, OneRowOutOfOrderIsSortedWhereverItIs) {
  constexpr int64_t kRows = 10'000;
  // Inside a batch, and at the start of a batch and of a partition.
  for (const int64_t odd : {int64_t{-1}, int64_t{17}, int64_t{4096}, kRows / 2}) {
    const DataFrame data = createDataFrame(sc().range(0, kRows, 1, 2).map([=](int64_t i) {
      return std::pair(i == odd ? i - 2 : i, fmt::format("{:05}", i == odd ? i - 2 : i));
    }),
                                           {"k", "text"});
    for (const std::string key : {"k", "text"}) {
      const auto keys = data.orderBy(key).select({"k"}).rdd<int64_t>().collect();
      EXPECT_EQ(keys.size(), kRows);
      EXPECT_TRUE(std::ranges::is_sorted(keys)) << odd;
      EXPECT_TRUE(std::ranges::is_sorted(
          data.orderBy(F::desc(key)).select({"k"}).rdd<int64_t>().collect(), std::greater()));
    }
  }
}

TEST(ShortCuts, NumbersAreWrittenAndReadAsTheLibrariesDo) {
  std::mt19937_64 random(1);
  std::vector<std::tuple<int64_t, int64_t, double, double>> rows{
      {INT64_MIN, 0, 0.001, -9'999'999.5}, {INT64_MAX, -100'000'000, 9'999'999.999999998, 0.5}};
  for (int i = 0; i < 5000; ++i) {
    const double size = std::pow(10.0, std::uniform_real_distribution(-3.0, 6.9)(random));
    const double unit = std::pow(10.0, 3 + i % 6);
    rows.emplace_back(static_cast<int64_t>(random()) >> (random() % 64),
                      static_cast<int64_t>(random()) >> (38 + random() % 26), size,
                      -std::round(size * unit) / unit);
  }
  std::string expected = "a,b,c,d\n";
  for (const auto& [a, b, c, d] : rows)
    expected += fmt::format("{},{},{},{}{}\n", a, b, c, d, d == std::trunc(d) ? ".0" : "");
  const TempFolder folder;
  writeCsvFile(createDataFrame(sc().parallelize(rows), {"a", "b", "c", "d"}), folder / "all.csv");
  EXPECT_TRUE(folder.read("all.csv") == expected);
  const DataFrame read = readCsv(sc(), folder / "all.csv");
  EXPECT_TRUE((read.rdd<int64_t, int64_t, double, double>().collect()) == rows);
  for (const auto& [whole, number] : read.select({"a", "a"}).rdd<int64_t, double>().collect())
    ASSERT_EQ(number, static_cast<double>(whole));
}

TEST(ShortCuts, CompressedTextIsTheSameWhetherOrNotItIsKept) {
  const TempFolder folder;
  const DataFrame data =
      createDataFrame(sc().range(100'000).keyBy([](int64_t i) { return i * i; }), {"square", "i"});
  writeCsvFile(data, folder / "rows.csv.gz", {.compression = Compression::kGzip});
  for (const Context& context : {sc(), starved()}) {
    const DataFrame read = readCsv(context, folder / "rows.csv.gz");
    for (int pass = 0; pass < 2; ++pass)
      EXPECT_EQ(read.filter(col("i") * col("i") == col("square")).count(), 100'000);
  }
}

}  // namespace
}  // namespace iskra::test
