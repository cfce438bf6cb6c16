#include <numeric>
#include <random>

#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

namespace F = functions;

DataFrame people() {
  return frame({"name", "age", "score"},
               {{"Ola", 31, 1.5}, {"Jan", null, std::nan("")}, {null, 25, 2}, {"Ola", 40, null}});
}

std::string sortedText(const Rows& rows) {
  Names lines;
  for (const Row& row : rows) lines.push_back(textOf(Rows{row}));
  return testing::PrintToString(sorted(lines));
}

TEST(DataFrame, ChoosesAndNamesColumns) {
  EXPECT_EQ(typesOf(people()
                        .withColumn("AGE", col("age") * 1.5)
                        .withColumn("x", lit(null))
                        .withColumnRenamed("name", "who")
                        .drop("score")),
            "who:string AGE:double x:void");
  EXPECT_EQ(typesOf(people().select({"*", col("age") + 1})),
            "name:string age:integer score:double (age + 1):integer");
  EXPECT_EQ(people().first()["Age"].as<std::int64_t>(), 31);
  EXPECT_ERROR(people().select({"scroe"}), "no column 'scroe'", "did you mean 'score'?");
  EXPECT_ERROR(people().filter(F::sum("age") > 1), "sum(age)", "agg");
}

TEST(DataFrame, ComputesOnlyTheColumnsThatAreNeeded) {
  const DataFrame broken = people().withColumn("bad", col("name").cast("int"));
  EXPECT_EQ(textOf(broken.filter(col("age") > 30).orderBy(F::desc("age")).limit(5).select({"age"})),
            "40; 31");
  EXPECT_EQ(broken.groupBy("name").count().count(), 3);
  EXPECT_ERROR(broken.collect(), "'Ola'");
}

TEST(DataFrame, ShowsAsSparkDoes) {
  EXPECT_EQ(frame({"n", "text"}, {{1, "Łódź\x1b and much more besides"}, {null, "b"}, {3, "c"}})
                .showString(2),
            R"(+----+--------------------+
|   n|                text|
+----+--------------------+
|   1|Łódź\x1b and much...|
|NULL|                   b|
+----+--------------------+
only showing top 2 rows
)");
  EXPECT_EQ(people().select({"age"}).schemaString(), "root\n |-- age: integer (nullable = true)\n");
}

TEST(DataFrame, HandlesMissingValues) {
  EXPECT_EQ(textOf(people().dropna()), "Ola|31|1.5");
  EXPECT_EQ(people().dropna({.thresh = 2}).count(), 3);
  EXPECT_EQ(people().dropna({.all = true, .subset = {"age", "score"}}).count(), 3);
  EXPECT_EQ(textOf(people().fillna(0).fillna("?")), "Ola|31|1.5; Jan|0|0.0; ?|25|2.0; Ola|40|0.0");
  EXPECT_EQ(textOf(people().fillna({{"age", 0.5}}).select({"age"})), "31.0; 0.5; 25.0; 40.0");
  EXPECT_EQ(textOf(people().replace({{"Ola", "Jan"}, {"Jan", null}, {25.5, 0}, {2, 7}})),
            "Jan|31|1.5; NULL|NULL|NaN; NULL|25|7.0; Jan|40|NULL");
  EXPECT_ERROR(people().replace({{"Ola", 1}}), "'name' is of type string");
}

TEST(DataFrame, DescribesAsSparkDoes) {
  EXPECT_EQ(
      textOf(frame({"t", "n", "d"}, {{"9", 1, 1.0}, {"x", 3, std::nan("")}, {"11", null, -0.5}})
                 .describe()),
      "count|3|2|3; mean|10.0|2.0|NaN; stddev|1.4142135623730951|1.4142135623730951|NaN; "
      "min|11|1|-0.5; max|x|3|NaN");
  const DataFrame numbers = createDataFrame(
      sc().range(1, 101).keyBy([](std::int64_t i) { return 1e15 + static_cast<double>(i % 2); }),
      {"far", "i"});
  EXPECT_NEAR(numbers.summarize()[0].stddev.as<double>(), std::sqrt(25.0 / 99), 1e-14);
  EXPECT_NEAR(numbers.select({F::stddev("far")}).first()[0].as<double>(), std::sqrt(25.0 / 99),
              1e-14);
  EXPECT_THAT(numbers.approxQuantile("i", {1, 0.5, 0, 0.251}, 0.01),
              testing::ElementsAre(100, 50, 1, 26));
}

