// A bit for each of a cell's characters gives its form, and its digits are then read eight at a
// time. Few branches depend on the cell, since they would be guessed wrong.
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <optional>

#include "formats/csv/decimals.hpp"
#include "formats/csv/nearest_double.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/long_numbers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace iskra::io::csv::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Word = std::uint64_t;
constexpr int kLongest = 32;
constexpr int kMostDigits = 19;
constexpr auto kPowers = [] {
  std::array<Word, kLongest> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// A bit for each of the next `kLongest` characters that is no digit.
HWY_INLINE Word nonDigitsAt(const char* text) {
  const hn::CappedTag<std::int8_t, kLongest> d;
  Word bits = 0;
  for (std::size_t lane = 0; lane < kLongest; lane += hn::Lanes(d)) {
    Word some = 0;
    const auto bytes = hn::LoadU(d, reinterpret_cast<const std::int8_t*>(text) + lane);
    hn::StoreMaskBits(d, hn::Or(hn::Lt(bytes, hn::Set(d, '0')), hn::Gt(bytes, hn::Set(d, '9'))),
                      reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << lane;
  }
  return bits;
}

/// The number in word `index`, from the last, of the `count` digits before `end`.
HWY_INLINE Word eightDigits(const char* end, int count, int index) {
  static constexpr std::array<Word, 6> kKept{
      0, 0, 0, 0x0F0F0F0F0F0F0F0F, 0x0F0F0F0F0F0F0F0F, 0x0F0F0F0F0F0F0F0F};
  Word digits = 0;
  Word kept = 0;
  std::memcpy(&digits, end - 8 - 8 * index, sizeof digits);
  std::memcpy(&kept, reinterpret_cast<const char*>(&kKept[2]) + count - 8 * index, sizeof kept);
  digits = ((digits & kept) * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (1 + (Word{10000} << 32)) >> 32;
}

/// Of up to 24 digits. With more than `kMostDigits` after its zeros, it is at least 10^19.
HWY_INLINE Word numberBefore(const char* end, int count) {
  const Word low = eightDigits(end, count, 0);
  if (count <= 8) return low;
  constexpr Word kTooLarge = 1000;
  return std::min(eightDigits(end, count, 2), kTooLarge) * kPowers[16] +
         eightDigits(end, count, 1) * kPowers[8] + low;
}

/// The exponent that the `length` characters at `mark` are, if they are one that cannot overflow.
HWY_INLINE std::optional<int> readExponent(const char* mark, int length, Word nonDigits) {
  constexpr int kLargest = 270;
  const int signs = int{mark[1] == '-'} | int{mark[1] == '+'};
  const int digits = length - 1 - signs;
  if ((*mark | 0x20) != 'e' || digits < 1 || digits > 3 ||
      std::countr_zero(nonDigits >> (1 + signs)) != digits)
    return std::nullopt;
  int size = 0;
  for (const char digit : std::string_view(mark + 1 + signs, mark + length))
    size = 10 * size + (digit - '0');
  if (size > kLargest) return std::nullopt;
  return size * (1 - 2 * int{mark[1] == '-'});
}

/// Where the parts of a number are.
struct Form {
  const char* start;
  int wholes;
  /// The digits after the point, and where they end.
  int places;
  int end;
  int exponent;
  bool negative;
};

HWY_INLINE Shape readForm(std::string_view cell, char point, Form& form) {
  if (cell.empty() || cell.size() > kLongest) return kOther;
  const bool negative = cell.front() == '-';
  const char* const start = cell.data() + int{negative};
  const int length = static_cast<int>(cell.size()) - int{negative};
  const Word nonDigits = nonDigitsAt(start) | ~Word{0} << length;
  const int wholes = std::countr_zero(nonDigits);
  const int mostWholes = kMostDigits - (kMostDigits - 1) * int{*start == '0'};
  if (wholes == 0 || wholes > mostWholes) return kOther;
  if (wholes == length) {
    form = {start, wholes, 0, wholes, 0, negative};
    return wholes < kMostDigits || *start < '9' || numberBefore(start + wholes, wholes) <= INT64_MAX
               ? kWhole
               : kOther;
  }
  const bool hasPoint = start[wholes] == point;
  const int end = hasPoint ? std::countr_zero(nonDigits & (nonDigits - 1)) : wholes;
  const int places = end - wholes - int{hasPoint};
  const std::optional<int> exponent =
      end == length ? 0 : readExponent(start + end, length - end, nonDigits >> end);
  form = {start, wholes, places, end, exponent.value_or(0), negative};
  return exponent && places <= 24 ? kFraction : kOther;
}

/// Without the point. At least 10^19 if they are too many.
HWY_INLINE Word digitsOf(const Form& form) {
  const Word whole = numberBefore(form.start + form.wholes, form.wholes);
  if (form.places == 0) return whole;
  const Word overflows = Word{whole != 0} & Word{form.wholes + form.places > kMostDigits};
  return (whole * kPowers[static_cast<std::size_t>(form.places)] +
          numberBefore(form.start + form.end, form.places)) |
         (0 - overflows);
}

HWY_INLINE bool findNearest(const Form& form, Word digits, double& value) {
  constexpr int kExactDigits = 15;
  const int exponent = form.exponent - form.places;
  Word bits = 0;
  if (form.wholes + form.places <= kExactDigits && exponent <= 0 && exponent >= -kExactDigits) {
    // Both are exact, so the quotient is the nearest double.
    bits = std::bit_cast<Word>(static_cast<double>(static_cast<std::int64_t>(digits)) /
                               static_cast<double>(static_cast<std::int64_t>(
                                   kPowers[static_cast<std::size_t>(-exponent)])));
  } else if (digits >= kPowers[kMostDigits] || !nearestDouble(digits, exponent, bits)) {
    return false;
  }
  value = std::bit_cast<double>(bits | Word{form.negative} << 63);
  return true;
}

}  // namespace

// Each step is done for all cells, since the steps of one cell would wait for each other.
unsigned readSome(Cells cells, std::size_t first, std::size_t size, char point,
                  DecimalOutputs out) {
  std::array<Form, kDecimalGroup> forms;          // NOLINT(*-member-init)
  std::array<std::uint32_t, kDecimalGroup> rows;  // NOLINT(*-member-init)
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < size; ++row) {
    if (out.shapes[row] != kOther) continue;
    const Shape shape = readForm(cells.bare(first + row), point, forms[count]);
    if (shape == kOther || (shape == kFraction && out.integers != nullptr)) continue;
    out.shapes[row] = shape;
    rows[count++] = row;
  }
  for (std::size_t i = 0; out.integers != nullptr && i < count; ++i)
    out.integers[rows[i]] =
        static_cast<std::int64_t>(digitsOf(forms[i])) * (1 - 2 * int{forms[i].negative});
  if (out.doubles != nullptr) {
    std::array<Word, kDecimalGroup> digits;  // NOLINT(*-member-init)
    for (std::size_t i = 0; i < count; ++i) digits[i] = digitsOf(forms[i]);
    for (std::size_t i = 0; i < count; ++i) {
      if (!findNearest(forms[i], digits[i], out.doubles[rows[i]])) out.shapes[rows[i]] = kOther;
    }
  }
  return std::accumulate(out.shapes, out.shapes + size, std::uint8_t{0},
                         std::bit_or<std::uint8_t>());
}

}  // namespace iskra::io::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::io::csv {

HWY_EXPORT(readSome);

unsigned readLongNumbers(Cells cells, std::size_t first, std::size_t size, char point,
                         DecimalOutputs out) {
  return HWY_DYNAMIC_DISPATCH(readSome)(cells, first, size, point, out);
}

}  // namespace iskra::io::csv
#endif
