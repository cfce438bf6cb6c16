#pragma once

#include "iskra/detail/expr/function.hpp"

namespace iskra::expr {

/// One aggregate's running values, for all groups. Its results are the same however the rows are
/// grouped on the way.
class Aggregator {
 public:
  virtual ~Aggregator() = default;

  /// The columns that hold its state on the way through a shuffle.
  virtual std::vector<DataType> stateTypes() const = 0;
  virtual std::size_t bytes() const = 0;

  /// Keeps the first `groups` groups, and starts any new ones.
  virtual void resize(std::size_t groups) = 0;
  /// Row i belongs to `groups[i]`.
  virtual void add(RowNumbers groups, const ColumnPtr& values) = 0;
  /// All rows belong to the first group.
  virtual void addAll(const ColumnPtr& values) {
    add(Buffer<std::uint32_t>(values->size, 0), values);
  }
  /// By default, the state is the result so far.
  virtual void merge(RowNumbers groups, Inputs states) { add(groups, states[0]); }

  /// For `count` groups from `first` on. Nothing is added after these, until `resize(0)`.
  virtual void appendStates(std::size_t first, std::size_t count, std::vector<ColumnPtr>& columns) {
    columns.push_back(results(first, count));
  }
  virtual ColumnPtr results(std::size_t first, std::size_t count) = 0;
};

struct AggregateTypes {
  /// The argument is cast to this.
  DataType input;
  DataType result;
};

struct AggregateFunction {
  std::string name;
  /// One line. It is empty for a function that only the engine calls.
  std::string description;
  /// Nothing for an argument that it does not take.
  std::function<std::optional<AggregateTypes>(const DataType& argument)> typesFor;
  std::function<std::unique_ptr<Aggregator>(const AggregateTypes&)> make;
};

}  // namespace iskra::expr
