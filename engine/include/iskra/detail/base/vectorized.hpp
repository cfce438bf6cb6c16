#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

/// Plain loops, compiled for several instruction sets and run on the widest that all ranks have.
/// The compiler keeps the order of floating-point operations, so the choice changes no result.
namespace iskra::simd {

enum class Width { kBase, kAvx2, kAvx512 };

Width width();

namespace loops {

#define ISKRA_DEFINE_LOOP(name, ...)                                \
  template <typename T, typename Step>                              \
  __VA_ARGS__ T name(std::size_t count, T state, Step step) {       \
    for (std::size_t i = 0; i < count; ++i) state = step(state, i); \
    return state;                                                   \
  }
ISKRA_DEFINE_LOOP(base, [[gnu::noinline]])
#ifdef __x86_64__
ISKRA_DEFINE_LOOP(avx2, [[gnu::target("avx2,bmi2,fma")]])
ISKRA_DEFINE_LOOP(avx512, [[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,bmi2,fma")]])
#endif
#undef ISKRA_DEFINE_LOOP

}  // namespace loops

/// `state = step(state, i)` for each i below `count`. `step` should capture by value.
template <typename T, typename Step>
T fold(std::size_t count, T state, Step step) {
#ifdef __x86_64__
  const Width widest = width();
  if (widest == Width::kAvx512) return loops::avx512(count, state, step);
  if (widest == Width::kAvx2) return loops::avx2(count, state, step);
#endif
  return loops::base(count, state, step);
}

/// `out[i] = make(i)`.
template <typename T, typename Make>
void fill(T* out, std::size_t count, Make make) {
  fold(count, 0, [out, make](int, std::size_t i) {
    out[i] = make(i);
    return 0;
  });
}

// AVX2 cannot convert between 64-bit integers and doubles, but a sum can shift the digits into
// place.
inline constexpr double kUnitsLast = 0x1.8p52;

/// These two are for whole numbers whose size is below 2^51.
inline double smallToDouble(std::int64_t value) {
  return std::bit_cast<double>(value + std::bit_cast<std::int64_t>(kUnitsLast)) - kUnitsLast;
}
inline std::int64_t smallToInteger(double value) {
  return std::bit_cast<std::int64_t>(value + kUnitsLast) - std::bit_cast<std::int64_t>(kUnitsLast);
}

/// The nearest double to any integer.
inline double toDouble(std::int64_t value) {
  const auto shifted = static_cast<std::uint64_t>(value) ^ std::uint64_t{1} << 63;
  const double high = smallToDouble(static_cast<std::int64_t>(shifted >> 32)) - 0x1p31;
  return high * 0x1p32 + smallToDouble(value & 0xFFFFFFFF);
}

/// Whether `test(i)` holds for any i. It is meant for what is rare, and does not stop early.
template <typename Test>
bool any(std::size_t count, Test test) {
  return fold(count, std::size_t{0},
              [test](std::size_t found, std::size_t i) { return found | (test(i) ? 1 : 0); }) != 0;
}

}  // namespace iskra::simd
