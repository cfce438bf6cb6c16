#pragma once

#include "iskra/frame.hpp"
#include "workflow/command_line.hpp"

namespace iskra::cli {

/// The options of every command that reads CSV files.
class Input {
 public:
  void addOptionsTo(CLI::App& command);

  const Names& files() const { return files_; }
  /// 0 unless the user chose.
  int ranks() const { return ranks_; }

  /// Throws `Error` for an option that makes no sense.
  CsvOptions options() const;
  /// Collective.
  CsvTable read(const Context& context) const { return readCsvTable(context, files_, options()); }

 private:
  Names files_;
  int ranks_ = 0;
  CsvOptions options_;
  std::string delimiter_;
  std::string quoting_;
  Names types_;
};

}  // namespace iskra::cli
