#include "workflow/figures.hpp"

#include <numeric>

namespace iskra::apps {

Json toJson(const Value& value) {
  switch (value.kind()) {
    case DataType::kNull: return nullptr;
    case DataType::kBoolean: return value.as<bool>();
    case DataType::kInteger: return value.as<std::int64_t>();
    case DataType::kDouble:
      return std::isfinite(value.as<double>()) ? Json(value.as<double>()) : Json(value.toString());
    default: return value.toString();
  }
}

Json schemaJson(const DataFrame& data) {
  Json types = Json::object();
  for (const Field& field : data.schema())
    types[field.name] = field.type == DataType::kInteger ? "int" : typeName(field.type);
  return types;
}

Json objectOf(const DataFrame& keysAndValues) {
  Json object = Json::object();
  for (const Row& row : keysAndValues.collect()) object[row[0].toString()] = toJson(row[1]);
  return object;
}

report::Table summaryTable(const std::vector<ColumnSummary>& columns) {
  const auto text = [](const Value& value) -> std::string {
    constexpr std::size_t kLongest = 24;
    if (value.isNull()) return "";
    if (value.kind() == DataType::kDouble && !std::isnan(value.as<double>()))
      return report::number(value.as<double>(), 6);
    return report::shortened(value.toString(), kLongest);
  };
  report::Table table{{"column", "type", "nulls", "mean", "stddev", "min", "max"}};
  for (const ColumnSummary& column : columns) {
    table.push_back({column.name, typeName(column.type), std::to_string(column.nulls),
                     text(column.mean), text(column.stddev), text(column.min), text(column.max)});
  }
  return table;
}

std::vector<std::array<double, 2>> rocPoints(const ml::BinaryMetrics& metrics) {
  // The curve only moves up and right, so one point for each stretch of x + y follows it closely.
  constexpr double kStretches = 150;
  const DataFrame corners =
      metrics.roc()
          .groupBy(functions::ceil((col("FPR") + col("TPR")) * kStretches).alias("stretch"))
          .max({"FPR", "TPR"});
  std::vector<std::array<double, 2>> points;
  for (const Row& row : corners.orderBy("stretch").collect())
    points.push_back({row[1].as<double>(), row[2].as<double>()});
  return points;
}

std::pair<Names, std::vector<double>> topFeatures(const Names& names,
                                                  const std::vector<double>& importances) {
  constexpr std::size_t kShown = 10;
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return importances[i]; });
  std::pair<Names, std::vector<double>> top;
  for (const std::size_t i : std::span(order).first(std::min(kShown, order.size()))) {
    top.first.push_back(names[i]);
    top.second.push_back(importances[i]);
  }
  return top;
}

}  // namespace iskra::apps
