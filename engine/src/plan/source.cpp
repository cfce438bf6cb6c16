#include "plan/source.hpp"

#include <cmath>
#include <numeric>

#include "column/keys/grouper.hpp"
#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::plan {
namespace {
using namespace detail;

Stream<RecordBatch> pickColumns(Stream<RecordBatch> batches,
                                const std::vector<std::size_t>& positions) {
  for (const RecordBatch& batch : batches) {
    const RecordBatch picked = batch.pick(positions);
    co_yield Batch<RecordBatch>({&picked, 1});
  }
}

class RddSource final : public Source {
 public:
  RddSource(const Rdd<RecordBatch>& batches, std::string name, Schema schema, NodePtr rows)
      : Source(batches.context(), std::move(name), std::move(schema)),
        batches_(batches),
        rows_(std::move(rows)),
        isInMemory_(batches.isCached()) {}

  Rdd<RecordBatch> read(const ScanRequest& request) const override {
    return batches_.mapStream(name(), {},
                              [positions = request.positions](Stream<RecordBatch> all, Place) {
                                return pickColumns(std::move(all), positions);
                              });
  }
  bool isInMemory() const override { return isInMemory_; }
  std::uint64_t fingerprint() const override { return batches_.node()->call(name()).fingerprint; }
  NodePtr lineage() const override { return batches_.node(); }

 private:
  std::int64_t countRows() const override {
    std::int64_t count = 0;
    context().job().lookAhead([&] {
      count = rows_ ? rows_->offsets().back() : offsetsOf(batches_).back();
      return false;
    });
    return count;
  }

  Rdd<RecordBatch> batches_;
  NodePtr rows_;
  bool isInMemory_;
};

/// What some rows of a column show. Distinct values are counted by HyperLogLog.
struct Sketch {
  static constexpr int kBits = 10;
  static constexpr std::size_t kMostSampleBytes = std::size_t{1} << 20;

  std::int64_t rows = 0;
  std::array<std::uint8_t, 1 << kBits> ranks{};
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  std::vector<ColumnPtr> sample;
  std::size_t sampleBytes = 0;

  void add(const ColumnPtr& column) {
    rows += static_cast<std::int64_t>(column->size);
    for (const std::uint64_t weak : hashKeys({&column, 1})) {
      const std::uint64_t hash = mixBits(weak);
      std::uint8_t& rank = ranks[hash >> (64 - kBits)];
      rank = std::max(rank, static_cast<std::uint8_t>(std::countl_zero(hash << kBits | 1) + 1));
    }
    const ColumnPtr present = withoutNulls(column);
    if (domainOf(column->type) != Domain::kInteger || present->size == 0) return;
    const auto [low, high] = simd::minAndMax(Widened<std::int64_t>(*present).span());
    least = std::min(least, low);
    greatest = std::max(greatest, high);
  }

  void addSample(const ColumnPtr& some) {
    sampleBytes += valueBytes(*some);
    sampleBytes <= kMostSampleBytes ? sample.push_back(some) : sample.clear();
  }

  void merge(const Sketch& later) {
    rows += later.rows;
    std::ranges::transform(ranks, later.ranks, ranks.begin(),
                           [](auto a, auto b) { return std::max(a, b); });
    least = std::min(least, later.least);
    greatest = std::max(greatest, later.greatest);
    sample.insert(sample.end(), later.sample.begin(), later.sample.end());
    sampleBytes += later.sampleBytes;
    if (sampleBytes > kMostSampleBytes) sample.clear();
  }

  double distinct() const {
    constexpr double kSize = 1 << kBits;
    double sum = 0;
    for (const std::uint8_t rank : ranks) sum += std::ldexp(1, -rank);
    const double estimate = 0.7213 / (1 + 1.079 / kSize) * kSize * kSize / sum;
    const auto empty = static_cast<double>(std::ranges::count(ranks, 0));
    // Whole, so that the last bit of a logarithm cannot make ranks plan differently.
    return std::round(estimate < 2.5 * kSize && empty > 0 ? kSize * std::log(kSize / empty)
                                                          : estimate);
  }

