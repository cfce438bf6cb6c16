#pragma once

#include <map>

#include "iskra/column/schema.hpp"
#include "iskra/formats/csv_quoting.hpp"
#include "iskra/io/compression.hpp"

namespace iskra {

/// How a table writes its values, whether that was given or found.
struct CsvNotation {
  struct Dates {
    std::optional<bool> dayFirst{};
    /// A year of two digits is one of the hundred that start here.
    int firstYear = 1969;
  };

  /// Null in any column.
  Names nullValues{};
  /// The markers of missing numbers that are null in text columns too.
  Names textNulls{};
  /// The other of point and comma sets thousands apart.
  std::optional<char> decimal{};
  /// By column.
  std::map<std::string, Dates> dates{};
};

/// How messages spell the options, for an interface that has other names for them.
struct CsvOptionNames {
  std::string_view header = "header = true";
  std::string_view noHeader = "header = false";
  std::string_view delimiter = "delimiter";
  std::string_view skipRows = "skipRows";
  std::string_view encoding = "encoding";
  std::string_view nullValue = "nullValue";
  std::string_view decimal = "decimal";
  std::string_view dayFirst = "dayFirst = true";
  std::string_view monthFirst = "dayFirst = false";
  std::string_view types = "types";
  std::string_view doubledQuotes = "quoting = CsvQuoting::kDoubled";
  std::string_view noQuotes = "quoting = CsvQuoting::kNone";
  std::string_view keepAllRows = "keepAllRows";
};

/// What is left unset is worked out from the file, and said on standard error.
struct CsvOptions {
  /// The first row is a header unless it is clearly data.
  std::optional<bool> header{};
  /// One of comma, semicolon, tab and bar is found without it.
  std::optional<char> delimiter{};
  /// Lines before the header.
  std::optional<int> skipRows{};
  /// Any name that iconv knows; UTF-8 if empty.
  std::string encoding{};
  /// Another text that means null. With it, `""` is an empty string.
  std::optional<std::string> nullValue{};
  /// '.' or ','.
  std::optional<char> decimal{};
  /// Whether 01/02/2024 is in February.
  std::optional<bool> dayFirst{};
  /// Without it, every column is text.
  bool inferSchema = true;
  /// All columns' names and types, by position.
  Schema schema{};
  /// The types of some columns, by name.
  std::map<std::string, DataType> types{};
  int numPartitions = 0;
  /// If not empty, each column comes again after the last, as it was typed, with this before its
  /// name.
  std::string textPrefix{};
  std::optional<CsvQuoting> quoting{};
  /// Read comments, a row of units and a row of totals as data.
  bool keepAllRows = false;
  /// Read an empty row as a row of nulls. Blank lines at the end of a file are still no rows.
  bool keepEmptyRows = false;
  /// That of an earlier table. It settles what a cell leaves open, so that no cell's value depends
  /// on other rows.
  std::optional<CsvNotation> notation{};
  CsvOptionNames optionNames{};
};

struct CsvWriteOptions {
  bool header = true;
  char delimiter = ',';
  /// Written for null. Set it, here and when reading, to tell an empty string from null.
  std::string nullValue{};
  bool overwrite = false;
  Compression compression = Compression::kNone;
};

}  // namespace iskra
