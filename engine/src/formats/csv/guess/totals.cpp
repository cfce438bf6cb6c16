#include "formats/csv/guess/totals.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "formats/csv/guess/cell_kind.hpp"

namespace iskra::io::csv {
namespace {

constexpr std::array kMarks{'.', ','};

bool saysTotal(std::string_view label) {
  constexpr std::array<std::string_view, 11> kWords{"total", "totals", "totale", "totaal",
                                                    "sum",   "sums",   "summe",  "suma",
                                                    "somme", "gesamt", "razem"};
  if (boost::iequals(label, "all")) return true;
  while (!label.empty()) {
    const std::string_view word = label.substr(0, label.find_first_of(" :.*("));
    if (std::ranges::any_of(kWords,
                            [&](std::string_view known) { return boost::iequals(word, known); }))
      return true;
    label.remove_prefix(std::min(label.size(), word.size() + 1));
  }
  return false;
}

std::optional<double> numberIn(const Cells& cells, std::size_t row, char mark) {
  const auto number = parseNumber(valueText(cells.raw(row), cells.quoting), mark, true);
  return number && std::isfinite(number->value) ? std::optional(number->value) : std::nullopt;
}

/// Whichever of the chunk's whole or short rows has its last row.
const Rows& endingOf(const RowReader& reader) {
  const Rows& whole = reader.rows();
  const Rows& others = reader.shortRows();
  const auto lastLine = [](const Rows& rows) {
    return rows.size() > 0 ? rows.lineOf(rows.size() - 1) : -1;
  };
  return lastLine(whole) > lastLine(others) ? whole : others;
}

/// Whether `total` is at least the sum of the cells just before `row`, if their signs let that
/// tell.
std::optional<bool> coversLastRows(double total, const Cells& cells, std::size_t row, char mark) {
  constexpr std::size_t kEnoughRows = 256;
  constexpr std::size_t kRowsForSigns = 8;
  double sum = 0;
  for (std::size_t back = 1; back <= std::min(row, kEnoughRows); ++back) {
    const double value = numberIn(cells, row - back, mark).value_or(0);
    if (value < 0) return std::nullopt;
    sum += value;
    if (back >= std::min(row, kRowsForSigns) && sum > total * (1 + 1e-3)) return false;
  }
  return total > 0 ? std::optional(true) : std::nullopt;
}

/// Of one column, under one decimal mark.
struct Sum {
  double value = 0;
  double size = 0;
  std::int64_t terms = 0;

  void add(const Sum& other) {
    value += other.value;
    size += other.size;
    terms += other.terms;
  }
  static auto fields(auto& self) { return std::tie(self.value, self.size, self.terms); }
};

/// Of one extent or file: the columns' sums under each mark, and the row that may be their total.
struct Sums {
  std::vector<std::array<Sum, kMarks.size()>> columns;
  Names lastRow;
  std::int64_t lastLine = 0;

