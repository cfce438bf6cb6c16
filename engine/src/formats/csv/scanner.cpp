#include "formats/csv/scanner.hpp"

#include <bit>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/scanner.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/bit_positions.hpp"

HWY_BEFORE_NAMESPACE();
namespace iskra::io::csv::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Bits = std::uint64_t;
constexpr std::size_t kBlock = 64;

/// A bit for each byte of a block that is `wanted`.
HWY_INLINE Bits bitsEqual(const char* block, char wanted) {
  const hn::CappedTag<std::int8_t, kBlock> d;
  Bits bits = 0;
  for (std::size_t lane = 0; lane < kBlock; lane += hn::Lanes(d)) {
    Bits some = 0;
    const auto bytes = hn::LoadU(d, reinterpret_cast<const std::int8_t*>(block) + lane);
    hn::StoreMaskBits(d, hn::Eq(bytes, hn::Set(d, wanted)), reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << lane;
  }
  return bits;
}

/// Each bit becomes the parity of itself and those below it.
HWY_INLINE Bits runningParity(Bits bits) {
#if HWY_TARGET <= HWY_AVX2
  const hn::Full128<Bits> d;
  return hn::GetLane(hn::CLMulLower(hn::Set(d, bits), hn::Set(d, ~Bits{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

bool isEscaped(std::string_view text, std::size_t at) {
  const std::size_t other = text.substr(0, at).find_last_not_of('\\');
  return (at - (other + 1)) % 2 == 1;
}

/// Tracks which bytes are inside quotes, from block to block.
class Quoting {
 public:
  Quoting(std::string_view text, Syntax syntax)
      : text_(text),
        delimiter_(syntax.delimiter),
        hasEscapes_(syntax.quoting == CsvQuoting::kBackslash) {}

  bool inside() const { return inside_ != 0; }
  bool hasInnerQuotes() const { return inner_ != 0; }
  bool hasTextAfterQuote() const { return hasTextAfterQuote_; }

  /// The quote that opened the cell which is open at `end`. Those after it come in pairs.
  std::size_t openingBefore(std::size_t end) const {
    for (;;) {
      const std::size_t last = text_.rfind('"', end - 1);
      end = text_.find_last_not_of('"', last) + 1;
      const std::size_t first = hasEscapes_ && isEscaped(text_, end) ? end + 1 : end;
      if ((last + 1 - first) % 2 == 1) return first;
    }
  }

  std::optional<std::size_t> broken() const { return broken_; }

  /// The bytes of the block at `base` that are inside quotes.
  HWY_INLINE Bits advance(std::size_t base, Bits quotes, Bits parity, Bits separators,
                          Bits afterSeparator) {
    Bits inside = parity ^ inside_;
    const auto afterClose = [&] { return (quotes & ~inside) << 1 | closedLast_; };
    // Nearly always, quotes open right after a separator or a quote, and close right before one.
    Bits checked = 0;
    while (const Bits odd = ((quotes & inside & ~afterSeparator & ~afterClose()) |
                             (afterClose() & ~separators & ~quotes)) &
                            ~checked) {
      const Bits bit = odd & (0 - odd);
      checked |= bit | (bit - 1);
      inner_ = 1;
      const std::size_t at = base + static_cast<std::size_t>(std::countr_zero(bit));
      if ((quotes & bit) == 0) {
        if (closesWell(at)) continue;
        broken_ = openingBefore(at - 1);
        return inside | ~(bit - 1);
      }
      if (startsCell(at)) continue;
      quotes ^= bit;
      inside = runningParity(quotes) ^ inside_;
    }
    inner_ |= quotes & afterClose();
    closedLast_ = (quotes & ~inside) >> 63;
    inside_ = 0 - (inside >> 63);
    return inside;
  }

 private:
  bool isSeparator(char next) const { return next == delimiter_ || next == '\n' || next == '\r'; }
  bool isPadding(char next) const { return (next == ' ' || next == '\t') && next != delimiter_; }

  bool startsCell(std::size_t at) const {
    while (at > 0 && isPadding(text_[at - 1])) --at;
    return at == 0 || isSeparator(text_[at - 1]);
  }

  // Text after the closing quote is harmless, as in `"Big" Joe`, unless the quotes hid a separator:
  // then the opening quote was most likely never closed.
  bool closesWell(std::size_t after) {
    std::size_t next = after;
    while (next < text_.size() && isPadding(text_[next])) ++next;
    if (next == text_.size() || isSeparator(text_[next])) return true;
    hasTextAfterQuote_ = true;
    return std::none_of(text_.begin() + openingBefore(after - 1), text_.begin() + after,
                        [&](char byte) { return isSeparator(byte); });
  }

  std::string_view text_;
  char delimiter_;
  bool hasEscapes_;
  bool hasTextAfterQuote_ = false;
  Bits inside_ = 0;
  Bits closedLast_ = 0;
  Bits inner_ = 0;
  std::optional<std::size_t> broken_;
};

/// The bits of a block. Each step is done for a run of blocks, since the steps of one block would
/// wait for each other.
struct Block {
  Bits breaks;
  Bits delimiters;
  /// Those, and the second half of a CRLF.
  Bits separators;
  Bits quotes;
  Bits parity;
};

/// Takes the quotes that follow a backslash out of `blocks`, which start at `start`.
HWY_NOINLINE void dropEscapedQuotes(std::string_view text, std::size_t start,
                                    std::span<Block> blocks) {
  for (Block& block : blocks) {
    const Bits afterBackslash = bitsEqual(text.data() + start - 1, '\\');
    for (Bits left = block.quotes & afterBackslash; left != 0; left &= left - 1) {
      if (isEscaped(text, start + static_cast<std::size_t>(std::countr_zero(left))))
        block.quotes ^= left & (0 - left);
    }
    block.parity = runningParity(block.quotes);
    start += kBlock;
  }
}

template <bool Returns, bool Quotes>
void scanBlocks(std::string_view text, Syntax syntax, Scan& result) {
  const char delimiter = syntax.delimiter;
  std::uint32_t* out = result.ends.data();
  Quoting quoting(text, syntax);
  std::size_t breakCount = 0;
  Bits lastReturn = 0;
  Bits lastSeparator = 1;
  Bits quotedBreaks = 0;
  std::array<Block, 32> run;  // NOLINT(*-member-init)
  for (std::size_t start = 0; start < text.size() && !quoting.broken();
       start += run.size() * kBlock) {
    std::size_t count = std::min(run.size(), (text.size() - start + kBlock - 1) / kBlock);
    for (std::size_t i = 0; i < count; ++i) {
      const char* const bytes = text.data() + start + i * kBlock;
      const Bits returns = Returns ? bitsEqual(bytes, '\r') : 0;
      const Bits feeds = bitsEqual(bytes, '\n');
      Block& block = run[i];
      block.delimiters = bitsEqual(bytes, delimiter);
      block.breaks = returns | (feeds & ~(returns << 1 | std::exchange(lastReturn, returns >> 63)));
      if (!Quotes) continue;
      block.separators = block.delimiters | returns | feeds;
      block.quotes = bitsEqual(bytes, '"');
      block.parity = runningParity(block.quotes);
    }
    if (const std::size_t end = start + count * kBlock; end > text.size()) {
      const Bits valid = ~Bits{0} >> (end - text.size());
      Block& last = run[count - 1];
      const Bits quotes = Quotes ? last.quotes & valid : 0;
      last = {last.breaks & valid, last.delimiters & valid, Quotes ? last.separators | ~valid : 0,
              quotes, runningParity(quotes)};
    }
    if (Quotes && syntax.quoting == CsvQuoting::kBackslash)
      dropEscapedQuotes(text, start, {run.data(), count});
    for (std::size_t i = 0; Quotes && i < count; ++i) {
      Block& block = run[i];
      const Bits afterSeparator =
          block.separators << 1 | std::exchange(lastSeparator, block.separators >> 63);
      const Bits inside = quoting.advance(start + i * kBlock, block.quotes, block.parity,
                                          block.separators, afterSeparator);
      quotedBreaks |= block.breaks & inside;
      block.breaks &= ~inside;
      block.delimiters &= ~inside;
      if (quoting.broken()) count = i + 1;
    }
    for (std::size_t i = 0; i < count; ++i) {
      breakCount += hwy::PopCount(run[i].breaks);
      out = simd::HWY_NAMESPACE::appendPositions(
          out, static_cast<std::uint32_t>(start + i * kBlock), run[i].breaks | run[i].delimiters);
    }
  }

  result.ends.truncate(static_cast<std::size_t>(out - result.ends.data()));
  result.breaks = breakCount;
  result.hasQuotedBreaks = quotedBreaks != 0;
  result.hasInnerQuotes = quoting.hasInnerQuotes() || syntax.quoting != CsvQuoting::kDoubled;
  result.hasTextAfterQuote = quoting.hasTextAfterQuote();
  result.brokenQuote = quoting.broken();
  result.openQuote = quoting.inside() && !quoting.broken()
                         ? std::optional(quoting.openingBefore(text.size()))
                         : std::nullopt;
}

// A quick pass first finds what the real one need not look for.
void scanText(std::string_view text, Syntax syntax, Scan& result) {
  result.ends.clear();
  result.ends.resize(text.size() + kBlock);
  const hn::CappedTag<std::int8_t, kBlock> d;
  const auto* const bytes = reinterpret_cast<const std::int8_t*>(text.data());
  auto least = hn::Set(d, 1);
  auto returns = hn::FirstN(d, 0);
  auto quotes = returns;
  const auto note = [&](auto some) HWY_ATTR {
    least = hn::Min(least, some);
    returns = hn::Or(returns, hn::Eq(some, hn::Set(d, '\r')));
    quotes = hn::Or(quotes, hn::Eq(some, hn::Set(d, '"')));
  };
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= text.size(); i += hn::Lanes(d)) note(hn::LoadU(d, bytes + i));
  note(hn::IfThenElse(hn::FirstN(d, text.size() - i), hn::LoadU(d, bytes + i), hn::Set(d, 1)));
  result.hasOtherBytes = !hn::AllTrue(d, hn::Eq(least, hn::Set(d, 1)));
  const bool hasQuotes = syntax.quoting != CsvQuoting::kNone && !hn::AllFalse(d, quotes);
  (hn::AllFalse(d, returns) ? hasQuotes ? scanBlocks<false, true> : scanBlocks<false, false>
   : hasQuotes ? scanBlocks<true, true>
                            : scanBlocks<true, false>)(text, syntax, result);
}

}  // namespace iskra::io::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::io::csv {

HWY_EXPORT(scanText);

void scan(std::string_view text, Syntax syntax, Scan& result) {
  HWY_DYNAMIC_DISPATCH(scanText)(text, syntax, result);
}

}  // namespace iskra::io::csv
#endif
