#pragma once

#include "iskra/ml.hpp"
#include "workflow/workflow.hpp"

/// DataFrames and models as results.json holds them.
namespace iskra::apps {

/// JSON has no NaN or infinity, so those are strings, as dates are.
Json toJson(const Value& value);

/// Each column's type, with Spark's name for integers.
Json schemaJson(const DataFrame& data);

/// Collective: a table of two columns, as an object.
Json objectOf(const DataFrame& keysAndValues);

/// A row for each column of a DataFrame.
report::Table summaryTable(const std::vector<ColumnSummary>& columns);

/// Collective: a few hundred points of a ROC curve, enough to draw it.
std::vector<std::array<double, 2>> rocPoints(const ml::BinaryMetrics& metrics);

/// The most important features' names and importances, the greatest first.
std::pair<Names, std::vector<double>> topFeatures(const Names& names,
                                                  const std::vector<double>& importances);

}  // namespace iskra::apps
