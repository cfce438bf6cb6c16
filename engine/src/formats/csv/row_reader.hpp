#pragma once

#include "base/text/scalars.hpp"
#include "formats/csv/scanner.hpp"
#include "iskra/detail/base/key.hpp"
#include "iskra/detail/rdd/file_splits.hpp"

namespace iskra::io::csv {

inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxColumns = std::size_t{1} << 17;

/// Something wrong in a file. Its line may be relative, until the lines before it are counted.
struct Fault {
  /// The option that may settle it.
  enum class Remedy : std::uint8_t { kNone, kEncoding, kNoQuotes, kDelimiter, kType };

  std::int64_t line = 0;
  /// From 0, if the fault is in one cell.
  std::optional<std::size_t> column;
  std::string what;
  Remedy remedy = Remedy::kNone;

  static auto fields(auto& self) {
    return std::tie(self.line, self.column, self.what, self.remedy);
  }
};

/// A cell's text, without padding or quotes.
struct Cell {
  /// `unescaped` holds the text if quotes inside it had to be undone.
  Cell(std::string_view raw, std::string& unescaped, CsvQuoting quoting,
       bool mayHaveInnerQuotes = true)
      : text(raw) {
    if (mayHaveInnerQuotes || raw.empty() || mayHaveSpaces(raw)) {
      readAny(unescaped, quoting);
    } else if (raw.front() == '"') {
      text = {raw.data() + 1, raw.size() - 2};
      quoted = true;
    }
  }

  std::string_view text;
  bool quoted = false;

 private:
  void readAny(std::string& unescaped, CsvQuoting quoting);
};

/// A cell's text as a value: also without the padding inside its quotes.
inline std::string valueText(std::string_view raw, CsvQuoting quoting) {
  std::string unescaped;
  return std::string(trimSpaces(Cell(raw, unescaped, quoting).text));
}

inline bool isOneOf(std::string_view text, std::span<const std::string> texts) {
  return std::ranges::any_of(texts,
                             [&](const std::string& other) { return sameText(text, other); });
}

/// A file's content in UTF-8, from `offset` on. Only a UTF-8 file can start past 0 cheaply.
std::unique_ptr<ByteSource> openText(const InputFile& file, const std::string& encoding,
                                     std::uint64_t offset);

/// The offset of the first byte that is not part of a valid character, or is zero.
std::optional<std::size_t> findInvalidUtf8(std::string_view text);

std::int64_t countLineBreaks(std::string_view text);

/// Some lines of one kind.
struct LineCount {
  std::int64_t count = 0;
  std::int64_t first = 0;

  void add(std::int64_t line) { first = count++ == 0 ? line : first; }
  static auto fields(auto& self) { return std::tie(self.count, self.first); }
};

/// What a reader has met besides whole rows on one line each.
struct Irregularities {
  /// Only delimiters.
  LineCount emptyRows;
  LineCount blankLines;
  /// Those after which the reader has met no row.
  std::int64_t lastBlankLines = 0;
  LineCount comments;
  LineCount shortRows;
  /// A last row that is short and has no line end.
  std::optional<std::int64_t> cutOffLine;
  /// Rows of several lines that `RowRules::mayBeSeveralRows`, and whether any other has several.
  LineCount joinedRows;
  bool hasPlainlyQuotedBreak = false;
  /// Quotes made no sense, in a text that has one after a backslash.
  bool mayEscapeQuotes = false;

  static auto fields(auto& self) {
    return std::tie(self.emptyRows, self.blankLines, self.lastBlankLines, self.comments,
                    self.shortRows, self.cutOffLine, self.joinedRows, self.hasPlainlyQuotedBreak,
                    self.mayEscapeQuotes);
  }
};

/// The characters that a comment or a fence can start with.
inline constexpr std::string_view kCommentStarts = "#`~";

/// How to cut a text into rows. The reader makes no guesses: it asks these.
struct RowRules {
  Syntax syntax{};
  /// Short rows are padded to this many cells. With 0, rows are left as they are.
  std::size_t width = 0;
  /// Where each column stands in a row; empty if they are in order.
  std::span<const std::uint32_t> positions{};
  bool keepsEmptyRows = false;
  bool setsShortRowsApart = false;
  /// Is given the raw cells of a line that starts with one of `kCommentStarts`.
  std::function<bool(std::span<const std::string_view>)> isComment{};
  /// Is given the text of a row with a line break inside quotes.
  std::function<bool(std::string_view)> mayBeSeveralRows{};
};

class RowReader;

/// Some rows of a reader's present chunk.
class Rows {
 public:
  explicit Rows(const RowReader& reader) : reader_(reader) {}

