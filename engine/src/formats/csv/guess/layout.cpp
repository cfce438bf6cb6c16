#include "formats/csv/guess/layout.hpp"

#include "formats/csv/guess/header.hpp"
#include "formats/csv/guess/lines.hpp"

namespace iskra::io::csv {
namespace {

/// What one delimiter makes of a file's first rows.
class Layout {
 public:
  Layout(Sample sample, const CsvOptions& options, std::optional<bool> header)
      : sample_(std::move(sample)) {
    std::vector<SampleRow>& rows = sample_.rows;
    adoptMarkedRows(header);
    if (rows.empty()) return;
    if (!options.skipRows && header != false) titles_ = countTitles(rows);
    hasHeader_ = header.value_or(judge(first(), below()) != Verdict::kData);
    width_ =
        hasHeader_ ? first().cells.size() : std::max(first().cells.size(), usualWidth(below()));
    hasUnits_ = hasHeader_ && !options.keepAllRows && below().size() > 1 &&
                below()[0].cells.size() <= width_ && givesUnits(below()[0], below().subspan(1));
    hasRowNames_ = hasHeader_ && hasRowNames(first(), below(), sample_.syntax.delimiter);
    width_ += hasRowNames_ ? 1 : 0;
  }

  const Sample& sample() const { return sample_; }

  /// How well the delimiter explains the rows; 0 if it does not.
  std::size_t score() const {
    if (width_ < 2) return 0;
    std::size_t points = 0;
    for (const SampleRow& row : SampleRows(sample_.rows).subspan(titles_))
      points += row.cells.size() == width_ ? 2 : row.cells.size() > 1 ? 1 : 0;
    const bool isOwnEvidence = titles_ == 0 && first().cells.size() > 1;
    return isOwnEvidence || points + (hasRowNames_ ? 2 : 0) > sample_.rows.size() ? points : 0;
  }

  /// `start` is where the sample starts.
  Dialect dialect(Position start, std::span<const std::string> nullValues) const {
    Dialect dialect{.syntax = sample_.syntax, .names = Names(width_), .hasHeader = hasHeader_};
    dialect.headerLine = first().start.line;
    if (hasHeader_) std::ranges::copy_backward(first().cells, dialect.names.end());
    if (hasHeader_ || titles_ > 0)
      start = hasUnits_ ? below()[0].end : hasHeader_ ? first().end : first().start;
    std::tie(dialect.dataOffset, dialect.dataLine) = std::pair(start.offset, start.line);

    std::vector<SampleRow> hashRows;
    std::ranges::copy_if(sample_.marked, std::back_inserter(hashRows), [&](const SampleRow& row) {
      return row.start.offset >= start.offset && row.cells.size() == width_;
    });
    const SampleRows data =
        SampleRows(sample_.rows).subspan(titles_ + (hasHeader_ ? 1 : 0) + (hasUnits_ ? 1 : 0));
    for (std::size_t i = 0; i < width_; ++i)
      dialect.isTyped.push_back(ColumnKinds(data.empty() ? hashRows : data, i).isTyped() ? 1 : 0);
    dialect.hasHashRows = std::ranges::any_of(hashRows, [&](const SampleRow& row) {
      const std::vector<std::string_view> cells(row.cells.begin(), row.cells.end());
      return !isComment(cells, dialect, nullValues);
    });
    return dialect;
  }

  void explain(const Dialect& dialect, const CsvOptions& options, bool guessedHeader,
               Names& notes) const {
    const CsvOptionNames& option = options.optionNames;
    const std::int64_t line = first().start.line;
    if (!options.delimiter && dialect.syntax.delimiter != ',')
      notes.push_back(fmt::format("the delimiter is {}", inQuotes({&dialect.syntax.delimiter, 1})));
    const auto comments = std::ranges::count_if(sample_.marked, [&](const SampleRow& row) {
      return row.start.offset < dialect.dataOffset;
    });
    if (comments > 0)
      notes.push_back(noteOnComments({comments, sample_.marked[0].start.line}, option));
    if (titles_ > 0) {
      notes.push_back(fmt::format(
          "skipped the title above line {}, from {} on; set {} to choose where the table starts",
          line, inQuotes(sample_.rows[0].cells[0]), option.skipRows));
    }
    if (guessedHeader && !hasHeader_) {
      notes.push_back(
          fmt::format("line {} looks like data, so the columns are named _c0, _c1 and so on; use "
                      "{} if it is names",
                      line, option.header));
    } else if (guessedHeader && first().hasTyped()) {
      notes.push_back(fmt::format(
          "took line {} as the header, though it has numbers or dates; use {} if it is data", line,
          option.noHeader));
    }
    if (hasRowNames_) {
      notes.push_back(
          fmt::format("the header on line {} has one name fewer than the rows have cells, as R "
                      "writes it, so the first column is named _c0",
                      line));
    }
    if (hasUnits_) {
      notes.push_back(
          fmt::format("skipped line {}, which gives the columns' units; {} reads it as data",
                      below()[0].start.line, option.keepAllRows));
    }
  }

