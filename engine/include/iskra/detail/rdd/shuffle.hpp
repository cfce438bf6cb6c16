#pragma once

#include <deque>

#include "iskra/detail/rdd/node.hpp"

/// The one shuffle. Rows are encoded into small pages, a list for each bucket, which stay in cache.
/// When the pages run out they are packed into a piece for each rank, and stored or spilled. A
/// bucket is then its slices of those pieces, in the order of the source partitions.
namespace iskra::detail {

/// A bucket larger than this is split again before it is processed.
inline constexpr std::size_t kBucketBytes = std::size_t{8} << 20;
/// What the parts of such a bucket aim for.
inline constexpr std::size_t kPartBytes = std::size_t{512} << 10;
inline constexpr std::size_t kMaxBuckets = 1024;
inline constexpr std::size_t kBucketsPerSource = 8;

struct Bucket {
  struct Slice {
    const Block* block;
    std::size_t offset;
    std::size_t bytes;
    std::size_t rows;
    int source;
  };

  std::vector<Slice> slices;
  std::size_t rows = 0;
  std::size_t bytes = 0;

  Stream<EncodedRows> runs() const;

  template <typename T>
  Stream<T> read() const {
    return decodeRows<T>(runs());
  }
};

/// The buckets that reached one rank.
class Buckets final : public Spillable {
 public:
  Buckets(Store& store, std::size_t count) : Spillable(store), buckets_(count) {}

  std::size_t size() const { return buckets_.size(); }
  const Bucket& operator[](std::size_t index) const { return buckets_[index]; }

  void addPiece(Bytes piece);
  void sortBySource();
  void spill() override;

 private:
  std::deque<Block> blocks_;
  std::vector<Bucket> buckets_;
};

using BucketsPtr = std::shared_ptr<const Buckets>;

/// The buckets that each destination receives.
using Routes = std::vector<std::vector<std::uint32_t>>;

/// Sorts rows into buckets.
class Scatter {
 public:
  using Sink = FunctionRef<void(std::size_t destination, Bytes piece)>;

  Scatter(const Store& store, std::size_t buckets, Routes routes, Sink sink);
  Scatter(const Scatter&) = delete;

  /// Adds row i to bucket `bucketOf(i)`, for i below `count`, by calling `write(writer, i)`.
  template <typename BucketOf, typename Write>
  void add(std::size_t count, BucketOf bucketOf, Write write) {
    Lane* const lanes = lanes_.data();
    for (std::size_t i = 0; i < count; ++i) {
      Lane& lane = lanes[bucketOf(i)];
      ++lane.rows;
      write(lane, i);
      lane.prefetch();
    }
    rows_ += count;
    if (pagesUsed_ >= pageLimit_) flush();
  }

  template <typename T, typename BucketOf>
  void add(std::span<const T> rows, BucketOf bucketOf) {
    add(rows.size(), bucketOf, [rows](Writer& out, std::size_t i) { encode(out, rows[i]); });
  }

  /// Rows from now on come from `partition`.
  void beginSource(int partition);
  void flush();
  std::size_t rows() const { return rows_; }

 private:
  class Lane final : public Writer {
   public:
    explicit Lane(Scatter* owner) : owner_(owner) {}
    void prefetch() const { __builtin_prefetch(cursor_ + pool::kAlignment, 1); }
    std::size_t unused() const { return static_cast<std::size_t>(end_ - cursor_); }
    void reset();

    std::size_t rows = 0;

   private:
    void overflow(ByteView bytes) override;

    Scatter* owner_;
  };

  std::byte* newPage();
  std::size_t bytesIn(std::size_t bucket) const;
  Bytes pack(std::span<const std::uint32_t> buckets) const;

  std::vector<Lane> lanes_;
  std::vector<std::vector<std::byte*>> pages_;
  std::vector<Bytes> slabs_;
  Routes routes_;
  Sink sink_;
  std::size_t pageBytes_;
  std::size_t pageLimit_;
  std::size_t pagesUsed_ = 0;
  std::size_t rows_ = 0;
  int firstSource_ = 0;
  int lastSource_ = -1;
};

/// Adds one partition's rows to a scatter.
using Feed = FunctionRef<void(int partition, AnyStream rows, Scatter&)>;

/// Collective: runs `feed` on `source` for the step `stage`, and delivers bucket b to the owner of
/// partition `b / bucketsPerPartition` of `target`.
BucketsPtr shuffle(Node& stage, Node& source, const Layout& target, std::size_t bucketsPerPartition,
                   Feed feed);

/// Collective: the same with one bucket, which every rank receives.
BucketsPtr replicate(Node& stage, Node& source, Feed feed);

/// Local: buckets that stay on this rank.
BucketsPtr scatterLocally(Store& store, std::size_t buckets, FunctionRef<void(Scatter&)> feed);

/// The partition count of a shuffle of `stage`'s parents; `requested` wins unless it is 0.
int shufflePartitions(Node& stage, int requested);
std::size_t bucketsPerPartition(Node& stage, int partitions,
                                std::size_t perSource = kBucketsPerSource);

/// The number of parts to split a bucket of this size into: 1 if it is small enough.
std::size_t partsFor(std::size_t bytes);

/// Adds each row to bucket `bucketOf(row)`.
template <typename T, typename BucketOf>
void scatterRows(Stream<T> rows, Scatter& scatter, BucketOf bucketOf) {
  while (const Batch<T> batch = rows.next()) {
    scatter.add<T>(batch, [&bucketOf, batch](std::size_t i) { return bucketOf(batch[i]); });
  }
}

}  // namespace iskra::detail
