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

HWY_INLINE double sumOf(Lanes lanes) { return hn::GetLane(hn::SumOfLanes(kTag, lanes)); }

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
  HWY_INLINE Lanes ones() const { return cut(hn::Set(kTag, 1)); }
  HWY_INLINE void store(Lanes lanes, double* column) const { hn::Store(lanes, kTag, column + row); }
};

template <typename Step>
HWY_INLINE void forEachVector(std::size_t rows, Step step) {
  std::size_t row = 0;
  for (; row + hn::Lanes(kTag) <= rows; row += hn::Lanes(kTag)) step(Loader<false>{row, rows});
  if (row < rows) step(Loader<true>{row, rows});
}

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
