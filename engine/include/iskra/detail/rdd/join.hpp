#pragma once

#include "iskra/detail/rdd/gather.hpp"

/// The hash join behind every join and subtraction.
namespace iskra::detail {

/// A side this small is sent to every rank, and the other side stays where it is.
inline constexpr std::size_t kBroadcastBytes = std::size_t{4} << 20;

/// Collective: all rows on every rank, if they are that small.
template <typename T>
std::optional<std::vector<T>> gatherIfSmall(Node& node) {
  std::vector<T> rows;
  bool small = false;
  node.job().lookAhead([&] {
    return small = gatherRows(node, {"join", 0, node.layout().size(), kBroadcastBytes}, rows);
  });
  return small ? std::optional(std::move(rows)) : std::nullopt;
}

/// Throws `Error` if a join's table is too large.
void checkJoinFits(std::size_t bytes, std::size_t rows, const Store& store);

/// Which rows a join gives, and as what.
template <typename K, typename V, typename W, bool KeepLeft, bool KeepRight>
struct PairJoin {
  static constexpr bool kMatches = true, kKeepLeft = KeepLeft, kKeepRight = KeepRight;
  using Left = std::conditional_t<KeepRight, std::optional<V>, V>;
  using Right = std::conditional_t<KeepLeft, std::optional<W>, W>;
  using Row = std::pair<K, std::pair<Left, Right>>;

  static Row make(const K& key, const V* left, const W* right) {
    return {key, {side<Left>(left), side<Right>(right)}};
  }

 private:
  template <typename Side, typename Value>
  static Side side(const Value* value) {
    if constexpr (std::is_same_v<Side, Value>) {
      return *value;
    } else {
      return value != nullptr ? Side(std::in_place, *value) : Side();
    }
  }
};

/// Only the left rows that have no match.
template <typename K, typename V>
struct AntiJoin {
  static constexpr bool kMatches = false, kKeepLeft = true, kKeepRight = false;
  using Row = std::pair<K, V>;

  static Row make(const K& key, const V* left, const std::monostate*) { return {key, *left}; }
};

/// `Rule` with its sides exchanged.
template <typename Rule>
struct Mirrored {
  static constexpr bool kMatches = Rule::kMatches;
  static constexpr bool kKeepLeft = Rule::kKeepRight, kKeepRight = Rule::kKeepLeft;
  using Row = typename Rule::Row;

  static Row make(const auto& key, const auto* left, const auto* right) {
    return Rule::make(key, right, left);
  }
};

/// The right side of a join: each key's values, chained in their order.
template <typename K, typename W>
struct JoinTable {
  static constexpr std::uint32_t kEnd = KeyIndex::kAbsent;
  struct Chain {
    std::uint32_t first;
    std::uint32_t last;
  };
  struct Link {
    W value;
    std::uint32_t next;
  };

  KeyTable<K, Chain> keys;
  Buffer<Link> links;

  void build(Stream<std::pair<K, W>> rows, std::size_t expected, bool keepValues,
             const Store& store) {
    keys.clear(std::min(expected, kBucketBytes / sizeof(std::pair<K, W>)));
    links.clear();
    Meter<std::pair<K, W>> meter;
    while (const auto batch = rows.next()) {
      if (keepValues) meter.add(batch);
      checkJoinFits(meter.bytes(), links.size() + batch.size(), store);
      for (const auto& [key, value] : batch) add(key, value, keepValues);
    }
  }

  void add(const K& key, const W& value, bool keepValues) {
    const auto position = static_cast<std::uint32_t>(links.size());
    const std::uint64_t hash = hashKey(key);
    auto* const entry = keys.finder()(key, hash);
    if (entry == nullptr) keys.insert(key, hash, {position, position});
    if (!keepValues) return;
    links.emplace(Link{value, kEnd});
    if (entry != nullptr) links[std::exchange(entry->second.last, position)].next = position;
  }
};

/// Looks left rows up in a table. One row can have more matches than fit in a batch.
template <typename Rule, typename K, typename V, typename W>
class Prober {
 public:
  using Table = JoinTable<K, W>;

  explicit Prober(const Table& table)
      : table_(table), matched_(Rule::kKeepRight ? table.keys.entries().size() : 0, false) {}

  /// Fills `out`, and returns how many of `rows` are finished.
  std::size_t probe(std::span<const std::pair<K, V>> rows, BatchBuilder<typename Rule::Row>& out) {
    const auto find = table_.keys.finder();
    std::uint32_t link = std::exchange(resumeAt_, Table::kEnd);
    std::size_t done = 0;
    for (; done < rows.size() && !out.full(); ++done) {
      const auto& [key, value] = rows[done];
      if (link == Table::kEnd) {
        const auto* const entry = find(key, hashKey(key));
        if (entry == nullptr) {
          ++misses_;
          if constexpr (Rule::kKeepLeft) out.emplace(Rule::make(key, &value, kNoRight));
          continue;
        }
        if constexpr (Rule::kKeepRight) {
          matched_[static_cast<std::size_t>(entry - table_.keys.entries().data())] = true;
        }
        if constexpr (!Rule::kMatches) continue;
        link = entry->second.first;
      }
      do {
        out.emplace(Rule::make(key, &value, &table_.links[link].value));
        link = table_.links[link].next;
      } while (link != Table::kEnd && !out.full());
      if (link != Table::kEnd) break;
    }
    resumeAt_ = link;
    return done;
  }

