#pragma once

#include "iskra/detail/rdd/hash_shuffle.hpp"
#include "iskra/detail/rdd/key_table.hpp"
#include "iskra/detail/rdd/narrow.hpp"

/// Merging and grouping the values of each key.
namespace iskra::detail {

/// `target = merge(target, value)`, for a `merge` that returns the result or works in place.
template <typename C, typename Merge, typename V>
void mergeInto(C& target, const Merge& merge, const V& value) {
  if constexpr (!std::is_invocable_v<const Merge&, C&&, const V&>) {
    if constexpr (std::is_void_v<std::invoke_result_t<const Merge&, C&, const V&>>) {
      merge(target, value);
    } else {
      target = C(merge(target, value));
    }
  } else if constexpr (std::is_scalar_v<C>) {
    target = static_cast<C>(merge(C(target), value));
  } else {
    C merged(merge(std::move(target), value));  // `merge` may return its own argument.
    target = std::move(merged);
  }
}

/// A row's size, or a guess where measuring it would cost more than merging it.
template <typename Row>
std::size_t roughBytes(const Row& row) {
  constexpr std::size_t kGuess = 128;
  return sizeof(Row) + (Codec<Row>::kOpaque ? kGuess : heapBytes(row));
}

/// A table of merged values that knows when it is past a size.
template <typename K, typename C>
class Combiner : public KeyTable<K, C> {
 public:
  /// Merges rows into the table until it has `maxKeys` keys or is past `maxBytes`. Returns how many
  /// it merged, which does not depend on how the rows were cut into batches.
  template <typename V, typename Create, typename Merge>
  std::size_t add(std::span<const std::pair<K, V>> rows, const Create& create, const Merge& merge,
                  std::size_t maxKeys, std::size_t maxBytes) {
    auto find = std::optional(this->finder());
    full_ = false;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto& [key, value] = rows[i];
      const std::uint64_t hash = hashKey(key);
      if (auto* const entry = (*find)(key, hash)) [[likely]] {
        mergeInto(entry->second, merge, value);
        if constexpr (std::is_trivially_destructible_v<C>) continue;
      } else {
        this->insert(key, hash, create(value));
        find.emplace(this->finder());
      }
      full_ =
          this->entries().size() >= maxKeys || grewPast(maxBytes, sizeof(C) + roughBytes(rows[i]));
      if (full_) return i + 1;
    }
    return rows.size();
  }

  bool full() const { return full_; }

  void clear() {
    KeyTable<K, C>::clear();
    untilCheck_ = 0;
    full_ = false;
  }

 private:
  // Measuring takes a pass over the table, so it waits until enough has been added to matter.
  bool grewPast(std::size_t maxBytes, std::size_t added) {
    if (added < untilCheck_) {
      untilCheck_ -= added;
      return false;
    }
    const std::size_t bytes = this->measure();
    untilCheck_ = std::max(std::min(bytes, maxBytes / 8), kBatchBytes);
    return bytes > maxBytes;
  }

  std::size_t untilCheck_ = 0;
  bool full_ = false;
};

/// Whether merging gives the same in any grouping. Of a user's own function that cannot be known.
template <typename C, typename Merge>
inline constexpr bool kExactMerge = std::is_integral_v<C> && (std::is_same_v<Merge, std::plus<>> ||
                                                              std::is_same_v<Merge, std::plus<C>>);

/// Merges for as long as that pays: within a source partition or, if it is `Exact`, across them.
template <typename K, typename V, typename C, typename Create, typename Merge, bool Exact>
class CombiningFeeder final : public Feeder {
 public:
  CombiningFeeder(const Create& create, const Merge& merge, const Store& store)
      : create_(create), merge_(merge), maxBytes_(mergeTableBytes(store, Exact)) {
    if (Exact) unmergedBytes = 0;
  }

  void feed(AnyStream rows, Router router, Scatter& scatter) override {
    Stream<std::pair<K, V>> input(std::move(rows));
    Meter<std::pair<K, V>> meter;
    while (Batch<std::pair<K, V>> batch = input.next()) {
      if (Exact) meter.add(batch);
      while (batch) {
        const std::size_t done = trial_.isMerging() ? mergeSome(batch, router, scatter)
                                                    : passSome(batch, router, scatter);
        batch = batch.slice(done, batch.size());
      }
    }
    if (Exact) return void(*unmergedBytes += static_cast<std::int64_t>(meter.bytes()));
    flush(router, scatter);
    trial_ = {};
  }

  void flush(Router router, Scatter& scatter) override {
    if (table_.entries().empty()) return;
    scatter.add<std::pair<K, C>>(table_.entries(),
                                 [&](std::size_t i) { return router(table_.index().hash(i)); });
    table_.clear();
  }

 private:
  // The trial is judged only at fixed numbers of keys, so where batches end does not matter.
  std::size_t mergeSome(Batch<std::pair<K, V>> batch, Router router, Scatter& scatter) {
    constexpr std::size_t kMostKeys = std::size_t{1} << 19;
    const std::size_t maxKeys =
        table_.entries().size() < MergeTrial::kTrialKeys ? MergeTrial::kTrialKeys : kMostKeys;
    const std::size_t count = table_.template add<V>(batch, create_, merge_, maxKeys, maxBytes_);
    const std::size_t keys = table_.entries().size();
    trial_.merged(count);
    if (table_.full() && trial_.ends(keys, keys != MergeTrial::kTrialKeys)) flush(router, scatter);
    return count;
  }

