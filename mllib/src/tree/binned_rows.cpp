#include "tree/binned_rows.hpp"

#include "iskra/iskra.hpp"

namespace iskra::ml {
namespace {

/// Turns one feature's values into bins.
class Binner {
 public:
  Binner(const FeatureBins& bins, std::string name)
      : categories_(bins.categories), hasMissing_(bins.hasMissing), name_(std::move(name)) {
    Buffer<std::uint64_t> words;
    words.generate(bins.thresholds.size(),
                   [&](std::size_t i) { return orderedWord(bins.thresholds[i]); });
    // Only NaN is above this one.
    if (hasMissing_) words.emplace(orderedWord(HUGE_VAL));
    search_ = simd::BoundSearch(words);
  }

  void bin(std::span<const double> values, std::int64_t firstRow, std::uint32_t* bins) const {
    if (categories_ == 0) return search_.countBelow(values, bins);
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double value = values[row];
      bins[row] =
          static_cast<std::uint32_t>(value >= 0 && value < categories_ ? value : categories_);
      if ((bins[row] == value && value < categories_) || (hasMissing_ && std::isnan(value)))
        continue;
      fail(
          "training row {} (from 0): {} is {}, but its {} categories are the whole numbers from 0 "
          "to {}; correct the value or the number of categories",
          firstRow + static_cast<std::int64_t>(row), name_, value, categories_, categories_ - 1);
    }
  }

 private:
  int categories_;
  bool hasMissing_;
  std::string name_;
  simd::BoundSearch search_;
};

template <typename Bin>
void appendBlock(const InstanceBlock& block, const std::vector<Binner>& binners,
                 Buffer<std::uint32_t>& bins, BinMatrix<Bin>& matrix) {
  const std::size_t stride = matrix.stride;
  const std::size_t rows = block.rows();
  const std::vector<ColumnPtr> slots = denseSlots(*block.features);
  matrix.byRow.resize(matrix.byRow.size() + rows * stride);
  Bin* const firstRow = matrix.byRow.end() - rows * stride;
  bins.resize(rows);
  const std::uint32_t* const found = bins.data();
  for (std::size_t feature = 0; feature < binners.size(); ++feature) {
    binners[feature].bin(slots[feature]->doubles, block.firstRow, bins.data());
    matrix.columns[feature].generate(
        rows, [found](std::size_t row) { return static_cast<Bin>(found[row]); });
    for (std::size_t row = 0; row < rows; ++row)
      firstRow[row * stride + feature] = static_cast<Bin>(found[row]);
  }
}

template <typename Bin>
void fill(const Instances& data, BinnedRows& binned, BinMatrix<Bin>& matrix) {
  constexpr std::size_t kLine = pool::kAlignment / sizeof(Bin);
  const std::size_t features = binned.features.size();
  matrix.stride = features <= kLine ? std::bit_ceil(features) : features;
  matrix.columns.resize(features);
  const std::size_t rows = data.localRows;
  detail::Job& job = binned.context.job();
  job.runLocal({"binning"}, [&] {
    constexpr std::size_t kOtherBytesPerRow = 32;
    const std::size_t limit = job.store().resultLimit();
    if (rows > std::numeric_limits<RowIndex>::max() ||
        rows * ((matrix.stride + features) * sizeof(Bin) + kOtherBytesPerRow) > limit) {
      Store::failToFit("the binned training data of a tree", limit, "use more ranks or fewer rows");
    }
    matrix.byRow.reserve(rows * matrix.stride);
    for (Buffer<Bin>& column : matrix.columns) column.reserve(rows);
    binned.labels.reserve(rows);
  });

  std::vector<Binner> binners;
  binners.reserve(features);
  for (const FeatureBins& feature : binned.features)
    binners.emplace_back(feature, data.featureName(binners.size()));
  Buffer<std::uint32_t> bins;
  data.blocks(1).foreachPartition([&](Stream<InstanceBlock>& blocks) {
    for (const InstanceBlock& block : blocks) {
      appendBlock(block, binners, bins, matrix);
      binned.labels.append(block.labels->doubles);
      if (block.weights) binned.weights.append(block.weights->doubles);
      if (block.heldOut)
        binned.heldOut.generate(block.rows(),
                                [&](std::size_t row) { return block.heldOut->integers[row] != 0; });
      binned.runs.emplace_back(block.firstRow, block.rows());
    }
  });
}

}  // namespace

BinnedRows::BinnedRows(const Instances& data, std::vector<FeatureBins> bins)
    : context(data.context),
      totalRows(data.rows),
      features(std::move(bins)),
      offsets{0},
      weighted(data.weighted) {
  constexpr std::size_t kMostBins = std::size_t{1} << 26;
  for (const FeatureBins& feature : features) {
    if (feature.size() > 256) matrix.emplace<BinMatrix<std::uint16_t>>();
    if (offsets.back() + feature.size() > kMostBins) {
      fail("the features have more than {} bins in all; lower maxBins or drop features", kMostBins);
    }
    offsets.push_back(offsets.back() + static_cast<std::uint32_t>(feature.size()));
  }
  std::visit([&](auto& typed) { fill(data, *this, typed); }, matrix);
}

std::uint64_t BinnedRows::signature() const {
  if (!context.job().hasCheckpoints()) return 0;
  // Each run is in one partition, and ends where its rows alone decide.
  std::int64_t sum = 0;
  std::size_t first = 0;
  for (const auto& [start, length] : runs) {
    std::uint64_t hash = mixBits(static_cast<std::uint64_t>(start));
    const auto add = [&, count = length](const auto& column) {
      if (!column.empty())
        hash =
            combineHashes(hash, hashBytes(std::as_bytes(std::span(column).subspan(first, count))));
    };
    std::visit([&](const auto& typed) { std::ranges::for_each(typed.columns, add); }, matrix);
    add(labels);
    add(weights);
    add(heldOut);
    sum += static_cast<std::int64_t>(hash >> 32);
    first += length;
  }
  context.job().comm().sumInPlace({"a hash of the training rows"}, {&sum, 1});
  return hashValue(sum, features);
}

}  // namespace iskra::ml
