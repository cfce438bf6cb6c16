// Turns bits into their positions. Included once for each instruction set.
#if defined(ISKRA_BIT_POSITIONS_TARGET) == defined(HWY_TARGET_TOGGLE)
#ifdef ISKRA_BIT_POSITIONS_TARGET
#undef ISKRA_BIT_POSITIONS_TARGET
#else
#define ISKRA_BIT_POSITIONS_TARGET
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace iskra::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// For each byte, the positions of its bits.
alignas(64) inline constexpr auto kPositionsInByte = [] {
  std::array<std::array<std::uint32_t, 8>, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (std::uint32_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

/// Writes `base` plus the position of each of `bits`, and returns the end. It needs room for 64,
/// since it writes past the last rather than branch on their number, which is hard to predict.
HWY_INLINE std::uint32_t* appendPositions(std::uint32_t* out, std::uint32_t base,
                                          std::uint64_t bits) {
#if HWY_TARGET <= HWY_AVX3
  const hn::FixedTag<std::uint32_t, 16> d;
  for (std::uint32_t lane = 0; lane < 64; lane += 16) {
    const std::uint64_t part = (bits >> lane) & 0xFFFF;
    const auto offsets = hn::Add(hn::Iota(d, lane), hn::Set(d, base));
    hn::StoreU(
        hn::Compress(offsets, hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&part))), d,
        out);
    out += hwy::PopCount(part);
  }
#else
  if (bits == 0) return out;
  const hn::CappedTag<std::uint32_t, 8> d;
  auto start = hn::Set(d, base);
#pragma GCC unroll 8
  for (int byte = 0; byte < 8; ++byte, bits >>= 8) {
    for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(d))
      hn::StoreU(hn::Add(hn::Load(d, &kPositionsInByte[bits & 0xFF][lane]), start), d, out + lane);
    out += hwy::PopCount(bits & 0xFF);
    start = hn::Add(start, hn::Set(d, 8));
  }
#endif
  return out;
}

}  // namespace iskra::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
