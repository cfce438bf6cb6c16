#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "iskra/base/buffer.hpp"
#include "iskra/formats/csv_quoting.hpp"

/// The CSV reader's SIMD loops. They read up to `kPadding` bytes before and after their text.
namespace iskra::io::csv {

inline constexpr std::size_t kPadding = 64;

struct Syntax {
  char delimiter = ',';
  CsvQuoting quoting = CsvQuoting::kDoubled;

  static auto fields(auto& self) { return std::tie(self.delimiter, self.quoting); }
};

struct Scan {
  /// The offsets of the delimiters and line breaks that are outside quotes. CRLF is one, at its CR.
  Buffer<std::uint32_t> ends;
  /// How many of them are line breaks.
  std::size_t breaks = 0;
  bool hasQuotedBreaks = false;
  /// Unless this is set, quotes only ever start and end a cell.
  bool hasInnerQuotes = false;
  /// Some text follows a closing quote, as in `"Big" Joe`.
  bool hasTextAfterQuote = false;
  /// Has bytes past ASCII, or zeros.
  bool hasOtherBytes = false;
  /// The last opening quote, if the text ends before it closes.
  std::optional<std::size_t> openQuote;
  /// The opening quote of a cell that closes badly. Scanning stops there.
  std::optional<std::size_t> brokenQuote;
};

/// `text` starts at the start of a row. A quote opens a cell only at its start, spaces aside, so a
/// stray inch mark is just a character.
void scan(std::string_view text, Syntax syntax, Scan& result);

/// One column of some rows: cell i is the text from `starts[i * startStride] + 1` up to
/// `ends[i * endStride]`.
struct Cells {
  const char* text;
  const std::uint32_t* starts;
  std::size_t startStride;
  const std::uint32_t* ends;
  std::size_t endStride;
  std::size_t size;
  bool mayHaveInnerQuotes;
  CsvQuoting quoting;

  /// Offsets wrap around, so that a cell can start at 0.
  std::uint32_t start(std::size_t i) const { return starts[i * startStride] + 1; }
  std::uint32_t end(std::size_t i) const { return ends[i * endStride]; }
  std::string_view raw(std::size_t i) const { return {text + start(i), end(i) - start(i)}; }
  /// Without one space before it, or the quotes around it. Doubled quotes inside stay as they are.
  std::string_view bare(std::size_t i) const {
    const std::string_view cell = raw(i);
    if (*cell.data() == ' ' && cell.size() > 1) return {cell.data() + 1, cell.size() - 1};
    const bool quoted = *cell.data() == '"' && cell.size() > 2 && cell.back() == '"';
    return quoted ? std::string_view(cell.data() + 1, cell.size() - 2) : cell;
  }
};

}  // namespace iskra::io::csv
