#include "iskra/detail/base/simd.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>

#include "iskra/detail/base/key.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef ISKRA_BOUND_SEARCH_SHAPE
#define ISKRA_BOUND_SEARCH_SHAPE
namespace iskra::simd {
constexpr std::size_t kNodeBounds = 8;
constexpr std::size_t kFanOut = kNodeBounds + 1;
// Signed comparison is the only kind that every instruction set has.
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
}  // namespace iskra::simd
#endif

HWY_BEFORE_NAMESPACE();
namespace iskra::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A level at a time, so that the searches of different words overlap in the processor.
void descend(const std::int64_t* level, int levels, const std::uint64_t* words, std::size_t size,
             std::uint32_t* positions) {
  const hn::CappedTag<std::int64_t, kNodeBounds> d;
  std::fill_n(positions, size, 0);
  for (std::size_t nodes = 1; levels > 0; --levels) {
    for (std::size_t i = 0; i < size; ++i) {
      const std::int64_t* node = level + kNodeBounds * positions[i];
      const auto word = hn::Set(d, static_cast<std::int64_t>(words[i] ^ kSignBit));
      std::size_t child = kFanOut * positions[i];
      for (std::size_t lane = 0; lane < kNodeBounds; lane += hn::Lanes(d)) {
        child += hn::CountTrue(d, hn::Lt(hn::Load(d, node + lane), word));
      }
      positions[i] = static_cast<std::uint32_t>(child);
    }
    level += kNodeBounds * nodes;
    nodes *= kFanOut;
  }
}

// Four vectors side by side, since without AVX-512 a minimum of integers waits long for the last.
// If there is a NaN, it is the greatest, and the least means nothing.
template <typename T>
HWY_INLINE std::pair<T, T> rangeIn(std::span<const T> values) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  const auto first = hn::Set(d, values[0]);
  auto leastA = first, leastB = first, leastC = first, leastD = first;
  auto greatestA = first, greatestB = first, greatestC = first, greatestD = first;
  auto unordered = hn::FirstN(d, 0);
  const auto widen = [&](auto& least, auto& greatest, std::size_t at) HWY_ATTR {
    const auto some = hn::LoadU(d, values.data() + at);
    least = hn::Min(least, some);
    greatest = hn::Max(greatest, some);
    if constexpr (std::is_floating_point_v<T>) unordered = hn::Or(unordered, hn::IsNaN(some));
  };
  std::size_t i = 0;
  for (; i + 4 * lanes <= values.size(); i += 4 * lanes) {
    widen(leastA, greatestA, i);
    widen(leastB, greatestB, i + lanes);
    widen(leastC, greatestC, i + 2 * lanes);
    widen(leastD, greatestD, i + 3 * lanes);
  }
  std::pair range(
      hn::GetLane(hn::MinOfLanes(d, hn::Min(hn::Min(leastA, leastB), hn::Min(leastC, leastD)))),
      hn::GetLane(hn::MaxOfLanes(
          d, hn::Max(hn::Max(greatestA, greatestB), hn::Max(greatestC, greatestD)))));
  bool hasNan = !hn::AllFalse(d, unordered);
  for (const T value : values.subspan(i)) {
    range = {std::min(range.first, value), std::max(range.second, value)};
    hasNan = hasNan || std::isnan(value);
  }
  if (hasNan) range.second = std::numeric_limits<T>::quiet_NaN();
  return range;
}

std::pair<std::uint64_t, std::uint64_t> rangeOfWords(std::span<const std::uint64_t> values) {
  return rangeIn(values);
}
std::pair<std::int64_t, std::int64_t> rangeOfIntegers(std::span<const std::int64_t> values) {
  return rangeIn(values);
}
std::pair<double, double> rangeOfNumbers(std::span<const double> values) { return rangeIn(values); }

bool hasFusedMultiplyAdd() {
  const hn::CappedTag<double, 1> d;
  const auto above = hn::Set(d, 1 + 0x1p-30);
  const auto below = hn::Set(d, 1 - 0x1p-30);
  return hn::GetLane(hn::MulAdd(above, below, hn::Set(d, -1))) != 0;
}