  std::size_t passSome(Batch<std::pair<K, V>> batch, Router router, Scatter& scatter) {
    const std::size_t count = std::min(batch.size(), trial_.toPass());
    trial_.passed(count);
    scatter.add(
        count, [batch, router](std::size_t i) { return router(hashKey(batch[i].first)); },
        [&, batch](Writer& out, std::size_t i) {
          if constexpr (std::is_same_v<Create, std::identity>) {
            encode(out, batch[i]);
          } else {
            encode(out, batch[i].first);
            encode<C>(out, create_(batch[i].second));
          }
        });
    return count;
  }

  const Create& create_;
  const Merge& merge_;
  std::size_t maxBytes_;
  Combiner<K, C> table_;
  MergeTrial trial_;
};

template <typename K, typename V, typename C, typename Create, typename Merge>
void combineBucket(const Bucket& bucket, Combiner<K, C>& table, const Create& create,
                   const Merge& merge, const Store& store) {
  Stream<std::pair<K, V>> rows = bucket.read<std::pair<K, V>>();
  while (const auto batch = rows.next()) {
    table.template add<V>(batch, create, merge, KeyIndex::kAbsent, store.workingLimit());
    if (table.full()) {
      Store::failToFit(
          "the group of values of one key", store.workingLimit(),
          "merge the values with reduceByKey or aggregateByKey instead of listing them");
    }
  }
}

/// Merges each bucket, whose rows are `pair<K, V>`, into one entry a key.
template <typename K, typename V, typename C, typename Create, typename Merge>
Stream<std::pair<K, C>> combineBuckets(BucketSets sets, const Create& create, const Merge& merge,
                                       const Store& store) {
  Combiner<K, C> table;
  while (const auto set = sets.next()) {
    table.clear();
    combineBucket<K, V>(*set[0], table, create, merge, store);
    Stream<std::pair<K, C>> entries = streamOf(Batch<std::pair<K, C>>(table.entries(), true));
    while (const auto batch = entries.next()) co_yield batch;
  }
}

template <typename K, typename V, typename C, bool Exact, typename Create, typename MergeValue,
          typename MergeCombiners>
Node::Planner combinePlanner(Create create, MergeValue mergeValue, MergeCombiners mergeCombiners,
                             int partitions) {
  return [=](Node& stage) {
    HashInput input = plainInput<std::pair<K, C>>();
    input.feeder = [&] {
      return std::make_unique<CombiningFeeder<K, V, C, Create, MergeValue, Exact>>(
          create, mergeValue, stage.job().store());
    };
    return planHashShuffle(stage, partitions, {input}, [&](BucketSets sets) {
      static constexpr std::identity kAsItIs;
      return combineBuckets<K, C, C>(std::move(sets), kAsItIs, mergeCombiners, stage.job().store());
    });
  };
}

/// Lists cannot shrink, so they are made only after the shuffle.
template <typename K, typename V>
Node::Planner groupPlanner(int partitions) {
  return [=](Node& stage) {
    return planHashShuffle(
        stage, partitions, {plainInput<std::pair<K, V>>()}, [&](BucketSets sets) {
          static constexpr auto kStart = [](const V& value) { return std::vector<V>(1, value); };
          static constexpr auto kAppend = [](std::vector<V>& list, const V& value) {
            list.push_back(value);
          };
          return combineBuckets<K, V, std::vector<V>>(std::move(sets), kStart, kAppend,
                                                      stage.job().store());
        });
  };
}

template <typename V, typename W>
using Groups = std::pair<std::vector<V>, std::vector<W>>;

template <std::size_t Side, typename K, typename Lists>
void addToGroups(const Bucket& bucket, Combiner<K, Lists>& table, const Store& store) {
  using Value = typename std::tuple_element_t<Side, Lists>::value_type;
  const auto append = [](Lists& lists, const Value& value) {
    std::get<Side>(lists).push_back(value);
  };
  const auto start = [&](const Value& value) {
    Lists lists;
    append(lists, value);
    return lists;
  };
  combineBucket<K, Value>(bucket, table, start, append, store);
}

template <typename K, typename V, typename W>
Stream<std::pair<K, Groups<V, W>>> cogroupBuckets(BucketSets sets, const Store& store) {
  Combiner<K, Groups<V, W>> table;
  while (const auto set = sets.next()) {
    table.clear();
    addToGroups<0>(*set[0], table, store);
    addToGroups<1>(*set[1], table, store);
    auto entries = streamOf(Batch<std::pair<K, Groups<V, W>>>(table.entries(), true));
    while (const auto batch = entries.next()) co_yield batch;
  }
}

template <typename K, typename V, typename W>
Node::Planner cogroupPlanner(int partitions) {
  return [=](Node& stage) {
    return planHashShuffle(stage, partitions,
                           {plainInput<std::pair<K, V>>(), plainInput<std::pair<K, W>>()},
                           [&](BucketSets sets) {
                             return cogroupBuckets<K, V, W>(std::move(sets), stage.job().store());
                           });
  };
}

}  // namespace iskra::detail
