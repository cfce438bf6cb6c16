// RDD operations: on the keys and quantities of a table of orders, and on generated pairs.
#include "bench.hpp"

namespace iskra::bench {
namespace {

using std::int64_t;
using Pair = std::pair<int64_t, int64_t>;

double cellsOf(const auto& value) {
  using T = std::remove_cvref_t<decltype(value)>;
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(value);
  } else if constexpr (detail::kIsA<T, std::pair>) {
    return cellsOf(value.first) + cellsOf(value.second);
  } else if constexpr (detail::kIsA<T, std::optional>) {
    return value ? cellsOf(*value) : 0;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return static_cast<double>(value.size());
  } else {
    double sum = 0;
    for (const auto& element : value) sum += cellsOf(element);
    return sum;
  }
}

/// As `digestOf`, for an RDD or a container.
constexpr auto kDigest = [](const auto& rows) {
  if constexpr (requires { rows.node(); }) {
    return rows.map([](const auto& row) { return 1 + cellsOf(row); }).sum();
  } else {
    return static_cast<double>(rows.size()) + cellsOf(rows);
  }
};

void timeActions(const Bench& bench, const Rdd<Pair>& pairs) {
  const auto keys = materialized(pairs.keys());
  const auto values = materialized(pairs.values());
  bench.time("rdd.sum", [&] { return keys.sum(); });
  bench.time("rdd.reduce",
             [&] { return keys.reduce([](int64_t a, int64_t b) { return std::max(a, b); }); });
  bench.time("rdd.min", [&] { return keys.min(); });
  bench.time("rdd.stats", [&] { return keys.stats().stdev(); });
  bench.time("rdd.histogram", [&] {
    return values.histogram(std::vector<double>{0, 10.5, 20.5, 30.5, 99})[1];
  });
  bench.time(
      "rdd.top", [&] { return keys.top(100); }, kDigest);
  bench.time(
      "rdd.countByValue", [&] { return values.countByValue(); }, kDigest);
  bench.time(
      "rdd.lookup", [&] { return pairs.lookup(5); }, kDigest);
  bench.time("rdd.takeSample", [&] { return values.takeSample(false, 500).size(); });
  bench.time(
      "rdd.collect", [&] { return pairs.collect(); }, kDigest);
  const std::string folder = bench.scratch + "/rdd";
  const auto lines = [&](bool) { return bench.sc.textFile(folder).count(); };
  bench.time(
      "rdd.saveAsTextFile", [&] { return keys.saveAsTextFile(folder, {.overwrite = true}), true; },
      lines);
  bench.time(
      "rdd.objectFile",
      [&] {
        pairs.saveAsObjectFile(folder, {.overwrite = true});
        return materialized(bench.sc.objectFile<Pair>(folder));
      },
      kDigest);
}

std::uint64_t splitMix(int64_t row) {
  std::uint64_t z = static_cast<std::uint64_t>(row) + 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31);
}

}  // namespace

