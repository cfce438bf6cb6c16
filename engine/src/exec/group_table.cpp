#include "exec/group_table.hpp"

#include "iskra/detail/column/masks.hpp"

namespace iskra::exec {
using namespace detail;

GroupTable::GroupTable(const std::vector<DataType>& keys, const std::vector<AggregateStep>& steps)
    : keys_(keys.size()), steps_(steps), stateTypes_(keys) {
  if (keys_ > 0) grouper_.emplace(keys);
  for (const AggregateStep& step : steps) {
    firstStates_.push_back(stateTypes_.size());
    std::ranges::copy(aggregators_.emplace_back(step.function->make(step.types))->stateTypes(),
                      std::back_inserter(stateTypes_));
  }
}

std::size_t GroupTable::bytes() const {
  std::size_t bytes = grouper_ ? grouper_->bytes() : 0;
  for (const auto& aggregator : aggregators_) bytes += aggregator->bytes();
  return bytes;
}

void GroupTable::resize(std::size_t groups) {
  size_ = groups;
  for (const auto& aggregator : aggregators_) aggregator->resize(groups);
}

Buffer<std::uint32_t> GroupTable::assign(const RecordBatch& batch) {
  Buffer<std::uint32_t> groups =
      grouper_ ? grouper_->assign(std::span(batch.columns).first(keys_)) : Buffer<std::uint32_t>();
  resize(grouper_ ? grouper_->size() : 1);
  return groups;
}

void GroupTable::add(const RecordBatch& input) {
  const Buffer<std::uint32_t> groups = assign(input);
  for (std::size_t i = 0; i < aggregators_.size(); ++i) {
    const ColumnPtr& values = input.columns[steps_[i].argument];
    grouper_ ? aggregators_[i]->add(groups, values) : aggregators_[i]->addAll(values);
  }
}

void GroupTable::merge(const RecordBatch& states) {
  Buffer<std::uint32_t> groups = assign(states);
  if (!grouper_) groups.assign(states.rows, 0);
  for (std::size_t i = 0; i < aggregators_.size(); ++i)
    aggregators_[i]->merge(groups, std::span(states.columns).subspan(firstStates_[i]));
}

Mask GroupTable::knownRows(const RecordBatch& batch) const {
  if (!grouper_) return allRows(batch.rows);
  const Buffer<std::uint32_t> groups = grouper_->find(std::span(batch.columns).first(keys_));
  return rowsWhere(
      batch.rows, [all = groups.data()](std::size_t row) { return all[row] != KeyIndex::kAbsent; });
}

Stream<RecordBatch> GroupTable::drain(bool results) {
  if (size_ == 0) co_return;
  const std::size_t most = rowsPerBatch(size_, bytes());
  const RecordBatch keys{size_, grouper_ ? grouper_->finishKeys() : std::vector<ColumnPtr>()};
  for (std::size_t first = 0; first < keys.rows; first += most) {
    RecordBatch batch = keys.slice(first, std::min(most, keys.rows - first));
    for (const auto& aggregator : aggregators_) {
      results ? batch.columns.push_back(aggregator->results(first, batch.rows))
              : aggregator->appendStates(first, batch.rows, batch.columns);
    }
    co_yield Batch<RecordBatch>({&batch, 1});
  }
  resize(0);
}

}  // namespace iskra::exec