  Stream<typename Rule::Row> run(Stream<std::pair<K, V>> left) {
    BatchBuilder<typename Rule::Row> out;
    while (auto batch = left.next()) {
      if constexpr (!Rule::kKeepLeft && std::is_integral_v<K>) batch = withoutMisses(batch);
      for (; batch; out.clear()) {
        batch = batch.slice(probe(batch, out), batch.size());
        co_yield out.batch();
      }
    }
    if constexpr (Rule::kKeepRight) {
      for (std::size_t id = 0; id < matched_.size(); ++id) {
        const auto& entry = table_.keys.entries()[id];
        std::uint32_t link = matched_[id] ? Table::kEnd : entry.second.first;
        for (; link != Table::kEnd; link = table_.links[link].next) {
          out.emplace(Rule::make(entry.first, kNoLeft, &table_.links[link].value));
          if (!out.full()) continue;
          co_yield out.batch();
          out.clear();
        }
      }
      co_yield out.batch();
    }
  }

 private:
  /// Where many rows have no match, finding which takes no branch that would be guessed wrong.
  Batch<std::pair<K, V>> withoutMisses(Batch<std::pair<K, V>> rows) {
    const bool missesAreCommon = misses_ > seen_ / 8;
    seen_ += rows.size();
    if (!missesAreCommon || table_.keys.entries().empty()) return rows;
    const auto hasMatch = [view = table_.keys.index().view(),
                           entries = table_.keys.entries().data()](const std::pair<K, V>& row) {
      const auto difference = [&](std::size_t id) {
        return orderedWord(entries[id].first) ^ orderedWord(row.first);
      };
      return view.findUnlikely(hashKey(row.first), difference) != KeyIndex::kAbsent;
    };
    const Batch<std::pair<K, V>> hits = select(rows, hasMatch, positions_, hits_);
    misses_ += rows.size() - hits.size();
    return hits;
  }

  static constexpr const V* kNoLeft = nullptr;
  static constexpr const W* kNoRight = nullptr;

  const Table& table_;
  Buffer<bool> matched_;
  std::uint32_t resumeAt_ = Table::kEnd;
  std::size_t seen_ = 0;
  std::size_t misses_ = 0;
  Buffer<std::uint32_t> positions_;
  Buffer<std::pair<K, V>> hits_;
};

template <typename Rule, typename K, typename V, typename W>
Stream<typename Rule::Row> probeTable(Stream<std::pair<K, V>> left, const JoinTable<K, W>& table) {
  Prober<Rule, K, V, W> prober(table);
  auto rows = prober.run(std::move(left));
  while (const auto batch = rows.next()) co_yield batch;
}

template <typename Rule, typename K, typename V, typename W>
Stream<typename Rule::Row> joinBucket(const Bucket& left, const Bucket& right,
                                      JoinTable<K, W>& table, const Store& store) {
  table.build(right.read<std::pair<K, W>>(), right.rows, Rule::kMatches, store);
  return probeTable<Rule>(left.read<std::pair<K, V>>(), table);
}

/// The smaller side of each bucket makes the table, so one side may have a key of any size.
template <typename Rule, typename K, typename V, typename W>
Stream<typename Rule::Row> joinBuckets(BucketSets sets, const Store& store) {
  JoinTable<K, V> leftTable;
  JoinTable<K, W> rightTable;
  const auto join = [&](const Bucket& left, const Bucket& right) {
    if constexpr (Rule::kMatches) {
      if (left.bytes < right.bytes) {
        return joinBucket<Mirrored<Rule>, K, W, V>(right, left, leftTable, store);
      }
    }
    return joinBucket<Rule, K, V, W>(left, right, rightTable, store);
  };
  while (const auto set = sets.next()) {
    auto rows = join(*set[0], *set[1]);
    while (const auto batch = rows.next()) co_yield batch;
  }
}

/// Collective: a plan that joins `left` in place, if `right` turns out to be small.
template <typename Rule, typename K, typename V, typename W>
std::optional<Plan> planBroadcastJoin(Node& left, Node& right) {
  const auto rows = gatherIfSmall<std::pair<K, W>>(right);
  if (!rows) return std::nullopt;
  const auto table = std::make_shared<JoinTable<K, W>>();
  left.job().runLocal(right.call("join"), [&] {
    table->build(streamOf(Batch<std::pair<K, W>>(*rows)), rows->size(), Rule::kMatches,
                 left.job().store());
  });
  return Plan{left.plan().layout,
              [&left, table](int partition) {
                return probeTable<Rule>(Stream<std::pair<K, V>>(left.read(partition)), *table);
              },
              left.plan().hashPartitioned};
}

/// Whether a join of `stage`'s parents can do without a shuffle or a broadcast.
bool coPartitioned(Node& stage);

template <typename Rule, typename K, typename V, typename W>
Node::Planner joinPlanner(int partitions) {
  return [=](Node& stage) {
    // A side whose unmatched rows are wanted cannot be broadcast: no rank would know which they
    // are.
    if (partitions == 0 && !coPartitioned(stage)) {
      Node& left = stage.parent(0);
      Node& right = stage.parent(1);
      if constexpr (!Rule::kKeepRight) {
        if (auto plan = planBroadcastJoin<Rule, K, V, W>(left, right)) return *plan;
      }
      if constexpr (!Rule::kKeepLeft) {
        if (auto plan = planBroadcastJoin<Mirrored<Rule>, K, W, V>(right, left)) return *plan;
      }
    }
    return planHashShuffle(
        stage, partitions, {plainInput<std::pair<K, V>>(), plainInput<std::pair<K, W>>()},
        [&](BucketSets sets) {
          return joinBuckets<Rule, K, V, W>(std::move(sets), stage.job().store());
        });
  };
}

}  // namespace iskra::detail
