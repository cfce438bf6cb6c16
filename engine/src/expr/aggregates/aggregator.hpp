#pragma once

#include "iskra/frame/column.hpp"

namespace iskra::detail {

/// One aggregate's running values, for all groups. Its results are the same however the rows are
/// grouped on the way.
class Aggregator {
 public:
  /// Throws `Error` if the aggregate does not apply to `input`.
  static std::unique_ptr<Aggregator> make(Aggregate kind, DataType input, const std::string& name);

  virtual ~Aggregator() = default;

  virtual DataType resultType() const = 0;
  /// The columns that hold its state on the way through a shuffle: by default, its result.
  virtual std::vector<DataType> stateTypes() const { return {resultType()}; }

  virtual std::size_t bytesPerGroup() const = 0;

  /// Keeps the first `groups` groups, and starts any new ones.
  virtual void resize(std::size_t groups) = 0;
  /// Row i belongs to `groups[i]`.
  virtual void add(RowNumbers groups, const ColumnData& values) = 0;
  /// All rows belong to the first group.
  virtual void addAll(const ColumnPtr& values) {
    add(Buffer<std::uint32_t>(values->size, 0), *values);
  }
  virtual void merge(RowNumbers groups, std::span<const ColumnPtr> states) {
    add(groups, *states[0]);
  }

  /// For `count` groups from `first` on. Nothing is added after these, until `resize(0)`.
  virtual void appendStates(std::size_t first, std::size_t count, std::vector<ColumnPtr>& columns) {
    columns.push_back(results(first, count));
  }
  virtual ColumnPtr results(std::size_t first, std::size_t count) = 0;
};

}  // namespace iskra::detail
