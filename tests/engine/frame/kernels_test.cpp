// The fast paths, on inputs long and varied enough to reach them, against plain loops.
#include <random>

#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

namespace F = functions;
using std::int64_t;

std::string randomText(std::mt19937& random, std::size_t longest) {
  std::string text;
  for (std::size_t i = random() % (longest + 1); i > 0; --i)
    text += std::array{"a", "a", "b", "C", " ", "\u017c"}.at(random() % 6);
  return text;
}

RC_GTEST_PROP(Kernels, TextFunctionsMatchTheStandardLibrary, ()) {
  std::mt19937 random(anySeed());
  const std::string part = "a" + randomText(random, 2);
  const std::size_t longest = random() % 2 == 0 ? 6 : 70;
  Rows rows{{part}};
  for (std::size_t i = random() % 200; i > 0; --i)
    rows.push_back({random() % 9 == 0 ? Value() : randomText(random, longest)});
  Rows expected;
  for (const Row& row : rows) {
    if (row[0].isNull()) {
      expected.push_back({null, null, null, null, null, null, null});
      continue;
    }
    const auto text = row[0].as<std::string>();
    std::string replaced = text;
    for (std::size_t at = 0; (at = replaced.find(part, at)) != std::string::npos; at += 2)
      replaced.replace(at, part.size(), "<>");
    const bool found = text.find(part) != std::string::npos;
    expected.push_back({found, found, text.starts_with(part), text == part, replaced,
                        fmt::format("{0}/{0}", text),
                        std::ssize(text) - std::ranges::count(text, '\xc5')});
  }
  const Column t("t");
  RC_ASSERT(textOf(frame({"t"}, rows)
                       .select({t.contains(part), t.like("%" + part + "%"), t.startsWith(part),
                                t == part, F::replace(t, part, "<>"), F::concat({t, lit("/"), t}),
                                F::length(t)})) == textOf(expected));
}

RC_GTEST_PROP(Kernels, SortsTopsAndQuantilesMatchAStableSort, ()) {
  std::mt19937_64 random(anySeed());
  using Triple = std::tuple<int64_t, double, int64_t>;
  const int shift = static_cast<int>(random() % 64);
  std::vector<Triple> rows(1 + random() % 3000);
  int64_t id = 0;
  for (Triple& row : rows)
    row = {static_cast<int64_t>(random()) >> shift, static_cast<double>(random() % 50) / 4 - 6,
           id++};
  const DataFrame data = createDataFrame(sc().parallelize(rows, 5), {"k", "x", "id"});
  const auto triples = [](const DataFrame& table) {
    return table.rdd<int64_t, double, int64_t>().collect();
  };

  std::ranges::stable_sort(rows, std::greater(),
                           [](const Triple& row) { return std::get<1>(row); });
  const std::size_t top = random() % rows.size();
  RC_ASSERT(triples(data.orderBy(F::desc("x")).limit(static_cast<int64_t>(top))) ==
            std::vector(rows.begin(), rows.begin() + static_cast<int64_t>(top)));
  RC_ASSERT(data.approxQuantile("x", {0, 0.5, 1}) ==
            (std::vector{std::get<1>(rows.back()), std::get<1>(rows[rows.size() / 2]),
                         std::get<1>(rows.front())}));
  std::ranges::stable_sort(rows, {}, [](const Triple& row) { return std::get<0>(row); });
  RC_ASSERT(triples(data.orderBy({col("k"), F::desc("x")})) == rows);
}

