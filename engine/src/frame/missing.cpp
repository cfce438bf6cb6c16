#include <cmath>

#include "frame/columns.hpp"

// Replacing and dropping values.
namespace iskra {
namespace {
using enum DataType::Kind;
using detail::columnAt;

bool suits(const DataType& column, const Value& value) {
  return value.isNull() || value.kind() == column.kind() ||
         (isNumeric(column) && isNumeric(value.kind()));
}

bool hasFraction(const Value& value) {
  return isNumeric(value.kind()) && value.kind() != kInteger &&
         value.as<double>() != std::trunc(value.as<double>());
}

Column arrayOf(std::vector<Value> values, const DataType& type) {
  for (Value& value : values) value = expr::castValue(value, type);
  return Column(expr::literal(Array{std::move(values)}, DataType::array(type)));
}

/// Values are looked up in a type that holds both, so that 1.5 does not match the integer 1.
Column replaced(const Column& column, const DataType& type, const std::vector<Value>& from,
                const std::vector<Value>& to) {
  const bool asDoubles =
      type != kFloat && std::ranges::any_of(from, [&](const Value& value) {
        return value.kind() == kDouble || (type != kDecimal && hasFraction(value));
      });
  const DataType keyType = asDoubles          ? DataType(kDouble)
                           : isIntegral(type) ? DataType(kInteger)
                                              : type;
  return callFunction("replace_values",
                      {column, column.cast(keyType), arrayOf(from, keyType), arrayOf(to, type)});
}

/// Spark would cut a fraction off silently; here an integer column widens to hold it.
Column filled(const Column& column, const DataType& type, const Value& value) {
  const DataType result = isIntegral(type) && hasFraction(value) ? DataType(kDouble)
                          : type == kNull                        ? value.type()
                                                                 : type;
  const Column filler(expr::literal(expr::castValue(value, result), result));
  return callFunction(isFloating(type) && !value.isNull() ? "fill_missing" : "coalesce",
                      {column, filler});
}

/// `data` with the columns at some positions replaced. Their names may repeat, after a join.
DataFrame withValues(const DataFrame& data,
                     const std::vector<std::pair<std::size_t, Column>>& changes) {
  expr::Exprs values;
  for (const auto& [index, column] : changes)
    values.push_back(column.alias(data.schema()[index].name).expr());
  plan::Table result = plan::select(data.table(), values);
  std::vector<plan::TableColumn> columns = data.table().columns;
  for (std::size_t i = 0; i < changes.size(); ++i)
    columns[changes[i].first].value = result.columns[i].value;
  result.columns = std::move(columns);
  result.dropped = data.table().dropped;
  return {data.context(), std::move(result)};
}

}  // namespace

DataFrame DataFrame::replace(const std::vector<std::pair<Value, Value>>& changes,
                             const Names& subset) const {
  std::vector<std::pair<std::size_t, Column>> columns;
  for (const std::size_t index : detail::indicesOf(*this, subset)) {
    const Field& field = schema()[index];
    std::vector<Value> from;
    std::vector<Value> to;
    for (const auto& [before, after] : changes) {
      if (!suits(field.type, before)) continue;
      if (!suits(field.type, after)) {
        fail(
            "replace: {} is of type {}, so it cannot hold the {} {}; replace with its own type, "
            "then cast",
            inQuotes(field.name), typeName(field.type), typeName(after.type()),
            inQuotes(after.toString()));
      }
      from.push_back(before);
      to.push_back(after);
    }
    if (!from.empty())
      columns.emplace_back(index, replaced(columnAt(*this, index), field.type, from, to));
  }
  return withValues(*this, columns);
}

DataFrame DataFrame::dropna(const DropNaOptions& options) const {
  const std::vector<std::size_t> indices = detail::indicesOf(*this, options.subset);
  std::vector arguments{lit(options.thresh.value_or(options.all ? 1 : std::ssize(indices)))};
  for (const std::size_t index : indices) arguments.push_back(columnAt(*this, index));
  return filter(callFunction("atleastnnonnulls", arguments));
}

DataFrame DataFrame::fillna(const Value& value, const Names& subset) const {
  std::vector<std::pair<std::size_t, Column>> columns;
  for (const std::size_t index : detail::indicesOf(*this, subset)) {
    if (const DataType& type = schema()[index].type; suits(type, value))
      columns.emplace_back(index, filled(columnAt(*this, index), type, value));
  }
  return withValues(*this, columns);
}

DataFrame DataFrame::fillna(const std::map<std::string, Value>& values) const {
  std::vector<std::pair<std::size_t, Column>> columns;
  for (const auto& [name, value] : values) {
    const std::size_t index = table().indexOf(name);
    columns.emplace_back(index, filled(columnAt(*this, index), schema()[index].type, value));
  }
  return withValues(*this, columns);
}

}  // namespace iskra
