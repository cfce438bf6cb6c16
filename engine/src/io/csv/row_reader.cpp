#include "io/csv/row_reader.hpp"

namespace iskra::io::csv {
namespace {

bool isBreak(char next) { return next == '\n' || next == '\r'; }

}  // namespace

RowReader::RowReader(std::unique_ptr<ByteSource> source, std::uint64_t begin, std::uint64_t end,
                     char delimiter, std::size_t width)
    : source_(std::move(source)),
      chunkOffset_(begin),
      end_(end),
      delimiter_(delimiter),
      width_(width),
      buffer_(2 * kPadding, '\0') {}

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
  // The last line may lack its break.
  if (atEnd_ && size_ > 0 && !isBreak(text()[size_ - 1])) text()[size_++] = '\n';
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

Fault RowReader::faultAt(std::size_t offset, std::string what) const {
  std::size_t column = 0;
  for (const std::uint32_t* end = std::ranges::lower_bound(scan_.ends, offset);
       end != scan_.ends.begin() && !isBreak(text()[*--end]);)
    ++column;
  return {lines_ + countLineBreaks({text(), offset}), column, std::move(what)};
}

/// Scans the buffer and drops from the scan whatever follows its last sound, complete row.
bool RowReader::findCompleteRows() {
  // A CR at the very end may be half of a CRLF.
  const std::string_view all(text(), size_ - (!atEnd_ && text()[size_ - 1] == '\r' ? 1 : 0));
  scan(all, delimiter_, scan_);
  std::size_t sound = all.size();
  std::optional<Fault> fault;
  if (const auto quote = scan_.brokenQuote ? scan_.brokenQuote
                         : atEnd_          ? scan_.openQuote
                                           : std::nullopt) {
    sound = *quote;
    fault = faultAt(sound,
                    "a quote is opened and not closed; close it, and write a quote inside a quoted "
                    "cell as two");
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
    fault = faultAt(sound,
                    "the text is not UTF-8; save the file as UTF-8, or set the encoding option, "
                    "for example to latin1, windows-1252 or utf-16");
  }
  dropIncompleteRow();
  if (!scan_.ends.empty()) return true;
  if (fault) throw std::move(*fault);
  if (size_ > kMaxRowBytes) {
    throw faultAt(
        scan_.openQuote.value_or(0),
        fmt::format("a row is longer than the limit of {}; check for a quote that is not closed",
                    formatBytes(kMaxRowBytes)));
  }
  return false;
}

bool RowReader::next() {
  while (nextChunk()) {
    if (rows() > 0) return true;
  }
  return false;
}

bool RowReader::nextChunk() {
  if (fault_) throw std::move(*fault_);
  rowStarts_.clear();
  lineOffsets_.clear();
  if (position() >= end_) return false;
  // A little past the end, where the last row probably stops.
  constexpr std::uint64_t kOverrun = 1024;
  std::size_t wanted =
      std::min<std::uint64_t>(chunkBytes(width_) - kOverrun, end_ - position()) + kOverrun;
  for (;; wanted = std::min(2 * std::max(wanted, size_), kMaxRowBytes + 2)) {
    fill(wanted);
    if (size_ == 0) return false;
    if (findCompleteRows()) break;
  }
  firstLine_ = lines_;
  const std::size_t limit = std::min<std::uint64_t>(size_, end_ - chunkOffset_);
  if (!takeRegularRows(limit)) takeAnyRows(limit);
  return true;
}

bool RowReader::isBlank(std::size_t start, std::size_t end) const {
  return std::all_of(text() + start, text() + end,
                     [&](char next) { return next == delimiter_ || next == ' ' || next == '\t'; });
}

/// The usual case: every row is one line with the right number of cells.
bool RowReader::takeRegularRows(std::size_t limit) {
  if (scan_.hasQuotedBreaks || scan_.ends.size() != scan_.breaks * width_) return false;
  const char* const all = text();
  std::size_t start = 0;
  std::size_t taken = 0;
  rowStarts_.resize(scan_.breaks);
  for (std::size_t row = 0; row < scan_.breaks; ++row) {
    const std::size_t end = scan_.ends[(row + 1) * width_ - 1];
    const bool mayBeBlank =
        static_cast<unsigned char>(all[start]) <= ' ' || all[start] == delimiter_;
    if (!isBreak(all[end]) || (mayBeBlank && isBlank(start, end))) return false;
    rowStarts_[row] = static_cast<std::uint32_t>(start - 1);
    const std::size_t following = afterBreak(end);
    if (start < limit) {
      taken = row + 1;
      consumed_ = following;
    }
    start = following;
  }
  rowStarts_.truncate(taken);
  cellEnds_ = scan_.ends.data();
  lines_ += static_cast<std::int64_t>(taken);
  return true;
}

void RowReader::takeAnyRows(std::size_t limit) {
  // Padding must not turn a chunk of very short rows into a huge one.
  const std::size_t mostCells = 4 * chunkBytes(width_);
  rowStarts_.clear();
  padded_.clear();
  consumed_ = 0;
  for (const std::uint32_t* first = scan_.ends.begin();
       first != scan_.ends.end() && consumed_ < limit && padded_.size() < mostCells;) {
    const std::uint32_t* const last =
        std::find_if(first, std::as_const(scan_.ends).end(),
                     [&](std::uint32_t end) { return isBreak(text()[end]); });
    const std::span ends(std::exchange(first, last + 1), last + 1);
    const std::string_view row(text() + consumed_, *last - consumed_);
    if (isBlank(consumed_, *last)) {
      emptyRows_ += ends.size() > 1 ? 1 : 0;
    } else if (width_ > 0 && ends.size() > width_ && !isBlank(ends[width_ - 1], *last)) {
      fault_ = Fault{lines_, std::nullopt,
                     fmt::format("the row has {} cells, but there are {} columns; put quotes "
                                 "around any cell that holds {}, or check the delimiter",
                                 ends.size(), width_, inQuotes({&delimiter_, 1}))};
      break;
    } else {
      rowStarts_.emplace(static_cast<std::uint32_t>(consumed_ - 1));
      lineOffsets_.emplace(static_cast<std::uint32_t>(lines_ - firstLine_));
      padded_.append(ends.first(std::min(ends.size(), width_)));
      // A cell starts one after the last one's end, so these are empty.
      for (std::size_t cell = ends.size(); cell < width_; ++cell)
        padded_.emplace(std::uint32_t{padded_.back() + 1});
    }
    lines_ += 1 + (scan_.hasQuotedBreaks ? countLineBreaks(row) : 0);
    consumed_ = afterBreak(*last);
  }
  buffer_.resize(std::max(buffer_.size(), size_ + width_ + 2 * kPadding));
  cellEnds_ = padded_.data();
}

Cells RowReader::column(std::size_t index) const {
  return {text(),
          index == 0 ? rowStarts_.data() : cellEnds_ + index - 1,
          index == 0 ? 1 : width_,
          cellEnds_ + index,
          width_,
          rows(),

          scan_.hasInnerQuotes};
}

std::vector<std::string_view> RowReader::cellsOf(std::size_t row) const {
  std::vector<std::string_view> cells;
  std::uint32_t start = rowStarts_[row] + 1;
  for (const std::uint32_t* end = std::ranges::lower_bound(scan_.ends, start);
       cells.size() <= kMaxColumns; start = *end++ + 1) {
    cells.emplace_back(text() + start, *end - start);
    if (isBreak(text()[*end])) break;
  }
  return cells;
}

}  // namespace iskra::io::csv
