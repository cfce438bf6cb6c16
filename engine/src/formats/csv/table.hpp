#pragma once

#include "formats/csv/kept_texts.hpp"
#include "iskra/column/record_batch.hpp"
#include "iskra/formats/csv_options.hpp"
#include "iskra/iskra.hpp"

namespace iskra::io::csv {

inline constexpr std::uint64_t kWholeFile = std::numeric_limits<std::uint64_t>::max();

/// How one file is laid out.
struct Dialect {
  Syntax syntax;
  /// As written, or empty strings if there is no header. None at all for a file with no rows.
  std::vector<std::string> names{};
  /// Where each of the table's columns stands in this file; empty if they are in order.
  std::vector<std::uint32_t> positions{};
  bool hasHeader = false;
  std::int64_t headerLine = 0;
  /// Where the rows start, and on which line, from 1; and where they end.
  std::uint64_t dataOffset = 0;
  std::int64_t dataLine = 1;
  std::uint64_t dataEnd = kWholeFile;
  /// For each of the file's columns: whether its first rows hold numbers, dates or booleans.
  std::vector<std::uint8_t> isTyped{};
  /// Some of its first rows start with '#'.
  bool hasHashRows = false;

  std::size_t positionOf(std::size_t column) const {
    return positions.empty() ? column : positions[column];
  }

  static auto fields(auto& self) {
    return std::tie(self.syntax, self.names, self.positions, self.hasHeader, self.headerLine,
                    self.dataOffset, self.dataLine, self.dataEnd, self.isTyped, self.hasHashRows);
  }
};

/// Files that are read as one table.
struct Table {
  CsvOptions options;
  std::vector<InputFile> files{};
  std::vector<Dialect> dialects{};
  Names names{};
  /// Those that the user gave, now or for an earlier table.
  Names nullValues{};
  std::shared_ptr<KeptTexts> texts{};

  RowRules rulesFor(std::size_t file) const;
  RowReader open(std::size_t file, std::uint64_t begin, std::uint64_t end, RowRules rules) const;

  /// "FILE, line N".
  std::string locate(std::size_t file, std::int64_t line) const;
  /// For a fault whose line is absolute, and whose column is a position in the file.
  std::string explain(std::size_t file, const Fault& fault) const;
};

/// The message for a fault whose line is absolute. `column` is its column's name, if known.
std::string explain(const Fault& fault, const std::string& path,
                    const std::optional<std::string>& column, const CsvOptionNames& option);

}  // namespace iskra::io::csv