  static auto fields(auto& self) {
    return std::tie(self.rows, self.ranks, self.least, self.greatest, self.sample,
                    self.sampleBytes);
  }
};

/// Samples one row from each stretch of `stride`.
Sketch sketchOf(Stream<RecordBatch> batches, int partition, std::uint64_t stride,
                bool firstBatchOnly) {
  Sketch sketch;
  std::uint64_t stretch = 0;
  const auto nextRow = [&] {
    return stretch * stride +
           scaleHash(combineHashes(stretch, static_cast<std::uint64_t>(partition)), stride);
  };
  for (const RecordBatch& batch : batches) {
    const auto start = static_cast<std::uint64_t>(sketch.rows);
    Buffer<std::uint32_t> rows;
    for (; nextRow() < start + batch.rows; ++stretch)
      rows.emplace(static_cast<std::uint32_t>(nextRow() - start));
    if (!rows.empty()) sketch.addSample(gather(batch.columns[0], rows));
    sketch.add(batch.columns[0]);
    if (firstBatchOnly) break;
  }
  return sketch;
}

/// Collective. Of a source that is costly to read, it takes the start of a few partitions.
Sketch sketchOf(const Source& source, std::size_t position) {
  constexpr int kPartitions = 16;
  constexpr std::int64_t kSampleRows = 2048;
  const NodePtr node = source.read({{position}}).node();
  const bool isWhole = source.isInMemory();
  const int every = isWhole ? 1 : (node->layout().size() + kPartitions - 1) / kPartitions;
  const std::int64_t seen =
      isWhole ? source.rows()
              : std::min<std::int64_t>(source.rows(), kPartitions * kFrameBatchRows);
  const auto stride = static_cast<std::uint64_t>(std::max<std::int64_t>(1, seen / kSampleRows));
  const auto sketches = Rdd<RecordBatch>(node).mapStream(
      "statistics", {}, [=](Stream<RecordBatch> batches, Place place) {
        const Sketch sketch = place.partition % every == 0
                                  ? sketchOf(std::move(batches), place.partition, stride, !isWhole)
                                  : Sketch();
        return generateRows<Sketch>(1, [sketch](std::size_t) { return Sketch(sketch); });
      });
  Sketch all;
  node->job().lookAhead([&] {
    all = sketches.reducePartitions(
        "statistics", [](Stream<Sketch> one) { return *one.begin(); },
        [](Sketch& sum, const Sketch& later) { sum.merge(later); });
    return false;
  });
  return all;
}

}  // namespace

std::int64_t Source::rows() const {
  if (!rows_) rows_ = countRows();
  return *rows_;
}

const ColumnStatistics& Source::statistics(std::size_t position) const {
  if (const auto known = statistics_.find(position); known != statistics_.end())
    return known->second;
  Sketch sketch;
  try {
    sketch = sketchOf(*this, position);
  } catch (const Error&) {
    // The query reports a bad cell itself, if it gets that far.
    return statistics_[position];
  }
  ColumnStatistics& found = statistics_[position];
  if (sketch.rows == 0) return found;
  const auto seen = static_cast<double>(sketch.rows);
  found.distinct = std::clamp(sketch.distinct(), 1.0, seen);
  // Values that seldom repeat in a part of the rows are taken to go on so in the rest.
  if (8 * found.distinct > seen) found.distinct *= static_cast<double>(rows()) / seen;
  if (sketch.least <= sketch.greatest) {
    found.distinct =
        std::min(found.distinct, static_cast<double>(Int128{sketch.greatest} - sketch.least + 1));
    if (isInMemory()) found.range = {sketch.least, sketch.greatest};
  }
  if (!sketch.sample.empty()) found.sample = concatenate(sketch.sample);
  return found;
}

SourcePtr sourceOf(const Rdd<RecordBatch>& batches, std::string name, Schema schema, NodePtr rows) {
  return std::make_shared<const RddSource>(batches, std::move(name), std::move(schema),
                                           std::move(rows));
}

std::vector<std::int64_t> offsetsOf(const Rdd<RecordBatch>& batches) {
  Node& node = *batches.node();
  std::vector<std::int64_t> counts(static_cast<std::size_t>(node.layout().size()) + 1);
  node.scan("count", [&](int partition, AnyStream all) {
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(all)))
      counts[static_cast<std::size_t>(partition) + 1] += static_cast<std::int64_t>(batch.rows);
  });
  node.job().comm().sumInPlace(node.call("count"), counts);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

}  // namespace iskra::plan
