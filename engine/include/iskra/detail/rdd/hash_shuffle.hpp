#pragma once

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/rdd/shuffle.hpp"

namespace iskra::detail {

/// Maps hashes to buckets. To subdivide one of n buckets, multiply by n: what is left of the hash
/// is its position within that bucket.
struct Router {
  std::uint64_t multiplier;
  std::uint64_t count;

  std::size_t operator()(std::uint64_t hash) const { return scaleHash(hash * multiplier, count); }
};

/// Scatters a parent's partitions, one after another, and may merge rows on the way.
class Feeder {
 public:
  virtual ~Feeder() = default;

  virtual void feed(AnyStream rows, Router router, Scatter& scatter) = 0;
  /// Scatters what it has held back. The next partition, if any, is not the neighbour of the last.
  virtual void flush(Router /*router*/, Scatter& /*scatter*/) {}

  /// One that merges across partitions writes more or less as the ranks fall. It adds up here what
  /// its rows would take unmerged, by which buckets are then split.
  std::optional<std::int64_t> unmergedBytes;
};

/// How one parent's rows enter a hash shuffle.
struct HashInput {
  std::function<std::unique_ptr<Feeder>()> feeder;
  /// Scatters a bucket of what a feeder wrote.
  std::function<void(const Bucket&, Router, Scatter&)> split;
  /// How many buckets there are for each partition of the input. The first input decides.
  std::size_t bucketsPerSource = kBucketsPerSource;
};

HashInput unmergedInput(std::function<void(AnyStream, Router, Scatter&)> feed,
                        std::function<void(const Bucket&, Router, Scatter&)> split);

/// Decides when merging before a shuffle pays. Once it has not, rows pass through for a while.
class MergeTrial {
 public:
  /// A table with hardly a repeat at this size has too many keys to ever pay off.
  static constexpr std::size_t kTrialKeys = std::size_t{1} << 14;

  bool isMerging() const { return toPass_ == 0; }
  std::size_t toPass() const { return toPass_; }
  void passed(std::size_t rows) { toPass_ -= std::min(rows, toPass_); }

  void merged(std::size_t rows) { merged_ += rows; }

  /// Whether a table of so many keys is to be emptied now.
  bool ends(std::size_t keys, bool isFull) {
    constexpr std::size_t kPassedPerMerged = 64;
    if (!isFull && (keys < kTrialKeys || merged_ > keys + keys / 32)) return false;
    if (merged_ <= keys + keys / 2) toPass_ = kPassedPerMerged * merged_;
    merged_ = 0;
    return true;
  }

 private:
  std::size_t merged_ = 0;
  std::size_t toPass_ = 0;
};

/// The most that a table which merges before a shuffle may take. Unless merging is `exact`, in any
/// grouping, the budget must not have a say.
std::size_t mergeTableBytes(const Store& store, bool exact);

template <typename Pair>
void scatterByKey(Stream<Pair> rows, Router router, Scatter& scatter) {
  scatterRows(std::move(rows), scatter,
              [router](const Pair& row) { return router(hashKey(row.first)); });
}

/// An input whose pairs are shuffled as they are.
template <typename Pair>
HashInput plainInput() {
  return unmergedInput(
      [](AnyStream rows, Router router, Scatter& scatter) {
        scatterByKey(Stream<Pair>(std::move(rows)), router, scatter);
      },
      [](const Bucket& bucket, Router router, Scatter& scatter) {
        scatterByKey(bucket.read<Pair>(), router, scatter);
      });
}

/// A partition's buckets. Each batch is one bucket from each input, and they hold the same keys.
using BucketSets = Stream<const Bucket*>;

/// Collective: brings equal keys of all of `stage`'s parents together, and makes each partition of
/// the result with `finish`. A parent that is already partitioned that way stays where it is.
Plan planHashShuffle(Node& stage, int partitions, std::vector<HashInput> inputs,
                     std::function<AnyStream(BucketSets)> finish);

}  // namespace iskra::detail
