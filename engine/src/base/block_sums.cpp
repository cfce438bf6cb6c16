// Each value of a block is cut into digits on a grid that hangs from the largest. The digits are so
// short that plain addition sums them, and their products, without rounding. Values that reach
// below the grid are left for another pass, on a finer one.
#include "base/block_sums.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/block_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace iskra::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Tag = hn::CappedTag<double, 8>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;

/// 2^11 terms of 42 bits add up within a double's 53.
constexpr std::size_t kBlock = 2048;
constexpr int kTermBits = 42;
/// Within this, no product of digits overflows or underflows.
constexpr int kWidestExponent = 400;

/// Every value is below two to this power. Halves of doubles compare sooner than whole ones do, and
/// the upper half holds the exponent.
HWY_INLINE int exponentAbove(const double* values, std::size_t size) {
#if HWY_TARGET == HWY_SCALAR
  const hn::RebindToSigned<Tag> parts;
#else
  const hn::Repartition<std::int32_t, Tag> parts;
#endif
  const auto exponentBits = hn::Set(kTag, HUGE_VAL);
  auto most = hn::Zero(parts);
  for (std::size_t i = 0; i < size; i += hn::Lanes(kTag))
    most = hn::Max(most, hn::BitCast(parts, hn::And(hn::LoadU(kTag, values + i), exponentBits)));
  const auto bits = hn::GetLane(hn::MaxOfLanes(parts, most));
  return static_cast<int>(bits >> (8 * sizeof bits - 12)) - 1022;
}

/// Rounds to multiples of two to the power `exponent`.
class Grid {
 public:
  HWY_INLINE explicit Grid(int exponent) : shift_(hn::Set(kTag, std::ldexp(1.5, exponent + 52))) {}
  HWY_INLINE Lanes operator()(Lanes x) const { return hn::Sub(hn::Add(x, shift_), shift_); }

 private:
  Lanes shift_;
};

HWY_INLINE void addLanes(ExactSum& sum, Lanes lanes, double factor = 1) {
  sum.add(factor * hn::GetLane(hn::SumOfLanes(kTag, lanes)));
}

/// Returns how many values it has put in `left`, which may be where they came from.
template <bool Squares>
HWY_INLINE std::size_t addPass(const double* values, std::size_t size, int exponent, ExactSum& sum,
                               ExactSum* squares, double* left) {
  constexpr int kBits = Squares ? kTermBits / 2 : kTermBits;
  // A digit has a sign, which gives each later one a bit more.
  const Grid first(exponent - kBits), second(exponent - 2 * kBits - 1);
  const Grid last = Squares ? Grid(exponent - 3 * kBits - 2) : second;
  const Lanes zero = hn::Zero(kTag);
  Lanes as = zero, bs = zero, cs = zero;
  Lanes aa = zero, ab = zero, ac = zero, bb = zero, bc = zero, cc = zero;
  std::size_t count = 0;
  for (std::size_t i = 0; i < size; i += hn::Lanes(kTag)) {
    const Lanes x = hn::LoadU(kTag, values + i);
    Lanes a = first(x);
    Lanes b = Squares ? second(hn::Sub(x, a)) : zero;
    Lanes c = Squares ? hn::Sub(hn::Sub(x, a), b) : hn::Sub(x, a);
    if (const auto fits = hn::Eq(last(c), c); HWY_UNLIKELY(!hn::AllTrue(kTag, fits))) {
      count += hn::CompressStore(x, hn::Not(fits), kTag, left + count);
      a = hn::IfThenElseZero(fits, a);
      b = hn::IfThenElseZero(fits, b);
      c = hn::IfThenElseZero(fits, c);
    }
    as = hn::Add(as, a);
    cs = hn::Add(cs, c);
    if constexpr (Squares) {
      bs = hn::Add(bs, b);
      aa = hn::MulAdd(a, a, aa);
      ab = hn::MulAdd(a, b, ab);
      ac = hn::MulAdd(a, c, ac);
      bb = hn::MulAdd(b, b, bb);
      bc = hn::MulAdd(b, c, bc);
      cc = hn::MulAdd(c, c, cc);
    }
  }
  addLanes(sum, as);
  addLanes(sum, cs);
  if constexpr (Squares) {
    addLanes(sum, bs);
    addLanes(*squares, aa);
    addLanes(*squares, ab, 2);
    addLanes(*squares, ac, 2);
    addLanes(*squares, bb);
    addLanes(*squares, bc, 2);
    addLanes(*squares, cc);
  }
  return count;
}

}  // namespace

void addBlocks(std::span<const double> values, ExactSum& sum, ExactSum* squares,
               FunctionRef<void(std::span<const double>)> addSingly) {
  constexpr std::size_t kFew = 16;
  std::array<double, kBlock> left;  // NOLINT(*-member-init)
  for (std::size_t start = 0; start < values.size(); start += kBlock) {
    std::span<const double> block = values.subspan(start, std::min(kBlock, values.size() - start));
    while (block.size() >= kFew) {
      const std::size_t size = block.size() - block.size() % hn::Lanes(kTag);
      const int exponent = std::max(exponentAbove(block.data(), size), -kWidestExponent);
      if (exponent > kWidestExponent) break;
      if (size < block.size()) addSingly(block.subspan(size));
      const std::size_t count =
          squares != nullptr
              ? addPass<true>(block.data(), size, exponent, sum, squares, left.data())
              : addPass<false>(block.data(), size, exponent, sum, squares, left.data());
      block = std::span(left).first(count);
      if (count == size) break;
    }
    addSingly(block);
  }
}

}  // namespace iskra::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::detail {

HWY_EXPORT(addBlocks);

void addInBlocks(std::span<const double> values, ExactSum& sum, ExactSum* squares,
                 FunctionRef<void(std::span<const double>)> addSingly) {
  HWY_DYNAMIC_DISPATCH(addBlocks)(values, sum, squares, addSingly);
}

}  // namespace iskra::detail
#endif
