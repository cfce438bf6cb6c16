#pragma once

#include "iskra/base/key.hpp"

namespace iskra::detail {

/// A sum of doubles that is the same in any order and grouping, in five words.
///
/// The range of doubles is cut into digits of 64 bits, and a term spans two. Only the digits of the
/// largest term are kept, and nothing carries between them, so what is dropped of a term does not
/// depend on when it came. That is at most half the last place of the largest. Terms from 2^-20 to
/// 2^44 share their digits, and add up exactly.
class SteadySum {
 public:
  void add(double term) {
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const auto exponent = static_cast<int>(bits >> kFractionBits & kSpecial);
    if (exponent == kSpecial) [[unlikely]] {
      specials_ |= std::isnan(term) ? kPlus | kMinus : term > 0 ? kPlus : kMinus;
      return;
    }
    const std::uint64_t leading = std::uint64_t{exponent > 0} << kFractionBits;
    const auto size =
        static_cast<std::int64_t>((bits & ((std::uint64_t{1} << kFractionBits) - 1)) | leading);
    const std::int64_t sign = static_cast<std::int64_t>(bits) >> 63;
    const std::int64_t mantissa = (size ^ sign) - sign;
    const int place = std::max(exponent, 1) + kOffset;
    // The low digit is signed, so that dropping it rounds to the nearest.
    const auto low =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(mantissa) << (place % 64));
    const std::int64_t high = (mantissa >> 1 >> (63 - place % 64)) - (low >> 63);
    addDigits(place / 64, high, low);
  }

  void merge(const SteadySum& other) {
    specials_ |= other.specials_;
    addDigits(other.digit_, other.high_, other.low_);
  }

  double value() const {
    if (specials_ != 0)
      return specials_ == kPlus ? HUGE_VAL : specials_ == kMinus ? -HUGE_VAL : std::nan("");
    const int exponent = 64 * digit_ - kOffset - kBias - kFractionBits;
    const Int128 high = high_ + (low_ >> 64);
    const auto low = static_cast<std::uint64_t>(low_);
    if (high == static_cast<std::int64_t>(high))
      return std::ldexp(static_cast<double>(high * (Int128{1} << 64) + low), exponent);
    return std::ldexp(static_cast<double>(2 * high + (low != 0 ? 1 : 0)), exponent + 63);
  }

 private:
  // Without padding, so that the sum can travel as words.
  __extension__ using Digit [[gnu::aligned(8)]] = __int128;
  static constexpr int kFractionBits = 52, kBias = 1023, kSpecial = 2047, kOffset = 21;
  static constexpr int kPlus = 1, kMinus = 2;

  void addDigits(int digit, Int128 high, Int128 low) {
    if (digit != digit_) [[unlikely]] {
      if (digit < digit_) return void(low_ += digit + 1 == digit_ ? high : 0);
      low_ = digit == digit_ + 1 ? high_ : 0;
      high_ = 0;
      digit_ = digit;
    }
    high_ += high;
    low_ += low;
  }

  Digit high_ = 0;
  Digit low_ = 0;
  int digit_ = 0;
  int specials_ = 0;
};

}  // namespace iskra::detail
