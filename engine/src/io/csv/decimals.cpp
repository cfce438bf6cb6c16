#include <fast_float/fast_float.h>

#include <array>
#include <cstring>

#include "io/csv/scanner.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/csv/decimals.cpp"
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
using Shapes [[gnu::vector_size(kLanes)]] = std::uint8_t;

constexpr Word kOnes = 0x0101010101010101;
constexpr std::size_t kGroup = 128;

template <typename T>
HWY_INLINE T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// The number whose digits are the bytes of `digits`, the first the highest.
HWY_INLINE auto numberOf(auto digits) {
  digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (1 + (Word{10000} << 32)) >> 32;
}

/// 1 in each byte of `digits` that is above 9.
HWY_INLINE auto nonDigits(auto digits) { return (((digits + kOnes * 0x76) | digits) >> 7) & kOnes; }

struct Piece {
  /// With the point taken out.
  Words digits;
  /// 1 in the byte where the point was.
  Words point;
  /// Not zero unless it was all digits and at most one point.
  Words faults;
};

/// The last `length` characters of `word`, from 0 to 8.
HWY_INLINE Piece readPiece(Words word, Words length, Word points) {
  const Words dropped = 32 - 4 * length;
  const Words bytes = (word ^ (kOnes * '0')) & (~Words{} << dropped << dropped);
  const Words others = nonDigits(bytes);
  const Words otherBytes = (others << 8) - others;
  const Words before = others != 0 ? others - 1 : others;
  return {(bytes & ~before & ~otherBytes) | (bytes & before) << 8, others,
          (others & (others - 1)) | ((bytes ^ points) & otherBytes)};
}

/// The first eight bytes of some cells and, if any is longer, the last sixteen.
struct Group {
  std::array<Word, kGroup> lengths, heads, tails, uppers;
};

struct Outputs {
  std::uint8_t* shapes;
  std::int64_t* integers;
  double* doubles;
};

template <bool Wide>
HWY_INLINE Words readLanes(const Group& in, std::size_t i, Word point, Outputs out) {
  const Words zero{};
  const auto whole = load<Words>(&in.lengths[i]);
  const auto first = load<Words>(&in.heads[i]);
  const auto negative = (first & 0xFF) == '-';
  const Words head = negative ? first >> 8 : first;
  const Words length = negative ? whole - 1 : whole;
  const Word points = (point ^ '0') * kOnes;
  const Words tail = Wide ? load<Words>(&in.tails[i]) : first << ((64 - 8 * whole) & 63);
  const Piece low = readPiece(tail, length < 8 ? length : zero + 8, points);
  Piece high{};
  Words faults = low.faults;
  if constexpr (Wide) {
    high = readPiece(load<Words>(&in.uppers[i]),
                     length < 8    ? zero
                     : length < 16 ? length - 8
                                   : zero + 8,
                     points);
    faults |= high.faults | (low.point != 0 ? high.point : zero) | (length > 16 ? length : zero);
  }
  const Words hasPoint = (low.point | high.point) != 0 ? zero + 1 : zero;
  // A leading zero may be followed only by the point.
  faults |= (head & 0xFF) == '0' ? (length > 1 ? (head >> 8 & 0xFF) ^ point : zero) : zero;
  faults |= length > hasPoint ? zero : zero + 1;
  const Words shape = faults == 0  ? Word{kWhole} + hasPoint
                      : whole == 0 ? zero + Word{kEmpty}
                                   : zero + Word{kOther};
  const auto shapes = __builtin_convertvector(shape, Shapes);
  std::memcpy(out.shapes + i, &shapes, sizeof shapes);
  if (out.integers == nullptr && out.doubles == nullptr) return shape;

  Words size = numberOf(low.digits);
  if constexpr (Wide)
    size += numberOf(high.digits) * (low.point != 0 ? zero + 10'000'000 : zero + 100'000'000);
  size = faults == 0 ? size : zero;
  if (out.integers != nullptr) {
    const Words value = negative ? -size : size;
    std::memcpy(out.integers + i, &value, sizeof value);
    return shape;
  }
  Words scale = numberOf(low.point) + 1 - hasPoint;
  if constexpr (Wide) scale += numberOf(high.point) * 100'000'000;
  scale = faults == 0 ? (negative ? -scale : scale) : zero + 1;
  // Both are exact, so the quotient is the nearest double.
  const Doubles value = __builtin_convertvector(__builtin_convertvector(size, Integers), Doubles) /
                        __builtin_convertvector(__builtin_convertvector(scale, Integers), Doubles);
  std::memcpy(out.doubles + i, &value, sizeof value);
  return shape;
}

/// The digits of the `count` characters before `end`, up to 24, in words from the last to the
/// first.
HWY_INLINE std::array<Word, 3> digitsBefore(const char* end, std::size_t count) {
  static constexpr std::array<Word, 6> kKept{0, 0, 0, ~Word{0}, ~Word{0}, ~Word{0}};
  const char* const kept = reinterpret_cast<const char*>(&kKept[3]) + count - 24;
  const auto piece = [=](std::size_t i) {
    return (load<Word>(end - 8 - 8 * i) ^ (kOnes * '0')) & load<Word>(kept + 16 - 8 * i);
  };
  return {piece(0), piece(1), piece(2)};
}

