#include "table_plan.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

namespace iskra::cli {
namespace {

constexpr std::int64_t kMostClasses = 1000;

std::int64_t distinctValues(const DataFrame& data, const std::string& name) {
  return data.select({name}).distinct().dropna().count();
}

std::int64_t countLabelled(const DataFrame& present, const Field& label) {
  const std::int64_t rows = present.count();
  if (rows == 0) fail("no row has a value for the label {}", inQuotes(label.name));
  return rows;
}

bool isNamedLikeAnId(const std::string& name) {
  return sameName(name, "id") || name.ends_with("Id") || name.ends_with("ID") ||
         boost::iends_with(name, "_id") || boost::iends_with(name, " id");
}

/// Text that hardly repeats, or integers that never do and either count rows or are called ids.
bool isIdentifier(const DataFrame& data, const ColumnSummary& column, std::int64_t categories) {
  constexpr std::int64_t kFewRows = 20;
  if (column.count < kFewRows) return false;
  if (column.type == DataType::kString) return 2 * categories > column.count;
  if (column.type != DataType::kInteger) return false;
  const double span = column.max.as<double>() - column.min.as<double>() + 1;
  const auto count = static_cast<double>(column.count);
  const bool countsRows = column.min.as<double>() <= 1 && span <= 1.1 * count;
  return span >= count && (countsRows || isNamedLikeAnId(column.name)) &&
         distinctValues(data, column.name) == column.count;
}

}  // namespace

DataFrame Target::labelled(const DataFrame& data) const {
  const DataFrame present = data.dropna({.subset = {column.name}});
  const std::int64_t rows = countLabelled(present, column);
  if (const std::int64_t dropped = data.count() - rows; dropped > 0) {
    data.context().note(fmt::format("left out {} row{} with no {}", dropped,
                                    dropped == 1 ? "" : "s", inQuotes(column.name)));
  }
  if (!classifies()) return present.withColumn(kLabel, col(column.name).cast(DataType::kDouble));
  return ml::StringIndexerModel(
             {.inputCol = column.name, .outputCol = kLabel, .handleInvalid = "keep"}, {classes})
      .transform(present)
      .withColumn(kLabel,
                  col(kLabel) + 0);  // Drops the spare category, which is no class to learn.
}

Target chooseTarget(const DataFrame& data, const std::string& label, const std::string& task) {
  constexpr std::int64_t kMostNumericClasses = 10;
  Target target{data.schema().field(label)};
  const std::string name = inQuotes(target.column.name);
  const bool numeric = isNumeric(target.column.type);
  const DataFrame values = data.select({label}).dropna();
  const std::int64_t rows = countLabelled(values, target.column);
  if (task == "regression" && !numeric && target.column.type != DataType::kBoolean) {
    fail("the label {} is of type {}, but regression needs numbers; see `iskra describe`", name,
         typeName(target.column.type));
  }
  const DataFrame distinct = values.distinct();
  const std::int64_t count = task == "regression" ? 0 : distinct.count();
  const auto allWhole = [&] { return distinct.filter(col(label) % 1 != 0).isEmpty(); };
  const bool fewValues =
      count == 2 || (count <= kMostNumericClasses && rows >= 3 * count && numeric && allWhole());
  if (task == "regression" || (task.empty() && numeric && !fewValues)) {
    data.context().note(fmt::format("{} is a number, so this is regression{}", name,
                                    task.empty() ? "; --task says otherwise" : ""));
    return target;
  }
  if (count == 1)
    fail("the label {} has only the value {}, so there is nothing to learn", name,
         inQuotes(distinct.first()[0].toString()));
  if (count > kMostClasses || (task.empty() && count > kMostNumericClasses && 2 * count > rows)) {
    fail(
        "the label {} has {} different values in {} rows, too many for classes; if they should be "
        "numbers, correct those that are not",
        name, count, rows);
  }
  for (const Row& row : distinct.orderBy(label).collect())
    target.classes.push_back(row[0].toString());
  data.context().note(fmt::format("{} has {} different values, so this is classification{}", name,
                                  count, numeric && task.empty() ? "; --task says otherwise" : ""));
  return target;
}

std::vector<Feature> chooseFeatures(const DataFrame& data,
                                    const std::vector<ColumnSummary>& candidates, bool chosen) {
  std::vector<Feature> features;
  std::map<std::string, std::string> leftOut;
  for (const ColumnSummary& column : candidates) {
    const bool constant = column.min == column.max && column.nulls == 0;
    const bool empty = column.count == 0 ||
                       (column.type == DataType::kDouble && std::isnan(column.min.as<double>()));
    const std::int64_t categories =
        column.type == DataType::kString && !empty ? distinctValues(data, column.name) : 0;
    const char* const reason = empty      ? "with no values"
                               : constant ? "with only one value"
                               : !chosen && isIdentifier(data, column, categories)
                                   ? "that look like identifiers (--features keeps one)"
                                   : nullptr;
    if (reason == nullptr) {
      features.push_back({{column.name, column.type}, categories});
    } else {
      leftOut[reason] += (leftOut[reason].empty() ? "" : ", ") + inQuotes(column.name);
    }
  }
  for (const auto& [reason, names] : leftOut)
    data.context().note(fmt::format("left out columns {}: {}", reason, names));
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

ml::InputTable inputTableOf(const Target& target, const std::vector<Feature>& features,
                            std::int64_t rows) {
  // Whole numbers in the training rows do not forbid fractions in later ones.
  const auto widened = [](DataType type) {
    return std::string(typeName(type == DataType::kInteger ? DataType::kDouble : type));
  };
  ml::InputTableOptions input{.labelCol = target.column.name,
                              .labelType = target.classifies()
                                               ? std::string(typeName(target.column.type))
                                               : widened(target.column.type),
                              .trainingRows = static_cast<std::uint64_t>(rows)};
  for (const Feature& feature : features) {
    input.inputCols.push_back(feature.column.name);
    input.inputTypes.push_back(widened(feature.column.type));
  }
  return ml::InputTable(std::move(input));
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

}  // namespace iskra::cli
