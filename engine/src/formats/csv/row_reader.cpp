#include "formats/csv/row_reader.hpp"

namespace iskra::io::csv {
namespace {

bool isBreak(char next) { return next == '\n' || next == '\r'; }

}  // namespace

void Rows::clear(std::int64_t firstLine) {
  starts_.clear();
  ends_.clear();
  lineOffsets_.clear();
  firstLine_ = firstLine;
}

void Rows::add(std::size_t start, std::span<const std::uint32_t> ends, std::int64_t line) {
  const std::size_t width = reader_.rules_.width;
  starts_.emplace(static_cast<std::uint32_t>(start - 1));
  lineOffsets_.emplace(static_cast<std::uint32_t>(line - firstLine_));
  ends_.append(ends.first(std::min(ends.size(), width)));
  // A cell starts one after the last one's end, so these are empty.
  for (std::size_t cell = ends.size(); cell < width; ++cell)
    ends_.emplace(std::uint32_t{ends_.back() + 1});
}

Cells Rows::column(std::size_t index) const {
  const RowRules& rules = reader_.rules_;
  if (!rules.positions.empty()) index = rules.positions[index];
  const std::uint32_t* const ends = ends_.empty() ? reader_.scan_.ends.data() : ends_.data();
  return {.text = reader_.text(),
          .starts = index == 0 ? starts_.data() : ends + index - 1,
          .startStride = index == 0 ? 1 : rules.width,
          .ends = ends + index,
          .endStride = rules.width,
          .size = size(),
          .mayHaveInnerQuotes = reader_.scan_.hasInnerQuotes,
          .quoting = rules.syntax.quoting};
}

std::uint64_t Rows::offsetOf(std::size_t row) const {
  return reader_.chunkOffset_ + std::uint32_t{starts_[row] + 1};
}

RowReader::RowReader(std::unique_ptr<ByteSource> source, std::uint64_t begin, std::uint64_t end,
                     RowRules rules)
    : source_(std::move(source)),
      chunkOffset_(begin),
      end_(end),
      rules_(std::move(rules)),
      buffer_(2 * kPadding, '\0') {
  for (const char first : std::string(kCommentStarts) + " \t\r\n" + rules_.syntax.delimiter)
    needsALook_.at(static_cast<unsigned char>(first)) = true;
}

// Enough rows to a chunk that a column's worth outweighs the cost of starting on it.
std::size_t RowReader::chunkBytes(std::size_t width) {
  return std::clamp(width * 8192, kBatchBytes, std::size_t{4} << 20);
}

/// Drops what is consumed and reads until there are `wanted` bytes.
void RowReader::fill(std::size_t wanted) {
  size_ -= consumed_;
  std::memmove(text(), text() + consumed_, size_);
  chunkOffset_ += std::exchange(consumed_, 0);
  buffer_.resize(std::max(buffer_.size(), wanted + 3 * kPadding));
  while (size_ < wanted && !atEnd_) {
    const std::size_t count =
        source_->read(std::as_writable_bytes(std::span(text() + size_, wanted - size_)));
    atEnd_ = count == 0;
    size_ += count;
  }
  if (atEnd_ && size_ > 0 && !isBreak(text()[size_ - 1])) {
    text()[size_++] = '\n';
    lacksLastBreak_ = true;
  }
  std::fill_n(text() + size_, kPadding, '\0');
}

std::size_t RowReader::afterBreak(std::size_t offset) const {
  return offset + (text()[offset] == '\r' && text()[offset + 1] == '\n' ? 2 : 1);
}

void RowReader::skipLine() {
  constexpr std::size_t kStep = 4096;
  while (position() < end_) {
    if (size_ - consumed_ < 2) fill(kStep);
    if (size_ == 0) return;
    const char* const last = text() + size_ - (atEnd_ ? 0 : 1);
    const char* const found = std::find_if(std::as_const(*this).text() + consumed_, last, isBreak);
    consumed_ = static_cast<std::size_t>(found - text());
    if (found == last) continue;
    consumed_ = afterBreak(consumed_);
    return;
  }
}

Fault RowReader::faultAt(std::size_t offset, std::string what, Fault::Remedy remedy) const {
  std::size_t column = 0;
  for (const std::uint32_t* end = std::ranges::lower_bound(scan_.ends, offset);
       end != scan_.ends.begin() && !isBreak(text()[*--end]);)
    ++column;
  return {lines_ + countLineBreaks({text(), offset}), column, std::move(what), remedy};
}

void RowReader::noteOddQuotes() {
  irregularities_.mayEscapeQuotes =
      irregularities_.mayEscapeQuotes ||
      std::string_view(text(), size_).find("\\\"") != std::string_view::npos;
}

/// Scans the buffer and drops from the scan whatever follows its last sound, complete row.
bool RowReader::findCompleteRows() {
  // A CR at the very end may be half of a CRLF.
  const std::string_view all(text(), size_ - (!atEnd_ && text()[size_ - 1] == '\r' ? 1 : 0));
  scan(all, rules_.syntax, scan_);
  if (scan_.hasTextAfterQuote) noteOddQuotes();
  std::size_t sound = all.size();
  std::optional<Fault> fault;
  if (const auto quote = scan_.brokenQuote ? scan_.brokenQuote
                         : atEnd_          ? scan_.openQuote
                                           : std::nullopt) {
    sound = *quote;
    noteOddQuotes();
    fault = faultAt(sound,
                    "a quote is opened and not closed; close it, and write a quote inside a quoted "
                    "cell as two",
                    Fault::Remedy::kNoQuotes);
  }
  const auto dropIncompleteRow = [&] {
    while (!scan_.ends.empty() &&
           (scan_.ends.back() >= sound || !isBreak(text()[scan_.ends.back()]))) {
      scan_.breaks -= isBreak(text()[scan_.ends.back()]) ? 1 : 0;
      scan_.ends.truncate(scan_.ends.size() - 1);
    }
  };
  const auto invalid = scan_.hasOtherBytes ? findInvalidUtf8(all.substr(0, sound)) : std::nullopt;
  // Until its cell ends, the rest of the character may follow, or the cell's quote may prove
  // broken.
  if (invalid && (fault || (!scan_.ends.empty() && scan_.ends.back() > *invalid))) {
    sound = *invalid;
    fault =
        faultAt(sound, "the text is not UTF-8; save the file as UTF-8", Fault::Remedy::kEncoding);
  }
  dropIncompleteRow();
  if (!scan_.ends.empty()) return true;
  if (fault) throw std::move(*fault);
  if (size_ > kMaxRowBytes) {
    noteOddQuotes();
    throw faultAt(
        scan_.openQuote.value_or(0),
        fmt::format("a row is longer than the limit of {}; check for a quote that is not closed",
                    formatBytes(kMaxRowBytes)),
        Fault::Remedy::kNoQuotes);
  }
  return false;
}

bool RowReader::next() {
  while (nextChunk()) {
    if (rows_.size() + shortRows_.size() > 0) return true;
  }
  return false;
}

bool RowReader::nextChunk() {
  if (fault_) throw std::move(*fault_);
  rows_.clear(lines_);
  shortRows_.clear(lines_);
  if (position() >= end_) return false;
  // A little past the end, where the last row probably stops.
  constexpr std::uint64_t kOverrun = 1024;
  std::size_t wanted =
      std::min<std::uint64_t>(chunkBytes(rules_.width) - kOverrun, end_ - position()) + kOverrun;
  for (;; wanted = std::min(2 * std::max(wanted, size_), kMaxRowBytes + 2)) {
    fill(wanted);
    if (size_ == 0) return false;
    if (findCompleteRows()) break;
  }
  const std::size_t limit = std::min<std::uint64_t>(size_, end_ - chunkOffset_);
  if (!takeRegularRows(limit)) takeAnyRows(limit);
  return true;
}

bool RowReader::isBlank(std::size_t start, std::size_t end) const {
  return std::all_of(text() + start, text() + end, [&](char next) {
    return next == rules_.syntax.delimiter || next == ' ' || next == '\t';
  });
}

bool RowReader::isComment(std::size_t start) const {
  return rules_.isComment && kCommentStarts.find(text()[start]) != std::string_view::npos &&
         rules_.isComment(cellsAt(chunkOffset_ + start));
}

/// The usual case: every row is one line with the right number of cells.
bool RowReader::takeRegularRows(std::size_t limit) {
  const std::size_t width = rules_.width;
  if (scan_.hasQuotedBreaks || scan_.ends.size() != scan_.breaks * width) return false;
  const char* const all = text();
  std::size_t start = 0;
  std::size_t taken = 0;
  rows_.starts_.resize(scan_.breaks);
  for (std::size_t row = 0; row < scan_.breaks; ++row) {
    const std::size_t end = scan_.ends[(row + 1) * width - 1];
    if (!isBreak(all[end]) || (needsALook_[static_cast<unsigned char>(all[start])] &&
                               (isBlank(start, end) || isComment(start))))
      return false;
    rows_.starts_[row] = static_cast<std::uint32_t>(start - 1);
    const std::size_t following = afterBreak(end);
    if (start < limit) {
      taken = row + 1;
      consumed_ = following;
    }
    start = following;
  }
  rows_.starts_.truncate(taken);
  lines_ += static_cast<std::int64_t>(taken);
  irregularities_.lastBlankLines = 0;
  return true;
}

void RowReader::takeAnyRows(std::size_t limit) {
  // Padding must not turn a chunk of very short rows into a huge one.
  const std::size_t mostCells = 4 * chunkBytes(rules_.width);
  rows_.clear(lines_);
  consumed_ = 0;
  for (const std::uint32_t* first = scan_.ends.begin();
       first != scan_.ends.end() && consumed_ < limit &&
       rows_.ends_.size() + shortRows_.ends_.size() < mostCells;) {
    const std::uint32_t* const last =
        std::find_if(first, std::as_const(scan_.ends).end(),
                     [&](std::uint32_t end) { return isBreak(text()[end]); });
    const std::int64_t breaks =
        scan_.hasQuotedBreaks ? countLineBreaks({text() + consumed_, *last - consumed_}) : 0;
    takeRow({std::exchange(first, last + 1), last + 1}, breaks > 0);
    if (fault_) break;
    lines_ += 1 + breaks;
    consumed_ = afterBreak(*last);
  }
  buffer_.resize(std::max(buffer_.size(), size_ + rules_.width + 2 * kPadding));
}

/// The row at `consumed_`, whose cells stop at `ends`.
void RowReader::takeRow(std::span<const std::uint32_t> ends, bool hasBreaks) {
  Irregularities& odd = irregularities_;
  const std::size_t width = rules_.width;
  if (isBlank(consumed_, ends.back())) {
    (ends.size() > 1 ? odd.emptyRows : odd.blankLines).add(lines_);
    odd.lastBlankLines = ends.size() > 1 ? 0 : odd.lastBlankLines + 1;
    const auto start = static_cast<std::uint32_t>(consumed_);
    if (rules_.keepsEmptyRows) rows_.add(start, {&start, 1}, lines_);
    return;
  }
  // A quote in a comment must not take the rows after it along.
  if (!hasBreaks && isComment(consumed_)) return odd.comments.add(lines_);
  if (width > 0 && ends.size() > width && !isBlank(ends[width - 1], ends.back())) {
    noteOddQuotes();
    fault_ = Fault{lines_, std::nullopt,
                   fmt::format("the row has {} cells, but there are {} columns; put quotes around "
                               "any cell that holds {}",
                               ends.size(), width, inQuotes({&rules_.syntax.delimiter, 1})),
                   Fault::Remedy::kDelimiter};
    return;
  }
  odd.lastBlankLines = 0;
  if (hasBreaks && rules_.mayBeSeveralRows && !odd.hasPlainlyQuotedBreak) {
    rules_.mayBeSeveralRows({text() + consumed_, ends.back() - consumed_})
        ? odd.joinedRows.add(lines_)
        : void(odd.hasPlainlyQuotedBreak = true);
  }
  const bool isShort = ends.size() < width;
  if (isShort) odd.shortRows.add(lines_);
  if (isShort && lacksLastBreak_ && ends.back() + 1 == size_) odd.cutOffLine = lines_;
  (isShort && rules_.setsShortRowsApart ? shortRows_ : rows_).add(consumed_, ends, lines_);
}

std::vector<std::string_view> RowReader::cellsAt(std::uint64_t offset) const {
  std::vector<std::string_view> cells;
  auto start = static_cast<std::uint32_t>(offset - chunkOffset_);
  for (const std::uint32_t* end = std::ranges::lower_bound(scan_.ends, start);
       cells.size() <= kMaxColumns; start = *end++ + 1) {
    cells.emplace_back(text() + start, *end - start);
    if (isBreak(text()[*end])) break;
  }
  return cells;
}

}  // namespace iskra::io::csv
