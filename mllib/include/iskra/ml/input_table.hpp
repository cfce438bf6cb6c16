#pragma once

#include "iskra/ml/stage.hpp"

namespace iskra::ml {

struct InputTableOptions {
  Names inputCols{};
  Names inputTypes{};
  std::string labelCol{};
  std::string labelType{};
  std::uint64_t trainingRows = 0;

  void declare(Params& params);
};

/// The first stage of a model that `iskra train` makes. It records the table that the model
/// expects, and turns its dates and times into numbers.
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
