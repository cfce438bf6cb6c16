#pragma once

#include "iskra/column/column_data.hpp"
#include "iskra/mllib/linalg/vector.hpp"
#include "iskra/rdd/context.hpp"

namespace iskra::ml {

/// Consecutive training rows, small enough to stay in cache. A DataFrame's columns are used as they
/// are, without a copy.
struct InstanceBlock {
  /// The position of the first row in the training data.
  std::int64_t firstRow = 0;
  /// Vectors, dense or sparse.
  ColumnPtr features;
  ColumnPtr labels;
  /// Null if every row weighs 1.
  ColumnPtr weights{};
  /// Booleans: the rows that are only for validation. Null if there are none.
  ColumnPtr heldOut{};

  std::size_t rows() const { return features->size; }
  const double* label() const { return labels->doubles().data(); }
  /// Null if every row weighs 1.
  const double* weight() const { return weights ? weights->doubles().data() : nullptr; }

  static auto fields(auto& self) {
    return std::tie(self.firstRow, self.features, self.labels, self.weights, self.heldOut);
  }
};

/// Training data in the form that every learner reads, whatever it came from.
struct Instances {
  Context context;
  std::int64_t rows = 0;
  /// How many of them this rank holds.
  std::size_t localRows = 0;
  int features = 0;
  /// How many values a row stores, going by the first rows.
  std::size_t valuesPerRow = 0;
  /// Lazy. Below 1, `fraction` gives a Bernoulli sample, the same on any number of ranks. Reading
  /// them throws `Error` at a row that has another size, is not finite or weighs less than 0.
  std::function<Rdd<InstanceBlock>(double fraction)> blocks;
  bool weighted = false;
  /// What a DataFrame knows of the features and the label; null or empty otherwise.
  Attributes attributes{};
  Attribute label{};
  /// Whether a feature may be NaN. If not, reading the blocks has checked that none is.
  bool allowsMissing = false;

  bool isMostlyZeros() const { return 16 * valuesPerRow < static_cast<std::size_t>(features); }

  /// Collective: all blocks, for a pass that keeps `sums` partial sums for each partition.
  /// Partitions are merged until their values far outnumber those sums.
  Rdd<InstanceBlock> blocksFor(std::size_t sums) const;

  /// "feature 3", or the column's name in quotes.
  std::string featureName(std::size_t feature) const;

  /// Collective. Throws `Error` if there are no rows.
  static Instances of(const Rdd<LabeledPoint>& points);
};

/// The seed of the sample that `Instances::blocks` draws.
inline constexpr std::uint64_t kSampleSeed = 0x15C4A;

/// Throws `Error` for data with no rows or no features.
void checkShape(std::int64_t rows, std::size_t features);

/// The slots of a vector column, with the zeros of a sparse one filled in.
std::vector<ColumnPtr> denseSlots(const ColumnData& column);

}  // namespace iskra::ml
