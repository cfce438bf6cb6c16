#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

namespace F = functions;

std::string evaluate(const Rows& rows, const std::vector<Column>& columns) {
  Names names{"a", "b"};
  names.resize(rows[0].size());
  return textOf(frame(names, rows).select(columns));
}

std::string constant(const Column& column) { return evaluate({{0}}, {column}); }

TEST(Expressions, ArithmeticFollowsAnsiRules) {
  const Column a = col("a");
  const Column b = col("b");
  EXPECT_EQ(evaluate({{7, 2}, {-7, 2}, {null, 0}}, {a + b, a - 0.5, a * b, a / b, a % b, -a}),
            "9|6.5|14|3.5|1|-7; -5|-7.5|-14|-3.5|-1|7; NULL|NULL|NULL|NULL|NULL|NULL");
  EXPECT_ERROR(evaluate({{1, 0}}, {a / b}), "(a / b) divides by zero", "tryDivide");
  EXPECT_ERROR(evaluate({{INT64_MAX, 1}}, {a + b}), "overflows");
  EXPECT_EQ(evaluate({{"2", 1}}, {a + b, a == b, a / b}), "3|false|2.0");
  EXPECT_ERROR(evaluate({{"x", 1}}, {a + b}), "'x' in column 'a' cannot be cast to integer");
  EXPECT_ERROR(evaluate({{true, 1}}, {a + b}), "'a' is of type boolean", "cast");
  EXPECT_ERROR(evaluate({{true, 1}}, {a == b}), "boolean", "integer");
}

TEST(Expressions, LogicHasThreeValues) {
  Rows rows;
  for (const Value& a : {Value(true), Value(false), Value()}) {
    for (const Value& b : {Value(true), Value(false), Value()}) rows.push_back({a, b});
  }
  EXPECT_EQ(evaluate(rows, {col("a") && col("b")}),
            "true; false; NULL; false; false; false; NULL; false; NULL");
  EXPECT_EQ(evaluate(rows, {col("a") || col("b")}),
            "true; true; true; true; false; NULL; true; NULL; NULL");
  EXPECT_EQ(evaluate(rows, {col("a").eqNullSafe(col("b"))}),
            "true; false; false; false; true; false; false; false; true");
  EXPECT_EQ(frame({"a", "b"}, rows).filter(!col("a")).count(), 3);
  EXPECT_EQ(evaluate({{1}, {2}, {null}}, {col("a").isin({1, 3.5}), col("a").isin({1, null}),
                                          col("a").isNull(), col("a").between(2, 5)}),
            "true|true|false|false; false|NULL|false|true; NULL|NULL|true|NULL");
  EXPECT_EQ(evaluate({{std::nan(""), HUGE_VAL}}, {col("a") == col("a"), col("a") > col("b")}),
            "true|true");
}

TEST(Expressions, AGuardedBranchNeverSeesTheOtherRows) {
  const Column ratio = col("a") / col("b");
  EXPECT_EQ(
      evaluate({{6, 3}, {6, 0}, {6, null}},
               {F::when(col("b") != 0, ratio).when(col("b") == 0, -1), col("b") != 0 && ratio > 1,
                F::tryDivide("a", col("b")), F::coalesce({col("a"), ratio})}),
      "2.0|true|2.0|6.0; -1.0|false|NULL|6.0; NULL|NULL|NULL|6.0");
  EXPECT_EQ(evaluate({{1}, {null}}, {F::when(col("a") > 0, "yes").otherwise("no"),
                                     F::greatest({"a", lit(0.5)}), F::least({"a", lit(3)})}),
            "yes|1.0|1; no|0.5|3");
}

TEST(Expressions, CastsFailLoudlyOrGiveNull) {
  EXPECT_EQ(evaluate({{" 12 "}, {"1A"}, {""}, {"1e2"}, {"1.9"}, {"007"}},
                     {col("a").tryCast("int"), col("a").tryCast("double")}),
            "12|12.0; NULL|NULL; NULL|NULL; NULL|100.0; NULL|1.9; 7|7.0");
  EXPECT_EQ(evaluate({{-1.9}, {std::nan("")}, {1e7}, {1e-4}},
                     {col("a").tryCast("int"), col("a").cast("string")}),
            "-1|-1.9; NULL|NaN; 10000000|1.0E7; 0|1.0E-4");
  EXPECT_EQ(constant(lit("Yes").cast("boolean").cast("int")), "1");
  EXPECT_EQ(constant(lit("01/02/2024").tryCast("date")), "NULL");
  EXPECT_ERROR(evaluate({{"1A"}}, {col("a").cast("int")}), "'1A' in column 'a'", "tryCast");
  EXPECT_ERROR(constant(lit(true).cast("date")), "cannot be cast");
}

TEST(Functions, OfNumbers) {
  EXPECT_EQ(evaluate({{2.675, -15}, {-2.5, 4}},
                     {F::round("a", 2), F::round("a"), F::round("b", -1), F::floor("a"),
                      F::ceil("a"), F::abs("b"), F::log2("b"), F::pow("b", 2)}),
            "2.68|3.0|-20|2|3|15|NULL|225.0; -2.5|-3.0|0|-3|-2|4|2.0|16.0");
}

TEST(Functions, OfText) {
  EXPECT_EQ(evaluate({{" Łódź, Pl "}},
                     {F::length("a"), F::upper(F::trim("a")), F::lower(F::rtrim("a")),
                      F::substring("a", 3, 2), F::substring("a", -3, 2), F::instr("a", ","),
                      F::splitPart("a", ", ", -1), F::replace("a", " ", "_")}),
            "10|ŁÓDŹ, PL| łódź, pl|ód|Pl|6|Pl |_Łódź,_Pl_");
  EXPECT_EQ(evaluate({{"50%ó", 1}, {"5", null}},
                     {col("a").like("%\\%_"), col("a").like("5%"), col("a").contains("0"),
                      F::concat({"a", "b"}), F::concatWs("-", {"a", "b"})}),
            "true|true|true|50%ó1|50%ó-1; false|true|false|NULL|5");
}

TEST(Functions, OfDates) {
  const Column time = F::toTimestamp(lit("1969-12-31T23:30:15.25-02:00"));
  EXPECT_EQ(constant(time), "1970-01-01 01:30:15.25");
  EXPECT_EQ(
      evaluate({{"2024-02-29 23:59"}},
               {F::year("a"), F::quarter("a"), F::month("a"), F::dayOfMonth("a"), F::dayOfWeek("a"),
                F::dayOfYear("a"), F::hour("a"), F::minute("a"), F::dateAdd("a", 1),
                F::dateDiff("a", time), F::unixTimestamp(time), F::toDate("a") > "2024-02-28"}),
      "2024|1|2|29|5|60|23|59|2024-03-01|19782|5415|true");
}

TEST(Functions, ATypedLambdaSkipsNullsUnlessItAsksForThem) {
  const auto repeat = udf([](std::string_view text, int times) {
    return std::string(static_cast<std::size_t>(times), text[0]);
  });
  const auto half = udf([](std::optional<double> x) { return x.value_or(-2) / 2; });
  EXPECT_EQ(evaluate({{"x", 3}, {"y", null}}, {repeat("a", "b"), half("b")}), "xxx|1.5; NULL|-1.0");
  EXPECT_ERROR(evaluate({{"x", INT64_MAX}}, {repeat("a", "b")}), "does not fit");
  EXPECT_ERROR(evaluate({{"x", 3}}, {half("a")}), "needs a number");
}

}  // namespace
}  // namespace iskra::test
