#pragma once

#include "plan/logical_plan.hpp"

namespace iskra::exec {

using expr::ColumnId;
using expr::ExprPtr;
using expr::Exprs;
using plan::PlanPtr;
using Positions = std::vector<std::size_t>;

/// What an operator gives.
struct Relation {
  /// None is empty.
  Rdd<RecordBatch> batches;
  /// A reference to each column of the batches.
  Exprs columns;
  /// Reading it again costs little.
  bool isCheap = false;
  /// Its rows, if a join has estimated them.
  std::optional<double> estimate{};

  std::vector<DataType> types() const;
  /// Of each of `wanted` among the columns.
  Positions positionsOf(const Exprs& wanted) const;
  /// With `wanted` as its columns.
  Relation only(const Exprs& wanted) const;
  /// Collective: caches the rows unless they are cheap, and counts them.
  std::int64_t materialize();
};

/// `transform` of each batch, less the results that are empty.
Rdd<RecordBatch> mapBatches(const Rdd<RecordBatch>& batches, std::string name,
                            std::function<RecordBatch(const RecordBatch&)> transform);

/// Joins batches of few rows, since each costs every later operator some calls.
Rdd<RecordBatch> mergeSmallBatches(const Rdd<RecordBatch>& batches);

/// The same rows in full batches, whose ends depend on the rows alone.
Stream<RecordBatch> rebatch(Stream<RecordBatch> batches);

/// How many of `rows` that take `bytes` make a batch.
inline std::size_t rowsPerBatch(std::size_t rows, std::size_t bytes,
                                std::size_t most = kFrameBatchRows) {
  return std::clamp<std::size_t>(kFrameBatchBytes / (bytes / std::max<std::size_t>(rows, 1) + 1), 1,
                                 most);
}

}  // namespace iskra::exec
