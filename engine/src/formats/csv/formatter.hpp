#pragma once

#include "iskra/column/record_batch.hpp"
#include "iskra/formats/csv_options.hpp"

namespace iskra::detail {

/// Turns batches into the text of a CSV file.
class CsvFormatter {
 public:
  explicit CsvFormatter(CsvWriteOptions options) : options_(std::move(options)) {}

  /// Empty if the options ask for none.
  Bytes header(const Names& names) const;
  Bytes rows(const RecordBatch& batch) const;

 private:
  bool hasSpecialCharacter(std::string_view text) const;
  /// The cells as they are written.
  ColumnPtr cellsOf(const ColumnPtr& column) const;

  CsvWriteOptions options_;
  /// Other delimiters too, so that a reader that has to find ours is not misled.
  std::array<char, 8> special_{options_.delimiter, '"', '\r', '\n', ',', ';', '\t', '|'};
};

}  // namespace iskra::detail
