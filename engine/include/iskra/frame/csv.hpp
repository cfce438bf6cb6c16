#pragma once

#include "iskra/frame/data_frame.hpp"

namespace iskra {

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
};

/// Collective: reads the files once to check them and find the columns' types, and converts cells
/// later, when an action needs them. A path is anything that `textFile` takes.
DataFrame readCsv(const Context& context, const std::string& path, const CsvOptions& options = {});
DataFrame readCsvFiles(const Context& context, const Names& paths, const CsvOptions& options = {});

}  // namespace iskra
