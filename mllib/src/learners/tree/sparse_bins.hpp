#pragma once

#include "learners/tree/binning.hpp"

namespace iskra::ml {

/// The bins of one rank's rows, where most values are zero. A row stores only the bins that differ
/// from zero's, by their place in a histogram, so the work grows with the stored values.
class SparseBins {
 public:
  /// `offsets` is where each feature's bins start, and then the number of all bins.
  SparseBins(const std::vector<FeatureBins>& features, std::vector<std::uint32_t> offsets);

  /// `binOf(feature, value, row)` is a bin of that feature.
  template <typename BinOf>
  void append(const ColumnData& column, const BinOf& binOf) {
    const VectorRows& vectors = column.vectors();
    for (std::size_t row = 0; row < column.size; ++row) {
      vectors.forEachActive(row, [&](std::size_t feature, double value) {
        const std::uint32_t bin = offsets_[feature] + binOf(feature, value, row);
        if (bin != zeros_[feature]) bins_.emplace(bin);
      });
      rowStarts_.emplace(bins_.size());
    }
  }

  std::size_t bytes() const {
    return bins_.size() * sizeof bins_[0] + rowStarts_.size() * sizeof rowStarts_[0];
  }

  std::span<const std::uint32_t> stored(std::size_t row) const {
    return {bins_.data() + rowStarts_[row], bins_.data() + rowStarts_[row + 1]};
  }

  std::uint32_t binOf(RowIndex row, std::size_t feature) const {
    const auto bins = stored(row);
    const auto first = std::ranges::lower_bound(bins, offsets_[feature]);
    return (first != bins.end() && *first < offsets_[feature + 1] ? *first : zeros_[feature]) -
           offsets_[feature];
  }

  /// Fills a histogram of zeros, with `width` words a bin. `addRow(row, words)` adds a row to a
  /// bin.
  void accumulate(std::span<const RowIndex> rows, std::size_t width,
                  FunctionRef<void(RowIndex, std::int64_t*)> addRow, std::int64_t* histogram) const;

 private:
  std::vector<std::uint32_t> offsets_;
  std::vector<std::uint32_t> zeros_;
  Buffer<std::uint32_t> bins_;
  Buffer<std::size_t> rowStarts_;
};

}  // namespace iskra::ml
