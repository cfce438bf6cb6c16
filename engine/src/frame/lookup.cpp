#include "frame/lookup.hpp"

#include "frame/kernels.hpp"

namespace iskra {

Value convertValue(const Value& value, DataType type) {
  if (value.type() == type) return value;
  const Schema none;
  Scope scope(none);
  return lit(value).cast(type).bind(scope).evaluate({.rows = 1})->value(0);
}

namespace detail {

Lookup::Lookup(const std::vector<Value>& values, DataType type) {
  ColumnBuilder constants(type);
  for (const Value& value : values) constants.add(convertValue(value, type));
  const Texts keys = sortKeys(std::array{constants.finish()});
  for (std::uint32_t position = 0; position < keys.size(); ++position) {
    const std::string key(keys[position]);
    if (!positions_.finder()(key, hashKey(key))) positions_.insert(key, hashKey(key), position);
  }
}

Buffer<std::uint32_t> Lookup::find(const ColumnPtr& column) const {
  const Texts keys = sortKeys(std::array{column});
  const auto finder = positions_.finder();
  std::string key;
  Buffer<std::uint32_t> found;
  found.generate(keys.size(), [&](std::size_t row) {
    key = keys[row];
    const auto* const entry = finder(key, hashKey(key));
    return entry != nullptr ? entry->second : kAbsent;
  });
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
              ColumnData result = detail::withNullsOf(DataType::kBoolean, in);
              result.integers.generate(batch.rows, [&](std::size_t row) {
                return std::int64_t{found[row] != detail::Lookup::kAbsent};
              });
              for (std::size_t row = 0; hasNull && row < batch.rows; ++row) {
                if (result.integers[row] == 0) result.setNull(row);
              }
              return detail::finishColumn(std::move(result));
            };
            return applyKernel(DataType::kBoolean,
                               {coerce(std::move(bound), type, name, column.name())}, kernel);
          }};
}

}  // namespace iskra
