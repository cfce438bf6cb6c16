#pragma once

#include "iskra/formats/csv_options.hpp"
#include "plan/source.hpp"

/// CSV as a source and a sink of tables. All of these are collective.
namespace iskra::io::csv {

struct Opened {
  plan::SourcePtr source;
  CsvNotation notation;
  /// The columns that stayed text because their dates could mean two things, each with its error.
  std::map<std::string, std::string> unsettled;
};

/// Reads the files once, to check them and find the columns' types.
Opened openSource(const Context& context, const Names& paths, const CsvOptions& options);

/// To standard output if `path` is empty.
void writeFile(const Rdd<RecordBatch>& batches, const Schema& schema, const std::string& path,
               const CsvWriteOptions& options);
void writeFolder(const Rdd<RecordBatch>& batches, const Schema& schema, const std::string& folder,
                 const CsvWriteOptions& options);

}  // namespace iskra::io::csv
