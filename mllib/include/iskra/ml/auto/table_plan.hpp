#pragma once

#include "iskra/ml/auto/target.hpp"

namespace iskra::ml::automl {

struct Feature {
  Field column;
  /// For text, the number of different values that come more than once.
  std::int64_t categories = 0;
  /// For text, the number of values that come only once.
  std::int64_t loneTexts = 0;
  bool hasInfinity = false;
};

/// What a model is to learn, and from what.
struct TablePlan {
  Target target;
  std::vector<Feature> features;
  CsvNotation notation;

  /// For a model that is fitted to so many rows.
  InputTableOptions inputTable(std::int64_t rows) const;
};

/// Collective: those of `candidates` that a model can learn from. Says what it left out. Columns
/// that were `chosen` by name are kept even if they look like identifiers.
std::vector<Feature> chooseFeatures(const DataFrame& labelled,
                                    const std::vector<ColumnSummary>& candidates, bool chosen);

/// Collective: training rows, then test rows. A small table is split evenly within each class.
std::array<DataFrame, 2> holdOut(const DataFrame& labelled, double fraction, std::uint64_t seed);

}  // namespace iskra::ml::automl
