#pragma once

#include "iskra/detail/rdd/cache.hpp"
#include "iskra/detail/rdd/requirements.hpp"
#include "iskra/io/compression.hpp"
#include "iskra/rdd/statistics.hpp"

namespace iskra {

class Context;

struct SaveOptions {
  /// Replace an earlier output of Iskra's at the same path.
  bool overwrite = false;
  Compression compression = Compression::kNone;
};

using detail::Place;
using detail::Traits;

/// A lazy, ordered, partitioned collection. Copying one is cheap.
///
/// **Transformations** are local and lazy, and their functions run later: capture by value.
/// **Actions** are collective: every rank makes the same calls in the same order, and gets the same
/// result or the same `Error`. Nothing depends on the number of ranks or the memory budget.
///
/// A merging function returns the merged value, or takes its first argument as `T&` and updates it.
/// A `numPartitions` of 0 means "choose for me".
template <typename T>
class Rdd {
 public:
  using value_type = T;
  using Key = typename detail::PairParts<T>::Key;
  using Value = typename detail::PairParts<T>::Value;

  explicit Rdd(detail::NodePtr node) : node_(std::move(node)) {}

  // Within partitions.

  template <typename F>
  auto map(F f) const;
  template <typename F>
  Rdd filter(F keep) const;
  /// `f` returns a container, a range or an optional.
  template <typename F>
  auto flatMap(F f) const;
  /// `f` takes a `Stream<T>&` to iterate over, or a `std::vector<T>`, and returns a range.
  template <typename F>
  auto mapPartitions(F f) const;
  /// The same, with the partition's number as the first argument.
  template <typename F>
  auto mapPartitionsWithIndex(F f) const;
  /// The primitive behind these: `f(Stream<T>, Place)` returns a `Stream<U>`.
  template <typename F>
  auto mapStream(std::string name, Traits traits, F f) const;
  Rdd<std::vector<T>> glom() const;
  template <typename F>
  auto keyBy(F keyOf) const;

  // By position. These count their input, once; cache it first if it is costly.

  Rdd<std::pair<T, std::int64_t>> zipWithIndex() const;
  /// Needs equal totals, but not equal partitions.
  template <typename U>
  Rdd<std::pair<T, U>> zip(const Rdd<U>& other) const;
  /// Each row's fate depends on `seed` and its position alone.
  Rdd sample(bool withReplacement, double fraction, Seed seed = {}) const;
  /// Every row lands in exactly one part.
  std::vector<Rdd> randomSplit(const std::vector<double>& weights, Seed seed = {}) const;

  // Across partitions.

  /// Spark's `union`, which is a keyword in C++. Keeps duplicates and moves no data.
  Rdd unionWith(const Rdd& other) const;
  Rdd operator+(const Rdd& other) const { return unionWith(other); }
  Rdd distinct(int numPartitions = 0) const;
  /// Without duplicates.
  Rdd intersection(const Rdd& other, int numPartitions = 0) const;
  /// Keeps the duplicates of what remains.
  Rdd subtract(const Rdd& other, int numPartitions = 0) const;
  /// Sends `other` to every rank, so pass the smaller side.
  template <typename U>
  Rdd<std::pair<T, U>> cartesian(const Rdd<U>& other) const;
  /// Joins neighbouring partitions and keeps the order; only with `shuffle` can it add partitions.
  Rdd coalesce(int numPartitions, bool shuffle = false) const;
  Rdd repartition(int numPartitions) const;
  template <typename F>
  auto groupBy(F keyOf, int numPartitions = 0) const;
  /// Stable. Reads its input twice, first to sample keys.
  template <typename F>
  Rdd sortBy(F keyOf, bool ascending = true, int numPartitions = 0) const;

  // For an RDD of `std::pair<Key, Value>`.

  Rdd<Key> keys() const;
  Rdd<Value> values() const;
  template <typename F>
  auto mapValues(F f) const;
  template <typename F>
  auto flatMapValues(F f) const;
  /// Every key must be in `fractions`.
  Rdd sampleByKey(bool withReplacement, const std::map<Key, double>& fractions,
                  Seed seed = {}) const;
  /// By the hash of the key. Later operations by key on the result need no shuffle.
  Rdd partitionBy(int numPartitions) const;
  /// By `partitionOf(key)`, modulo `numPartitions`.
  template <typename F>
  Rdd partitionBy(int numPartitions, F partitionOf) const;
  /// Values merge in order, before the shuffle too, so prefer these four to `groupByKey`.
  template <typename Create, typename MergeValue, typename MergeCombiners>
  auto combineByKey(Create create, MergeValue mergeValue, MergeCombiners mergeCombiners,
                    int numPartitions = 0) const;
  template <typename F>
  Rdd reduceByKey(F merge, int numPartitions = 0) const;
  template <typename F>
  Rdd foldByKey(Value zero, F merge, int numPartitions = 0) const;
  template <typename U, typename SeqOp, typename CombOp>
  Rdd<std::pair<Key, U>> aggregateByKey(U zero, SeqOp seqOp, CombOp combOp,
                                        int numPartitions = 0) const;
  /// Each group keeps its order, and must fit in memory.
  Rdd<std::pair<Key, std::vector<Value>>> groupByKey(int numPartitions = 0) const;
  /// Gives `pair<Key, pair<vector<Value>, vector<W>>>`.
  template <typename W>
  auto cogroup(const Rdd<std::pair<Key, W>>& other, int numPartitions = 0) const;
  /// Gives `pair<Key, pair<Value, W>>`; in the outer joins, a side that may be missing is optional.
  template <typename W>
  auto join(const Rdd<std::pair<Key, W>>& other, int numPartitions = 0) const;
  template <typename W>
  auto leftOuterJoin(const Rdd<std::pair<Key, W>>& other, int numPartitions = 0) const;
  template <typename W>
  auto rightOuterJoin(const Rdd<std::pair<Key, W>>& other, int numPartitions = 0) const;
  template <typename W>
  auto fullOuterJoin(const Rdd<std::pair<Key, W>>& other, int numPartitions = 0) const;
  template <typename W>
  Rdd subtractByKey(const Rdd<std::pair<Key, W>>& other, int numPartitions = 0) const;
  Rdd sortByKey(bool ascending = true, int numPartitions = 0) const;

