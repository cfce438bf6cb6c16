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
  /// If not empty, each column comes again after the last, as text, with this before its name.
  std::string textPrefix{};
};

/// Collective: reads the files once to check them and find the columns' types, and converts cells
/// later, when an action needs them. A path is anything that `textFile` takes.
DataFrame readCsv(const Context& context, const std::string& path, const CsvOptions& options = {});
DataFrame readCsvFiles(const Context& context, const Names& paths, const CsvOptions& options = {});

/// Collective: writes one file, which appears complete or not at all, or to standard output if
/// `path` is empty. Nothing is written unless every row could be
/// computed.
void writeCsvFile(const DataFrame& data, const std::string& path,
                  const CsvWriteOptions& options = {});

}  // namespace iskra
