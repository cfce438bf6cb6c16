#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace iskra::io::csv {

/// A power of ten is `leading` times two to the `exponent`, less at most 2^-116 of it.
struct PowerOfTen {
  __uint128_t leading;
  int exponent;
};

inline constexpr int kWidestPowerOfTen = 300;
inline constexpr auto kPowersOfTen = [] {
  const auto normal = [](PowerOfTen power) {
    for (; power.leading >> 127 == 0; --power.exponent) power.leading <<= 1;
    return power;
  };
  std::array<PowerOfTen, 2 * kWidestPowerOfTen + 1> powers{};
  PowerOfTen* const one = powers.data() + kWidestPowerOfTen;
  *one = normal({1, 0});
  for (int i = 0; i < kWidestPowerOfTen; ++i) {
    one[i + 1] = normal({one[i].leading / 8 * 5, one[i].exponent + 4});
    one[-i - 1] = normal({one[-i].leading / 5, one[-i].exponent - 1});
  }
  return powers;
}();

/// Sets `bits` to those of the double nearest to `digits * 10^exponent`, which must be zero or in
/// the normal range. False if it is too near a tie to tell. The method is Eisel and Lemire's.
[[gnu::always_inline]] inline bool nearestDouble(std::uint64_t digits, int exponent,
                                                 std::uint64_t& bits) {
  const PowerOfTen& power = kPowersOfTen.data()[exponent + kWidestPowerOfTen];
  const int zeros = std::countl_zero(digits | 1);
  const __uint128_t factor = digits << zeros;
  const __uint128_t product = factor * static_cast<std::uint64_t>(power.leading >> 64) +
                              (factor * static_cast<std::uint64_t>(power.leading) >> 64);
  // The mantissa is the leading 53 bits, and 32 more decide its rounding.
  const auto high = static_cast<std::uint64_t>(product >> 64);
  const int dropped = 10 + static_cast<int>(high >> 63);
  const auto beyond =
      static_cast<std::uint32_t>(static_cast<std::uint64_t>(product >> 32) >> dropped);
  const std::uint64_t mantissa = (high >> dropped) + (beyond >> 31);
  // The mantissa's leading one adds to the exponent, as does a carry out of it.
  const int biased = power.exponent + 128 + dropped - zeros + 1074;
  bits = digits == 0 ? 0 : (static_cast<std::uint64_t>(biased) << 52) + mantissa;
  return beyond != 0x7FFFFFFF && beyond != 0x80000000;
}

}  // namespace iskra::io::csv
