#include <nlohmann/json.hpp>

#include "iskra/detail/column/masks.hpp"
#include "iskra/frame/functions.hpp"
#include "iskra/ml/features.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {
namespace {

Mask missingRows(const ColumnData& column, double marker) {
  using namespace detail;
  if (std::isnan(marker)) return nullRows(column) | nanRows(column.doubles());
  return nullRows(column) |
         maskOf(column.size, [marker, all = column.doubles().data()](std::size_t row) {
           return all[row] == marker ? 1U : 0U;
         });
}

ColumnPtr filled(Buffer<double> values, const Mask& rows, double value) {
  detail::forEachRow(rows, [&](std::size_t row) { values[row] = value; });
  return doubleColumn(std::move(values));
}

/// The column with null for every missing value, and for NaN even where that is not filled in.
Column present(const std::string& input, double marker) {
  const auto kernel = [marker](Inputs in, const RecordBatch& batch) {
    using namespace detail;
    Mask missing = missingRows(*in[0], marker);
    if (!std::isnan(marker)) missing = missing | nanRows(in[0]->doubles());
    if (batch.rows - countRows(missing) == countPresent(*in[0])) return in[0];
    return doubleColumn(in[0]->doubles(), allRows(batch.rows) - missing);
  };
  return derived("present", hashValue(marker), {numbersOf(input, "Imputer")},
                 {.type = DataType::kDouble, .kernel = kernel, .isFallible = false})
      .alias("value");
}

Value medianOrMode(const DataFrame& values, bool median) {
  if (median) {
    const std::vector<double> middle = values.approxQuantile("value", {0.5});
    return middle.empty() ? Value() : middle[0];
  }
  const std::vector<Row> commonest =
      values.dropna().groupBy("value").count().orderBy({col("count").desc(), "value"}).take(1);
  return commonest.empty() ? Value() : commonest[0][0];
}

}  // namespace

void ImputerOptions::declare(Params& params) {
  declareColumns(*this, params);
  params.add("strategy", &strategy, "what to fill in").oneOf({"mean", "median", "mode"});
  params.add("missingValue", &missingValue, "the number that counts as missing, besides null");
}

ImputerModel Imputer::fit(const DataFrame& data) const {
  std::vector<Column> columns;
  const auto pairs = columnPairs(options());
  columns.reserve(pairs.size());
  for (const auto& [input, output] : pairs)
    columns.push_back(present(input, options().missingValue));
  const bool byMean = options().strategy == "mean";
  std::vector<Column> averages;
  for (std::size_t i = 0; byMean && i < columns.size(); ++i)
    averages.push_back(functions::avg(columns[i]));
  const Row means = byMean ? data.agg(averages).first() : Row();
  std::vector<double> surrogates;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Value surrogate =
        byMean ? means[i] : medianOrMode(data.select({columns[i]}), options().strategy == "median");
    if (surrogate.isNull() || !std::isfinite(surrogate.as<double>())) {
      fail("{} has {}, so there is no {} to fill in; drop the column", inQuotes(pairs[i].first),
           surrogate.isNull() ? "no values" : "infinite values", options().strategy);
    }
    surrogates.push_back(surrogate.as<double>());
  }
  return {options(), std::move(surrogates)};
}

ImputerModel::ImputerModel(ImputerOptions options, std::vector<double> surrogates)
    : WithOptions(std::move(options)), surrogates_(std::move(surrogates)) {
  if (columnPairs(this->options()).size() != surrogates_.size())
    fail("an ImputerModel needs a value for each column");
}

ImputerModel::ImputerModel(const Json& saved)
    : ImputerModel(optionsFrom<ImputerOptions>(saved),
                   saved.at("state").at("surrogates").get<std::vector<double>>()) {}

void ImputerModel::saveState(Json& state) const { state["surrogates"] = surrogates_; }

Names ImputerModel::newColumns() const { return newColumnsOf(options()); }

std::vector<Edit> ImputerModel::edits() const {
  Edit edit;
  for (const auto& [input, output] : columnPairs(options())) {
    const double marker = options().missingValue;
    const double surrogate = surrogates_[edit.columns.size()];
    const auto kernel = [marker, surrogate](Inputs in, const RecordBatch&) {
      return filled(in[0]->doubles(), missingRows(*in[0], marker), surrogate);
    };
    edit.columns.push_back(
        derived("Imputer", hashValue(marker, surrogate), {numbersOf(input, "Imputer")},
                {.type = DataType::kDouble, .kernel = kernel, .isFallible = false})
            .alias(output));
  }
  return {edit};
}

}  // namespace iskra::ml
