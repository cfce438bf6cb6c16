#include "iskra/base/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "iskra/base/error.hpp"
#include "iskra/base/key.hpp"

namespace iskra {
namespace {
constexpr std::int64_t kDigitMask = 0xffffffff;
constexpr int kTermsBetweenCarries = 1 << 29;
}  // namespace

void ExactSum::add(double term) {
  if (!std::isfinite(term)) {
    ++slots_[std::isnan(term) ? kNan : term > 0 ? kPlusInfinity : kMinusInfinity];
    return;
  }
  const auto bits = std::bit_cast<std::int64_t>(term);
  const auto biased = static_cast<int>((bits >> 52) & 0x7ff);
  constexpr std::int64_t kImplicitOne = std::int64_t{1} << 52;
  const std::int64_t mantissa = (bits & (kImplicitOne - 1)) | (biased > 0 ? kImplicitOne : 0);
  addScaled(bits < 0 ? -mantissa : mantissa, std::max(biased, 1) - 1075);
}

void ExactSum::add(std::int64_t term) { addScaled(term, 0); }

void ExactSum::add(const ExactSum& other) {
  carry();
  for (std::size_t i = 0; i < slots_.size(); ++i) slots_[i] += other.slots_[i];
  carry();
}

void ExactSum::addScaled(std::int64_t mantissa, int exponent) {
  const int position = exponent + kUnitsDigit * kDigitBits;
  const Int128 shifted = static_cast<Int128>(mantissa) << (position % kDigitBits);
  std::int64_t* const digit = slots_.data() + position / kDigitBits;
  digit[0] += static_cast<std::int64_t>(shifted & kDigitMask);
  digit[1] += static_cast<std::int64_t>((shifted >> kDigitBits) & kDigitMask);
  digit[2] += static_cast<std::int64_t>(shifted >> (2 * kDigitBits));
  if (++termsSinceCarry_ == kTermsBetweenCarries) carry();
}

// Afterwards only the top digit can be negative.
void ExactSum::carry() {
  for (std::size_t i = 0; i + 1 < kDigits; ++i) {
    slots_[i + 1] += slots_[i] >> kDigitBits;
    slots_[i] &= kDigitMask;
  }
  termsSinceCarry_ = 0;
}

std::span<std::int64_t> ExactSum::digits() {
  carry();
  return slots_;
}

double ExactSum::toDouble() const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const bool above = slots_[kPlusInfinity] > 0;
  const bool below = slots_[kMinusInfinity] > 0;
  if (slots_[kNan] > 0 || (above && below)) return std::numeric_limits<double>::quiet_NaN();
  if (above || below) return above ? kInfinity : -kInfinity;

  ExactSum magnitude = *this;
  magnitude.carry();
  auto& digit = magnitude.slots_;
  const bool negative = digit[kDigits - 1] < 0;
  if (negative) {
    for (std::int64_t& value : digit) value = -value;
    magnitude.carry();
  }
  std::size_t top = kDigits - 1;
  while (top > 2 && digit[top] == 0) --top;
  UInt128 leading = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    leading = (leading << kDigitBits) | static_cast<std::uint64_t>(digit[top - i]);
  }
  // The lowest bit stands for all the digits left out, so that a near tie rounds the right way.
  const auto isSet = [](std::int64_t value) { return value != 0; };
  if (std::any_of(digit.data(), digit.data() + top - 2, isSet)) leading |= 1;
  const int exponent = (static_cast<int>(top) - 2 - kUnitsDigit) * kDigitBits;
  return std::ldexp(static_cast<double>(leading), exponent) * (negative ? -1 : 1);
}

std::int64_t ExactSum::toInteger() const {
  ExactSum sum = *this;
  sum.carry();
  Int128 value = 0;
  for (std::size_t i = kDigits; i-- > kUnitsDigit;) {
    value = (value << kDigitBits) + sum.slots_[i];
    if (value != static_cast<std::int64_t>(value)) {
      fail("a sum of integers, about {}, does not fit in 64 bits; add doubles instead", toDouble());
    }
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace iskra
