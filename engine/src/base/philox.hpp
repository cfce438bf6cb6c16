#pragma once

#include <array>
#include <cstdint>

namespace iskra {

/// Philox-2x64-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (SC11): 128 random
/// bits for each counter and key.
inline std::array<std::uint64_t, 2> philox(std::array<std::uint64_t, 2> counter,
                                           std::uint64_t key) {
  constexpr std::uint64_t kMultiplier = 0xD2B74407B1CE6E93;
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  auto [left, right] = counter;
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round, key += kGoldenRatio) {
    const __uint128_t product = __uint128_t{left} * kMultiplier;
    left = static_cast<std::uint64_t>(product >> 64) ^ key ^ right;
    right = static_cast<std::uint64_t>(product);
  }
  return {left, right};
}

}  // namespace iskra
