#include "iskra/detail/rdd/shuffle.hpp"

#include <numeric>

namespace iskra::detail {
namespace {

/// The pieces that wait for each rank.
using Outbox = std::vector<std::deque<Block>>;

/// Each round carries at most one piece from each rank to each other.
void deliver(Job& job, const Call& call, Outbox& outbox, Buckets& buckets) {
  std::int64_t rounds = 0;
  for (const auto& queue : outbox) rounds = std::max(rounds, std::ssize(queue));
  job.comm().maxInPlace(call, {&rounds, 1});
  Job::Stage stage(job, call.name, static_cast<std::size_t>(rounds));
  std::vector<Bytes> scratch(outbox.size());
  for (; rounds > 0; --rounds, stage.step()) {
    std::vector<ByteView> outgoing(outbox.size());
    job.runLocal(call, [&] {
      for (std::size_t rank = 0; rank < outbox.size(); ++rank) {
        if (outbox[rank].empty()) continue;
        const Block& piece = outbox[rank].front();
        outgoing[rank] = piece.read(0, piece.size(), scratch[rank]);
        job.counters().bytesSent += static_cast<std::int64_t>(piece.size());
      }
    });
    std::optional<Failure> failure;
    job.comm().exchange(call, outgoing, [&](Bytes piece) {
      try {
        if (!failure) buckets.addPiece(std::move(piece));
      } catch (...) {
        failure = job.comm().currentFailure();
      }
    });
    job.comm().agree(call, failure);
    for (auto& queue : outbox) {
      if (!queue.empty()) queue.pop_front();
    }
  }
}

BucketsPtr shuffleAlong(Node& stage, Node& source, std::size_t count, Routes routes, Feed feed) {
  Job& job = stage.job();
  auto buckets = std::make_shared<Buckets>(job.store(), count);
  Outbox outbox(routes.size());
  {
    const auto sink = [&](std::size_t rank, Bytes piece) {
      if (std::cmp_equal(rank, job.rank())) return buckets->addPiece(std::move(piece));
      outbox[rank].push_back(job.store().keep(std::move(piece)));
    };
    Scatter scatter(job.store(), count, std::move(routes), sink);
    source.scan(stage.name(), [&](int partition, AnyStream rows) {
      scatter.beginSource(partition);
      feed(partition, std::move(rows), scatter);
      if (partition != source.layout().owned().back()) return;
      scatter.flush();
      job.counters().rowsShuffled += static_cast<std::int64_t>(scatter.rows());
    });
  }
  deliver(job, stage.call("exchange"), outbox, *buckets);
  buckets->sortBySource();
  return buckets;
}

int heaviestParent(Node& stage) {
  int weight = 1;
  for (const NodePtr& parent : stage.parents())
    weight = std::max(weight, parent->layout().weight());
  return weight;
}

}  // namespace

BucketsPtr shuffle(Node& stage, Node& source, const Layout& target, std::size_t bucketsPerPartition,
                   Feed feed) {
  const std::size_t count = bucketsPerPartition * static_cast<std::size_t>(target.size());
  Routes routes(static_cast<std::size_t>(stage.job().ranks()));
  for (std::uint32_t bucket = 0; bucket < count; ++bucket) {
    const int owner = target.owner(static_cast<int>(bucket / bucketsPerPartition));
    routes[static_cast<std::size_t>(owner)].push_back(bucket);
  }
  return shuffleAlong(stage, source, count, std::move(routes), feed);
}

BucketsPtr replicate(Node& stage, Node& source, Feed feed) {
  return shuffleAlong(stage, source, 1, Routes(static_cast<std::size_t>(stage.job().ranks()), {0}),
                      feed);
}

BucketsPtr scatterLocally(Store& store, std::size_t buckets, FunctionRef<void(Scatter&)> feed) {
  auto result = std::make_shared<Buckets>(store, buckets);
  Routes here(1, std::vector<std::uint32_t>(buckets));
  std::iota(here[0].begin(), here[0].end(), 0);
  const auto sink = [&](std::size_t, Bytes piece) { result->addPiece(std::move(piece)); };
  Scatter scatter(store, buckets, std::move(here), sink);
  feed(scatter);
  scatter.flush();
  return result;
}

// As in Spark, a parent that is already partitioned decides, unless it is far too coarse.
int shufflePartitions(Node& stage, int requested) {
  constexpr int kTooCoarse = 10;
  if (requested > 0) return requested;
  int partitioned = 0;
  for (const NodePtr& parent : stage.parents()) {
    if (parent->plan().hashPartitioned)
      partitioned = std::max(partitioned, parent->layout().size());
  }
  const int weight = heaviestParent(stage);
  return partitioned * kTooCoarse > weight ? partitioned : weight;
}

std::size_t bucketsPerPartition(Node& stage, int partitions, std::size_t perSource) {
  const auto weight = static_cast<std::size_t>(heaviestParent(stage));
  const std::size_t total = std::min(perSource * weight, kMaxBuckets);
  return std::max<std::size_t>(1, total / static_cast<std::size_t>(partitions));
}

std::size_t partsFor(std::size_t bytes) {
  return bytes <= kBucketBytes ? 1 : std::min(bytes / kPartBytes, kMaxBuckets);
}

}  // namespace iskra::detail
