#include "formats/csv/guess/sample.hpp"

#include "formats/csv/guess/lines.hpp"

namespace iskra::io::csv {

Sample::Sample(const Table& table, const InputFile& file, Position start, Syntax cut)
    : syntax(cut) {
  constexpr std::size_t kRows = 200;
  constexpr std::size_t kMostMarked = 10'000;
  constexpr std::size_t kFewestRows = 20;
  constexpr std::size_t kEnoughCells = 50'000;
  RowReader reader(openText(file, table.options.encoding, start.offset), start.offset, kWholeFile,
                   {.syntax = syntax, .keepsEmptyRows = true});
  std::size_t cells = 0;
  // It ends where the next line starts.
  SampleRow* last = nullptr;
  const auto take = [&](Position at) {
    if (last != nullptr) std::exchange(last, nullptr)->end = at;
    // Comments above the table may be many.
    const std::size_t taken = rows.empty() ? 0 : rows.size() + marked.size() / 64;
    if (taken >= kRows || marked.size() == kMostMarked ||
        (rows.size() + marked.size() >= kFewestRows && cells > kEnoughCells))
      return false;
    const std::vector<std::string_view> raw = reader.cellsAt(at.offset);
    if (raw.size() <= kMaxColumns &&
        std::ranges::all_of(raw, [](std::string_view cell) { return trimSpaces(cell).empty(); }))
      return true;
    const bool isMarked =
        !table.options.keepAllRows && (isFence(raw[0]) || startsLikeAComment(raw[0]));
    last = &(isMarked ? marked : rows).emplace_back(SampleRow{{}, {}, std::string(raw[0]), at});
    last->cells.reserve(raw.size());
    last->kinds.reserve(raw.size());
    for (const std::string_view cell : raw) {
      last->kinds.push_back(
          kindOf(last->cells.emplace_back(valueText(cell, syntax.quoting)), table.nullValues));
    }
    cells += raw.size();
    const std::string_view line(raw.front().begin(), raw.back().end());
    for (const char other : kOtherDelimiters) {
      if (others.find(other) == std::string::npos && line.find(other) != std::string_view::npos)
        others += other;
    }
    return true;
  };
  try {
    for (bool wanted = true; wanted && reader.next();) {
      const Rows& chunk = reader.rows();
      for (std::size_t row = 0; wanted && row < chunk.size(); ++row)
        wanted = take({chunk.offsetOf(row), start.line + chunk.lineOf(row)});
    }
  } catch (const Fault& found) {
    fault = found;
    fault->line += start.line;
    others = kOtherDelimiters;  // The fault may be of this delimiter's own making.
  }
  if (last != nullptr) last->end = {reader.position(), start.line + reader.lines()};
  mayEscapeQuotes = reader.irregularities().mayEscapeQuotes;
}

ColumnKinds::ColumnKinds(SampleRows rows, std::size_t column) {
  for (const SampleRow& row : rows) ++counts_.at(static_cast<std::size_t>(row.kind(column)));
}

}  // namespace iskra::io::csv
