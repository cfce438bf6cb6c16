#pragma once

#include <variant>

#include "learners/tree/sparse_bins.hpp"

namespace iskra::ml {

/// The bins of one rank's rows, twice: by row to build histograms, by column to split nodes.
template <typename Bin>
struct BinMatrix {
  Buffer<Bin> byRow;
  std::vector<Buffer<Bin>> columns;
  /// The distance between rows. It keeps a short row within one cache line.
  std::size_t stride = 0;
};

/// One rank's training rows, binned once and shared by all the trees of a model.
struct BinnedRows {
  /// Collective. Throws `Error` at a category out of range, or if the rows do not fit in memory.
  BinnedRows(const Instances& data, std::vector<FeatureBins> bins);

  std::size_t size() const { return labels.size(); }

  Context context;
  std::int64_t totalRows;
  std::vector<FeatureBins> features;
  /// Where each feature's bins start in a histogram, and then the number of all bins.
  std::vector<std::uint32_t> offsets;
  std::variant<BinMatrix<std::uint8_t>, BinMatrix<std::uint16_t>> matrix;
  /// Takes the place of `matrix` where rows store few of their values. The trees are the same.
  std::optional<SparseBins> sparse;
  Buffer<double> labels;
  /// These two are empty unless the data has them.
  Buffer<double> weights;
  Buffer<bool> heldOut;
  /// Runs of rows: where each starts in the whole data, and its length.
  std::vector<std::pair<std::int64_t, std::size_t>> runs;
  bool weighted;
  /// Counts all these against the budget.
  Lease memory;

  double weight(std::size_t row) const { return weighted ? weights[row] : 1; }

  /// Collective: a hash of the data, the same on any number of ranks, or 0 without checkpoints.
  std::uint64_t signature() const;

  /// Calls `use(row, draw)` for each row, with a uniform draw that depends on its position alone.
  template <typename Use>
  void forEachDraw(std::uint64_t seed, const Use& use) const {
    RowIndex row = 0;
    for (const auto& [start, length] : runs) {
      RowRandom random(seed, start);
      for (std::size_t i = 0; i < length; ++i) use(row++, random.next());
    }
  }
};

}  // namespace iskra::ml
