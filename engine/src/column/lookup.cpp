#include "iskra/frame/lookup.hpp"

#include "frame/grouper.hpp"
#include "frame/kernels.hpp"

namespace iskra {

Value convertValue(const Value& value, DataType type) {
  if (value.type() == type) return value;
  const Schema none;
  Scope scope(none);
  return lit(value).cast(type).bind(scope).evaluate({.rows = 1})->value(0);
}

namespace detail {

Lookup::Lookup(const std::vector<Value>& values, DataType type)
    : distinct_(std::make_shared<Grouper>(std::vector{type})) {
  static_assert(kAbsent == KeyIndex::kAbsent);
  ColumnBuilder constants(type);
  for (const Value& value : values) constants.add(convertValue(value, type));
  positions_ = firstRowsOf(distinct_->assign(std::array{constants.finish()}), 0);
}

Buffer<std::uint32_t> Lookup::find(const ColumnPtr& column) const {
  Buffer<std::uint32_t> found = distinct_->find(std::array{column});
  if (positions_.empty() || positions_.back() + 1 == positions_.size()) return found;
  for (std::uint32_t& position : found)
    position = position == kAbsent ? kAbsent : positions_[position];
  return found;
}

}  // namespace detail

Column Column::isin(const std::vector<Value>& values) const {
  const std::string name = fmt::format("({} IN (...))", name_);
  return {name, [name, values, column = *this](Scope& scope) {
            Bound bound = column.bind(scope);
            DataType type = bound.type;
            for (const Value& value : values) type = commonType(type, value.type(), name);
            const auto lookup = std::make_shared<const detail::Lookup>(values, type);
            const bool hasNull = std::ranges::any_of(values, &Value::isNull);
            const auto kernel = [=](std::span<const ColumnPtr> in, const RecordBatch& batch) {
              const Buffer<std::uint32_t> found = lookup->find(in[0]);
              using namespace detail;
              const Mask matches = rowsWhere(batch.rows, [all = found.data()](std::size_t row) {
                return all[row] != Lookup::kAbsent;
              });
              return booleanColumn(
                  matches, batch.rows,
                  hasNull ? nullRows(*in[0]) | (allRows(batch.rows) - matches) : in[0]->nulls);
            };
            return applyKernel(DataType::kBoolean,
                               {coerce(std::move(bound), type, name, column.name())}, kernel);
          }};
}

}  // namespace iskra
