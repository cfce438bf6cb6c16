// Vectors of doubles, for the kernels. Included once for each instruction set.
#if defined(ISKRA_LANES_TARGET) == defined(HWY_TARGET_TOGGLE)
#ifdef ISKRA_LANES_TARGET
#undef ISKRA_LANES_TARGET
#else
#define ISKRA_LANES_TARGET
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace iskra::ml::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// At most a cache line, which is what a `Buffer` is padded to.
using Tag = hn::CappedTag<double, 8>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;

/// A sum over rows is eight sums, of every eighth row, whatever the width of a vector. That makes
/// its bits the same on every instruction set.
constexpr std::size_t kLineRows = 8;
constexpr std::size_t kParts = kLineRows / hn::MaxLanes(kTag);
struct LineSums {
  Lanes parts[kParts];  // NOLINT(*-c-arrays): std::array would drop the vector attributes.
};

HWY_INLINE LineSums zeroSums() {
  LineSums sums;
  for (Lanes& part : sums.parts) part = hn::Zero(kTag);
  return sums;
}

template <typename D>
HWY_INLINE double foldHalves([[maybe_unused]] D d, hn::Vec<D> lanes) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(D()) > 1) {
    const hn::Half<D> half;
    return foldHalves(half, hn::Add(hn::LowerHalf(half, lanes), hn::UpperHalf(half, lanes)));
  }
#endif
  return hn::GetLane(lanes);
}

/// Adds the upper half to the lower until one sum is left.
HWY_INLINE double sumOf(LineSums sums) {
  for (std::size_t half = kParts / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i)
      sums.parts[i] = hn::Add(sums.parts[i], sums.parts[half + i]);
  }
  return foldHalves(kTag, sums.parts[0]);
}

/// Loads some rows of a column. In the last vector, lanes past the end are zero.
template <bool Last>
struct Loader {
  std::size_t row;
  std::size_t rows;

  HWY_INLINE Lanes cut(Lanes lanes) const {
    return Last ? hn::IfThenElseZero(hn::FirstN(kTag, rows - row), lanes) : lanes;
  }
  HWY_INLINE Lanes operator()(const double* column) const {
    return cut(hn::Load(kTag, column + row));
  }
  HWY_INLINE void store(Lanes lanes, double* column) const { hn::Store(lanes, kTag, column + row); }
};

template <typename Step>
HWY_INLINE void forEachVector(std::size_t rows, Step step) {
  std::size_t row = 0;
  for (; row + hn::Lanes(kTag) <= rows; row += hn::Lanes(kTag)) step(Loader<false>{row, rows});
  if (row < rows) step(Loader<true>{row, rows});
}

/// The same for a sum: `step` is also told which part of its `LineSums` the rows belong to.
template <typename Step>
HWY_INLINE void forEachPart(std::size_t rows, Step step) {
  std::size_t row = 0;
  for (; row + kLineRows <= rows; row += kLineRows) {
#pragma GCC unroll 8
    for (std::size_t part = 0; part < kParts; ++part)
      step(Loader<false>{row + part * hn::Lanes(kTag), rows}, part);
  }
#pragma GCC unroll 8
  for (std::size_t part = 0; part < kParts; ++part, row += hn::Lanes(kTag)) {
    if (row < rows) step(Loader<true>{row, rows}, part);
  }
}

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
