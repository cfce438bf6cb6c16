#include "io/csv/dialect.hpp"

#include <cmath>

#include "io/scalars.hpp"

namespace iskra::io::csv {
namespace {

constexpr std::uint64_t kWholeFile = std::numeric_limits<std::uint64_t>::max();

struct SampleRow {
  std::vector<std::string> cells;
  std::int64_t line;
  std::uint64_t offset;

  std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, ""));
  }
};

/// The first rows that are not blank, as one delimiter cuts them.
struct Sample {
  char delimiter = ',';
  std::vector<SampleRow> rows{};
  std::optional<Fault> fault{};
  /// Where these rows stop.
  std::uint64_t endOffset = 0;
  std::int64_t endLine = 0;
  std::size_t header = 0;
};

/// A number or a date. Years are common as column names, so they do not count.
bool isData(const std::string& cell) {
  const auto number = parseNumber(cell, '.', true);
  if (number && number->integer && *number->integer >= 1800 && *number->integer <= 2100)
    return false;
  return (number && std::isfinite(number->value)) ||
         (cell.find(',') != std::string::npos && parseNumber(cell, ',', true)) ||
         parseMoment(cell, true) || parseMoment(cell, false);
}

bool hasData(const SampleRow& row) { return std::ranges::any_of(row.cells, isData); }

Sample takeSample(const InputFile& file, const DialectHints& hints, std::uint64_t offset,
                  std::int64_t line, char delimiter) {
  constexpr std::size_t kRows = 200;
  constexpr std::size_t kFewestRows = 20;
  constexpr std::size_t kEnoughCells = 50'000;
  Sample sample{delimiter};
  RowReader reader(openText(file, hints.encoding, offset), offset, kWholeFile, delimiter, 0);
  std::string unescaped;
  std::size_t cells = 0;
  try {
    while (reader.next()) {
      for (std::size_t row = 0; row < reader.rows(); ++row) {
        sample.endOffset = reader.offsetOf(row);
        sample.endLine = line + reader.lineOf(row);
        if (sample.rows.size() == kRows ||
            (sample.rows.size() >= kFewestRows && cells > kEnoughCells))
          return sample;
        SampleRow& taken =
            sample.rows.emplace_back(SampleRow{{}, sample.endLine, sample.endOffset});
        for (const std::string_view raw : reader.cellsOf(row))
          taken.cells.emplace_back(trimSpaces(Cell(raw, unescaped).text));
        cells += taken.cells.size();
      }
    }
  } catch (const Fault& fault) {
    sample.fault = Fault{line + fault.line, fault.column, fault.what};
  }
  sample.endOffset = reader.position();
  sample.endLine = line + reader.lines();
  return sample;
}

/// Titles are short rows that start in the first column, above a row that could be a header.
std::size_t countTitles(const std::vector<SampleRow>& rows) {
  if (rows.size() < 3) return 0;
  const auto median = [&](auto measure) {
    std::vector<std::size_t> values;
    for (std::size_t i = rows.size() / 2; i < rows.size(); ++i) values.push_back(measure(rows[i]));
    std::ranges::sort(values);
    return values[values.size() / 2];
  };
  const std::size_t usualCells = median([](const SampleRow& row) { return row.cells.size(); });
  const std::size_t usualFilled = median([](const SampleRow& row) { return row.filled(); });
  const bool dataShows = std::any_of(rows.begin() + std::ssize(rows) / 2, rows.end(), hasData);
  const auto isTitle = [&](const SampleRow& row) {
    if (row.cells[0].empty() || usualCells < 2) return false;
    if (row.filled() == 1) return true;
    return dataShows && (row.cells.size() < usualCells || 2 * row.filled() <= usualFilled);
  };
  const auto header = std::ranges::find_if_not(rows, isTitle);
  const bool found = rows.end() - header > 1 && header->filled() > 1 && !hasData(*header);
  return found ? static_cast<std::size_t>(header - rows.begin()) : 0;
}

/// How well a delimiter explains the rows; 0 if it does not.
std::size_t score(const Sample& sample) {
  if (sample.rows.empty() || sample.rows[sample.header].cells.size() < 2) return 0;
  const std::size_t width = sample.rows[sample.header].cells.size();
  std::size_t points = 0;
  for (const SampleRow& row : std::span(sample.rows).subspan(sample.header)) {
    points += row.cells.size() == width ? 2 : row.cells.size() > 1 ? 1 : 0;
  }
  return sample.header == 0 || points > sample.rows.size() ? points : 0;
}

