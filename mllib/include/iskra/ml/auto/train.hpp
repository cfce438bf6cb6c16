#pragma once

#include "iskra/ml/auto/assessment.hpp"
#include "iskra/ml/auto/model_plan.hpp"

namespace iskra::ml::automl {

/// The options of `iskra train`. Messages name them as the command does, such as --drop.
struct TrainOptions {
  std::string label;
  /// "regression" or "classification"; by default chosen from the label.
  std::string task{};
  /// By default all columns that a model can learn from, but for those in `drop`.
  Names features{};
  Names drop{};
  /// A column of row weights, if any.
  std::string weight{};
  /// Keeps apart classes that differ only in letter case, spaces or Unicode form.
  bool exactLabels = false;
  ModelRequest request{};
  /// Tests on this share of the rows, and keeps them out of the model. With neither this nor
  /// `readTest`, a fifth is held out for the test, and the model is then fitted to all rows.
  std::optional<double> testFraction{};
  /// Collective: gives the rows to test on, with the columns and types that the model expects.
  std::function<DataFrame(const InputTableOptions&)> readTest{};
  /// Is called with "read", "fit" or "evaluate" whenever a stretch of such work ends.
  std::function<void(const char* phase)> afterPhase = [](const char*) {};

  /// Local: throws `Error` for options that contradict each other or are out of range.
  void check() const;
};

struct TrainResult {
  PipelineModel model;
  /// Such as "boosted trees".
  std::string description;
  /// Whether `model` was fitted again, to the test rows too, after it was assessed.
  bool fittedToAllRows = false;
  /// The rows that the assessed model was fitted to.
  std::int64_t trainingRows = 0;
  Assessment assessment;
  Importances importances;
  std::optional<Tuning> tuning;
  /// The candidates for features, then the label. Columns of text and columns that were left out
  /// have only their counts, since their values may be somebody's name or number.
  std::vector<ColumnSummary> columns;
};

/// Collective: chooses the task, the features and the settings, fits a model, and tests it on rows
/// that it has not seen. Its choices become the context's notes. Throws `Error` if there is nothing
/// to learn, or nothing to learn from.
TrainResult train(const DataFrame& data, const TrainOptions& options);
/// The model also remembers how the table's files were written, for `readFor`.
TrainResult train(const CsvTable& table, const TrainOptions& options);

}  // namespace iskra::ml::automl