/// Reads a cell of more than 16 characters that has 1 to 7 digits before `point`, and 19 digits in
/// all after any leading zeros. Few of its branches depend on the cell, since they would be guessed
/// wrong.
HWY_INLINE bool readLongFraction(const char* start, const char* end, Word point, double* value) {
  if (end - start <= 16) return false;
  const bool negative = *start == '-';
  start += static_cast<int>(negative);
  const Word head = load<Word>(start) ^ (kOnes * '0');
  const int wholes = std::countr_zero(nonDigits(head) | Word{1} << 56) / 8;
  const std::ptrdiff_t places = end - start - wholes - 1;
  if (places > 24) return false;
  const std::array pieces = digitsBefore(end, static_cast<std::size_t>(places));
  const Word zero = (head & 0xFF) == 0 ? 1 : 0;
  Word faults = nonDigits(pieces[0]) | nonDigits(pieces[1]) | nonDigits(pieces[2]);
  faults |= (static_cast<unsigned char>(start[wholes]) ^ point) | Word{wholes == 0};
  faults |= zero * (Word{wholes > 1} | pieces[2] << 24) | (1 - zero) * Word{wholes + places > 19};
  if (faults != 0 || value == nullptr) return faults == 0;

  static constexpr auto kPowers = [] {
    std::array<Word, 25> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  const Word digits =
      numberOf(head << (64 - 8 * wholes)) * kPowers[static_cast<std::size_t>(places)] +
      numberOf(pieces[2]) * kPowers[16] + numberOf(pieces[1]) * kPowers[8] + numberOf(pieces[0]);
  const auto nearest =
      fast_float::compute_float<fast_float::binary_format<double>>(-places, digits);
  *value = std::bit_cast<double>(nearest.mantissa | static_cast<Word>(nearest.power2) << 52 |
                                 Word{negative} << 63);
  return nearest.power2 >= 0;
}

/// Tries the cells that the vectors could not read, and returns the union of all shapes.
unsigned readLongFractions(const Cells cells, Word point, Outputs out) {
  unsigned shapes = 0;
  for (std::size_t i = 0; i < cells.size; shapes |= out.shapes[i++]) {
    if (out.shapes[i] != kOther) continue;
    const std::string_view cell = cells.bare(i);
    if (readLongFraction(cell.begin(), cell.end(), point,
                         out.doubles != nullptr ? out.doubles + i : nullptr))
      out.shapes[i] = kFraction;
  }
  return shapes;
}

/// Returns whether a cell is longer than one word. Lanes past the last cell repeat it.
template <bool Quoted, bool Wide>
HWY_INLINE bool loadGroup(Cells cells, std::size_t first, std::size_t size, Group& group) {
  Word longest = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const std::string_view cell = Quoted ? cells.bare(first + i) : cells.raw(first + i);
    const char* const start = cell.begin();
    const char* const end = cell.end();
    group.lengths[i] = static_cast<Word>(end - start);
    group.heads[i] = load<Word>(start);
    longest = std::max(longest, group.lengths[i]);
    if (!Wide) continue;
    group.tails[i] = load<Word>(end - 8);
    group.uppers[i] = load<Word>(end - 16);
  }
  for (std::size_t i = size; i % kLanes != 0; ++i) {
    for (auto* words : {&group.lengths, &group.heads, &group.tails, &group.uppers})
      (*words)[i] = (*words)[size - 1];
  }
  return longest > 8;
}

template <bool Quoted>
unsigned readAll(const Cells& cells, Word point, Outputs out) {
  Group group{};
  Words all{};
  bool wide = false;
  for (std::size_t first = 0; first < cells.size; first += kGroup) {
    const std::size_t size = std::min(kGroup, cells.size - first);
    const Outputs to{out.shapes + first, out.integers ? out.integers + first : nullptr,
                     out.doubles ? out.doubles + first : nullptr};
    wide = wide || loadGroup<Quoted, false>(cells, first, size, group);
    if (wide) loadGroup<Quoted, true>(cells, first, size, group);
    for (std::size_t i = 0; i < size; i += kLanes) {
      all |= wide ? readLanes<true>(group, i, point, to) : readLanes<false>(group, i, point, to);
    }
  }
  Word shapes = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) shapes |= all[lane];
  return wide && (shapes & kOther) != 0 ? readLongFractions(cells, point, out)
                                        : static_cast<unsigned>(shapes);
}

unsigned readColumn(const Cells& cells, char point, std::uint8_t* shapes, std::int64_t* integers,
                    double* doubles) {
  const Word mark = static_cast<unsigned char>(point);
  const Outputs out{shapes, integers, doubles};
  return cells.mayBeQuoted ? readAll<true>(cells, mark, out) : readAll<false>(cells, mark, out);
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
