#include "iskra/detail/column/lookup.hpp"

#include "column/keys/grouper.hpp"

namespace iskra::detail {
namespace {

ColumnPtr columnOf(const std::vector<Value>& values, const DataType& type) {
  ColumnBuilder constants(type);
  for (const Value& value : values) constants.add(value);
  return constants.finish();
}

}  // namespace

Lookup::Lookup(const ColumnPtr& constants)
    : distinct_(std::make_shared<Grouper>(std::vector{constants->type})),
      positions_(firstRowsOf(distinct_->assign(std::array{constants}), 0)) {
  static_assert(kAbsent == KeyIndex::kAbsent);
}

Lookup::Lookup(const std::vector<Value>& values, const DataType& type)
    : Lookup(columnOf(values, type)) {}

Buffer<std::uint32_t> Lookup::find(const ColumnPtr& column) const {
  Buffer<std::uint32_t> found = distinct_->find(std::array{column});
  if (positions_.empty() || positions_.back() + 1 == positions_.size()) return found;
  for (std::uint32_t& position : found)
    position = position == kAbsent ? kAbsent : positions_[position];
  return found;
}

}  // namespace iskra::detail
