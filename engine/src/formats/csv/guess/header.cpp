#include "formats/csv/guess/header.hpp"

#include <set>

namespace iskra::io::csv {
namespace {
using enum CellKind;

std::size_t medianOf(SampleRows rows, FunctionRef<std::size_t(const SampleRow&)> measure) {
  std::vector<std::size_t> values;
  for (const SampleRow& row : rows.subspan(rows.size() / 2)) values.push_back(measure(row));
  std::ranges::sort(values);
  return values[values.size() / 2];
}

bool allDiffer(std::vector<std::string_view> texts) {
  std::ranges::sort(texts);
  return std::ranges::adjacent_find(texts) == texts.end();
}

bool inAllRows(SampleRows rows, std::size_t column, bool (*holds)(std::string_view)) {
  return std::ranges::all_of(rows, [&](const SampleRow& row) {
    return column < row.cells.size() && holds(row.cells[column]);
  });
}

bool isDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// "0,1,2", as pandas names columns that have no names. Rows of data start so too, so something
/// else must set it apart from them.
bool numbersTheColumns(const SampleRow& first, SampleRows below) {
  constexpr std::size_t kNoCoincidence = 6;
  const std::size_t start = first.kind(0) == kNumber ? 0 : 1;
  const std::size_t count = first.cells.size() - start;
  const std::size_t origin = count > 0 && first.cells[start] == "1" ? 1 : 0;
  bool allUnlike = !below.empty();
  bool someAboveText = false;
  for (std::size_t i = 0; i < count; ++i) {
    if (first.cells[start + i] != std::to_string(origin + i)) return false;
    const ColumnKinds column(below, start + i);
    someAboveText = someAboveText || (column[kText] > 0 && column.numbers() == 0);
    allUnlike = allUnlike && inAllRows(below, start + i, [](std::string_view cell) {
                  return cell.find_first_of(".,") != std::string_view::npos;
                });
  }
  const bool hasIndex =
      first.kind(0) == kEmpty && origin == 0 && ColumnKinds(below, 0)[kEmpty] == 0;
  return count > 0 &&
         (someAboveText || hasIndex || (allUnlike && count > 1) || count >= kNoCoincidence);
}

/// "kg", "m/s", "(in 1000s)"; but not "3 kg" or "about 3".
bool looksLikeAUnit(std::string_view text) {
  constexpr std::size_t kLongest = 24;
  const bool isBracketed = text.starts_with('(') || text.starts_with('[');
  const std::size_t digit = text.find_first_of("0123456789");
  const bool hasAmount =
      digit != std::string_view::npos &&
      (digit == 0 || std::isalpha(static_cast<unsigned char>(text[digit - 1])) == 0);
  return text.size() <= kLongest &&
         (isBracketed || !hasAmount || text.find_first_of("/^") != std::string_view::npos);
}

/// A row of all the names, under one that has a name for each group of them.
bool namesGroups(const SampleRow& upper, const SampleRow& lower, SampleRows below) {
  if (upper.hasTyped() || lower.filled() < upper.cells.size() || lower.hasTyped() ||
      !allDiffer({lower.cells.begin(), lower.cells.end()}))
    return false;
  const bool spans =
      3 * upper.filled() <= 2 * upper.cells.size() ||
      (upper.cells.size() > 2 && std::ranges::adjacent_find(upper.cells) != upper.cells.end());
  return spans && judge(lower, below) == Verdict::kHeader;
}

}  // namespace

Verdict judge(const SampleRow& first, SampleRows below) {
  int names = 0;
  int years = 0;
  int values = 0;
  int gaps = 0;
  const std::size_t width = std::max(first.cells.size(), usualWidth(below));
  for (std::size_t i = 0; i < width; ++i) {
    const CellKind kind = first.kind(i);
    const ColumnKinds column(below, i);
    const bool isAlone = column.typed() + column[kText] == 0;
    if (isAlone ? !isTyped(kind) : !column.isTyped()) continue;
    if (kind == kText || (kind >= kDate && !isAlone && column[kind] == 0)) {
      ++names;
    } else if (kind == kYear && 2 * column[kYear] <= column.typed()) {
      ++years;
    } else if (kind == kEmpty) {
      // An index column often has no name.
      gaps += i > 0 ? 1 : 0;
    } else {
      ++values;
    }
  }
  if (names > 0 || numbersTheColumns(first, below)) return Verdict::kHeader;
  if (values > 0) return Verdict::kData;
  return years > 0 ? Verdict::kHeader : gaps > 1 ? Verdict::kData : Verdict::kUnclear;
}

std::size_t usualWidth(SampleRows rows) {
  return rows.empty() ? 0 : medianOf(rows, [](const SampleRow& row) { return row.cells.size(); });
}

// Titles are short rows that start in the first column.
std::size_t countTitles(SampleRows rows) {
  const std::size_t width = usualWidth(rows);
  if (rows.size() < 3 || width < 2) return 0;
  const std::size_t usualFilled = medianOf(rows, [](const SampleRow& row) { return row.filled(); });
  const bool hasTypes = std::ranges::any_of(rows.subspan(rows.size() / 2), &SampleRow::hasTyped);
  const auto isTitle = [&](const SampleRow& row) {
    if (row.cells[0].empty()) return false;
    if (row.filled() == 1) return true;
    return hasTypes && (row.cells.size() < width || 2 * row.filled() <= usualFilled);
  };
  auto count = static_cast<std::size_t>(std::ranges::find_if_not(rows, isTitle) - rows.begin());
  if (count + 2 < rows.size() && namesGroups(rows[count], rows[count + 1], rows.subspan(count + 2)))
    ++count;
  if (count == 0 || count + 2 > rows.size() || rows[count].filled() < 2) return 0;
  // Above a row of data, a short row is data too, unless it is a text where none belongs.
  const Verdict next = judge(rows[count], rows.subspan(count + 1));
  if (next == Verdict::kHeader || (next == Verdict::kUnclear && !rows[count].hasTyped()))
    return count;
  const auto isStrayText = [&](const SampleRow& row) {
    return row.filled() == 1 && row.kind(0) == kText;
  };
  const bool areStray = width > 2 && ColumnKinds(rows.subspan(count), 0).isTyped() &&
                        std::ranges::all_of(rows.first(count), isStrayText);
  return areStray ? count : 0;
}

bool givesUnits(const SampleRow& row, SampleRows below) {
  constexpr std::size_t kShortUnit = 6;
  std::set<std::string_view> units;
  bool hasOtherText = false;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    if (isTyped(row.kinds[i])) return false;
    if (row.kinds[i] != kText) continue;
    const auto repeats = [&](const SampleRow& other) {
      return i < other.cells.size() && other.cells[i] == cell;
    };
    if (std::ranges::any_of(below, repeats)) return false;
    const ColumnKinds column(below, i);
    if (column.isTyped() && column.numbers() > 0) {
      if (!looksLikeAUnit(cell)) return false;
      units.insert(cell);
    } else if (!column.isTyped()) {
      hasOtherText = hasOtherText || !(cell.starts_with('(') || cell.starts_with('['));
    }
  }
  // One word, such as "unknown", is as likely a missing value in a row of data.
  if (units.size() != 1) return units.size() > 1;
  const std::string_view unit = *units.begin();
  return !hasOtherText &&
         (unit.size() <= kShortUnit || unit.starts_with('(') || unit.starts_with('['));
}