void timeRdds(const Bench& bench) {
  if (!bench.wants("rdd.")) return;
  const auto time = [&](const std::string& name, const auto& query) {
    bench.time(
        "rdd." + name, [&] { return materialized(query()); }, kDigest);
  };
  time("textFile", [&] {
    return bench.sc.textFile(bench.file).map([](const std::string& line) { return line.size(); });
  });

  const DataFrame orders = readCsv(bench.sc, bench.file);
  const auto pairsOf = [&]<typename K>(const std::string& key, K) {
    return materialized(orders.select({key, "qty"}).rdd<K, int64_t>().map([](const auto& row) {
      return std::pair(std::get<0>(row), std::get<1>(row));
    }));
  };
  if (bench.wants("rdd.text-")) {
    const auto notes = pairsOf("note", std::string());
    time("text-reduceByKey", [&] { return notes.reduceByKey(std::plus()); });
    time("text-sortByKey", [&] { return notes.sortByKey(); });
    time("text-wordCount", [&] {
      return notes
          .flatMap([](const auto& row) {
            return std::views::split(row.first, ' ') | std::views::transform([](auto word) {
                     return std::pair(std::string(word.begin(), word.end()), int64_t{1});
                   });
          })
          .reduceByKey(std::plus());
    });
  }
  const Rdd<Pair> pairs = pairsOf("key", int64_t());
  const Rdd<Pair> some =
      materialized(pairsOf("id", int64_t()).filter([](Pair row) { return row.first % 2 == 0; }));
  time("map", [&] { return pairs.map([](Pair row) { return row.first * row.second + 1; }); });
  time("filter", [&] { return pairs.filter([](Pair row) { return row.second < 20; }); });
  time("flatMap", [&] {
    return pairs.flatMap([](Pair row) { return std::array{row.first, row.second}; });
  });
  time("zip", [&] { return pairs.keys().zip(pairs.values()); });
  time("zipWithIndex", [&] { return pairs.zipWithIndex(); });
  time("sample", [&] { return pairs.sample(false, 0.3); });
  time("union", [&] { return pairs + some; });
  time("coalesce", [&] { return pairs.coalesce(2); });
  time("repartition", [&] { return pairs.repartition(64); });
  time("partitionBy", [&] { return pairs.partitionBy(64); });
  time("cartesian", [&] { return some.values().cartesian(bench.sc.range(4)); });
  time("distinct", [&] { return pairs.keys().distinct(); });
  time("intersection", [&] { return pairs.keys().intersection(some.keys()); });
  time("subtractByKey", [&] { return pairs.subtractByKey(some); });
  time("reduceByKey", [&] { return pairs.reduceByKey(std::plus()); });
  time("reduceByKey-100k", [&] {
    return pairs.map([](Pair row) { return Pair(row.first % 100'000, row.second); })
        .reduceByKey(std::plus());
  });
  time("aggregateByKey", [&] {
    return pairs.aggregateByKey(
        Pair(), [](Pair sum, int64_t x) { return Pair(sum.first + x, sum.second + 1); },
        [](Pair a, Pair b) { return Pair(a.first + b.first, a.second + b.second); });
  });
  time("groupByKey", [&] { return pairs.groupByKey(); });
  time("cogroup", [&] { return pairs.cogroup(some); });
  time("join", [&] { return pairs.join(some); });
  time("fullOuterJoin", [&] { return pairs.fullOuterJoin(some); });
  time("sortByKey", [&] { return pairs.sortByKey(); });
  timeActions(bench, pairs);
}

// The pairs of the shared peers.py.
void timeGeneratedPairs(const Bench& bench) {
  constexpr int64_t kRows = 50'000'000;
  constexpr int64_t kJoinRows = 10'000'000;
  const auto pairs = [&](int64_t rows, std::uint64_t keys, int64_t step = 1) {
    return materialized(bench.sc.range(rows).keyBy([=](int64_t row) {
      return keys > 0 ? splitMix(row) % keys : splitMix(row * step % rows);
    }));
  };
  const auto count = [](const auto& result) { return result.count(); };
  for (const std::string& job : bench.jobs) {
    if (job.starts_with("target.reduce/")) {
      const auto rows = pairs(kRows, std::stoul(job.substr(job.find('/') + 1)));
      bench.time(
          job, [&] { return materialized(rows.reduceByKey(std::plus())); }, count);
    } else if (job == "target.sort") {
      const auto rows = pairs(kRows, 0);
      bench.time(
          job, [&] { return materialized(rows.sortByKey()); }, count);
    } else if (job == "target.join") {
      constexpr int64_t kPrime = 2'654'435'761;
      const std::array sides{pairs(kJoinRows, 0), pairs(kJoinRows, 0, kPrime)};
      bench.time(
          job, [&] { return materialized(sides[0].join(sides[1])); }, count);
    }
  }
}

}  // namespace iskra::bench
