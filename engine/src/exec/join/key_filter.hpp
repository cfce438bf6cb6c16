#pragma once

#include "iskra/comm/communicator.hpp"
#include "iskra/frame/column_data.hpp"

namespace iskra::detail {

/// The least and greatest integer, date or time in each key column of one side of a join. A row of
/// the other side that lies outside them has no match, and need not be shuffled.
class KeyRange {
 public:
  explicit KeyRange(std::size_t keys) : bounds_(2 * keys, INT64_MIN) {}

  void add(std::span<const ColumnPtr> keys);

  /// Collective: makes it the range of all ranks' keys.
  void agree(Communicator& comm, const Call& call) { comm.maxInPlace(call, bounds_); }

  /// Less the rows whose `keys` are out of range.
  RecordBatch filter(const RecordBatch& batch, std::span<const ColumnPtr> keys) const;

 private:
  /// For each key, the complement of its least value, and its greatest, so that both are maxima.
  std::vector<std::int64_t> bounds_;
};

}  // namespace iskra::detail