 private:
  const SampleRow& first() const { return sample_.rows[titles_]; }
  SampleRows below() const { return SampleRows(sample_.rows).subspan(titles_ + 1); }

  /// A header may start with '#', and so may every row.
  void adoptMarkedRows(std::optional<bool> header) {
    std::vector<SampleRow>& rows = sample_.rows;
    std::vector<SampleRow>& marked = sample_.marked;
    const auto isHashRow = [](const SampleRow& row) { return !isFence(row.firstRaw); };
    if (rows.empty()) {
      const auto others = std::ranges::stable_partition(marked, std::not_fn(isHashRow));
      rows.assign(others.begin(), others.end());
      marked.erase(others.begin(), others.end());
      return;
    }
    const SampleRows rest = SampleRows(rows).subspan(1);
    const auto last = std::find_if(marked.rbegin(), marked.rend(), [&](const SampleRow& row) {
      return row.start.offset < rows[0].start.offset && isHashRow(row) &&
             row.cells.size() == usualWidth(rows) && (row.filled() > 1 || row.cells.size() == 1);
    });
    if (header == false || last == marked.rend() || judge(rows[0], rest) == Verdict::kHeader)
      return;
    const Verdict verdict = judge(*last, rows);
    if (verdict == Verdict::kHeader ||
        (verdict == Verdict::kUnclear && !last->firstRaw.starts_with("# "))) {
      rows.insert(rows.begin(), *last);
      marked.erase(std::prev(last.base()));
    }
  }

  Sample sample_;
  std::size_t titles_ = 0;
  std::size_t width_ = 0;
  bool hasHeader_ = false;
  bool hasUnits_ = false;
  bool hasRowNames_ = false;
};

/// Moves past a byte-order mark, lines that the user skips, and Excel's "sep=" line.
std::optional<char> skipPreamble(const InputFile& file, const CsvOptions& options,
                                 Position& start) {
  const auto peek = [&] {
    std::string text(12, '\0');
    const auto source = openText(file, options.encoding, start.offset);
    text.resize(source->read(std::as_writable_bytes(std::span(text))));
    return text;
  };
  const auto skipLines = [&](int count) {
    RowReader reader(openText(file, options.encoding, start.offset), start.offset, kWholeFile, {});
    for (int i = 0; i < count; ++i) reader.skipLine();
    start = {reader.position(), start.line + count};
  };
  if (peek().starts_with("\xEF\xBB\xBF")) start.offset = 3;
  if (options.skipRows) skipLines(*options.skipRows);
  std::string line = peek();
  line.erase(std::min(line.size(), line.find_first_of("\r\n")));
  std::erase(line, '"');
  if (line.size() != 5 || (!line.starts_with("sep=") && !line.starts_with("SEP=")))
    return std::nullopt;
  skipLines(1);
  return line.back();
}

}  // namespace

Dialect guessLayout(const Table& table, const InputFile& file, std::optional<bool> header,
                    std::optional<CsvQuoting> quoting, Names& notes) {
  const CsvOptions& options = table.options;
  Position start;
  const std::optional<char> declared = skipPreamble(file, options, start);
  const std::optional<char> given = options.delimiter ? options.delimiter : declared;
  const auto layoutFor = [&](char delimiter) {
    Sample sample(table, file, start, {delimiter, quoting.value_or(CsvQuoting::kDoubled)});
    if (!quoting && sample.mayEscapeQuotes) {
      Sample escaped(table, file, start, {delimiter, CsvQuoting::kBackslash});
      if (!escaped.mayEscapeQuotes) sample = std::move(escaped);
    }
    return Layout(std::move(sample), options, header);
  };
  Layout best = layoutFor(given.value_or(','));
  // In a tie the later wins, since commas are the likeliest to be inside cells.
  const std::string others = given ? "" : best.sample().others;
  for (const char delimiter : kOtherDelimiters) {
    if (others.find(delimiter) == std::string::npos) continue;
    Layout other = layoutFor(delimiter);
    if (other.score() >
        (delimiter == '|' ? best.score() : std::max<std::size_t>(best.score(), 1) - 1))
      best = std::move(other);
  }

  const Sample& sample = best.sample();
  if (sample.rows.empty() && sample.fault)
    throw Error(explain(*sample.fault, file.path, {}, options.optionNames));
  if (sample.rows.empty()) return {.syntax = sample.syntax};
  Dialect dialect = best.dialect(start, table.nullValues);
  if (dialect.names.size() > kMaxColumns) {
    fail("{}, line {}: there are more than {} columns, which is the limit; check the line breaks",
         printable(file.path), dialect.headerLine, kMaxColumns);
  }
  best.explain(dialect, options, !header, notes);
  return dialect;
}

}  // namespace iskra::io::csv
