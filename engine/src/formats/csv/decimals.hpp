#pragma once

#include "formats/csv/scanner.hpp"

/// Quick readers of plainly written numbers. What they leave is for `parseNumber`.
namespace iskra::io::csv {

/// What `readDecimals` found in a cell.
enum Shape : std::uint8_t { kWhole = 1, kFraction = 2, kEmpty = 4, kOther = 8 };

/// One column for `readDecimals`.
struct Decimals {
  Cells cells;
  char point;
  /// At most one of these. It must be a whole `Buffer`, whose last cache line is written too.
  std::int64_t* integers = nullptr;
  double* doubles = nullptr;

  /// Each cell's shape, and their union.
  Buffer<std::uint8_t> shapes = Buffer<std::uint8_t>(cells.size);
  unsigned found = 0;
  /// Unless this is set, no number has 16 characters.
  bool mayHaveLong = false;

  // What its cells have needed so far.
  bool wide = false;
  bool wrapped = false;
  bool needsScalars = false;
  bool fractions = doubles != nullptr;
};

/// Reads the cells that are an optional minus, up to 19 digits with no leading zero, a point and an
/// exponent. For `integers`, a fraction is `kOther`. The number of an empty cell is zero. The
/// columns are of the same rows.
void readDecimals(std::span<Decimals> columns);

/// So many cells of a column are read at a time.
inline constexpr std::size_t kDecimalGroup = 128;

/// Where the results of some cells go.
struct DecimalOutputs {
  std::uint8_t* shapes;
  std::int64_t* integers;
  double* doubles;
};

/// Reads, one by one, those of a group of `size` cells from `first` on whose shape is still
/// `kOther`. Returns the union of all their shapes.
unsigned readLongNumbers(Cells cells, std::size_t first, std::size_t size, char point,
                         DecimalOutputs out);

}  // namespace iskra::io::csv
