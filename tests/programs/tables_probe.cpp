// Runs the query that its argument names, and prints its one row. See tables_memory_test.py.
#include "iskra/frame/data_frame.hpp"
#include "iskra/frame/functions.hpp"

namespace {
using namespace iskra;
using namespace iskra::functions;

DataFrame numbers(const Context& sc, const std::string& name, std::int64_t count) {
  return createDataFrame(sc.range(count).map([](std::int64_t i) { return std::tuple(i); }), {name});
}

DataFrame manyColumns(const Context& sc) {
  constexpr int kColumns = 2000;
  Schema schema;
  for (int i = 0; i < kColumns; ++i) schema.push_back({fmt::format("c{}", i), DataType::kInteger});
  DataFrame table = createDataFrame(
      sc.range(300).map([](std::int64_t i) { return Row(kColumns, Value(i)); }), schema);
  for (const Field& field : schema) table = table.withColumn(field.name, col(field.name) + 1);
  std::int64_t total = 0;
  for (const Row& row : table.collect()) {
    for (const Value& cell : row) total += cell.as<std::int64_t>();
  }
  return createDataFrame(sc, {Row{total}}, {"total"});
}

/// `rows` rows, whose key is their number for the first thousand, and then `rest`.
DataFrame skewed(const Context& sc, const std::string& name, std::int64_t rows,
                 const Column& rest) {
  return numbers(sc, name, rows)
      .withColumn("key", when(col(name) < 1000, col(name)).otherwise(rest));
}

DataFrame nullKeys(const Context& sc) {
  return skewed(sc, "a", 3'000'000, lit(null))
      .join(skewed(sc, "b", 3'000'000, lit(null)), {"key"}, "full")
      .agg({count(), sum("a"), sum("b")});
}

// Each side is too large to broadcast, and the hot key gives 25 million pairs.
DataFrame hotKey(const Context& sc) {
  const auto side = [&](const std::string& name, int sign) {
    return skewed(sc, name, 500'000, when(col(name) < 6000, -1).otherwise(col(name) * sign));
  };
  return side("a", 1).join(side("b", -1), {"key"}).agg({count(), sum(col("a") - col("b"))});
}

// One key has more rows than the budget holds, on both sides.
DataFrame hugeKey(const Context& sc) {
  return skewed(sc, "a", 6'000'000, lit(-1))
      .join(skewed(sc, "b", 6'000'000, lit(-1)), {"key"}, "semi")
      .agg({count(), max("a")});
}

DataFrame longTexts(const Context& sc) {
  const auto rows = sc.range(6000).map(
      [](std::int64_t i) { return std::pair(i % 3000, fmt::format("{:<100000}", i + 10'000)); });
  return createDataFrame(rows, {"key", "text"})
      .groupBy("key")
      .agg({max("text").alias("last")})
      .agg({count(), sum(length("last")), min(substring("last", 1, 5))});
}

// 100 million pairs, of which half match.
DataFrame noKeys(const Context& sc) {
  return numbers(sc, "a", 10'000)
      .join(numbers(sc, "b", 10'000), (col("a") + col("b")) % 2 == 0)
      .agg({count(), max(col("a") - col("b"))});
}

// The smaller side alone is four times the budget.
DataFrame noKeysAndWideRows(const Context& sc) {
  const auto side = [&](const std::string& name, std::int64_t count) {
    const auto rows =
        sc.range(count).map([](std::int64_t i) { return std::pair(i, std::string(100'000, 'x')); });
    return createDataFrame(rows, {name, name + "_text"});
  };
  return side("a", 2600)
      .join(side("b", 2560), col("a") + col("b") * col("a") == 12)
      .agg({count(), sum(length(concat({"a_text", "b_text"})))});
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [&](const Context& sc) {
    const std::map<std::string, DataFrame (*)(const Context&)> queries{
        {"many-columns", manyColumns},
        {"null-keys", nullKeys},
        {"hot-key", hotKey},
        {"huge-key", hugeKey},
        {"long-texts", longTexts},
        {"no-keys", noKeys},
        {"no-keys-wide", noKeysAndWideRows}};
    if (argc != 2 || !queries.contains(argv[1])) fail("name one of the queries");
    const Row row = queries.at(argv[1])(sc).collect().at(0);
    if (sc.isRoot()) fmt::print("{}\n", row);
  });
}
