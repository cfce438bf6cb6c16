#pragma once

#include "column/keys/grouper.hpp"
#include "exec/relation.hpp"
#include "expr/aggregates/aggregator.hpp"

namespace iskra::exec {

/// One aggregate of a grouping.
struct AggregateStep {
  const expr::AggregateFunction* function;
  expr::AggregateTypes types;
  /// The position of its argument in the input, whose first columns are the keys.
  std::size_t argument;
};

/// The groups seen so far, in order of their first rows.
class GroupTable {
 public:
  GroupTable(const std::vector<DataType>& keys, const std::vector<AggregateStep>& steps);

  std::size_t size() const { return size_; }
  std::size_t bytes() const;
  /// Of the keys and then the states, as `drain` gives them and `merge` takes them.
  const std::vector<DataType>& stateTypes() const { return stateTypes_; }

  void add(const RecordBatch& input);
  void merge(const RecordBatch& states);
  /// Makes the one group of an aggregate without keys, which is there even without rows.
  void addEmptyGroup() { resize(1); }
  /// The rows whose group is there already.
  Mask knownRows(const RecordBatch& batch) const;

  /// Empties the table, as batches of keys and then states or results.
  Stream<RecordBatch> drain(bool results);

 private:
  Buffer<std::uint32_t> assign(const RecordBatch& batch);
  void resize(std::size_t groups);

  std::size_t keys_;
  const std::vector<AggregateStep>& steps_;
  std::size_t size_ = 0;
  std::vector<DataType> stateTypes_;
  /// Without keys there is one group.
  std::optional<detail::Grouper> grouper_;
  std::vector<std::unique_ptr<expr::Aggregator>> aggregators_;
  std::vector<std::size_t> firstStates_;
};

}  // namespace iskra::exec
