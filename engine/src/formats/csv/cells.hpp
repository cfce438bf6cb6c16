#pragma once

#include "formats/csv/guess/types.hpp"

namespace iskra::detail {

/// Some cells of a chunk, and how to read them.
struct CellsToConvert {
  io::csv::Cells cells;
  const io::csv::ColumnReading& how;
};

/// Throws the first `io::csv::Fault`, with a row's number for its line and a position in `columns`
/// for its column.
std::vector<ColumnPtr> convertCells(std::span<const CellsToConvert> columns);

}  // namespace iskra::detail
