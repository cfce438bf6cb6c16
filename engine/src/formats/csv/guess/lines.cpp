#include "formats/csv/guess/lines.hpp"

#include "formats/csv/guess/cell_kind.hpp"

namespace iskra::io::csv {
namespace {

/// No text stands where the first rows have numbers, dates or booleans.
bool fitsTypes(std::span<const std::string_view> cells, const Dialect& dialect,
               std::span<const std::string> nullValues) {
  for (std::size_t i = 0; i < std::min(cells.size(), dialect.isTyped.size()); ++i) {
    if (dialect.isTyped[i] != 0 &&
        kindOf(valueText(cells[i], dialect.syntax.quoting), nullValues) == CellKind::kText)
      return false;
  }
  return true;
}

/// A quote counts only if it closes on this line.
std::vector<std::string_view> cellsOfLine(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  for (;;) {
    std::size_t closing = line.starts_with('"') ? line.find(std::string{'"', delimiter}, 1) : 0;
    if (closing == std::string_view::npos) closing = line.ends_with('"') ? line.size() - 1 : 0;
    const std::size_t end = line.find(delimiter, closing);
    cells.push_back(line.substr(0, end));
    if (end == std::string_view::npos) return cells;
    line.remove_prefix(end + 1);
  }
}

}  // namespace

bool isFence(std::string_view raw) { return raw.starts_with("```") || raw.starts_with("~~~"); }

bool startsLikeAComment(std::string_view raw) {
  return raw.starts_with('#') && (raw.starts_with("##") || !isMissingMarker(trimSpaces(raw)));
}

bool isComment(std::span<const std::string_view> cells, const Dialect& dialect,
               std::span<const std::string> nullValues) {
  if (isFence(cells[0])) return cells.size() == 1;
  if (!startsLikeAComment(cells[0])) return false;
  const bool readsAsProse = cells[0].starts_with("# ");
  const std::size_t width = dialect.isTyped.size();
  if (cells.size() != width && (readsAsProse || !dialect.hasHashRows)) return true;
  // A spreadsheet pads a comment to the table's width.
  const auto isEmpty = [](std::string_view cell) { return cell.empty(); };
  if (readsAsProse && width > 1 && std::ranges::all_of(cells.subspan(1), isEmpty)) return true;
  return !fitsTypes(cells, dialect, nullValues);
}

std::string noteOnComments(LineCount comments, const CsvOptionNames& option) {
  return comments.count == 1
             ? fmt::format("skipped line {}, a comment or fence; {} reads it as data",
                           comments.first, option.keepAllRows)
             : fmt::format(
                   "skipped {} comments or fences, the first on line {}; {} reads them as data",
                   comments.count, comments.first, option.keepAllRows);
}

bool mayBeSeveralRows(std::string_view row, const Dialect& dialect,
                      std::span<const std::string> nullValues) {
  const std::size_t width = dialect.isTyped.size();
  std::size_t lines = 0;
  bool endsInInches = false;
  while (!row.empty()) {
    const std::string_view line = row.substr(0, row.find_first_of("\r\n"));
    row.remove_prefix(std::min(row.size(), line.size() + 1));
    if (line.empty()) continue;
    const std::vector<std::string_view> cells = cellsOfLine(line, dialect.syntax.delimiter);
    if (cells.size() != width || !fitsTypes(cells, dialect, nullValues)) return false;
    ++lines;
    const std::size_t quote = line.find('"');
    endsInInches = quote != std::string_view::npos && quote > 0 &&
                   std::isdigit(static_cast<unsigned char>(line[quote - 1])) != 0;
  }
  // Two lines of prose often have the right number of commas by chance.
  return width > 1 && lines > 1 &&
         (lines > 2 || endsInInches || dialect.syntax.delimiter != ',' ||
          std::ranges::count(dialect.isTyped, 0) < std::ssize(dialect.isTyped));
}

}  // namespace iskra::io::csv
