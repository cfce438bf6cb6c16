#pragma once

#include "iskra/frame/csv.hpp"
#include "iskra/ml/stage.hpp"

namespace iskra::ml {

struct InputTableOptions {
  Names inputCols{};
  Names inputTypes{};
  std::string labelCol{};
  std::string labelType{};
  std::uint64_t trainingRows = 0;
  std::string infinity = "missing";

  // The table's `CsvNotation`.
  Names nullValues{};
  Names textNulls{};
  std::string decimal{};
  Names dateCols{};
  Names dateOrders{};
  std::vector<double> firstYears{};

  CsvNotation notation() const;
  void setNotation(const CsvNotation& notation);

  void declare(Params& params);
};

/// The first stage of a model that `iskra train` makes. It records the table that the model
/// expects and how it was written, and turns its dates, times and infinities into finite numbers.
class InputTable final : public WithOptions<Transformer, InputTableOptions> {
 public:
  explicit InputTable(InputTableOptions options);

  /// The feature columns, for a `RowScorer`.
  const Schema& schema() const { return schema_; }
  /// The columns that a date or time becomes; any other stays one column, of its own name.
  static Names partsOf(const Field& field);

  std::string_view kind() const override { return "InputTable"; }
  std::vector<Edit> edits() const override;

 private:
  Schema schema_;
};

}  // namespace iskra::ml
