#include <array>
#include <cstring>

#include "io/csv/scanner.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/csv/decimals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each cell is read as one or two 64-bit words of eight characters, without a branch, so the
// compiler can give each cell a lane of the target's vectors.
HWY_BEFORE_NAMESPACE();
namespace iskra::io::csv::HWY_NAMESPACE {

using Word = std::uint64_t;
constexpr Word kOnes = 0x0101010101010101;
constexpr std::size_t kGroup = 256;

HWY_INLINE Word load(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// The number whose digits are the bytes of `digits`, the first the highest.
HWY_INLINE Word numberOf(Word digits) {
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  return (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
}

struct Piece {
  /// With the point taken out.
  Word digits;
  /// 1 in the byte where the point was.
  Word point;
  /// Not zero unless it was all digits and at most one point.
  Word faults;
};

/// The last `length` characters of `word`, from 0 to 8.
HWY_INLINE Piece readPiece(Word word, Word length, Word point) {
  const Word dropped = 32 - 4 * length;
  const Word bytes = (word ^ (kOnes * '0')) & (~Word{0} << dropped << dropped);
  const Word others = (((bytes + kOnes * 0x76) | bytes) >> 7) & kOnes;
  const Word otherBytes = (others << 8) - others;
  const Word before = others != 0 ? others - 1 : 0;
  return {(bytes & ~before & ~otherBytes) | (bytes & before) << 8, others,
          (others & (others - 1)) | ((bytes ^ point) & otherBytes)};
}

// NOLINTNEXTLINE(*-member-init): filled before it is read.
struct Group {
  std::array<Word, kGroup> lengths, heads, tails, uppers;
};

template <bool Wide, bool Convert>
HWY_INLINE unsigned readGroup(const Group& in, std::size_t size, Word point,
                              std::uint8_t* HWY_RESTRICT shapes,
                              std::int64_t* HWY_RESTRICT integers, double* HWY_RESTRICT doubles) {
  const Word points = (point ^ '0') * kOnes;
  std::array<Word, kGroup> found;  // NOLINT(*-member-init)
  Word all = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const Word negative = (in.heads[i] & 0xFF) == '-' ? 1 : 0;
    const Word head = in.heads[i] >> (8 * negative);
    const Word length = in.lengths[i] - negative;
    const Word tail = Wide ? in.tails[i] : in.heads[i] << ((64 - 8 * in.lengths[i]) & 63);
    const Piece low = readPiece(tail, length < 8 ? length : 8, points);
    const Piece high = Wide ? readPiece(in.uppers[i],
                                        length < 8    ? 0
                                        : length < 16 ? length - 8
                                                      : 8,
                                        points)
                            : Piece{};
    const Word hasPoint = (low.point | high.point) != 0 ? 1 : 0;
    const bool leadingZero = ((head & 0xFF) == '0') & ((head >> 8 & 0xFF) != point) & (length > 1);
    const bool good = ((low.faults | high.faults) == 0) & ((low.point == 0) | (high.point == 0)) &
                      (length > hasPoint) & (length <= 16) & !leadingZero;
    found[i] = good ? kWhole + hasPoint : in.lengths[i] == 0 ? Word{kEmpty} : Word{kOther};
    all |= found[i];
    if constexpr (Convert) {
      const Word shift = low.point != 0 ? 10'000'000 : 100'000'000;
      const auto size64 = static_cast<std::int64_t>(
          good ? numberOf(high.digits) * shift + numberOf(low.digits) : 0);
      const Word scale = numberOf(low.point) + numberOf(high.point) * 100'000'000 + 1 - hasPoint;
      integers[i] = negative != 0 ? -size64 : size64;
      // Both are exact, so the quotient is the nearest double.
      const auto divisor = static_cast<std::int64_t>(good ? scale : 1);
      doubles[i] = static_cast<double>(size64) /
                   static_cast<double>(good & (negative != 0) ? -divisor : divisor);
    }
  }
  for (std::size_t i = 0; i < size; ++i) shapes[i] = static_cast<std::uint8_t>(found[i]);
  return static_cast<unsigned>(all);
}

template <bool Quoted, bool Wide>
HWY_INLINE bool loadGroup(Cells cells, std::size_t first, std::size_t size, Group& group) {
  Word longer = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const char* start = cells.text + cells.start(first + i);
    const char* end = cells.text + cells.end(first + i);
    if (Quoted && end - start > 2 && *start == '"' && end[-1] == '"') {
      ++start;
      --end;
    }
    group.lengths[i] = static_cast<Word>(end - start);
    group.heads[i] = load(start);
    if (!Wide) continue;
    group.tails[i] = load(end - 8);
    group.uppers[i] = load(end - 16);
  }
  for (std::size_t i = 0; i < size; ++i) longer |= group.lengths[i] > 8 ? 1 : 0;
  return longer != 0;
}

template <bool Quoted, bool Convert>
unsigned readAll(const Cells& cells, char point, std::uint8_t* shapes, std::int64_t* integers,
                 double* doubles) {
  Group group;
  std::array<std::int64_t, kGroup> spareIntegers;  // NOLINT(*-member-init)
  std::array<double, kGroup> spareDoubles;         // NOLINT(*-member-init)
  const auto mark = static_cast<Word>(static_cast<unsigned char>(point));
  unsigned all = 0;
  bool wide = false;
  for (std::size_t first = 0; first < cells.size; first += kGroup) {
    const std::size_t size = std::min(kGroup, cells.size - first);
    std::int64_t* const toIntegers = integers != nullptr ? integers + first : spareIntegers.data();
    double* const toDoubles = doubles != nullptr ? doubles + first : spareDoubles.data();
    wide = wide || loadGroup<Quoted, false>(cells, first, size, group);
    if (wide) {
      loadGroup<Quoted, true>(cells, first, size, group);
      all |= readGroup<true, Convert>(group, size, mark, shapes + first, toIntegers, toDoubles);
    } else {
      all |= readGroup<false, Convert>(group, size, mark, shapes + first, toIntegers, toDoubles);
    }
  }
  return all;
}

unsigned readColumn(const Cells& cells, char point, std::uint8_t* shapes, std::int64_t* integers,
                    double* doubles) {
  const bool convert = integers != nullptr || doubles != nullptr;
  const auto read = cells.mayBeQuoted ? (convert ? readAll<true, true> : readAll<true, false>)
                                      : (convert ? readAll<false, true> : readAll<false, false>);
  return read(cells, point, shapes, integers, doubles);
}

}  // namespace iskra::io::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::io::csv {

HWY_EXPORT(readColumn);

unsigned readDecimals(const Cells& cells, char point, std::uint8_t* shapes, std::int64_t* integers,
                      double* doubles) {
  return HWY_DYNAMIC_DISPATCH(readColumn)(cells, point, shapes, integers, doubles);
}

}  // namespace iskra::io::csv
#endif
