#pragma once

#include "iskra/detail/rdd/gather.hpp"
#include "iskra/detail/rdd/presorted.hpp"

namespace iskra::detail {

/// A stable sample sort: shuffle by key range, then sort each bucket while it is in cache.
/// `KeyOf` is cheap, and gives a number or a reference.
template <typename T, typename KeyOf>
class Sorter {
 public:
  using K = std::remove_cvref_t<std::invoke_result_t<const KeyOf&, const T&>>;

  Sorter(KeyOf keyOf, bool ascending) : keyOf_(std::move(keyOf)), order_(ascending) {}

  /// Collective. The plan refers to this sorter. `keys` may be a cheaper source of the same keys,
  /// in the same partitions.
  Plan plan(Node& stage, int requested, Node* keys = nullptr) const {
    Node& source = stage.parent();
    const int partitions = shufflePartitions(stage, requested);
    const std::size_t perPartition = bucketsPerPartition(stage, partitions);
    const std::size_t buckets = perPartition * static_cast<std::size_t>(partitions);
    const Survey found = survey(keys != nullptr ? *keys : source, buckets);
    std::optional<std::vector<int>> homes;
    std::shared_ptr<const Splitters<K>> splitters;
    stage.job().runLocal(source.call("sort"), [&] {
      if (requested == 0) homes = homesOfFirstKeys(found.second, order_);
      if (!homes) splitters = std::make_shared<Splitters<K>>(order_, found.first, buckets);
    });
    if (homes) return planPresorted<T>(stage, *homes, keyOf_, order_);

    const LayoutPtr layout = Layout::even(stage.job(), partitions);
    const BucketsPtr shuffled =
        shuffle(stage, source, *layout, perPartition, [&](int, AnyStream rows, Scatter& scatter) {
          scatterByRange(Stream<T>(std::move(rows)), *splitters, scatter);
        });
    return {.layout = layout,
            .read =
                [this, &stage, shuffled, splitters, perPartition](int partition) {
                  return sortBuckets(*shuffled, *splitters,
                                     static_cast<std::size_t>(partition) * perPartition,
                                     perPartition, stage.job().store());
                },
            .ownsRows = true};
  }

 private:
  using Sample = typename Splitters<K>::Sample;
  static constexpr std::size_t kSamplesPerBucket = 16;
  /// A decoded row points into its bytes, which a spilled bucket lends only a run at a time.
  static constexpr bool kBorrows = requires { Codec<T>::kBorrows; };

  /// Between `wanted` and twice as many keys, one from each equal stretch of rows, in one pass.
  std::vector<Sample> sample(Stream<T> rows, std::size_t wanted, std::size_t maxBytes) const {
    std::vector<Sample> samples;
    std::uint64_t stride = 1;
    std::uint64_t next = 0;
    std::uint64_t passed = 0;
    std::size_t bytes = 0;
    while (const Batch<T> batch = rows.next()) {
      while (next < passed + batch.size()) {
        bytes += heapBytes(samples.emplace_back(keyOf_(batch[next - passed]), 0).first);
        if (samples.size() % 2 == 0 && (samples.size() >= 2 * wanted || bytes > maxBytes)) {
          for (std::size_t i = 0; i < samples.size() / 2; ++i) {
            std::swap(samples[i], samples[2 * i + (mixBits(next + i) >> 63)]);
          }
          samples.resize(samples.size() / 2);
          stride *= 2;
          bytes /= 2;
        }
        // A random place in the stretch, since rows often repeat with a period.
        next = samples.size() * stride + scaleHash(mixBits(mixBits(next + 1)), stride);
      }
      passed += batch.size();
    }
    for (Sample& drawn : samples) drawn.second = stride;
    return samples;
  }

  using Survey = std::pair<std::vector<Sample>, std::vector<KeySpan<K>>>;

