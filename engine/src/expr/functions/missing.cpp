#include <cmath>

#include "expr/functions/kernels.hpp"
#include "expr/functions/patchwork.hpp"
#include "expr/registry.hpp"
#include "iskra/detail/column/lookup.hpp"

// Nulls and NaN, and what `dropna`, `fillna` and `replace` are made of.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;

/// For arguments of any types.
Overload ofAnyTypes(std::size_t fewest, std::size_t most, Kernel test) {
  return [=](const Arguments& arguments) -> std::optional<Signature> {
    if (arguments.size() < fewest || arguments.size() > most) return std::nullopt;
    Signature signature{
        .parameters = {}, .result = kBoolean, .kernel = test, .propagatesNulls = false};
    for (const ExprPtr& argument : arguments.all) signature.parameters.push_back(argument->type);
    return signature;
  };
}

Mask nanRowsOf(const ColumnData& column) {
  if (column.type == kDouble) return nanRows(column.doubles());
  return maskOf(column.size,
                [&](std::size_t row) { return std::isnan(column.real(row)) ? 1U : 0U; });
}

/// The first argument is how many of the others must be neither null nor NaN.
ColumnPtr hasEnoughValues(Inputs in, const RecordBatch& batch) {
  Buffer<std::int64_t> present(batch.rows, std::ssize(in) - 1);
  for (const ColumnPtr& column : in.subspan(1)) {
    const auto discount = [&](std::size_t row) { --present[row]; };
    forEachNull(*column, discount);
    if (isFloating(column->type)) forEachRow(nanRowsOf(*column), discount);
  }
  return booleanColumn(
      rowsWhere(batch.rows, [counts = present.data(), needed = in[0]->value(0).as<std::int64_t>()](
                                std::size_t row) { return counts[row] >= needed; }),
      batch.rows);
}

std::optional<Signature> fillMissing(const Arguments& arguments) {
  if (arguments.size() != 2 || arguments.constant(1) == nullptr) return std::nullopt;
  const DataType type = arguments.type(0) == kFloat ? kFloat : kDouble;
  const auto kernel = [type](Inputs in, const RecordBatch& batch) {
    const Widened<double> values(*in[0]);
    const double number = in[1]->real(0);
    Buffer<double> result(batch.rows);
    simd::fill(result.data(), batch.rows, [all = values.data(), number](std::size_t row) {
      return std::isnan(all[row]) ? number : all[row];
    });
    forEachNull(*in[0], [&](std::size_t row) { result[row] = number; });
    return makeColumn(type, std::move(result));
  };
  return Signature{.parameters = {type, type},
                   .result = type,
                   .kernel = kernel,
                   .propagatesNulls = false,
                   .takesScalars = true};
}

/// The column, its key, and constant arrays of keys and of their replacements.
std::optional<Signature> replaceValues(const Arguments& arguments) {
  if (arguments.size() != 4 || arguments.constant(2) == nullptr || arguments.constant(3) == nullptr)
    return std::nullopt;
  const DataType& type = arguments.type(0);
  const Lookup lookup(arguments.constant(2)->get<Array>().elements, arguments.type(1));
  const auto kernel = [type, lookup](Inputs in, const RecordBatch& batch) {
    Buffer<std::uint32_t> found = lookup.find(in[1]);
    const Mask changed = rowsWhere(
        batch.rows, [all = found.data()](std::size_t row) { return all[row] != Lookup::kAbsent; });
    if (!anyRow(changed)) return in[0];
    simd::fill(found.data(), batch.rows, [all = found.data()](std::size_t row) {
      return all[row] == Lookup::kAbsent ? 0 : all[row];
    });
    Patchwork result(type, batch.rows, allRows(batch.rows));
    result.cover(changed, gather(in[3]->as<Lists>().elements, found));
    result.cover(result.open(), in[0]);
    return result.finish();
  };
  return Signature{
      .parameters = {type, arguments.type(1), arguments.type(2), DataType::array(type)},
      .result = type,
      .kernel = kernel,
      .propagatesNulls = false,
      .takesScalars = true};
}

}  // namespace

void addMissing(Registry& registry) {
  const auto testing = [](Mask (*rowsOfColumn)(const ColumnData&)) {
    return [=](Inputs in, const RecordBatch& batch) {
      return booleanColumn(rowsOfColumn(*in[0]), batch.rows);
    };
  };
  registry.addOverload("isnull", "Whether the value is null.", ofAnyTypes(1, 1, testing(nullRows)))
      .print = printedAs("({} IS NULL)");
  registry
      .addOverload("isnotnull", "Whether the value is not null.",
                   ofAnyTypes(1, 1, testing(presentRows)))
      .print = printedAs("({} IS NOT NULL)");
  registry.addOverload("isnan", "Whether the number is NaN; false for null.",
                       only({.parameters = {kDouble},
                             .result = kBoolean,
                             .kernel = testing(nanRowsOf),
                             .propagatesNulls = false}));
  registry.addOverload("atleastnnonnulls", "", ofAnyTypes(1, SIZE_MAX, hasEnoughValues));
  registry.addOverload("fill_missing", "", fillMissing);
  registry.addOverload("replace_values", "", replaceValues);
}

}  // namespace iskra::expr