  // Keeping results. These act on this RDD and all its copies; call them on every rank.

  /// Keeps each partition once it is computed: in memory, and on disk past the budget.
  Rdd cache() const;
  Rdd persist() const { return cache(); }
  /// In a loop that caches each round, every fourth replaces its lineage, so that older rounds can
  /// go. This moves such a round to disk, where it stays while an RDD depends on it.
  Rdd unpersist() const;
  bool isCached() const { return node_->cached(); }
  /// Collective: computes the rows now and saves them in the checkpoint folder, so that a job that
  /// starts again skips their lineage. Without a folder, it computes and caches them.
  Rdd checkpoint() const;
  bool isCheckpointed() const { return node_->checkpointed(); }

  // Actions. Those that need an element throw `Error` on an empty RDD.

  std::int64_t count() const { return node_->count(); }
  bool isEmpty() const;
  T first() const;
  std::vector<T> take(std::int64_t count) const;
  /// Throws `Error`, before gathering anything, if the result is larger than the memory budget.
  std::vector<T> collect() const;
  /// The same, but other ranks than 0 get an empty vector.
  std::vector<T> collectToRoot() const;
  /// Exactly `count` rows in random order, or all of them if there are fewer.
  std::vector<T> takeSample(bool withReplacement, std::int64_t count, Seed seed = {}) const;
  /// The least rows in ascending order; `top` gives the greatest, descending. Ties keep their
  /// order.
  template <typename F = std::identity>
  std::vector<T> takeOrdered(std::int64_t count, F keyOf = {}) const;
  template <typename F = std::identity>
  std::vector<T> top(std::int64_t count, F keyOf = {}) const;
  template <typename F = std::identity>
  T min(F keyOf = {}) const;
  template <typename F = std::identity>
  T max(F keyOf = {}) const;

  template <typename F>
  T reduce(F merge) const;
  /// As in Spark, `zero` starts every partition and the final merge.
  template <typename F>
  T fold(T zero, F merge) const;
  template <typename U, typename SeqOp, typename CombOp>
  U aggregate(U zero, SeqOp seqOp, CombOp combOp) const;
  /// Results always merge in a tree, so `depth` is only checked.
  template <typename U, typename SeqOp, typename CombOp>
  U treeAggregate(U zero, SeqOp seqOp, CombOp combOp, int depth = 2) const;
  /// The primitive behind these: merges `summarize(Stream<T>)` of all partitions, in a fixed order.
  template <typename Summarize, typename Merge>
  auto reducePartitions(std::string_view action, Summarize summarize, Merge merge) const;

  /// Integers give a 64-bit integer, or an `Error` if the sum does not fit; others give a double.
  auto sum() const;
  double mean() const;
  double variance() const { return stats().variance(); }
  double stdev() const { return stats().stdev(); }
  StatCounter stats() const;
  /// Equal buckets from the least value to the greatest. NaN is left out.
  Histogram histogram(int buckets) const;
  std::vector<std::int64_t> histogram(const std::vector<double>& edges) const;

  /// The last value of a repeated key wins.
  std::map<Key, Value> collectAsMap() const;
  std::map<Key, std::int64_t> countByKey() const;
  std::map<T, std::int64_t> countByValue() const;
  std::vector<Value> lookup(const Key& key) const;

  /// Runs `f` for each element, on the rank that holds it.
  template <typename F>
  void foreach (F f) const;
  /// The same for each partition, given as a `Stream<T>&`, in order on each rank.
  template <typename F>
  void foreachPartition(F f) const;

  /// Writes a folder with one file a partition, which appears complete or not at all.
  void saveAsTextFile(const std::string& folder, SaveOptions options = {}) const;
  /// The same in binary, for `Context::objectFile`.
  void saveAsObjectFile(const std::string& folder, SaveOptions options = {}) const;

  /// Collective: the count can depend on the data, so this runs the lineage's shuffles.
  int getNumPartitions() const { return node_->layout().size(); }

  // Local.

  std::string toDebugString() const { return node_->lineage()->describe(); }
  Context context() const;
  const detail::NodePtr& node() const { return node_; }

 private:
  template <typename>
  friend class Rdd;

  template <typename U, typename Make>
  Rdd<U> mapRows(std::string name, Traits traits, Make make) const;
  template <typename U>
  Rdd<U> derive(std::string name, std::vector<detail::NodePtr> others,
                detail::Node::Planner planner, int numPartitions = 0) const;
  template <typename Rule, typename W>
  auto joinWith(std::string name, const Rdd<std::pair<Key, W>>& other, int numPartitions) const;
  template <typename C, bool Exact = false, typename Create, typename MergeValue,
            typename MergeCombiners>
  Rdd<std::pair<Key, C>> combine(std::string name, Create create, MergeValue mergeValue,
                                 MergeCombiners mergeCombiners, int numPartitions) const;
  template <typename F>
  std::vector<T> extremes(std::string_view action, std::int64_t count, F keyOf, bool least) const;
  Rdd<std::pair<T, std::monostate>> asKeys() const;
  detail::NodePtr asDoubles() const;

  detail::NodePtr node_;
};

}  // namespace iskra
