#pragma once

#include "iskra/mllib/linalg/vector.hpp"
#include "iskra/rdd/context.hpp"

namespace iskra {

/// Consecutive training rows as one matrix, small enough to stay in cache.
struct InstanceBlock {
  /// Vector kernels work on whole multiples of this many rows.
  static constexpr std::size_t kPadding = 8;

  /// The position of the first row in the training data.
  std::int64_t firstRow = 0;
  std::size_t rows = 0;
  /// These two, and each dense column, go on with zeros to `paddedRows()`.
  Buffer<double> labels;
  Buffer<double> weights;
  /// Dense: column after column, `stride` apart. Sparse: row after row.
  Buffer<double> values;
  std::size_t stride = 0;
  /// Sparse only: each value's feature, and where each row starts and the last one ends.
  Buffer<int> indices;
  Buffer<std::size_t> rowStarts;

  bool isSparse() const { return !rowStarts.empty(); }
  std::size_t paddedRows() const { return (rows + kPadding - 1) / kPadding * kPadding; }
  const double* column(std::size_t feature) const { return values.data() + feature * stride; }

  static auto fields(auto& self) {
    return std::tie(self.firstRow, self.rows, self.labels, self.weights, self.values, self.stride,
                    self.indices, self.rowStarts);
  }
};

/// What a learner asks of its training data.
struct BlockRequest {
  bool dense = false;
  /// Below 1, a Bernoulli sample of the rows, the same on any number of ranks.
  double fraction = 1;
};

/// Training data in the form that every learner reads, whatever it came from.
struct Instances {
  Context context;
  std::int64_t rows = 0;
  /// How many of them this rank holds.
  std::size_t localRows = 0;
  int features = 0;
  /// The number of values that the first row stores.
  std::size_t firstRowValues = 0;
  /// Lazy. Reading them throws `Error` at a row that has another size or is not finite.
  std::function<Rdd<InstanceBlock>(BlockRequest)> blocks;

  /// Collective. Throws `Error` if there are no points.
  static Instances of(const Rdd<LabeledPoint>& points);
};

}  // namespace iskra