bool hasRowNames(const SampleRow& header, SampleRows below, char delimiter) {
  const std::size_t width = header.cells.size() + 1;
  std::vector<std::string_view> names;
  for (const SampleRow& row : below) {
    if (row.cells.size() != width || row.cells[0].empty()) return false;
    names.push_back(row.cells[0]);
  }
  const auto isEmpty = [](std::string_view cell) { return cell.empty(); };
  if (inAllRows(below, width - 1, isEmpty) || !allDiffer(names)) return false;
  const auto isQuoted = [](const SampleRow& row) { return row.firstRaw.starts_with('"'); };
  if (delimiter != ',' || (isQuoted(header) && std::ranges::all_of(below, isQuoted))) return true;
  // The extra cell may come of a comma in every row: in "Smith, Jo" or in "2,50".
  const bool namesTheFirst = sameName(header.cells[0], "id") || sameName(header.cells[0], "name");
  const bool hasCents =
      inAllRows(below, width - 1, isDigits) && std::ranges::any_of(below, [](const SampleRow& row) {
        return row.cells.back().size() > 1 && row.cells.back().starts_with('0');
      });
  const bool splitsAName = ColumnKinds(below, 0)[kText] > 0 && ColumnKinds(below, 1)[kText] > 0;
  return width > 2 && !namesTheFirst && !hasCents && !splitsAName;
}

}  // namespace iskra::io::csv
