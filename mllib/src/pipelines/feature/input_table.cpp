#include "iskra/ml/input_table.hpp"

#include <fast_float/fast_float.h>

#include "iskra/detail/base/vectorized.hpp"
#include "iskra/frame/functions.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {
namespace {

std::vector<Column> columnsFor(const Field& field) {
  const Column value = col(field.name).cast(field.type).alias(field.name);
  if (!isDatetime(field.type)) return {value};
  const auto part = [&](const Column& column, std::string_view name) {
    return column.alias(fmt::format("{} ({})", field.name, name));
  };
  std::vector<Column> parts{(functions::unixTimestamp(value) / 86'400).alias(field.name),
                            part(functions::month(value), "month"),
                            part(functions::dayOfWeek(value), "weekday")};
  if (field.type != DataType::kDate) parts.push_back(part(functions::hour(value), "hour"));
  return parts;
}

/// `number`, with `standIn` for infinity, its negative for minus infinity, and NaN for `nulls`.
Column cleaned(const Column& number, double standIn, const std::vector<double>& nulls) {
  const auto kernel = [standIn, nulls](Inputs in, const RecordBatch& batch) {
    const double* const values = in[0]->doubles().data();
    const auto has = [&](double odd) {
      return simd::any(batch.rows,
                       [=](std::size_t row) { return std::abs(values[row]) == std::abs(odd); });
    };
    if (!has(HUGE_VAL) && std::ranges::none_of(nulls, has)) return in[0];
    Buffer<double> result;
    result.generate(batch.rows, [&](std::size_t row) -> double {
      if (std::ranges::count(nulls, values[row]) > 0) return NAN;
      return std::isinf(values[row]) ? std::copysign(standIn, values[row]) : values[row];
    });
    return doubleColumn(std::move(result), in[0]->validity);
  };
  return derived("InputTable", hashValue(standIn, nulls), {number.cast(DataType::kDouble)},
                 {.type = DataType::kDouble, .kernel = kernel, .isFallible = false})
      .alias(number.name());
}

}  // namespace

CsvNotation InputTableOptions::notation() const {
  if (dateOrders.size() != dateCols.size() || firstYears.size() != dateCols.size())
    fail("an InputTable needs a date order and a first year for each of its dateCols");
  CsvNotation all{nullValues, textNulls};
  if (!decimal.empty()) all.decimal = decimal[0];
  for (std::size_t i = 0; i < dateCols.size(); ++i) {
    if (!(firstYears[i] >= 0 && firstYears[i] <= 9999))
      fail("firstYears has {}; it must be a year", firstYears[i]);
    all.dates[dateCols[i]] = {
        dateOrders[i].empty() ? std::nullopt : std::optional(dateOrders[i] == "dayFirst"),
        static_cast<int>(firstYears[i])};
  }
  return all;
}

void InputTableOptions::setNotation(const CsvNotation& notation) {
  nullValues = notation.nullValues;
  textNulls = notation.textNulls;
  decimal = notation.decimal ? std::string(1, *notation.decimal) : "";
  for (const auto& [name, dates] : notation.dates) {
    if (name != labelCol && std::ranges::count(inputCols, name) == 0) continue;
    dateCols.push_back(name);
    dateOrders.emplace_back(!dates.dayFirst ? "" : *dates.dayFirst ? "dayFirst" : "monthFirst");
    firstYears.push_back(dates.firstYear);
  }
}

void InputTableOptions::declare(Params& params) {
  params.add("inputCols", &inputCols, "the feature columns");
  params.add("inputTypes", &inputTypes, "the type of each");
  params.add("labelCol", &labelCol, "the column that the model predicts");
  params.add("labelType", &labelType, "its type");
  params.add("trainingRows", &trainingRows, "the number of rows that the model was fitted to");
  params
      .add("infinity", &infinity,
           "what an infinite feature counts as: beyond all numbers, which suits trees, or missing")
      .oneOf({"extreme", "missing"});
  params.add("nullValues", &nullValues, "texts that mean null in any column");
  params.add("textNulls", &textNulls,
             "markers of missing numbers that mean null in text columns too");
  params.add("decimal", &decimal, "the decimal mark, if it is known").oneOf({"", ".", ","});
  params.add("dateCols", &dateCols, "the columns of dates");
  params.add("dateOrders", &dateOrders,
             "for each: dayFirst, monthFirst, or empty if it is not known");
  params.add("firstYears", &firstYears,
             "for each: the first of the hundred years that two digits mean");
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
  const double standIn = options().infinity == "extreme" ? std::numeric_limits<double>::max() : NAN;
  // For rows that no CSV reader has seen, such as those of a `RowScorer`.
  std::vector<double> nulls;
  for (const std::string& text : options().nullValues) {
    if (double number = 0;
        fast_float::from_chars(text.data(), text.data() + text.size(), number).ptr ==
            text.data() + text.size() &&
        !text.empty())
      nulls.push_back(number);
  }
  for (const Field& field : schema_) {
    for (const Column& part : columnsFor(field))
      edit.columns.push_back(isFloating(field.type) ? cleaned(part, standIn, nulls) : part);
  }
  return {edit};
}

}  // namespace iskra::ml
