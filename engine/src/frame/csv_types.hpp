#pragma once

#include "io/csv/survey.hpp"
#include "iskra/frame/csv.hpp"

namespace iskra::detail {

/// How to read one column's cells.
struct CsvColumn {
  DataType type = DataType::kString;
  char decimal = '.';
  bool dayFirst = false;
};

/// Decides each column's reading from what the survey saw, and says what it assumed. `given` is
/// `kNull` where the type is to be found. Throws `Error` for numbers that could mean two things.
std::vector<CsvColumn> resolveColumns(const Context& context, const io::csv::Table& table,
                                      const std::vector<io::csv::Profile>& profiles,
                                      const std::vector<DataType>& given,
                                      const CsvOptions& options);

}  // namespace iskra::detail