TEST(DataFrame, AggregatesSkipNulls) {
  const std::vector all{F::count(),     F::count("age"),  F::sum("age"),           F::avg("age"),
                        F::max("name"), F::stddev("age"), F::countDistinct("name")};
  EXPECT_EQ(textOf(people().groupBy("name").agg(all).orderBy("name")),
            "NULL|1|1|25|25.0|NULL|NULL|0; Jan|1|0|NULL|NULL|Jan|NULL|1; "
            "Ola|2|2|71|35.5|Ola|6.363961030678928|1");
  EXPECT_EQ(textOf(people().filter(lit(false)).agg(all)), "0|0|NULL|NULL|NULL|NULL|0");
  EXPECT_EQ(
      textOf(people().select({F::max("age") - F::min("age"), F::countDistinct({"name", "age"})})),
      "15|2");
  EXPECT_EQ(typesOf(people().groupBy("name").avg()),
            "name:string avg(age):double avg(score):double");
  EXPECT_ERROR(people().groupBy("name").agg({col("age")}), "'age' is neither a key");
  EXPECT_ERROR(frame({"n"}, {{INT64_MAX}, {1}}).agg({F::sum("n")}).collect(), "64 bits");
}

TEST(DataFrame, SplitsAndNumbersRowsAsAnRddDoes) {
  const auto rows = sc().range(30'000).keyBy(
      [](std::int64_t i) { return i % 3 == 0 ? std::nullopt : std::optional(std::to_string(i)); });
  const DataFrame data = createDataFrame(rows, {"text", "i"});
  const auto numbersOf = [](const DataFrame& part) {
    return part.select({"i"})
        .rdd<std::int64_t>()
        .map([](auto row) { return std::get<0>(row); })
        .collect();
  };
  EXPECT_EQ(numbersOf(data.randomSplit({3, 1}, 5)[1]),
            rows.randomSplit({3, 1}, 5)[1].values().collect());
  EXPECT_EQ(numbersOf(data.sample(true, 1.5, 5)), rows.sample(true, 1.5, 5).values().collect());
  EXPECT_EQ(textOf(data.dropna().withRowNumber("row").filter(col("i") == 29'999)),
            "29999|29999|19999");
  EXPECT_EQ(data.limit(12'345).count(), 12'345);
  EXPECT_ERROR((data.rdd<std::string, int>().count()), "'text' is null", "optional");
  EXPECT_EQ(textOf(createDataFrame(people().rdd().distinct(), people().schema())
                       .unionByName(people().select({"score", "age", "name"}))
                       .agg({F::sum("age")})),
            "192");
}

Rows randomRows(std::mt19937& random, std::size_t count) {
  Rows rows(count);
  const auto keys = static_cast<unsigned>(1 + random() % 40);
  const auto orNull = [&](const Value& value) { return random() % 6 == 0 ? Value() : value; };
  for (Row& row : rows) {
    row = {orNull(static_cast<int>(random() % keys) - 3),
           orNull(std::string(random() % 3 * 40, random() % 2 == 0 ? 'a' : '\0')),
           orNull(static_cast<double>(random() % 9) / 4 - 1)};
  }
  return rows;
}

DataFrame tableOf(const Context& context, const Rows& rows) {
  return createDataFrame(
      context.parallelize(rows),
      {{"k", DataType::kInteger}, {"t", DataType::kString}, {"x", DataType::kDouble}});
}

Rows joinByLoops(const Rows& left, const Rows& right, std::string_view how) {
  const auto match = [](const Row& a, const Row& b) {
    return !a[0].isNull() && !a[1].isNull() && a[0] == b[0] && a[1] == b[1];
  };
  Rows result;
  for (const Row& a : left) {
    const bool found = std::ranges::any_of(right, [&](const Row& b) { return match(a, b); });
    if (how == (found ? "semi" : "anti")) result.push_back(a);
    if (!found && (how == "left" || how == "full")) result.push_back({a[0], a[1], a[2], null});
    for (const Row& b : right) {
      if (match(a, b) && how != "semi" && how != "anti") result.push_back({a[0], a[1], a[2], b[2]});
    }
  }
  for (const Row& b : right) {
    const bool found = std::ranges::any_of(left, [&](const Row& a) { return match(a, b); });
    if (!found && (how == "right" || how == "full")) result.push_back({b[0], b[1], null, b[2]});
  }
  return result;
}

RC_GTEST_PROP(DataFrame, JoinsAndSortsLikeASerialModel, ()) {
  std::mt19937 random(anySeed());
  Rows left = randomRows(random, random() % 80);
  const Rows right = randomRows(random, random() % 80);
  const char* const how =
      std::array{"inner", "left", "right", "full", "semi", "anti"}.at(random() % 6);
  const auto joined = [&](const Context& context) {
    return tableOf(context, left).join(tableOf(context, right), {"k", "t"}, how).collect();
  };
  RC_ASSERT(sortedText(joined(sc())) == sortedText(joinByLoops(left, right, how)));
  RC_ASSERT(textOf(joined(starved())) == textOf(joined(alone())));

  const std::string ordered = textOf(tableOf(starved(), left).orderBy({col("t").desc(), "x"}));
  const auto optionalOf = []<typename T>(const Value& value, T) {
    return value.isNull() ? std::nullopt : std::optional(value.as<T>());
  };
  std::ranges::stable_sort(left, std::less(),
                           [&](const Row& row) { return optionalOf(row[2], 0.0); });
  std::ranges::stable_sort(left, std::greater(),
                           [&](const Row& row) { return optionalOf(row[1], std::string()); });
  RC_ASSERT(ordered == textOf(left));
}

RC_GTEST_PROP(DataFrame, GroupsLikeASerialModel, ()) {
  std::mt19937 random(anySeed());
  const Rows rows = randomRows(random, random() % 300);
  const std::size_t key = random() % 3;
  std::map<std::string, Rows> groups;
  for (const Row& row : rows) groups[row[key].toString()].push_back(row);
  Rows expected;
  Rows firsts;
  for (const auto& [name, members] : groups) {
    std::multiset<double> values;
    for (const Row& row : members) {
      if (!row[2].isNull()) values.insert(row[2].as<double>());
    }
    expected.push_back(
        {members[0][key], members.size(),
         values.empty() ? Value() : std::accumulate(values.begin(), values.end(), 0.0),
         values.empty() ? Value() : *values.begin(),
         std::set(values.begin(), values.end()).size()});
    firsts.push_back(members[0]);
  }
  const DataFrame data = tableOf(starved(), rows).filter(lit(true));
  const std::string name = data.columns()[key];
  RC_ASSERT(sortedText(data.groupBy(name)
                           .agg({F::count(), F::sum("x"), F::min("x"), F::countDistinct("x")})
                           .collect()) == sortedText(expected));
  RC_ASSERT(sortedText(data.dropDuplicates({name}).collect()) == sortedText(firsts));
}

TEST(DataFrame, ManyGroupsGiveTheSameBitsOnAnyRanksAndBudget) {
  const auto meansOn = [](const Context& context) {
    const auto rows = context.range(0, 300'000, 1, 3).map([](std::int64_t i) {
      return std::pair{i * 7919 % 70'001, 1.0 / static_cast<double>(i + 1)};
    });
    return createDataFrame(rows, {"k", "x"})
        .cache()
        .groupBy("k")
        .agg({F::avg("x"), F::count()})
        .rdd<std::int64_t, double, int>()
        .collect();
  };
  const auto means = meansOn(starved());
  EXPECT_TRUE(means == meansOn(alone()));
  EXPECT_EQ(means.size(), 70'001);
  EXPECT_NEAR(std::accumulate(
                  means.begin(), means.end(), 0.0,
                  [](double sum, auto row) { return sum + std::get<1>(row) * std::get<2>(row); }),
              std::log(300'000.5) + 0.5772156649015329, 1e-11);
}

}  // namespace
}  // namespace iskra::test