// Only where the first and the last byte both fit is the rest compared.
std::size_t findText(std::string_view text, std::string_view part) {
  const hn::CappedTag<std::uint8_t, 64> d;
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const std::size_t last = part.size() - 1;
  const auto fits = [&](std::size_t start, std::size_t offset) HWY_ATTR {
    return hn::Eq(hn::LoadU(d, bytes + start + offset),
                  hn::Set(d, static_cast<std::uint8_t>(part[offset])));
  };
  std::size_t start = 0;
  for (; start + last + hn::Lanes(d) <= text.size(); start += hn::Lanes(d)) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::And(fits(start, 0), fits(start, last)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      const std::size_t at = start + static_cast<std::size_t>(std::countr_zero(bits));
      if (last < 2 || text.substr(at, part.size()) == part) return at;
    }
  }
  return text.find(part, start);
}

}  // namespace iskra::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::simd {

HWY_EXPORT(descend);
HWY_EXPORT(findText);
HWY_EXPORT(hasFusedMultiplyAdd);
HWY_EXPORT(rangeOfWords);
HWY_EXPORT(rangeOfIntegers);
HWY_EXPORT(rangeOfNumbers);

namespace {

// Highway is asked only here: each question sets its dispatch back to all that the processor has.
std::int64_t chooseTargets() {
  const std::int64_t targets = hwy::SupportedTargets();
  hwy::GetChosenTarget().Update(targets);
  return targets;
}

std::atomic<std::int64_t>& chosenTargets() {
  static std::atomic<std::int64_t> chosen = chooseTargets();
  return chosen;
}

}  // namespace

Width width() {
  const std::int64_t targets = supportedTargets();
  return (targets & HWY_AVX3) != 0   ? Width::kAvx512
         : (targets & HWY_AVX2) != 0 ? Width::kAvx2
                                     : Width::kBase;
}

std::int64_t supportedTargets() { return chosenTargets().load(std::memory_order_relaxed); }

void restrictTargets(std::int64_t targets) {
  hwy::DisableTargets(~targets);
  chosenTargets() = chooseTargets();
}

bool fusesMultiplyAdd() { return HWY_DYNAMIC_DISPATCH(hasFusedMultiplyAdd)(); }

void sort(std::span<std::uint64_t> words) {
  thread_local const hwy::Sorter kSorter;
  kSorter(words.data(), words.size(), hwy::SortAscending());
}

std::pair<std::uint64_t, std::uint64_t> minAndMax(std::span<const std::uint64_t> words) {
  return HWY_DYNAMIC_DISPATCH(rangeOfWords)(words);
}

std::pair<std::int64_t, std::int64_t> minAndMax(std::span<const std::int64_t> words) {
  return HWY_DYNAMIC_DISPATCH(rangeOfIntegers)(words);
}

std::pair<double, double> minAndMax(std::span<const double> numbers) {
  const auto [least, greatest] = HWY_DYNAMIC_DISPATCH(rangeOfNumbers)(numbers);
  if (std::isnan(greatest)) return {std::ranges::min(numbers, KeyLess()) + 0.0, greatest};
  return {least + 0.0, greatest + 0.0};
}

std::size_t find(std::string_view text, std::string_view part) {
  return part.empty() ? 0 : HWY_DYNAMIC_DISPATCH(findText)(text, part);
}

BoundSearch::BoundSearch(std::span<const std::uint64_t> sortedBounds) {
  std::size_t leaves = 1;
  for (; leaves <= sortedBounds.size(); leaves *= kFanOut) ++levels_;
  for (std::size_t stride = leaves / kFanOut; stride > 0; stride /= kFanOut) {
    for (std::size_t end = stride; end < leaves; end += stride) {
      if (end % (stride * kFanOut) == 0) continue;  // That bound is in a higher level.
      nodes_.emplace(end <= sortedBounds.size()
                         ? static_cast<std::int64_t>(sortedBounds[end - 1] ^ kSignBit)
                         : std::numeric_limits<std::int64_t>::max());
    }
  }
}

void BoundSearch::countBelow(std::span<const std::uint64_t> words, std::uint32_t* counts) const {
  HWY_DYNAMIC_DISPATCH(descend)(nodes_.data(), levels_, words.data(), words.size(), counts);
}

void BoundSearch::countBelow(std::span<const double> numbers, std::uint32_t* counts) const {
  std::array<std::uint64_t, 512> words;  // NOLINT(*-member-init)
  for (std::size_t start = 0; start < numbers.size(); start += words.size()) {
    const std::size_t count = std::min(words.size(), numbers.size() - start);
    fill(words.data(), count,
         [some = numbers.data() + start](std::size_t i) { return orderedWord(some[i]); });
    countBelow(std::span(words).first(count), counts + start);
  }
}

}  // namespace iskra::simd
#endif
