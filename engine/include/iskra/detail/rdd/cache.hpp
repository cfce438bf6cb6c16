#pragma once

#include "iskra/detail/rdd/node.hpp"

namespace iskra::detail {

/// Keeps each partition from the first time it is read: as objects while the budget lasts, and
/// encoded on disk after that.
template <typename T>
class TypedCache final : public Cache {
 public:
  explicit TypedCache(Job& job) : Cache(job.store()), job_(job) {}

  AnyStream read(const Plan& plan, int partition) override { return serve(plan, partition); }
  std::size_t partitions() const override { return partitions_.size(); }

  void spill() override {
    for (auto& entry : partitions_) {
      for (Chunk& chunk : entry.second) {
        if constexpr (Encodable<T>) {
          if (chunk.memory) chunk = spilled(chunk.rows);
        }
      }
    }
  }

 private:
  struct Chunk {
    Buffer<T> rows;
    Lease memory;
    Block spilled;
    std::size_t spilledRows = 0;
  };
  using Chunks = std::vector<Chunk>;

  Stream<T> serve(const Plan& plan, int partition) {
    if (!partitions_.contains(partition)) {
      job_.computeOnce(
          [&] { partitions_.emplace(partition, fill(Stream<T>(plan.read(partition)))); });
    }
    Bytes scratch;
    Buffer<T> decoded;
    for (const Chunk& chunk : partitions_.at(partition)) {
      const Batch<T> all = load(chunk, scratch, decoded);
      for (std::size_t start = 0; start < all.size(); start += kBatchRows<T>) {
        co_yield all.slice(start);
      }
    }
  }

  Chunks fill(Stream<T> input) {
    Chunks chunks;
    Buffer<T> pending;
    Meter<T> meter;
    while (const Batch<T> batch = input.next()) {
      meter.add(batch);
      if constexpr (std::is_trivially_destructible_v<T>) {
        // With room for a whole chunk, each row is copied once.
        if (pending.empty()) pending.reserve(kBatchBytes / sizeof(T) + kBatchRows<T>);
        pending.append(batch);
      } else {
        pending.generate(batch.size(), [&](std::size_t i) { return batch.take(i); });
      }
      if (meter.bytes() >= kBatchBytes) chunks.push_back(seal(pending, meter));
    }
    if (!pending.empty()) chunks.push_back(seal(pending, meter));
    return chunks;
  }

  Chunk spilled(const Buffer<T>& rows) {
    BufferWriter encoded;
    encodeAll<T>(encoded, rows);
    return {{}, {}, store_.spill(encoded.view()), rows.size()};
  }

  Chunk seal(Buffer<T>& pending, Meter<T>& meter) {
    Chunk chunk;
    chunk.memory = store_.tryReserve(meter.bytes());
    if (chunk.memory) {
      chunk.rows = std::exchange(pending, {});
      chunk.rows.shrink();
    } else if constexpr (Encodable<T>) {
      chunk = spilled(pending);
    } else {
      Store::failToFit("the cache of an RDD of " + Codec<T>::name(), store_.budget(),
                       "give the type a Boost `serialize` so that it can spill");
    }
    pending.clear();
    meter = {};
    return chunk;
  }

  static Batch<T> load(const Chunk& chunk, Bytes& scratch, Buffer<T>& decoded) {
    if constexpr (Encodable<T>) {
      if (chunk.spilledRows > 0) {
        Reader in(chunk.spilled.read(0, chunk.spilled.size(), scratch));
        decoded.resize(chunk.spilledRows);
        decodeAll<T>(in, decoded);
        return Batch<T>(decoded, true);
      }
    }
    return Batch<T>(chunk.rows);
  }

  Job& job_;
  std::map<int, Chunks> partitions_;
};

}  // namespace iskra::detail
