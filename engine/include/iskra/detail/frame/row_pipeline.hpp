#pragma once

#include "iskra/frame/column.hpp"

namespace iskra::detail {

/// Filters and new columns for single rows, with no job behind them. Once it is built, any number
/// of threads may apply it.
class RowPipeline {
 public:
  explicit RowPipeline(Schema input);

  /// As a DataFrame's.
  void filter(const Column& condition);
  void withColumns(const std::vector<Column>& columns);
  const Schema& schema() const { return *schema_; }

  /// Nothing if a filter drops the row. Each value is cast to its column's type.
  std::optional<Row> apply(const std::vector<Value>& values) const;

 private:
  struct Step;

  Schema input_;
  std::shared_ptr<const Schema> schema_;
  std::vector<std::shared_ptr<const Step>> steps_;
};

}  // namespace iskra::detail
