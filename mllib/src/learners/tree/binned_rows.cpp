#include "learners/tree/binned_rows.hpp"

#include "iskra/iskra.hpp"

namespace iskra::ml {
namespace {

std::uint32_t checkedBin(const Instances& data, const std::vector<FeatureBins>& features,
                         std::size_t feature, double value, std::int64_t row) {
  const FeatureBins& bins = features[feature];
  const std::uint32_t bin = bins.binOf(value);
  if (bin < bins.size()) return bin;
  fail(
      "training row {} (from 0): {} is {}, but its {} categories are the whole numbers from 0 "
      "to {}; correct the value or the number of categories",
      row, data.featureName(feature), value, bins.categories, bins.categories - 1);
}

/// Finds what `FeatureBins::binOf` does, for many values at once.
simd::BoundSearch searchFor(const FeatureBins& bins) {
  Buffer<std::uint64_t> words;
  words.generate(bins.thresholds.size(),
                 [&](std::size_t i) { return orderedWord(bins.thresholds[i]); });
  // Only NaN is above this one.
  if (bins.hasMissing) words.emplace(orderedWord(HUGE_VAL));
  return simd::BoundSearch(words);
}

/// Returns the memory that training takes. Throws `Error` if that is too much.
std::size_t checkFits(const Instances& data, std::size_t binBytes) {
  constexpr std::size_t kOtherBytesPerRow = 32;
  const std::size_t limit = data.context.job().store().resultLimit();
  const std::size_t bytes = binBytes + data.localRows * kOtherBytesPerRow;
  if (data.localRows > std::numeric_limits<RowIndex>::max() || bytes > limit)
    Store::failToFit("the binned training data of a tree", limit, "use more ranks or fewer rows");
  return bytes;
}

/// Reads all but the features, which are left to `addBins`.
void readRows(const Instances& data, BinnedRows& binned,
              FunctionRef<void(const InstanceBlock&)> addBins) {
  data.blocks(1).foreachPartition([&](Stream<InstanceBlock>& blocks) {
    binned.labels.reserve(data.localRows);
    for (const InstanceBlock& block : blocks) {
      addBins(block);
      binned.labels.append(block.labels->doubles());
      if (block.weights) binned.weights.append(block.weights->doubles());
      if (block.heldOut)
        binned.heldOut.generate(block.rows(),
                                [&](std::size_t row) { return block.heldOut->flag(row); });
      binned.runs.emplace_back(block.firstRow, block.rows());
    }
  });
}

template <typename Bin>
void fill(const Instances& data, BinnedRows& binned, BinMatrix<Bin>& matrix) {
  constexpr std::size_t kLine = pool::kAlignment / sizeof(Bin);
  const std::size_t features = binned.features.size();
  const std::size_t stride = matrix.stride = features <= kLine ? std::bit_ceil(features) : features;
  matrix.columns.resize(features);
  binned.context.job().runLocal({"binning"}, [&] {
    binned.memory = data.context.job().store().claim(
        checkFits(data, data.localRows * (stride + features) * sizeof(Bin)));
    matrix.byRow.reserve(data.localRows * stride);
    for (Buffer<Bin>& column : matrix.columns) column.reserve(data.localRows);
  });

  std::vector<simd::BoundSearch> searches(features);
  std::ranges::transform(binned.features, searches.begin(), searchFor);
  Buffer<std::uint32_t> bins;
  readRows(data, binned, [&](const InstanceBlock& block) {
    const std::size_t rows = block.rows();
    const std::vector<ColumnPtr> slots = denseSlots(*block.features);
    matrix.byRow.resize(matrix.byRow.size() + rows * stride);
    Bin* const firstRow = matrix.byRow.end() - rows * stride;
    bins.resize(rows);
    std::uint32_t* const found = bins.data();
    for (std::size_t feature = 0; feature < features; ++feature) {
      const Buffer<double>& values = slots[feature]->doubles();
      if (binned.features[feature].categories == 0) {
        searches[feature].countBelow(values, found);
      } else {
        for (std::size_t row = 0; row < rows; ++row)
          found[row] = checkedBin(data, binned.features, feature, values[row],
                                  block.firstRow + static_cast<std::int64_t>(row));
      }
      matrix.columns[feature].generate(
          rows, [found](std::size_t row) { return static_cast<Bin>(found[row]); });
      for (std::size_t row = 0; row < rows; ++row)
        firstRow[row * stride + feature] = static_cast<Bin>(found[row]);
    }
  });
}

void fill(const Instances& data, BinnedRows& binned, SparseBins& bins) {
  readRows(data, binned, [&](const InstanceBlock& block) {
    bins.append(*block.features, [&](std::size_t feature, double value, std::size_t row) {
      return checkedBin(data, binned.features, feature, value,
                        block.firstRow + static_cast<std::int64_t>(row));
    });
    checkFits(data, bins.bytes());
  });
  Store& store = data.context.job().store();
  data.context.job().runLocal({"binning"},
                              [&] { binned.memory = store.claim(checkFits(data, bins.bytes())); });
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
  if (data.isMostlyZeros()) {
    fill(data, *this, sparse.emplace(features, offsets));
  } else {
    std::visit([&](auto& typed) { fill(data, *this, typed); }, matrix);
  }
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
    for (std::size_t row = first; sparse && row < first + length; ++row)
      hash = combineHashes(hash, hashBytes(std::as_bytes(sparse->stored(row))));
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