  /// Collective: samples of all keys, and each partition's span.
  Survey survey(Node& source, std::size_t buckets) const {
    const auto sources = static_cast<std::size_t>(source.layout().size());
    const std::size_t wanted = kSamplesPerBucket * buckets / sources + 1;
    const auto surveyOne = [&](Stream<T> rows) {
      KeySpan<K> span;
      auto samples =
          sample(span.watch(std::move(rows), keyOf_, order_), wanted, kBucketBytes / sources);
      return Survey(std::move(samples), {std::move(span)});
    };
    const auto append = [](Survey& all, const Survey& more) {
      all.first.insert(all.first.end(), more.first.begin(), more.first.end());
      all.second.insert(all.second.end(), more.second.begin(), more.second.end());
    };
    Survey all;
    source.job().lookAhead([&] {
      all = summarizeAndMerge<Survey, T>(source, "sample keys", surveyOne, append);
      return false;
    });
    return all;
  }

  void scatterByRange(Stream<T> rows, const Splitters<K>& splitters, Scatter& scatter) const {
    Buffer<std::uint64_t> words;
    Buffer<std::uint32_t> buckets;
    while (const Batch<T> batch = rows.next()) {
      const auto keyAt = [&](std::size_t i) -> decltype(auto) { return keyOf_(batch[i]); };
      splitters.locate(batch.size(), keyAt, words, buckets);
      scatter.add<T>(batch, [targets = buckets.data()](std::size_t i) { return targets[i]; });
    }
  }

  Stream<T> sortBuckets(const Buckets& buckets, const Splitters<K>& splitters, std::size_t first,
                        std::size_t count, Store& store) const {
    for (std::size_t index = first; index < first + count; ++index) {
      const Bucket& bucket = buckets[index];
      if (bucket.rows == 0) continue;
      Stream<T> rows = splitters.holdsOneKey(index) ? bucket.read<T>() : sortBucket(bucket, store);
      while (const Batch<T> batch = rows.next()) co_yield batch;
    }
  }

  Stream<T> sortBucket(const Bucket& bucket, Store& store) const {
    const std::size_t parts = partsFor(std::max(bucket.bytes, bucket.rows * sizeof(T)));
    return parts > 1 ? sortInParts(bucket, parts, store) : sortInMemory(bucket);
  }

  Stream<T> sortInParts(const Bucket& bucket, std::size_t parts, Store& store) const {
    const Splitters<K> splitters(
        order_, sample(bucket.read<T>(), kSamplesPerBucket * parts, kBucketBytes), parts);
    const BucketsPtr split = scatterLocally(store, parts, [&](Scatter& scatter) {
      scatterByRange(bucket.read<T>(), splitters, scatter);
    });
    Stream<T> rows = sortBuckets(*split, splitters, 0, parts, store);
    while (const Batch<T> batch = rows.next()) co_yield batch;
  }

  Stream<T> sortInMemory(const Bucket& bucket) const {
    Buffer<T> rows(bucket.rows);
    T* next = rows.data();
    Bytes lent(kBorrows ? bucket.bytes : 0);
    std::byte* room = lent.data();
    for (EncodedRows run : bucket.runs()) {
      if (kBorrows)
        run.bytes = {std::exchange(room, std::ranges::copy(run.bytes, room).out), run.bytes.size()};
      Reader in(run.bytes);
      decodeAll<T>(in, {std::exchange(next, next + run.rows), run.rows});
    }
    const auto keyAt = [this, all = rows.data()](std::size_t i) -> decltype(auto) {
      return keyOf_(all[i]);
    };
    const RowSorter sorted(order_, rows.size(), keyAt);
    Stream<T> output = generateRows<T>(rows.size(), [&sorted, all = rows.data()](std::size_t i) {
      return std::move(all[sorted[i]]);
    });
    while (const Batch<T> batch = output.next()) co_yield batch;
  }

  KeyOf keyOf_;
  SortOrder<K> order_;
};

}  // namespace iskra::detail
