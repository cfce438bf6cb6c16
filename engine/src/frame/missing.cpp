#include "frame/kernels.hpp"
#include "frame/plans.hpp"
#include "iskra/frame/functions.hpp"
#include "iskra/frame/lookup.hpp"

// Replacing and dropping values.
namespace iskra {
namespace {

using enum DataType;

bool suits(DataType column, const Value& value) {
  return value.isNull() || value.type() == column || (isNumeric(column) && isNumeric(value.type()));
}

Column replaced(const Column& column, DataType type, const std::vector<Value>& from,
                const std::vector<Value>& to) {
  // An integer column is compared as doubles, so that 1.5 does not match 1.
  const bool fractional =
      std::ranges::any_of(from, [](const Value& value) { return value.type() == kDouble; });
  const DataType keyType = fractional ? kDouble : type;
  const auto lookup = std::make_shared<const detail::Lookup>(from, keyType);
  ColumnBuilder builder(type);
  for (const Value& value : to) builder.add(convertValue(value, type));
  const auto kernel = [lookup, replacements = builder.finish()](std::span<const ColumnPtr> in,
                                                                const RecordBatch&) {
    const Buffer<std::uint32_t> found = lookup->find(in[1]);
    if (in[0]->type == kString || in[0]->type == kVector) {
      ColumnBuilder result(in[0]->type);
      for (const std::uint32_t position : found)
        position == detail::Lookup::kAbsent ? result.addFrom(*in[0], result.size())
                                            : result.addFrom(*replacements, position);
      return result.finish();
    }
    ColumnData result = in[0]->type == kBoolean ? detail::withWords(*in[0]) : *in[0];
    result.nulls = detail::nullRows(result);
    for (std::size_t row = 0; row < found.size(); ++row) {
      if (found[row] == detail::Lookup::kAbsent) continue;
      result.nulls[row / 64] &= ~(std::uint64_t{1} << (row % 64));
      if (replacements->isNull(found[row])) result.setNull(row);
      result.type == kDouble ? void(result.doubles[row] = replacements->doubles[found[row]])
                             : void(result.integers[row] = replacements->integer(found[row]));
    }
    return finishColumn(std::move(result));
  };
  return detail::typedFunction(column.name(), type, {column, column}, {type, keyType}, kernel);
}

/// Spark would cut the fraction off silently; here the column widens to hold it.
DataType typeToHold(DataType type, const Value& value) {
  const bool fractional =
      value.type() == kDouble && value.as<double>() != std::trunc(value.as<double>());
  return type == kInteger && fractional ? kDouble : type;
}

Column filled(const Field& field, const Value& value) {
  const Column column = col(field.name);
  const Value filler = convertValue(value, typeToHold(field.type, value));
  if (field.type != kDouble || filler.isNull())
    return functions::coalesce({column, lit(filler)}).alias(field.name);
  const auto kernel = [number = filler.as<double>()](std::span<const ColumnPtr> in,
                                                     const RecordBatch& batch) {
    Buffer<double> result(batch.rows);
    simd::fill(result.data(), batch.rows,
               [values = in[0]->doubles.data(), number](std::size_t row) {
                 return std::isnan(values[row]) ? number : values[row];
               });
    detail::forEachRow(in[0]->nulls, [&](std::size_t row) { result[row] = number; });
    return doubleColumn(std::move(result));
  };
  return detail::typedFunction(field.name, kDouble, {column}, {kDouble}, kernel, false);
}

}  // namespace

DataFrame DataFrame::replace(const std::vector<std::pair<Value, Value>>& changes,
                             const Names& subset) const {
  std::vector<Column> columns;
  for (const std::size_t index : detail::indicesOf(schema(), subset)) {
    const Field& field = schema()[index];
    DataType type = field.type;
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
      type = typeToHold(type, after);
    }
    if (!from.empty()) columns.push_back(replaced(col(field.name), type, from, to));
  }
  return withColumns(columns);
}

DataFrame DataFrame::dropna(const DropNaOptions& options) const {
  std::vector<Column> columns;
  std::vector<DataType> types;
  for (const std::size_t index : detail::indicesOf(schema(), options.subset)) {
    columns.push_back(detail::columnAt(schema(), index));
    types.push_back(schema()[index].type);
  }
  const std::int64_t needed = options.thresh.value_or(options.all ? 1 : std::ssize(columns));
  return filter(detail::typedFunction(
      "dropna", kBoolean, columns, types,
      [needed](std::span<const ColumnPtr> in, const RecordBatch& batch) {
        Buffer<std::int64_t> present(batch.rows, std::ssize(in));
        for (const ColumnPtr& column : in) {
          const auto discount = [&](std::size_t row) { --present[row]; };
          detail::forEachRow(column->nulls, discount);
          if (column->type == kDouble) detail::forEachRow(detail::nanRows(*column), discount);
        }
        const auto hasEnough = [counts = present.data(), needed](std::size_t row) {
          return counts[row] >= needed;
        };
        return detail::booleanColumn(detail::rowsWhere(batch.rows, hasEnough), batch.rows);
      }));
}

DataFrame DataFrame::fillna(const Value& value, const Names& subset) const {
  std::vector<Column> columns;
  for (const std::size_t index : detail::indicesOf(schema(), subset)) {
    if (suits(schema()[index].type, value)) columns.push_back(filled(schema()[index], value));
  }
  return withColumns(columns);
}

DataFrame DataFrame::fillna(const std::map<std::string, Value>& values) const {
  std::vector<Column> columns;
  columns.reserve(values.size());
  for (const auto& [name, value] : values) columns.push_back(filled(schema().field(name), value));
  return withColumns(columns);
}

}  // namespace iskra