/// The first row is data if it has a number or date wherever the next has, unless those just count
/// the columns, or are dates that label the columns of numbers.
bool startsWithData(std::span<const SampleRow> rows) {
  const std::vector<std::string>& first = rows[0].cells;
  const std::vector<std::string>& second = rows[std::min<std::size_t>(1, rows.size() - 1)].cells;
  std::vector<std::optional<std::int64_t>> numbers;
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    const auto number = parseNumber(first[i]);
    if (first[i].empty() || !isData(second[i])) continue;
    if (!number &&
        (!isData(first[i]) || (parseNumber(second[i]) && !parseNumber(first[i], ',', true))))
      return false;
    if (isData(first[i])) numbers.push_back(number ? number->integer : std::nullopt);
  }
  const bool counting =
      numbers.size() > 1 && numbers[0] && (*numbers[0] == 0 || *numbers[0] == 1) &&
      std::ranges::adjacent_find(numbers, [](auto a, auto b) { return !a || b != *a + 1; }) ==
          numbers.end();
  return !numbers.empty() && !counting;
}

/// Moves past a byte-order mark, lines that the user skips, and Excel's "sep=" line.
std::optional<char> skipPreamble(const InputFile& file, const DialectHints& hints,
                                 Dialect& dialect) {
  const auto peek = [&] {
    std::string text(12, '\0');
    const auto source = openText(file, hints.encoding, dialect.dataOffset);
    text.resize(source->read(std::as_writable_bytes(std::span(text))));
    return text;
  };
  const auto skipLines = [&](int count) {
    RowReader reader(openText(file, hints.encoding, dialect.dataOffset), dialect.dataOffset,
                     kWholeFile, ',', 0);
    for (int i = 0; i < count; ++i) reader.skipLine();
    dialect.dataOffset = reader.position();
    dialect.dataLine += count;
  };
  if (peek().starts_with("\xEF\xBB\xBF")) dialect.dataOffset = 3;
  if (hints.skipRows) skipLines(*hints.skipRows);
  std::string line = peek();
  line.erase(std::min(line.size(), line.find_first_of("\r\n")));
  std::erase(line, '"');
  if (line.size() != 5 || (!line.starts_with("sep=") && !line.starts_with("SEP=")))
    return std::nullopt;
  skipLines(1);
  return line.back();
}

}  // namespace

Dialect sniff(const InputFile& file, const DialectHints& hints) {
  Dialect dialect;
  const std::optional<char> declared = skipPreamble(file, hints, dialect);
  const std::optional<char> given = hints.delimiter ? hints.delimiter : declared;
  std::optional<Sample> best;
  std::optional<Sample> plain;
  // In a tie the earlier wins, since commas are the likeliest to be inside cells.
  for (const char delimiter : given ? std::string(1, *given) : "\t;,|") {
    Sample sample = takeSample(file, hints, dialect.dataOffset, dialect.dataLine, delimiter);
    if (!hints.skipRows && hints.header != false) sample.header = countTitles(sample.rows);
    if (given || delimiter == ',') plain = sample;
    if (score(sample) > (best ? score(*best) : 0)) best = std::move(sample);
  }
  if (!best) {
    best = std::move(plain);
    best->header = 0;
  }
  if (best->rows.empty() && best->fault) report(*best->fault, file.path, {});
  dialect.delimiter = best->delimiter;
  if (best->rows.empty()) return dialect;

  const std::span rows = std::span(best->rows).subspan(best->header);
  if (rows[0].cells.size() > kMaxColumns) {
    report({rows[0].line,
            {},
            fmt::format("there are more than {} columns, which is the limit; check the line breaks",
                        kMaxColumns)},
           file.path, {});
  }
  dialect.hasHeader = hints.header.value_or(!startsWithData(rows));
  dialect.headerLine = rows[0].line;
  dialect.names = rows[0].cells;
  if (!dialect.hasHeader) std::ranges::fill(dialect.names, "");
  const std::size_t firstData = dialect.hasHeader ? 1 : 0;
  dialect.dataOffset = firstData < rows.size() ? rows[firstData].offset : best->endOffset;
  dialect.dataLine = firstData < rows.size() ? rows[firstData].line : best->endLine;

  if (!hints.delimiter && dialect.delimiter != ',') {
    dialect.notes.push_back(fmt::format("the delimiter is {}", inQuotes({&dialect.delimiter, 1})));
  }
  if (best->header > 0) {
    dialect.notes.push_back(
        fmt::format("skipped the title above the header on line {}, from {} on; set skipRows to "
                    "choose the header",
                    rows[0].line, inQuotes(best->rows[0].cells[0])));
  }
  if (!hints.header && !dialect.hasHeader) {
    dialect.notes.push_back(
        fmt::format("line {} looks like data, so the columns are named _c0, _c1 and so on; set "
                    "header if it is one",
                    rows[0].line));
  }
  return dialect;
}

void report(const Fault& fault, const std::string& path, const std::vector<std::string>& names) {
  std::string column;
  if (fault.column) {
    column = *fault.column < names.size() ? fmt::format(", column {} ({})", *fault.column + 1,
                                                        inQuotes(names[*fault.column]))
                                          : fmt::format(", column {}", *fault.column + 1);
  }
  fail("{}, line {}{}: {}", printable(path), fault.line, column, fault.what);
}

}  // namespace iskra::io::csv