  std::size_t size() const { return starts_.size(); }
  Cells column(std::size_t index) const;

  /// Lines count from where reading began, after any `skipLine`.
  std::int64_t lineOf(std::size_t row) const {
    return firstLine_ + static_cast<std::int64_t>(lineOffsets_.empty() ? row : lineOffsets_[row]);
  }
  const Buffer<std::uint32_t>& lineOffsets() const { return lineOffsets_; }
  std::int64_t firstLine() const { return firstLine_; }
  std::uint64_t offsetOf(std::size_t row) const;

 private:
  friend class RowReader;

  void clear(std::int64_t firstLine);
  void add(std::size_t start, std::span<const std::uint32_t> ends, std::int64_t line);

  const RowReader& reader_;
  /// One before each row's first byte.
  Buffer<std::uint32_t> starts_;
  /// The width's worth for each row. Empty if all rows are regular, so that the scan's serve.
  Buffer<std::uint32_t> ends_;
  Buffer<std::uint32_t> lineOffsets_;
  std::int64_t firstLine_ = 0;
};

/// Reads whole rows a chunk at a time, through one buffer that stays in cache.
class RowReader {
 public:
  /// Reads the rows that start from `begin`, where `source` is, up to `end`.
  RowReader(std::unique_ptr<ByteSource> source, std::uint64_t begin, std::uint64_t end,
            RowRules rules);
  RowReader(const RowReader&) = delete;

  /// Moves to the start of the next line, without regard to quotes.
  void skipLine();

  /// Moves to the next chunk that has rows. Throws `Fault` once the rows before one have
  /// been given.
  bool next();

  const Rows& rows() const { return rows_; }
  /// Those that the rules set apart from `rows`.
  const Rows& shortRows() const { return shortRows_; }
  /// The raw cells of the row that starts at `offset`, in the present chunk.
  std::vector<std::string_view> cellsAt(std::uint64_t offset) const;

  /// Whether the next line is sure to be a row: neither blank nor a comment.
  bool seesAnotherRow() const {
    return consumed_ < size_ && !needsALook_[static_cast<unsigned char>(text()[consumed_])];
  }

  /// Where the rows read so far end, and how many lines they took.
  std::uint64_t position() const { return chunkOffset_ + consumed_; }
  std::int64_t lines() const { return lines_; }
  const Irregularities& irregularities() const { return irregularities_; }

  static std::size_t chunkBytes(std::size_t width);

 private:
  friend class Rows;

  char* text() { return buffer_.data() + kPadding; }
  const char* text() const { return buffer_.data() + kPadding; }
  bool nextChunk();
  void fill(std::size_t wanted);
  std::size_t afterBreak(std::size_t offset) const;
  bool findCompleteRows();
  void noteOddQuotes();
  bool takeRegularRows(std::size_t limit);
  void takeAnyRows(std::size_t limit);
  void takeRow(std::span<const std::uint32_t> ends, bool hasBreaks);
  bool isBlank(std::size_t start, std::size_t end) const;
  bool isComment(std::size_t start) const;
  Fault faultAt(std::size_t offset, std::string what, Fault::Remedy remedy) const;

  std::unique_ptr<ByteSource> source_;
  std::uint64_t chunkOffset_;
  std::uint64_t end_;
  RowRules rules_;
  /// By a line's first byte: whether it may be blank or a comment.
  std::array<bool, 256> needsALook_{};

  Buffer<char> buffer_;
  std::size_t size_ = 0;
  std::size_t consumed_ = 0;
  bool atEnd_ = false;
  bool lacksLastBreak_ = false;
  Scan scan_;
  std::optional<Fault> fault_;

  Rows rows_{*this};
  Rows shortRows_{*this};
  std::int64_t lines_ = 0;
  Irregularities irregularities_;
};

}  // namespace iskra::io::csv
