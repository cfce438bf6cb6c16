// DataFrame operations, on a table of orders: see inputs.py.
#include "bench.hpp"

namespace iskra::bench {
namespace {
using namespace functions;

void timeKeyed(const Bench& bench, const DataFrame& orders) {
  const auto time = [&](const std::string& name, FunctionRef<DataFrame()> query,
                        bool ordered = false) {
    bench.time(
        "frame." + name, [&] { return materialized(query()); },
        [=](const DataFrame& result) { return digestOf(result, ordered); });
  };
  const std::vector<Column> figures{sum("qty"), avg("price"), count()};
  time("agg", [&] { return orders.agg({sum("qty"), avg("price"), min("key"), max("price")}); });
  time("group-few", [&] {
    return orders.groupBy("qty").agg({stddev("price"), min("key"), max("price")});
  });
  time("group-int", [&] { return orders.groupBy("key").agg(figures); });
  time("group-text", [&] { return orders.groupBy("tag").agg(figures); });
  time("group-notes", [&] { return orders.groupBy("note").agg(figures); });
  time("group-two", [&] { return orders.groupBy({"day", "qty"}).agg({sum("price"), count()}); });
  time("group-double", [&] { return orders.groupBy("price").agg({sum("qty"), count()}); });
  time("group-extremes", [&] { return orders.groupBy("tag").agg({min("note"), max("day")}); });
  time("distinct-wide", [&] { return orders.drop("id").distinct(); });
  time("countDistinct", [&] { return orders.groupBy("qty").agg({countDistinct("key")}); });
  time("distinct", [&] { return orders.select({"tag", "qty"}).distinct(); });
  time("dropDuplicates", [&] { return orders.dropDuplicates({"key"}); });
  time(
      "sort-int",
      [&] {
        return orders.select({"key", "id", "price"}).orderBy("key");
      },
      true);
  time(
      "sort-wide",
      [&] {
        return orders.select({"key", "id", "tag", "note", "qty", "price", "day"}).orderBy("key");
      },
      true);
  time(
      "sort-text",
      [&] {
        return orders.select({"note", "id"}).orderBy("note");
      },
      true);
  time(
      "sort-two",
      [&] {
        return orders.select({"key", "qty", "id"}).orderBy({desc("qty"), col("key")});
      },
      true);
  time(
      "sort-mixed",
      [&] {
        return orders.select({"key", "tag", "id"}).orderBy({"tag", "key"});
      },
      true);
  time(
      "sort-doubles",
      [&] {
        return orders.select({col("key"), (col("id") % 9973 / 7).alias("x")}).orderBy({"x", "key"});
      },
      true);
  time(
      "top", [&] { return orders.select({"price"}).orderBy(desc("price")).limit(100); }, true);

  const DataFrame lookup = orders.select({col("id").alias("key"), col("qty").alias("other")});
  const DataFrame some =
      bench.wants("frame.join") ? materialized(lookup.filter(col("key") % 2 == 0)) : lookup;
  const DataFrame tags = orders.groupBy("tag").count();
  const DataFrame narrow = orders.select({"key", "id", "price"});
  time("join", [&] { return narrow.join(lookup, {"key"}); });
  for (const std::string how : {"left", "full", "semi", "anti"})
    time("join-" + how, [&] { return narrow.join(some, {"key"}, how); });
  if (bench.wants("frame.join-small")) materialized(tags);
  time("join-small", [&] { return orders.join(tags, {"tag"}); });

  if (bench.wants("frame.join-text")) {
    const DataFrame notes = materialized(orders.groupBy("note").count());
    time("join-text", [&] { return orders.select({"note", "id"}).join(notes, {"note"}); });
  }
  time("filter-text", [&] {
    return orders.filter(col("tag").isin({"tag-7", "tag-70", "tag-700"}) || col("note") < "b");
  });
  time("filter", [&] { return orders.filter(col("qty") < 20 && col("price") > 30); });
  time("dropna", [&] { return orders.dropna(); });
  time("sample", [&] { return orders.sample(false, 0.3); });
  time("randomSplit", [&] { return orders.randomSplit({0.8, 0.2})[0]; });
  time("withRowNumber", [&] { return narrow.withRowNumber("row"); });
  time("union", [&] { return (narrow.unionWith(narrow)).filter(col("key") % 2 == 0); });
}

}  // namespace

void timeFrames(const Bench& bench) {
  const auto count = [](const auto& rows) { return rows.count(); };
  bench.time(
      "csv.read", [&] { return materialized(readCsv(bench.sc, bench.file)); },
      [](const DataFrame& rows) { return digestOf(rows); });
  bench.time(
      "target.read", [&] { return materialized(readCsv(bench.sc, bench.file)); }, count);
  if (!bench.wants("frame.") && !bench.wants("csv.write") && !bench.wants("target.group")) return;
  const DataFrame table = materialized(readCsv(bench.sc, bench.file));
  for (const std::string key : {"district", "owner"})
    bench.time(
        "target.group/" + key,
        [&] {
          return materialized(table.groupBy(key).agg({avg("price"), functions::count()}));
        },
        count);

  const auto readBack = [&](const std::string& path) { return digestOf(readCsv(bench.sc, path)); };
  bench.time(
      "csv.write",
      [&] {
        table.writeCsv(bench.scratch + "/parts", {.overwrite = true});
        return bench.scratch + "/parts";
      },
      readBack);
  bench.time(
      "csv.write-file",
      [&] {
        writeCsvFile(table, bench.scratch + "/one.csv", {.overwrite = true});
        return bench.scratch + "/one.csv";
      },
      readBack);
  bench.time(
      "frame.describe", [&] { return table.summarize(); },
      [](const std::vector<ColumnSummary>& columns) {
        double sum = 0;
        for (const ColumnSummary& column : columns)
          sum += isNumeric(column.type) ? column.stddev.as<double>() : 0;
        return sum;
      });
  if (!table.schema().find("qty")) return;
  bench.time("frame.quantiles", [&] { return table.approxQuantile("price", {0.1, 0.5, 0.9})[1]; });
  bench.time(
      "frame.collect", [&] { return table.limit(100'000).collect(); },
      [](const auto& rows) { return rows.size(); });
  bench.time(
      "frame.rdd",
      [&] {
        return materialized(createDataFrame(
            table.select({"key", "tag"}).rdd<std::int64_t, std::string>(), {"a", "b"}));
      },
      count);
  timeKeyed(bench, table);
}

void timeExpressions(const Bench& bench) {
  if (!bench.wants("column.")) return;
  const DataFrame orders = materialized(readCsv(bench.sc, bench.file));
  const auto digest = [](const DataFrame& result) { return digestOf(result); };
  const auto time = [&](const std::string& name, std::vector<Column> columns,
                        const DataFrame& from) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i] = columns[i].alias(std::to_string(i));
    bench.time(
        "column." + name, [&] { return materialized(from.select(columns)); }, digest);
  };
  const Column key("key");
  const Column qty("qty");
  const Column price("price");
  const std::map<std::string, std::vector<Column>> families{
      {"arithmetic", {price * qty + 1.5, (key + qty) * 3 - 1, price / qty, key % 7}},
      {"logic",
       {(qty > 10 && price < 50) || key == 3, qty.between(5, 9), price.isNull(),
        qty.isin({1, 5, 9})}},
      {"when",
       {when(qty < 10, price).when(qty < 30, price * 2).otherwise(0.0), coalesce({price, lit(1.0)}),
        greatest({key, qty}), least({key, qty})}},
      {"when-text",
       {when(qty < 10, "few").when(qty < 30, "some").otherwise("many"),
        when(price > 30, col("tag")).otherwise(col("note"))}},
      {"double-to-text", {price.cast("string")}},
      {"math", {sqrt(price), log(price), exp(price / 1000), pow(price, 1.5), abs(price - 40)}},
      {"trigonometry", {sin(price), cos(price), atan2(price, qty)}},
      {"rounding", {round(price, 1), floor(price), ceil(price), signum(price - 40)}},
      {"to-text", {key.cast("string"), col("day").cast("string")}},
      {"case", {upper("note"), lower("note"), trim("note"), length("note")}},
      {"pieces", {substring("note", 3, 8), splitPart("note", " ", 2), replace("note", "a", "xy")}},
      {"search",
       {col("note").contains("ab"), col("note").startsWith("b"), col("note").like("%a_c%"),
        col("tag") == "tag-7"}},
      {"concat", {concat({"tag", "note"}), concatWs("/", {"tag", "note"})}},
      {"dates",
       {year("day"), month("day"), dayOfMonth("day"), dayOfWeek("day"), dateAdd("day", qty)}},
      {"udf", {udf([](std::int64_t a, std::int64_t b) { return a * b + 1; })(key, qty)}}};
  for (const auto& [name, columns] : families) time(name, columns, orders);
  if (bench.wants("column.from-text")) {
    time("from-text", {key.cast("long"), price.cast("double"), toDate("day")},
         materialized(
             orders.select({key.cast("string").alias("key"), price.cast("string").alias("price"),
                            col("day").cast("string").alias("day")})));
  }
  time("fillna", {price}, orders.fillna(0.0, {"price"}));
  time("replace", {qty}, orders.replace({{1, 100}, {2, 200}}, {"qty"}));
}

}  // namespace iskra::bench
