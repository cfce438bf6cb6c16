#include "iskra/ml/input_table.hpp"

#include "iskra/frame/functions.hpp"

namespace iskra::ml {
namespace {

std::vector<Column> columnsFor(const Field& field) {
  const Column value = col(field.name).cast(field.type);
  if (field.type != DataType::kDate && field.type != DataType::kTimestamp) return {value};
  const auto part = [&](const Column& column, std::string_view name) {
    return column.alias(fmt::format("{} ({})", field.name, name));
  };
  std::vector<Column> parts{(functions::unixTimestamp(value) / 86'400).alias(field.name),
                            part(functions::month(value), "month"),
                            part(functions::dayOfWeek(value), "weekday")};
  if (field.type == DataType::kTimestamp) parts.push_back(part(functions::hour(value), "hour"));
  return parts;
}

}  // namespace

void InputTableOptions::declare(Params& params) {
  params.add("inputCols", &inputCols, "the feature columns");
  params.add("inputTypes", &inputTypes, "the type of each");
  params.add("labelCol", &labelCol, "the column that the model predicts");
  params.add("labelType", &labelType, "its type");
  params.add("trainingRows", &trainingRows, "the number of rows that the model was fitted to");
}

InputTable::InputTable(InputTableOptions options) : WithOptions(std::move(options)) {
  std::vector<DataType> types;
  for (const std::string& name : this->options().inputTypes) types.push_back(parseTypeName(name));
  schema_ = detail::schemaOf(this->options().inputCols, types);
}

Names InputTable::partsOf(const Field& field) {
  Names names;
  for (const Column& column : columnsFor(field)) names.push_back(column.name());
  return names;
}

std::vector<Edit> InputTable::edits() const {
  Edit edit;
  for (const Field& field : schema_)
    std::ranges::move(columnsFor(field), std::back_inserter(edit.columns));
  return {edit};
}

}  // namespace iskra::ml
