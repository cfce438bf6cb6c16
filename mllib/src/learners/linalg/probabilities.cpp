#include "learners/linalg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/linalg/probabilities.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "learners/linalg/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace iskra::ml::HWY_NAMESPACE {

/// For x of at most 0. Past the floor the result would be a slow subnormal number.
HWY_INLINE Lanes decay(Lanes x) { return hn::Exp(kTag, hn::Max(x, hn::Set(kTag, -700))); }

void applyLogistic(double* margins, std::size_t rows, double* losses) {
  const Lanes zero = hn::Zero(kTag);
  const Lanes one = hn::Set(kTag, 1);
  forEachVector(rows, [&](auto load) HWY_ATTR {
    const Lanes margin = load(margins);
    const Lanes small = decay(hn::Neg(hn::Abs(margin)));
    load.store(hn::Div(hn::IfThenElse(hn::Lt(margin, zero), small, one), hn::Add(one, small)),
               margins);
    if (losses != nullptr)
      load.store(hn::Add(hn::Max(margin, zero), hn::Log1p(kTag, small)), losses);
  });
}

// The library's logarithm is for finite numbers above zero.
void applyLogarithm(double* values, std::size_t rows) {
  const Lanes zero = hn::Zero(kTag);
  const Lanes infinity = hn::Set(kTag, HUGE_VAL);
  forEachVector(rows, [&](auto load) HWY_ATTR {
    const Lanes x = load(values);
    const Lanes positive = hn::IfThenElse(hn::Eq(x, infinity), x, hn::Log(kTag, x));
    const Lanes other = hn::IfThenElse(hn::Eq(x, zero), hn::Neg(infinity), hn::Set(kTag, NAN));
    load.store(hn::IfThenElse(hn::Gt(x, zero), positive, other), values);
  });
}

void applySoftmax(std::span<Buffer<double>> margins, double* logSums) {
  forEachVector(margins[0].size(), [&](auto load) HWY_ATTR {
    Lanes largest = load(margins[0].data());
    for (const Buffer<double>& column : margins) largest = hn::Max(largest, load(column.data()));
    Lanes sum = hn::Zero(kTag);
    for (Buffer<double>& column : margins) {
      const Lanes share = decay(hn::Sub(load(column.data()), largest));
      sum = hn::Add(sum, share);
      load.store(share, column.data());
    }
    const Lanes scale = hn::Div(hn::Set(kTag, 1), sum);
    for (Buffer<double>& column : margins)
      load.store(hn::Mul(load(column.data()), scale), column.data());
    load.store(hn::Add(largest, hn::Log(kTag, sum)), logSums);
  });
}

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::ml {

HWY_EXPORT(applyLogistic);
HWY_EXPORT(applySoftmax);
HWY_EXPORT(applyLogarithm);

void logarithm(Buffer<double>& values) {
  HWY_DYNAMIC_DISPATCH(applyLogarithm)(values.data(), values.size());
}

void logistic(Buffer<double>& margins, Buffer<double>* losses) {
  if (losses != nullptr) losses->resize(margins.size());
  HWY_DYNAMIC_DISPATCH(applyLogistic)
  (margins.data(), margins.size(), losses != nullptr ? losses->data() : nullptr);
}

Buffer<double> softmax(std::span<Buffer<double>> margins) {
  Buffer<double> logSums(margins[0].size());
  HWY_DYNAMIC_DISPATCH(applySoftmax)(margins, logSums.data());
  return logSums;
}

}  // namespace iskra::ml
#endif
