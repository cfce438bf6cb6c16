#include <array>
#include <cstring>

#include "formats/csv/decimals.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/decimals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each cell is read as one or two 64-bit words of eight characters, in its own lane of a vector.
// These are the compiler's vectors, since Highway 1.0 cannot multiply 64-bit lanes.
HWY_BEFORE_NAMESPACE();
namespace iskra::io::csv::HWY_NAMESPACE {

using Word = std::uint64_t;
constexpr std::size_t kLanes = HWY_MAX_BYTES >= 64 ? 8 : HWY_MAX_BYTES >= 32 ? 4 : 2;
using Words [[gnu::vector_size(8 * kLanes)]] = Word;
using Integers [[gnu::vector_size(8 * kLanes)]] = std::int64_t;
using Doubles [[gnu::vector_size(8 * kLanes)]] = double;
using Halves [[gnu::vector_size(8 * kLanes)]] = std::uint32_t;
using Quarters [[gnu::vector_size(8 * kLanes)]] = std::uint16_t;

constexpr Word kOnes = 0x0101010101010101;

template <typename To, typename From>
HWY_INLINE To as(From vector) {
  return __builtin_bit_cast(To, vector);
}

/// The number whose digits are the bytes of `digits`, the first the highest. The products are of
/// narrow lanes, since only AVX-512 multiplies wide ones.
HWY_INLINE Words numberOf(Words digits) {
  const Quarters twos = as<Quarters>(digits) * (1 + (10 << 8)) >> 8;
  const Halves fours = as<Halves>(twos) * (1 + (100 << 16)) >> 16;
  return as<Words>(fours * as<Halves>(Words{} + 10'000)) + (as<Words>(fours) >> 32);
}

/// For numbers below 2^52.
HWY_INLINE Doubles toDoubles(Words numbers) {
  return as<Doubles>(numbers | as<Words>(Doubles{} + 0x1p52)) - 0x1p52;
}

/// All ones in the lanes where a comparison holds.
HWY_INLINE Words where(Integers holds) { return as<Words>(holds); }

/// 1 in each byte of `digits` that is above 9.
HWY_INLINE Words nonDigits(Words digits) {
  return (((digits + kOnes * 0x76) | digits) >> 7) & kOnes;
}

struct Piece {
  /// With the point taken out.
  Words digits;
  /// 1 in the byte where the point was.
  Words point;
  /// Not zero unless it was all digits and at most one point.
  Words faults;
};

/// The last `length` characters of `word`, from 0 to 8.
template <bool Fractions>
HWY_INLINE Piece readPiece(Words word, Integers length, Word points) {
  const Words dropped = as<Words>(32 - 4 * length);
  const Words bytes = (word ^ (kOnes * '0')) & (~Words{} << dropped << dropped);
  const Words others = nonDigits(bytes);
  if (!Fractions) return {bytes, Words{}, others};
  const Words otherBytes = (others << 8) - others;
  const Words before = (others - 1) & ~where(others == 0);
  return {(bytes & ~before & ~otherBytes) | (bytes & before) << 8, others,
          (others & (others - 1)) | ((bytes ^ points) & otherBytes)};
}

/// The first eight bytes of some cells and, if any is longer, the last sixteen.
struct Group {
  std::array<Word, kDecimalGroup> lengths, heads, tails, uppers, shapes;
};

template <typename T>
HWY_INLINE T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <bool Wide, bool Fractions>
HWY_INLINE Words readLanes(const Group& in, std::size_t i, Word point, DecimalOutputs out) {
  const auto whole = load<Integers>(&in.lengths[i]);
  const auto first = load<Words>(&in.heads[i]);
  const Integers minus = (first & 0xFF) == '-';
  const Words negative = where(minus);
  const Words head = first >> (negative & 8);
  const Integers length = whole + minus;
  const Word points = (point ^ '0') * kOnes;
  const Words tail = Wide ? load<Words>(&in.tails[i]) : first << as<Words>((64 - 8 * whole) & 63);
  const Integers eight = Integers{} + 8;
  const Piece low = readPiece<Fractions>(tail,
                                         !Wide        ? length
                                         : length < 8 ? length
                                                      : eight,
                                         points);
  Piece high{};
  Words faults = low.faults;
  if constexpr (Wide) {
    high = readPiece<Fractions>(load<Words>(&in.uppers[i]),
                                (length < 16 ? length - 8 : eight) & (length > 8), points);
    faults |= high.faults | (high.point & ~where(low.point == 0)) | where(length > 16);
  }
  const Words isWhole = where((low.point | high.point) == 0);
  // A leading zero may be followed only by the point.
  faults |= where((head & 0xFF) == '0') & where(length > 1) & ((head >> 8 & 0xFF) ^ point);
  const Words good = where(faults == 0) & where(length > as<Integers>(isWhole + 1));
  const Words shape = (good & (Word{kFraction} + isWhole)) |
                      (~good & (Word{kOther} - (where(whole == 0) & (kOther - kEmpty))));
  if (out.integers != nullptr) {
    Words size = numberOf(low.digits);
    if constexpr (Wide) size += numberOf(high.digits) * 100'000'000;
    const Words value = ((size ^ negative) - negative) & good;
    std::memcpy(out.integers + i, &value, sizeof value);
  } else if (out.doubles != nullptr) {
    Doubles size = toDoubles(numberOf(low.digits));
    Doubles scale = toDoubles(numberOf(low.point) - isWhole);
    if constexpr (Wide) {
      size +=
          toDoubles(numberOf(high.digits)) * (low.point == 0 ? Doubles{} + 1e8 : Doubles{} + 1e7);
      scale += toDoubles(numberOf(high.point)) * 1e8;
    }
    // With a point both are exact, so the quotient is the nearest double.
    const Words value = (as<Words>(size / scale) | negative << 63) & good;
    std::memcpy(out.doubles + i, &value, sizeof value);
  }
  return shape;
}

/// Returns whether a cell is longer than one word or, if `Wide`, fills two. Lanes past the last
/// cell repeat it.
template <bool Wrapped, bool Wide>
HWY_NOINLINE bool loadGroup(Cells cells, std::size_t first, std::size_t size, Group& group) {
  Word longest = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < size; ++i) {
    const std::string_view cell = Wrapped ? cells.bare(first + i) : cells.raw(first + i);
    const char* const start = cell.begin();
    const char* const end = cell.end();
    group.lengths[i] = static_cast<Word>(end - start);
    group.heads[i] = load<Word>(start);
    longest |= group.lengths[i] + (Wide ? 0 : 7);
    if (!Wide) continue;
    group.tails[i] = load<Word>(end - 8);
    group.uppers[i] = load<Word>(end - 16);
  }
  for (std::size_t i = size; i % kLanes != 0; ++i) {
    const auto repeat = [&](auto&... words) { ((words[i] = words[size - 1]), ...); };
    repeat(group.lengths, group.heads);
    if (Wide) repeat(group.tails, group.uppers);
  }
  return longest >= 16;
}

template <bool Wide, bool Fractions>
HWY_NOINLINE unsigned readGroup(Group& group, std::size_t size, Word point, DecimalOutputs out) {
  Words all{};
  for (std::size_t i = 0; i < size; i += kLanes) {
    const Words shape = readLanes<Wide, Fractions>(group, i, point, out);
    std::memcpy(&group.shapes[i], &shape, sizeof shape);
    all |= shape;
  }
  Word shapes = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) shapes |= all[lane];
  if (std::has_single_bit(shapes)) {
    std::memset(out.shapes, static_cast<int>(shapes), size);
  } else {
    for (std::size_t i = 0; i < size; ++i)
      out.shapes[i] = static_cast<std::uint8_t>(group.shapes[i]);
  }
  return static_cast<unsigned>(shapes);
}

/// Tries the simplest way that has served the column so far. Returns the union of the shapes.
unsigned readRows(Decimals& column, std::size_t first, std::size_t size, Group& group) {
  const Cells& cells = column.cells;
  const Word point = static_cast<unsigned char>(column.point);
  const DecimalOutputs to{&column.shapes[first],
                          column.integers != nullptr ? column.integers + first : nullptr,
                          column.doubles != nullptr ? column.doubles + first : nullptr};
  const auto isLong = [&](std::size_t i) { return cells.bare(first + i).size() > 16; };
  if (column.needsScalars || (isLong(0) && isLong(size / 2) && isLong(size - 1))) {
    column.mayHaveLong = true;
    std::memset(to.shapes, kOther, size);
    return readLongNumbers(cells, first, size, column.point, to);
  }
  column.wide = column.wide ||
                (column.wrapped ? loadGroup<true, false> : loadGroup<false, false>)(cells, first,
                                                                                    size, group);
  if (column.wide &&
      (column.wrapped ? loadGroup<true, true> : loadGroup<false, true>)(cells, first, size, group))
    column.mayHaveLong = true;
  const unsigned found =
      (column.wide        ? column.fractions ? readGroup<true, true> : readGroup<true, false>
              : column.fractions ? readGroup<false, true>
                          : readGroup<false, false>)(group, size, point, to);
  if ((found & kOther) == 0) return found;
  const auto isWrapped = [](Word head) { return (head & 0xFF) == '"' || (head & 0xFF) == ' '; };
  if (!column.wrapped && std::any_of(group.heads.begin(), group.heads.begin() + size, isWrapped)) {
    std::tie(column.wrapped, column.wide) = std::pair(true, false);
  } else if (!column.fractions && column.integers == nullptr) {
    column.fractions = true;
  } else {
    const unsigned shapes = readLongNumbers(cells, first, size, column.point, to);
    column.needsScalars = found == kOther && shapes != kOther;
    return shapes;
  }
  return readRows(column, first, size, group);
}

// Some rows of all columns at a time, since neighbouring cells share their cache lines.
void readColumns(std::span<Decimals> columns) {
  Group group;  // NOLINT(*-member-init)
  const std::size_t rows = columns.empty() ? 0 : columns[0].cells.size;
  for (std::size_t first = 0; first < rows; first += kDecimalGroup) {
    for (Decimals& column : columns)
      column.found |= readRows(column, first, std::min(kDecimalGroup, rows - first), group);
  }
}

}  // namespace iskra::io::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::io::csv {

HWY_EXPORT(readColumns);

void readDecimals(std::span<Decimals> columns) { HWY_DYNAMIC_DISPATCH(readColumns)(columns); }

}  // namespace iskra::io::csv
#endif