  static auto fields(auto& self) { return std::tie(self.columns, self.lastRow, self.lastLine); }
};

void addColumn(const Cells& cells, char mark, Sum& sum) {
  Buffer<double> values(cells.size);
  Decimals read{cells, mark, nullptr, values.data()};
  readDecimals({&read, 1});
  for (std::size_t row = 0; row < cells.size; ++row) {
    const double value =
        read.shapes[row] == kOther ? numberIn(cells, row, mark).value_or(0) : values[row];
    sum.add({value, std::abs(value), value != 0 ? 1 : 0});
  }
}

Sums sumsOf(const Table& table, const Survey& survey, const Extent& extent,
            std::uint64_t totalOffset) {
  Sums sums{decltype(Sums::columns)(table.names.size()), {}};
  RowReader reader = table.open(extent.file, extent.begin, extent.end, table.rulesFor(extent.file));
  while (reader.next()) {
    const Rows& rows = reader.rows();
    const std::size_t last = rows.size() - 1;
    const bool hasTotal = rows.offsetOf(last) == totalOffset;
    if (hasTotal) sums.lastLine = extent.firstLine + rows.lineOf(last);
    for (std::size_t column = 0; column < table.names.size(); ++column) {
      Cells cells = rows.column(column);
      if (hasTotal) sums.lastRow.push_back(valueText(cells.raw(--cells.size), cells.quoting));
      const Profile& profile = survey.profiles[column];
      for (std::size_t way = 0; way < kMarks.size() && !profile.plainText; ++way) {
        if ((profile.decimals.possible() >> way & 1) != 0)
          addColumn(cells, kMarks.at(way), sums.columns[column].at(way));
      }
    }
  }
  return sums;
}

enum class Ending { kData, kTotal, kOnlySaysSo };

Ending judgeEnding(const Sums& sums, const Dialect& dialect) {
  // So many terms do not add up to the next row's number by chance.
  constexpr std::int64_t kNoCoincidence = 6;
  const bool saysSo = std::ranges::any_of(sums.lastRow, saysTotal);
  bool isOutOfPlace = false;
  int matches = 0;
  int others = 0;
  std::int64_t evidence = 0;
  bool someMatch = false;
  for (std::size_t column = 0; column < sums.lastRow.size(); ++column) {
    const std::string& cell = sums.lastRow[column];
    const CellKind kind = kindOf(cell);
    isOutOfPlace = isOutOfPlace ||
                   (kind == CellKind::kText && dialect.isTyped[dialect.positionOf(column)] != 0);
    if (kind != CellKind::kNumber && kind != CellKind::kYear) continue;
    std::optional<std::int64_t> terms;
    for (std::size_t way = 0; way < kMarks.size(); ++way) {
      const auto total = parseNumber(cell, kMarks.at(way), true);
      const Sum& sum = sums.columns[column].at(way);
      // A sheet shows rounded terms, but adds the exact ones.
      const bool mayBeRounded =
          saysSo && total && (!total->integer || sum.value != std::round(sum.value));
      if (total && std::abs(total->value - sum.value) <= (mayBeRounded ? 1e-3 : 1e-12) * sum.size)
        terms = std::max(terms.value_or(0), sum.terms);
    }
    ++(terms ? matches : others);
    someMatch = someMatch || terms > 0;
    evidence += std::max<std::int64_t>(terms.value_or(0) - 1, 0);
  }
  // Some columns may have a mean, or a ratio of the sums.
  if (saysSo) return someMatch && matches >= others ? Ending::kTotal : Ending::kOnlySaysSo;
  return others == 0 && evidence >= (isOutOfPlace ? 1 : kNoCoincidence) ? Ending::kTotal
                                                                        : Ending::kData;
}

}  // namespace

std::optional<std::uint64_t> findPossibleTotal(const RowReader& reader, const Dialect& dialect) {
  if (reader.seesAnotherRow()) return std::nullopt;
  const Rows& ending = endingOf(reader);
  const std::size_t row = ending.size() - 1;
  const std::size_t before = &ending == &reader.rows() ? row : reader.rows().size();
  bool hasLabel = false;
  bool standsOut = false;
  std::vector<std::pair<std::size_t, std::string>> numbers;
  for (std::size_t column = 0; column < dialect.isTyped.size(); ++column) {
    const Cells cells = ending.column(column);
    if (parseBare<double>(cells.raw(row))) {
      numbers.emplace_back(column, cells.raw(row));
      continue;
    }
    std::string text = valueText(cells.raw(row), cells.quoting);
    const CellKind kind = kindOf(text);
    hasLabel = hasLabel || kind == CellKind::kText;
    standsOut =
        standsOut || (kind == CellKind::kText &&
                      (dialect.isTyped[dialect.positionOf(column)] != 0 || saysTotal(text)));
    if (kind == CellKind::kNumber || kind == CellKind::kYear)
      numbers.emplace_back(column, std::move(text));
  }
  if (!hasLabel || numbers.empty()) return std::nullopt;
  bool someCover = standsOut;
  for (std::size_t i = 0; !standsOut && i < numbers.size(); ++i) {
    std::optional<bool> covers;
    for (const char mark : kMarks) {
      const auto total = parseNumber(numbers[i].second, mark, true);
      if (!total || covers == true) continue;
      covers = coversLastRows(total->value, reader.rows().column(numbers[i].first), before, mark);
    }
    if (covers == false) return std::nullopt;
    someCover = someCover || covers.has_value();
  }
  return someCover ? std::optional(ending.offsetOf(row)) : std::nullopt;
}

bool dropTotals(const Context& context, Table& table, const Survey& survey, Names& notes,
                Names& warnings) {
  std::map<std::size_t, std::uint64_t> offsets;
  for (const Extent* extent : survey.allExtents()) {
    if (extent->rows > 0) offsets.erase(extent->file);
    if (extent->totalOffset) offsets[extent->file] = *extent->totalOffset;
  }
  if (offsets.empty()) return false;

  // By extent, so that they add up in one order on any ranks.
  using ByExtent = std::vector<std::pair<std::size_t, Sums>>;
  const Call call{"adding up a file's columns"};
  ByExtent own;
  context.job().runTasks(call, survey.layout->owned(), [&](int partition) {
    for (const Extent& extent : survey.extents[static_cast<std::size_t>(partition)]) {
      if (extent.rows > 0 && offsets.contains(extent.file))
        own.emplace_back(extent.file, sumsOf(table, survey, extent, offsets[extent.file]));
    }
  });
  const auto append = [](ByExtent& all, const ByExtent& later) {
    all.insert(all.end(), later.begin(), later.end());
  };
  std::map<std::size_t, Sums> byFile;
  for (auto& [file, sums] : context.job().mergeOverRanks(call, std::move(own), append)) {
    Sums& earlier = byFile[file];
    for (std::size_t column = 0; column < earlier.columns.size(); ++column) {
      for (std::size_t way = 0; way < kMarks.size(); ++way)
        sums.columns[column].at(way).add(earlier.columns[column].at(way));
    }
    earlier = std::move(sums);
  }

  bool dropped = false;
  for (const auto& [file, sums] : byFile) {
    const Ending ending = judgeEnding(sums, table.dialects[file]);
    if (ending == Ending::kOnlySaysSo) {
      warnings.push_back(fmt::format(
          "{}: the last row is labelled like a total, but does not hold the columns' sums, so it "
          "is read as data",
          table.locate(file, sums.lastLine)));
    }
    if (ending != Ending::kTotal) continue;
    notes.push_back(fmt::format(
        "{}: skipped line {}, which holds the columns' totals; {} reads it as data",
        printable(table.files[file].path), sums.lastLine, table.options.optionNames.keepAllRows));
    table.dialects[file].dataEnd = offsets[file];
    dropped = true;
  }
  return dropped;
}

}  // namespace iskra::io::csv
