#include "io/csv/scanner.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/csv/scanner.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace iskra::io::csv::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Bits = std::uint64_t;
constexpr std::size_t kBlock = 64;

/// A bit for each byte of a block that passes `test`.
template <typename Test>
HWY_INLINE Bits bitsOf(const char* block, Test test) {
  const hn::CappedTag<std::int8_t, kBlock> d;
  Bits bits = 0;
  for (std::size_t lane = 0; lane < kBlock; lane += hn::Lanes(d)) {
    Bits some = 0;
    hn::StoreMaskBits(d, test(d, hn::LoadU(d, reinterpret_cast<const std::int8_t*>(block) + lane)),
                      reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << lane;
  }
  return bits;
}

HWY_INLINE Bits bitsEqual(const char* block, char wanted) {
  return bitsOf(
      block, [wanted](auto d, auto bytes) HWY_ATTR { return hn::Eq(bytes, hn::Set(d, wanted)); });
}

/// Each bit becomes the parity of itself and those below it.
HWY_INLINE Bits runningParity(Bits bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// Tracks which bytes are inside quotes, from block to block.
class Quoting {
 public:
  Quoting(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  bool inside() const { return inside_ != 0; }
  std::size_t opening() const { return opening_; }
  bool broken() const { return broken_; }

  /// The bytes of the block at `base` that are inside quotes.
  HWY_INLINE Bits advance(std::size_t base, Bits quotes, Bits separators, Bits afterSeparator,
                          Bits valid) {
    Bits inside = runningParity(quotes) ^ inside_;
    const auto afterClose = [&] { return (quotes & ~inside) << 1 | closedLast_; };
    // Nearly always, quotes open right after a separator or a quote, and close right before one.
    Bits checked = 0;
    while (const Bits odd = ((quotes & inside & ~afterSeparator & ~afterClose()) |
                             (afterClose() & ~separators & ~quotes & valid)) &
                            ~checked) {
      const Bits bit = odd & (0 - odd);
      checked |= bit | (bit - 1);
      noteOpenings(base, quotes & inside & ~afterClose() & (bit - 1));
      const std::size_t at = base + static_cast<std::size_t>(std::countr_zero(bit));
      if ((quotes & bit) == 0) {
        if (closesWell(at)) continue;
        broken_ = true;
        return inside | ~(bit - 1);
      }
      if (startsCell(at)) continue;
      quotes ^= bit;
      inside = runningParity(quotes) ^ inside_;
    }
    noteOpenings(base, quotes & inside & ~afterClose());
    closedLast_ = (quotes & ~inside) >> 63;
    inside_ = 0 - (inside >> 63);
    return inside;
  }

 private:
  bool isSeparator(char next) const { return next == delimiter_ || next == '\n' || next == '\r'; }
  bool isPadding(char next) const { return (next == ' ' || next == '\t') && next != delimiter_; }

  HWY_INLINE void noteOpenings(std::size_t base, Bits openings) {
    const std::size_t last = base + static_cast<std::size_t>(63 - std::countl_zero(openings | 1));
    opening_ = std::max(opening_, last * static_cast<std::size_t>(openings != 0));
  }

  bool startsCell(std::size_t at) const {
    while (at > 0 && isPadding(text_[at - 1])) --at;
    return at == 0 || isSeparator(text_[at - 1]);
  }

  // Text after the closing quote is harmless, as in `"Big" Joe`, unless the quotes hid a separator:
  // then the opening quote was most likely never closed.
  bool closesWell(std::size_t after) const {
    std::size_t next = after;
    while (next < text_.size() && isPadding(text_[next])) ++next;
    if (next == text_.size() || isSeparator(text_[next])) return true;
    return std::none_of(text_.begin() + opening_, text_.begin() + after,
                        [&](char byte) { return isSeparator(byte); });
  }

  std::string_view text_;
  char delimiter_;
  Bits inside_ = 0;
  Bits closedLast_ = 0;
  std::size_t opening_ = 0;
  bool broken_ = false;
};

// Writes past the last offset rather than branch on their number, which is hard to predict.
HWY_INLINE std::uint32_t* appendOffsets(std::uint32_t* out, std::uint32_t base, Bits bits) {
  std::uint32_t* const end = out + hwy::PopCount(bits);
#if HWY_TARGET <= HWY_AVX3
  const hn::FixedTag<std::uint32_t, 16> d;
  for (std::uint32_t lane = 0; lane < kBlock; lane += 16) {
    const Bits part = (bits >> lane) & 0xFFFF;
    const auto offsets = hn::Add(hn::Iota(d, lane), hn::Set(d, base));
    hn::StoreU(
        hn::Compress(offsets, hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&part))), d,
        out);
    out += hwy::PopCount(part);
  }
#else
  do {
    for (int i = 0; i < 8; ++i, bits &= bits - 1)
      *out++ = base + static_cast<std::uint32_t>(std::countr_zero(bits));
  } while (bits != 0);
#endif
  return end;
}

void scanText(std::string_view text, char delimiter, Scan& result) {
  result.ends.clear();
  result.ends.resize(text.size() + kBlock);
  std::uint32_t* out = result.ends.data();
  Quoting quoting(text, delimiter);
  std::size_t breakCount = 0;
  Bits lastReturn = 0;
  Bits lastSeparator = 1;
  Bits anyQuotes = 0;
  Bits quotedBreaks = 0;
  Bits otherBytes = 0;
  for (std::size_t base = 0; base < text.size() && !quoting.broken(); base += kBlock) {
    const char* const block = text.data() + base;
    const Bits valid =
        text.size() - base >= kBlock ? ~Bits{0} : (Bits{1} << (text.size() - base)) - 1;
    const Bits returns = bitsEqual(block, '\r');
    const Bits feeds = bitsEqual(block, '\n');
    const Bits delimiters = bitsEqual(block, delimiter);
    const Bits quotes = bitsEqual(block, '"') & valid;
    otherBytes |=
        bitsOf(block, [](auto d, auto bytes) HWY_ATTR { return hn::Lt(bytes, hn::Set(d, 1)); }) &
        valid;
    const Bits breaks = returns | (feeds & ~(returns << 1 | lastReturn));
    lastReturn = returns >> 63;
    Bits outside = valid;
    const Bits separators = delimiters | returns | feeds;
    const Bits afterSeparator = separators << 1 | std::exchange(lastSeparator, separators >> 63);
    // After the first quote every block takes this path, which beats mispredicting it.
    anyQuotes |= quotes;
    if (anyQuotes != 0) {
      outside &= ~quoting.advance(base, quotes, separators, afterSeparator, valid);
      quotedBreaks |= breaks & valid & ~outside;
    }
    breakCount += hwy::PopCount(breaks & outside);
    out = appendOffsets(out, static_cast<std::uint32_t>(base), (breaks | delimiters) & outside);
  }
  result.ends.truncate(static_cast<std::size_t>(out - result.ends.data()));
  result.breaks = breakCount;
  result.hasQuotedBreaks = quotedBreaks != 0;
  result.hasQuotes = anyQuotes != 0;
  result.hasOtherBytes = otherBytes != 0;
  result.brokenQuote = quoting.broken() ? std::optional(quoting.opening()) : std::nullopt;
  result.openQuote = quoting.inside() ? std::optional(quoting.opening()) : std::nullopt;
}

}  // namespace iskra::io::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::io::csv {

HWY_EXPORT(scanText);

void scan(std::string_view text, char delimiter, Scan& result) {
  HWY_DYNAMIC_DISPATCH(scanText)(text, delimiter, result);
}

}  // namespace iskra::io::csv
#endif
