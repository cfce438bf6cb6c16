#pragma once

#include <numeric>
#include <random>

#include "support/property.hpp"

/// Random chains of operations, run on the engine and on a plain serial model.
namespace iskra::test {

/// `Domain` gives `Key`, `Value`, `key(int)`, `value(int)` and an associative `merge`.
template <typename Domain>
class Chain {
 public:
  using K = typename Domain::Key;
  using V = typename Domain::Value;
  using Row = std::pair<K, V>;
  using Rows = std::vector<Row>;

  /// The model checks each step from the engine's own input to it, so where Spark promises no
  /// order, later steps that depend on order can still be checked exactly.
  static void check(unsigned seed) {
    std::mt19937 random(seed);
    const std::array<const Context*, 3> contexts{&alone(), &sc(), &starved()};
    const Rows start = randomRows(random);
    const int partitions = static_cast<int>(random() % 9);
    std::vector<Rdd<Row>> rdds;
    rdds.reserve(contexts.size());
    for (const Context* context : contexts) rdds.push_back(context->parallelize(start, partitions));
    Rows input = start;
    for (int length = 0; length < 6 && input.size() < 5000; ++length) {
      const Step step{static_cast<Kind>(random() % kKinds), randomRows(random),
                      static_cast<int>(random() % 6)};
      RC_LOG() << "step " << step.kind << " on " << input.size() << " rows\n";
      for (Rdd<Row>& rdd : rdds) rdd = apply(step, rdd);
      const Rows output = rdds[0].collect();
      const Rows expected = model(step, input);
      RC_ASSERT((step.kind < kFirstUnordered ? output == expected
                                             : Domain::same(sorted(output), sorted(expected))));
      for (const Rdd<Row>& rdd : rdds) {
        RC_ASSERT(rdd.collect() == output);
        RC_ASSERT(rdd.values().fold(V(), Domain::merge) ==
                  rdds[0].values().fold(V(), Domain::merge));
      }
      input = output;
    }
  }

 private:
  enum Kind {
    kFilter,
    kCache,
    kDouble,
    kUnion,
    kCoalesce,
    kSortByKey,
    kSortByValue,
    kZip,
    kFirstUnordered,
    kRepartition = kFirstUnordered,
    kPartitionBy,
    kDistinct,
    kIntersection,
    kSubtract,
    kSubtractByKey,
    kReduce,
    kAggregate,
    kGroup,
    kCogroup,
    kJoin,
    kLeftJoin,
    kRightJoin,
    kFullJoin,
    kKinds
  };
  struct Step {
    Kind kind;
    Rows other;
    int partitions;
  };

  static Rows randomRows(std::mt19937& random) {
    Rows rows(random() % 8 == 0 ? 0 : random() % 150);
    const unsigned keys = 1 + static_cast<unsigned>(random() % 60);
    for (Row& row : rows) {
      row.first = Domain::key(static_cast<int>(random() % keys));
      row.second = Domain::value(static_cast<int>(random() % 12));
    }
    return rows;
  }

  static bool keep(const Row& row) { return row.second < Domain::value(7); }
  static V mergeAll(const std::vector<V>& values) {
    return std::accumulate(values.begin(), values.end(), V(), Domain::merge);
  }
  static V mergeSides(const std::optional<V>& a, const std::optional<V>& b) {
    return Domain::merge(a.value_or(Domain::value(20)), b.value_or(Domain::value(21)));
  }

