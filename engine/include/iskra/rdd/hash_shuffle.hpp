#pragma once

#include "iskra/base/key.hpp"
#include "iskra/rdd/shuffle.hpp"

namespace iskra::detail {

/// Maps hashes to buckets. To subdivide one of n buckets, multiply by n: what is left of the hash
/// is its position within that bucket.
struct Router {
  std::uint64_t multiplier;
  std::uint64_t count;

  std::size_t operator()(std::uint64_t hash) const { return scaleHash(hash * multiplier, count); }
};

/// How one parent's rows enter a hash shuffle.
struct HashInput {
  /// Scatters a partition of the parent.
  std::function<void(AnyStream, Router, Scatter&)> feed;
  /// Scatters a bucket of what `feed` wrote.
  std::function<void(const Bucket&, Router, Scatter&)> split;
};

template <typename Pair>
void scatterByKey(Stream<Pair> rows, Router router, Scatter& scatter) {
  scatterRows(std::move(rows), scatter,
              [router](const Pair& row) { return router(hashKey(row.first)); });
}

/// An input whose pairs are shuffled as they are.
template <typename Pair>
HashInput plainInput() {
  return {[](AnyStream rows, Router router, Scatter& scatter) {
            scatterByKey(Stream<Pair>(std::move(rows)), router, scatter);
          },
          [](const Bucket& bucket, Router router, Scatter& scatter) {
            scatterByKey(bucket.read<Pair>(), router, scatter);
          }};
}

/// A partition's buckets. Each batch is one bucket from each input, and they hold the same keys.
using BucketSets = Stream<const Bucket*>;

/// Collective: brings equal keys of all of `stage`'s parents together, and makes each partition of
/// the result with `finish`. A parent that is already partitioned that way stays where it is.
Plan planHashShuffle(Node& stage, int partitions, std::vector<HashInput> inputs,
                     std::function<AnyStream(BucketSets)> finish);

}  // namespace iskra::detail
