#pragma once

#include "iskra/frame/data_frame.hpp"

namespace iskra {

/// A table, and how it was read.
struct CsvTable {
  DataFrame data;
  CsvNotation notation;
  /// The columns that stayed text because their dates could mean two things, each with the error
  /// for whoever needs the dates.
  std::map<std::string, std::string> unsettled;
};

/// Collective: reads the files once to check them and find the columns' types, and converts cells
/// later, when an action needs them. A path is anything that `textFile` takes.
DataFrame readCsv(const Context& context, const std::string& path, const CsvOptions& options = {});
DataFrame readCsvFiles(const Context& context, const Names& paths, const CsvOptions& options = {});
CsvTable readCsvTable(const Context& context, const Names& paths, const CsvOptions& options = {});

/// Collective: writes one file, which appears complete or not at all, or to standard output if
/// `path` is empty. Nothing is written unless every row could be
/// computed.
void writeCsvFile(const DataFrame& data, const std::string& path,
                  const CsvWriteOptions& options = {});

}  // namespace iskra
