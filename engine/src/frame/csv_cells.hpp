#pragma once

#include "frame/csv_types.hpp"

namespace iskra::detail {

/// Some cells of a chunk, and how to read them.
struct CellsToConvert {
  io::csv::Cells cells;
  const CsvColumn& how;
  const std::optional<std::string>& nullValue;
};

/// Throws the first `io::csv::Fault`, with a row's number for its line and a position in `columns`
/// for its column.
std::vector<ColumnPtr> convertCells(std::span<const CellsToConvert> columns);

}  // namespace iskra::detail
