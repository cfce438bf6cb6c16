#pragma once

#include "formats/csv/profile.hpp"
#include "formats/csv/table.hpp"

namespace iskra::io::csv {

/// How to read one column's cells.
struct ColumnReading {
  DataType type = DataType::kString;
  char decimal = '.';
  CsvNotation::Dates dates{};
  /// In a text column these are null only without quotes.
  Names nulls{};
  /// For text: `""` is an empty string.
  bool keepsQuotedEmpty = false;
  /// For text: the padding of a cell without quotes is part of it.
  bool keepsPadding = false;
};

struct TypeGuess {
  std::vector<ColumnReading> columns;
  CsvNotation notation;
  /// As in `CsvTable`.
  std::map<std::string, std::string> unsettled;
};

/// Decides each column's reading from what the survey saw. `given` is `kNull` where the type is to
/// be found. Throws `Error` for numbers that could mean two things.
TypeGuess guessTypes(const Table& table, const std::vector<Profile>& profiles,
                     const std::vector<DataType>& given, Names& notes, Names& warnings);

}  // namespace iskra::io::csv
