#include "formats/csv/guess/odd_rows.hpp"

#include "formats/csv/guess/lines.hpp"

namespace iskra::io::csv {
namespace {
using enum Profile::Kind;

/// Lines of one kind, in all files.
struct Lines {
  Lines(const Survey& survey, LineCount Irregularities::*kind) {
    for (const Extent* extent : survey.allExtents()) {
      const LineCount& own = extent->odd.*kind;
      if (count == 0)
        std::tie(file, first) = std::pair(extent->file, extent->firstLine + own.first);
      count += own.count;
    }
  }

  std::int64_t count = 0;
  std::size_t file = 0;
  std::int64_t first = 0;
};

/// A cell of the short rows that does not belong in its column, as the whole rows show it.
std::optional<Example> findMisfit(std::span<const Profile> wholeFromHere, const Profile& others) {
  const Profile& whole = wholeFromHere[0];
  const auto allBut = [&](std::int64_t fitting, std::initializer_list<Profile::Kind> rest) {
    return others.values() - fitting <= whole.values() + fitting ? others.firstOf(rest)
                                                                 : std::nullopt;
  };
  const auto hasFractions = [](const Profile& column) {
    return column.isAll(column.numbers()) && (column.fractional & column.decimals.possible()) != 0;
  };
  if (whole.isAll(whole.counts[kMoment]))
    return allBut(others.counts[kMoment], {kNumber, kPadded, kBoolean, kText});
  if (whole.isAll(whole.counts[kBoolean]))
    return allBut(others.counts[kBoolean], {kNumber, kPadded, kMoment, kText});
  if (whole.isAll(whole.numbers())) {
    const bool fractionMoved = !hasFractions(whole) && hasFractions(others) &&
                               others.values() <= whole.values() &&
                               std::ranges::any_of(wholeFromHere.subspan(1), hasFractions);
    return fractionMoved ? others.firstFraction
                         : allBut(others.numbers(), {kMoment, kBoolean, kText});
  }
  // Anything is a text, but not if it is just what the next column holds.
  if (whole.counts[kText] == 0 || whole.counts[kText] < whole.values() || wholeFromHere.size() < 2)
    return std::nullopt;
  const Profile& next = wholeFromHere[1];
  for (const Profile::Kind kind : {kNumber, kMoment, kBoolean}) {
    if (others.isAll(others.counts[kind]) && next.isAll(next.counts[kind]))
      return others.firsts[kind];
  }
  return std::nullopt;
}

void checkShortRows(const Table& table, const Survey& survey, const std::vector<DataType>& given) {
  const std::size_t width = table.names.size();
  std::optional<std::pair<Example, std::size_t>> first;
  for (std::size_t column = 0; column < survey.shortProfiles.size(); ++column) {
    if (given[column] != DataType::kNull && !table.options.notation) continue;
    const auto misfit =
        findMisfit(std::span(survey.profiles).subspan(column), survey.shortProfiles[column]);
    if (misfit && (!first || *misfit < first->first)) first.emplace(*misfit, column);
  }
  if (first) {
    const auto& [cell, column] = *first;
    fail(
        "{}: the row has fewer than {} cells, and {} does not fit column {}, so its cells may have "
        "shifted; complete or remove the row{}",
        table.locate(cell.file, cell.line), width, inQuotes(cell.text),
        inQuotes(table.names[column]),
        table.options.notation
            ? ""
            : fmt::format(", or give the column's type with {} if only its last cells are missing",
                          table.options.optionNames.types));
  }
  for (const Extent* extent : survey.allExtents()) {
    if (!extent->odd.cutOffLine) continue;
    fail(
        "{}: the last row has fewer than {} cells and no line end, so the file seems cut off; copy "
        "it again, or end the line if the row is complete",
        table.locate(extent->file, extent->firstLine + *extent->odd.cutOffLine), width);
  }
}

/// One cell that plainly has a line break shows that the writer put quotes where they belong.
void checkQuotedBreaks(const Table& table, const Survey& survey) {
  const Lines joined(survey, &Irregularities::joinedRows);
  const auto isPlain = [](const Extent* extent) { return extent->odd.hasPlainlyQuotedBreak; };
  if (joined.count == 0 || std::ranges::any_of(survey.allExtents(), isPlain)) return;
  const CsvOptionNames& option = table.options.optionNames;
  fail(
      "{}: a quote that opens here closes on a later line, but each of those lines looks like a "
      "row; "
      "use {} if no cell is quoted, or {} if they are one row",
      table.locate(joined.file, joined.first), option.noQuotes, option.doubledQuotes);
}

}  // namespace

void judgeOddRows(const Table& table, const Survey& survey, const std::vector<DataType>& given,
                  Names& notes) {
  checkQuotedBreaks(table, survey);
  checkShortRows(table, survey, given);
  const auto say = [&](const Lines& lines, const std::string& what) {
    if (lines.count > 0)
      notes.push_back(fmt::format("{}: {}", printable(table.files[lines.file].path), what));
  };
  const auto counted = [](const Lines& lines, std::string_view noun) {
    return lines.count == 1
               ? fmt::format("1 {}, on line {}", noun, lines.first)
               : fmt::format("{} {}s, the first on line {}", lines.count, noun, lines.first);
  };
  const Lines comments(survey, &Irregularities::comments);
  say(comments, noteOnComments({comments.count, comments.first}, table.options.optionNames));
  const Lines shortRows(survey, &Irregularities::shortRows);
  say(shortRows, "read null for the last cells of " + counted(shortRows, "short row"));
  const Lines emptyRows(survey, &Irregularities::emptyRows);
  if (!table.options.keepEmptyRows) say(emptyRows, "skipped " + counted(emptyRows, "empty row"));
}

}  // namespace iskra::io::csv
