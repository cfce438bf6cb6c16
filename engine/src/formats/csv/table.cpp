#include "formats/csv/table.hpp"

#include "formats/csv/guess/lines.hpp"

namespace iskra::io::csv {
namespace {

std::string adviceFor(Fault::Remedy remedy, const CsvOptionNames& option) {
  using enum Fault::Remedy;
  switch (remedy) {
    case kEncoding:
      return fmt::format(", or set {}, for example to latin1, windows-1252 or utf-16",
                         option.encoding);
    case kNoQuotes: return fmt::format(", or use {} if no cell is quoted", option.noQuotes);
    case kDelimiter: return fmt::format(", or set {} or {}", option.delimiter, option.skipRows);
    case kType:
      return fmt::format(", name it in {}, or give the column another type with {}",
                         option.nullValue, option.types);
    case kNone: break;
  }
  return "";
}

}  // namespace

RowRules Table::rulesFor(std::size_t file) const {
  const Dialect& dialect = dialects[file];
  RowRules rules{dialect.syntax, names.size(), dialect.positions};
  if (!options.keepAllRows) {
    rules.isComment = [this, &dialect](std::span<const std::string_view> cells) {
      return isComment(cells, dialect, nullValues);
    };
  }
  return rules;
}

RowReader Table::open(std::size_t file, std::uint64_t begin, std::uint64_t end,
                      RowRules rules) const {
  return {texts->open(files[file], options.encoding, begin), begin,
          std::min(end, dialects[file].dataEnd), std::move(rules)};
}

std::string Table::locate(std::size_t file, std::int64_t line) const {
  return fmt::format("{}, line {}", printable(files[file].path), line);
}

std::string Table::explain(std::size_t file, const Fault& fault) const {
  std::optional<std::string> name;
  if (fault.column && *fault.column < names.size()) {
    const std::vector<std::uint32_t>& positions = dialects[file].positions;
    name =
        positions.empty()
            ? names[*fault.column]
            : *(names.begin() + (std::ranges::find(positions, *fault.column) - positions.begin()));
  }
  return csv::explain(fault, files[file].path, name, options.optionNames);
}

std::string explain(const Fault& fault, const std::string& path,
                    const std::optional<std::string>& column, const CsvOptionNames& option) {
  return fmt::format("{}, line {}{}{}: {}{}", printable(path), fault.line,
                     fault.column ? fmt::format(", column {}", *fault.column + 1) : "",
                     column ? fmt::format(" ({})", inQuotes(*column)) : "", fault.what,
                     adviceFor(fault.remedy, option));
}

}  // namespace iskra::io::csv