TEST(Kernels, LargeJoinsOfFixedRowsGoThroughTheShuffle) {
  constexpr int64_t kRows = 700'000;
  const DataFrame left = createDataFrame(
      starved().range(kRows).keyBy([](int64_t i) { return i * 7 % kRows / 2; }), {"k", "a"});
  const DataFrame right =
      createDataFrame(starved().range(kRows).keyBy([](int64_t i) { return i; }), {"k", "b"});
  EXPECT_EQ(left.join(right, {"k"}).filter(col("k") == col("b")).count(), kRows);
  // The left keys are the multiples of 7, halved: 100,000 different ones.
  EXPECT_EQ(right.join(left, {"k"}, "anti").count(), kRows - 100'000);
}

TEST(Kernels, SumsOfGroupsDoNotDependOnTheOrderOfRows) {
  const auto sumOf = [](const std::vector<double>& values) {
    Rows rows;
    for (const double value : values) rows.push_back({1, value});
    return frame({"k", "x"}, rows).groupBy("k").agg({F::sum("x")}).first()[1].as<double>();
  };
  std::vector values{-1e13, -3.25, 1e-200, 0.001, 1e13};
  do {
    EXPECT_EQ(sumOf(values), 0.001 - 3.25);
  } while (std::ranges::next_permutation(values).found);
  EXPECT_EQ(sumOf({1e308, 1e308, -1e308}), 1e308);
  EXPECT_EQ(sumOf({5e-324, 5e-324}), 1e-323);
  EXPECT_EQ(sumOf({1, -HUGE_VAL}), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(sumOf({HUGE_VAL, -HUGE_VAL})));
}

TEST(Kernels, QuickCellReadersAgreeWithCasts) {
  std::mt19937_64 random(1);
  const auto one = [&](std::initializer_list<const char*> texts) {
    return texts.begin()[random() % texts.size()];
  };
  const auto digits = [&](int most) {
    return std::to_string(random() >> 1).substr(0, 1 + random() % most);
  };
  const auto time = [&] {
    return fmt::format("{}{:02}:{:02}:{:02}", one({" ", "T"}), random() % 24, random() % 60,
                       random() % 60);
  };
  std::string text = "whole,number,flag,time,dayFirst,isoDay\n";
  for (int i = 0; i < 6000; ++i) {
    const auto [year, month, day] =
        std::tuple(1890 + random() % 200, 1 + random() % 12, 1 + random() % 28);
    const std::string iso = fmt::format("{}-{:02}-{:02}", year, month, day);
    // Runs of one kind of cell, since a reader is chosen by the cells before.
    const bool hasExponent = i / 700 % 2 == 0 || random() % 9 == 0;
    text += fmt::format("{}{}{},", one({"", "", " "}), one({"", "-"}),
                        digits(i / 500 % 2 == 0 ? 19 : 7));
    text += fmt::format("{}{}{}{}{}{},", one({"", "-"}),
                        random() % 4 == 0 ? "0" : digits(i < 3000 ? 2 : 18), one({".", ".00"}),
                        digits(12), hasExponent ? one({"e", "E-", "e+0", "e-0"}) : "",
                        hasExponent ? digits(2) : "");
    text += fmt::format("{},{}{},", one({"true", "false", "TRUE", "False", "NA"}), iso,
                        i % 5 != 0 ? time() : "");
    text += fmt::format("{:02}/{:02}/{},{}\n", day, month, year, iso);
  }
  const TempFolder folder;
  const DataFrame data = readCsv(sc(), folder.write("cells.csv", text + "1e0,1e-400,NA,NA,NA,NA\n"),
                                 {.types = {{"whole", DataType::kInteger}}, .textPrefix = "as "})
                             .limit(6000);
  EXPECT_THAT(
      typesOf(data),
      testing::StartsWith("whole:integer number:double flag:boolean time:timestamp dayFirst:date"));
  for (const Column& agrees :
       {col("whole") == col("as whole").cast("long"),
        col("number") == col("as number").cast("double"),
        col("flag").eqNullSafe(col("as flag").tryCast("boolean")), col("dayFirst") == col("isoDay"),
        col("time") == F::when(F::length("as time") > 10, F::concat({"as time", lit("Z")}))
                           .otherwise(F::concat({"as time", lit(" 0:00")}))
                           .cast("timestamp")})
    EXPECT_EQ(data.filter(agrees).count(), 6000) << agrees.name();
  for (const std::string odd : {"1e", "1e5e5", "e5", "1e999", "9223372036854775808", "1e+-5"}) {
    std::string cells = "x\n";
    for (int i = 0; i < 300; ++i) cells += "1.5e3\n";
    EXPECT_EQ(typesOf(readCsv(sc(), folder.write("odd.csv", cells + odd + '\n'))), "x:string")
        << odd;
  }
}

TEST(Kernels, LongDecimalsAreReadAsTheNearestDouble) {
  std::mt19937_64 random(1);
  std::string text = "x\n";
  std::vector<std::tuple<double>> expected;
  for (int i = 0; i < 20'000; ++i) {
    std::string cell = fmt::format("{}{}.{}", i % 2 == 0 ? "-" : "",
                                   i % 3 == 0 ? 0 : random() % 1'000'000'000 >> (random() % 30),
                                   std::string(random() % 3 * (random() % 4), '0'));
    for (std::size_t digits = 1 + random() % 22; digits > 0; --digits)
      cell += static_cast<char>('0' + random() % 10);
    cell += i % 50 == 0 ? "e-3" : "";
    expected.emplace_back(std::stod(cell));
    text += (i % 7 == 0 ? '"' + cell + '"' : cell) + '\n';
  }
  const TempFolder folder;
  EXPECT_TRUE(readCsv(sc(), folder.write("long.csv", text)).rdd<double>().collect() == expected);
  EXPECT_EQ(
      readCsv(sc(), folder.write("padded.csv", text + "00.1234567890123456\n")).collect().back()[0],
      Value(0.1234567890123456));
  for (const std::string odd : {"0.1234567890123x5678", "1.2345678.901234567"}) {
    EXPECT_EQ(typesOf(readCsv(sc(), folder.write("odd.csv", text + odd + '\n'))), "x:string")
        << odd;
  }
}

}  // namespace
}  // namespace iskra::test
