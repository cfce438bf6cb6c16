#pragma once

#include "io/csv/scanner.hpp"
#include "io/scalars.hpp"
#include "iskra/io/input_files.hpp"

namespace iskra::io::csv {

inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxColumns = std::size_t{1} << 17;

/// Something wrong in a file. Its line may be relative, until the lines before it are counted.
struct Fault {
  std::int64_t line = 0;
  /// From 0, if the fault is in one cell.
  std::optional<std::size_t> column;
  std::string what;

  static auto fields(auto& self) { return std::tie(self.line, self.column, self.what); }
};

/// A cell's text, without padding or quotes.
struct Cell {
  /// `unescaped` holds the text if doubled quotes had to be undone.
  Cell(std::string_view raw, std::string& unescaped, bool mayHaveInnerQuotes = true) : text(raw) {
    if (mayHaveInnerQuotes || raw.empty() || mayHaveSpaces(raw)) {
      readAny(unescaped);
    } else if (raw.front() == '"') {
      text = {raw.data() + 1, raw.size() - 2};
      quoted = true;
    }
  }

  std::string_view text;
  bool quoted = false;

 private:
  void readAny(std::string& unescaped);
};

/// A file's content in UTF-8, from `offset` on. Only a UTF-8 file can start past 0 cheaply.
std::unique_ptr<ByteSource> openText(const InputFile& file, const std::string& encoding,
                                     std::uint64_t offset);

/// The offset of the first byte that is not part of a valid character, or is zero.
std::optional<std::size_t> findInvalidUtf8(std::string_view text);

std::int64_t countLineBreaks(std::string_view text);

/// Reads whole rows a chunk at a time, through one buffer that stays in cache.
class RowReader {
 public:
  /// Reads the rows that start from `begin`, where `source` is, up to `end`. Each has `width`
  /// cells: short ones are padded and blank ones skipped. With a `width` of 0, rows are left as
  /// they are.
  RowReader(std::unique_ptr<ByteSource> source, std::uint64_t begin, std::uint64_t end,
            char delimiter, std::size_t width);

  /// Moves to the start of the next line, without regard to quotes.
  void skipLine();

  /// Moves to the next chunk that has rows. Throws `Fault` once the rows before one have
  /// been given.
  bool next();

  std::size_t rows() const { return rowStarts_.size(); }
  Cells column(std::size_t index) const;
  /// With a `width` of 0: a row's cells.
  std::vector<std::string_view> cellsOf(std::size_t row) const;

  /// Lines and offsets count from where reading began, after any `skipLine`.
  std::int64_t lineOf(std::size_t row) const {
    return firstLine_ + static_cast<std::int64_t>(lineOffsets_.empty() ? row : lineOffsets_[row]);
  }
  const Buffer<std::uint32_t>& lineOffsets() const { return lineOffsets_; }
  std::int64_t firstLine() const { return firstLine_; }
  std::uint64_t offsetOf(std::size_t row) const {
    return chunkOffset_ + std::uint32_t{rowStarts_[row] + 1};
  }

  /// Where the rows read so far end, how many lines they took, and how many were only separators.
  std::uint64_t position() const { return chunkOffset_ + consumed_; }
  std::int64_t lines() const { return lines_; }
  std::int64_t emptyRows() const { return emptyRows_; }

  static std::size_t chunkBytes(std::size_t width);

 private:
  char* text() { return buffer_.data() + kPadding; }
  const char* text() const { return buffer_.data() + kPadding; }
  bool nextChunk();
  void fill(std::size_t wanted);
  std::size_t afterBreak(std::size_t offset) const;
  bool findCompleteRows();
  bool takeRegularRows(std::size_t limit);
  void takeAnyRows(std::size_t limit);
  bool isBlank(std::size_t start, std::size_t end) const;
  Fault faultAt(std::size_t offset, std::string what) const;

  std::unique_ptr<ByteSource> source_;
  std::uint64_t chunkOffset_;
  std::uint64_t end_;
  char delimiter_;
  std::size_t width_;

  Buffer<char> buffer_;
  std::size_t size_ = 0;
  std::size_t consumed_ = 0;
  bool atEnd_ = false;
  Scan scan_;
  std::optional<Fault> fault_;

  /// One before each row's first byte.
  Buffer<std::uint32_t> rowStarts_;
  /// `width_` for each row: those of the scan if all rows are regular, or else `padded_`.
  const std::uint32_t* cellEnds_ = nullptr;
  Buffer<std::uint32_t> padded_;
  Buffer<std::uint32_t> lineOffsets_;
  std::int64_t firstLine_ = 0;
  std::int64_t lines_ = 0;
  std::int64_t emptyRows_ = 0;
};

}  // namespace iskra::io::csv
