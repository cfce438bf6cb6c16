#pragma once

#include "io/csv/row_reader.hpp"

namespace iskra::io::csv {

/// What the user said about the files' layout.
struct DialectHints {
  std::optional<bool> header;
  std::optional<char> delimiter;
  std::optional<int> skipRows;
  std::string encoding;
};

/// How one file is laid out.
struct Dialect {
  char delimiter = ',';
  /// As written, or empty strings if there is no header. None at all for a file with no rows.
  std::vector<std::string> names;
  bool hasHeader = false;
  std::int64_t headerLine = 0;
  /// Where the first row of data starts, and its line, from 1.
  std::uint64_t dataOffset = 0;
  std::int64_t dataLine = 1;
  /// What was skipped or assumed.
  std::vector<std::string> notes;

  static auto fields(auto& self) {
    return std::tie(self.delimiter, self.names, self.hasHeader, self.headerLine, self.dataOffset,
                    self.dataLine, self.notes);
  }
};

/// Local: looks at the start of the file.
Dialect sniff(const InputFile& file, const DialectHints& hints);

/// Throws the `Error` for a fault whose line is absolute.
[[noreturn]] void report(const Fault& fault, const std::string& path,
                         const std::vector<std::string>& names);

}  // namespace iskra::io::csv
