#include "iskra/ml/auto/table_plan.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

namespace iskra::ml::automl {
namespace {

struct ValueCounts {
  std::int64_t distinct = 0;
  std::int64_t repeated = 0;
};

ValueCounts countValues(const DataFrame& data, const std::string& name) {
  const Row counts =
      data.groupBy(col(name).alias("value"))
          .count()
          .filter(col("value").isNotNull())
          .agg({functions::count(), functions::count(functions::when(col("count") > 1, 1))})
          .first();
  return {counts[0].as<std::int64_t>(), counts[1].as<std::int64_t>()};
}

bool isNamedLikeAnId(const std::string& name) {
  const Names whole{"id", "index", "idx", "row", "rownames", "#", "_c0", "Unnamed: 0"};
  return std::ranges::any_of(whole,
                             [&](const std::string& known) { return sameName(name, known); }) ||
         name.ends_with("Id") || name.ends_with("ID") || boost::iends_with(name, "_id") ||
         boost::iends_with(name, " id") || boost::iends_with(name, ".id");
}

/// Whether the label's mean differs between ranges of a column by more than chance would have it:
/// an analysis of variance.
bool labelFollows(const DataFrame& labelled, const ColumnSummary& column) {
  const double least = column.min.as<double>();
  const double ranges =
      std::clamp(std::floor(std::sqrt(static_cast<double>(column.count))), 4.0, 256.0);
  const double width = (column.max.as<double>() - least + 1) / ranges;
  const DataFrame rows = labelled.dropna({.subset = {column.name}});
  const std::vector<Column> figures{functions::count(), functions::avg(kLabel),
                                    functions::variance(kLabel)};
  const Row all = rows.agg(figures).first();
  if (all[2].isNull()) return false;
  double between = 0;
  double groups = 0;
  for (const Row& range :
       rows.groupBy(functions::floor((col(column.name) - least) / width)).agg(figures).collect()) {
    between += range[1].as<double>() * std::pow(range[2].as<double>() - all[1].as<double>(), 2);
    ++groups;
  }
  const double count = all[0].as<double>();
  const double within = std::max(0.0, (count - 1) * all[2].as<double>() - between);
  // The ratio is near 1 by chance, give or take the root of 2 over its degrees of freedom.
  constexpr double kDeviations = 5;
  return groups > 1 && between * (count - groups) >
                           within * (groups - 1) * (1 + kDeviations * std::sqrt(2 / (groups - 1)));
}

/// Whole numbers that never repeat, and either are called ids, or count rows that are in no order.
bool isIdentifier(const DataFrame& labelled, const ColumnSummary& column) {
  const double span = column.max.as<double>() - column.min.as<double>() + 1;
  const auto count = static_cast<double>(column.count);
  const bool countsRows = column.min.as<double>() <= 1 && span <= 1.1 * count;
  if (!std::isfinite(span) || span < count || !(countsRows || isNamedLikeAnId(column.name)))
    return false;
  if (!labelled.filter(col(column.name) % 1 != 0).isEmpty() ||
      countValues(labelled, column.name).repeated > 0)
    return false;
  if (isNamedLikeAnId(column.name) || !labelFollows(labelled, column)) return true;
  labelled.context().note(
      fmt::format("kept {}, which counts the rows, since the label follows it; --drop it if the "
                  "file is merely sorted",
                  inQuotes(column.name)));
  return false;
}

bool isInfinite(const Value& value) {
  return value.kind() == DataType::kDouble && std::isinf(value.as<double>());
}

}  // namespace

std::vector<Feature> chooseFeatures(const DataFrame& labelled,
                                    const std::vector<ColumnSummary>& candidates, bool chosen) {
  constexpr std::int64_t kFewRows = 20;
  std::vector<Feature> features;
  std::map<std::string, std::string> leftOut;
  for (const ColumnSummary& column : candidates) {
    const bool constant = column.min == column.max && column.nulls == 0;
    const bool empty =
        column.count == 0 || (isFloating(column.type) && std::isnan(column.min.as<double>()));
    const bool isText = column.type == DataType::kString && !empty;
    const ValueCounts values = isText ? countValues(labelled, column.name) : ValueCounts();
    const auto namesRows = [&] {
      if (chosen || column.count < kFewRows) return false;
      // Most of its rows have a text that no other has.
      if (isText) return 2 * (values.distinct - values.repeated) > column.count;
      return isNumeric(column.type) && isIdentifier(labelled, column);
    };
    const char* const reason = empty         ? "with no values"
                               : constant    ? "with only one value"
                               : namesRows() ? "that look like identifiers (--features keeps one)"
                               : isText && values.repeated == 0 ? "in which no text comes twice"
                                                                : nullptr;
    if (reason == nullptr) {
      features.push_back({{column.name, column.type},
                          values.repeated,
                          values.distinct - values.repeated,
                          isInfinite(column.min) || isInfinite(column.max)});
    } else {
      leftOut[reason] += (leftOut[reason].empty() ? "" : ", ") + inQuotes(column.name);
    }
  }
  for (const auto& [reason, names] : leftOut)
    labelled.context().note(fmt::format("left out columns {}: {}", reason, names));
  if (features.empty())
    fail(
        "no column is left to learn from; give the table at least one that varies, besides the "
        "label");
  // So that the order of the file's columns does not change the model.
  std::ranges::sort(features, {}, [](const Feature& feature) {
    return boost::to_lower_copy(feature.column.name, std::locale::classic());
  });
  return features;
}

InputTableOptions TablePlan::inputTable(std::int64_t rows) const {
  // Whole numbers in the training rows do not forbid fractions in later ones.
  const auto widened = [](const DataType& type) {
    return typeName(isNumeric(type) ? DataType(DataType::kDouble) : type);
  };
  InputTableOptions input{
      .labelCol = target.column.name,
      .labelType = target.classifies() ? typeName(target.column.type) : widened(target.column.type),
      .trainingRows = static_cast<std::uint64_t>(rows)};
  for (const Feature& feature : features) {
    input.inputCols.push_back(feature.column.name);
    input.inputTypes.push_back(widened(feature.column.type));
  }
  input.setNotation(notation);
  return input;
}

std::array<DataFrame, 2> holdOut(const DataFrame& labelled, double fraction, std::uint64_t seed) {
  constexpr std::int64_t kSmall = 100'000;
  if (labelled.count() > kSmall) {
    const std::vector<DataFrame> parts = labelled.randomSplit({1 - fraction, fraction}, seed);
    return {parts[0], parts[1]};
  }
  fraction = std::max(fraction, 1 / static_cast<double>(labelled.count()));
  const auto shuffled = udf([seed](std::int64_t row) { return RowRandom(seed, row).next(); });
  const DataFrame ordered = labelled.withRowNumber(" row")
                                .orderBy({kLabel, shuffled(" row")})
                                .withRowNumber(" place")
                                .cache();
  const auto taken = [&](int ahead) {
    return functions::floor((col(" place") + ahead) * fraction + RowRandom(~seed, 0).next());
  };
  const auto part = [&](const Column& keep) {
    return ordered.filter(keep).orderBy(" row").drop({" row", " place"}).cache();
  };
  return {part(taken(1) == taken(0)), part(taken(1) != taken(0))};
}

}  // namespace iskra::ml::automl
