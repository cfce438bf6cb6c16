#include "iskra/base/simd.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <limits>

#include "iskra/base/key.hpp"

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

// The compiler vectorises the next two for each target.
void descendNumbers(const std::int64_t* level, int levels, const double* numbers, std::size_t size,
                    std::uint32_t* positions) {
  std::array<std::uint64_t, 512> words;  // NOLINT(*-member-init)
  for (std::size_t start = 0; start < size; start += words.size()) {
    const std::size_t count = std::min(words.size(), size - start);
    for (std::size_t i = 0; i < count; ++i) words[i] = orderedWord(numbers[start + i]);
    descend(level, levels, words.data(), count, positions + start);
  }
}

/// Of the words with the bits of `flip` inverted, which turns signed order into unsigned.
void extremes(const std::uint64_t* words, std::size_t size, std::uint64_t flip,
              std::uint64_t* range) {
  std::uint64_t least = words[0] ^ flip;
  std::uint64_t greatest = least;
  for (std::size_t i = 0; i < size; ++i) {
    least = std::min(least, words[i] ^ flip);
    greatest = std::max(greatest, words[i] ^ flip);
  }
  range[0] = least ^ flip;
  range[1] = greatest ^ flip;
}

}  // namespace iskra::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::simd {

HWY_EXPORT(descend);
HWY_EXPORT(descendNumbers);
HWY_EXPORT(extremes);

std::int64_t supportedTargets() { return hwy::SupportedTargets(); }

void restrictTargets(std::int64_t targets) { hwy::DisableTargets(~targets); }

void sort(std::span<std::uint64_t> words) {
  static const hwy::Sorter kSorter;
  kSorter(words.data(), words.size(), hwy::SortAscending());
}

std::pair<std::uint64_t, std::uint64_t> minAndMax(std::span<const std::uint64_t> words) {
  std::array<std::uint64_t, 2> range{};
  HWY_DYNAMIC_DISPATCH(extremes)(words.data(), words.size(), 0, range.data());
  return {range[0], range[1]};
}

std::pair<std::int64_t, std::int64_t> minAndMax(std::span<const std::int64_t> words) {
  std::array<std::uint64_t, 2> range{};
  HWY_DYNAMIC_DISPATCH(extremes)
  (reinterpret_cast<const std::uint64_t*>(words.data()), words.size(), kSignBit, range.data());
  return {range[0], range[1]};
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
  HWY_DYNAMIC_DISPATCH(descendNumbers)
  (nodes_.data(), levels_, numbers.data(), numbers.size(), counts);
}

}  // namespace iskra::simd
#endif