  static Rdd<Row> apply(const Step& step, const Rdd<Row>& rdd) {
    const Rdd<Row> other = rdd.context().parallelize(step.other);
    const int parts = step.partitions;
    const auto sides = [](const auto& both) { return mergeSides(both.first, both.second); };
    switch (step.kind) {
      case kFilter: return rdd.filter(keep);
      case kCache: return rdd.cache();
      case kDouble: return rdd.flatMapValues([](const V& value) { return std::array{value, V()}; });
      case kUnion: return other + rdd;
      case kCoalesce: return rdd.coalesce(parts + 1);
      case kSortByKey: return rdd.sortByKey(true, parts);
      case kSortByValue: return rdd.sortBy([](const Row& row) { return row.second; }, false, parts);
      case kZip: return rdd.keys().zip(rdd.values().coalesce(parts + 1));
      case kRepartition: return rdd.repartition(parts + 1);
      case kPartitionBy: return rdd.partitionBy(parts + 1);
      case kDistinct: return rdd.distinct(parts);
      case kIntersection: return rdd.intersection(other, parts);
      case kSubtract: return rdd.subtract(other, parts);
      case kSubtractByKey: return rdd.subtractByKey(other, parts);
      case kReduce: return rdd.reduceByKey(Domain::merge, parts);
      case kAggregate: return rdd.foldByKey(V(), Domain::merge, parts);
      case kGroup: return rdd.groupByKey(parts).mapValues(mergeAll);
      case kCogroup:
        return rdd.cogroup(other, parts).mapValues([](const auto& both) {
          return Domain::merge(mergeAll(both.first), mergeAll(both.second));
        });
      case kJoin: return rdd.join(other, parts).mapValues(sides);
      case kLeftJoin: return rdd.leftOuterJoin(other, parts).mapValues(sides);
      case kRightJoin: return rdd.rightOuterJoin(other, parts).mapValues(sides);
      default: return rdd.fullOuterJoin(other, parts).mapValues(sides);
    }
  }

  static Rows model(const Step& step, Rows rows) {
    const auto inOther = [&](const Row& row) { return std::ranges::count(step.other, row) > 0; };
    Rows result;
    switch (step.kind) {
      case kFilter: std::erase_if(rows, std::not_fn(keep)); break;
      case kDouble:
        for (const Row& row : rows) result.insert(result.end(), {row, {row.first, V()}});
        return result;
      case kUnion: rows.insert(rows.begin(), step.other.begin(), step.other.end()); break;
      case kSortByKey: std::ranges::stable_sort(rows, std::less(), &Row::first); break;
      case kSortByValue: std::ranges::stable_sort(rows, std::greater(), &Row::second); break;
      case kIntersection: std::erase_if(rows, std::not_fn(inOther)); [[fallthrough]];
      case kDistinct:
        rows = sorted(rows);
        rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
        break;
      case kSubtract: std::erase_if(rows, inOther); break;
      default: return step.kind >= kSubtractByKey ? modelByKey(step, rows) : rows;
    }
    return rows;
  }

  static Rows modelByKey(const Step& step, const Rows& rows) {
    std::map<K, std::pair<std::vector<V>, std::vector<V>>> groups;
    for (const auto& [key, value] : rows) groups[key].first.push_back(value);
    for (const auto& [key, value] : step.other) groups[key].second.push_back(value);
    Rows result;
    for (const auto& [key, both] : groups) {
      const auto& [left, right] = both;
      if (step.kind == kCogroup) {
        result.emplace_back(key, Domain::merge(mergeAll(left), mergeAll(right)));
      } else if (step.kind == kSubtractByKey) {
        for (std::size_t i = 0; right.empty() && i < left.size(); ++i)
          result.emplace_back(key, left[i]);
      } else if (step.kind < kJoin) {
        if (!left.empty()) result.emplace_back(key, mergeAll(left));
      } else {
        std::vector<std::optional<V>> as(left.begin(), left.end());
        std::vector<std::optional<V>> bs(right.begin(), right.end());
        if (as.empty() && (step.kind == kRightJoin || step.kind == kFullJoin)) as.emplace_back();
        if (bs.empty() && (step.kind == kLeftJoin || step.kind == kFullJoin)) bs.emplace_back();
        for (const auto& a : as) {
          for (const auto& b : bs) result.emplace_back(key, mergeSides(a, b));
        }
      }
    }
    return result;
  }
};

}  // namespace iskra::test
