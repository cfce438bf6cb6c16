#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "iskra/base/buffer.hpp"
#include "iskra/detail/base/vectorized.hpp"

/// Sorting and searching on the widest instruction set that every rank has.
namespace iskra::simd {

/// The instruction sets in use, one bit each: at first, all that this processor has.
std::int64_t supportedTargets();
/// From now on, uses only those of the processor's that are among `targets`.
void restrictTargets(std::int64_t targets);

/// Whether a product and a sum round once, together. No other trait of an instruction set changes
/// a result.
bool fusesMultiplyAdd();

void sort(std::span<std::uint64_t> words);

/// `words` must not be empty.
std::pair<std::uint64_t, std::uint64_t> minAndMax(std::span<const std::uint64_t> words);
std::pair<std::int64_t, std::int64_t> minAndMax(std::span<const std::int64_t> words);

/// In the order of `orderedWord`: NaN is the greatest.
std::pair<double, double> minAndMax(std::span<const double> numbers);

/// Where `part` first is in `text`, or `npos`. Made for long texts.
std::size_t find(std::string_view text, std::string_view part);

/// Finds where words fall among sorted bounds, comparing with several bounds at once.
class BoundSearch {
 public:
  BoundSearch() = default;
  explicit BoundSearch(std::span<const std::uint64_t> sortedBounds);

  /// For each word, the number of bounds below it.
  void countBelow(std::span<const std::uint64_t> words, std::uint32_t* counts) const;
  /// The same for the `orderedWord` of each number.
  void countBelow(std::span<const double> numbers, std::uint32_t* counts) const;

 private:
  /// A search tree with eight bounds a node, level after level.
  Buffer<std::int64_t> nodes_;
  int levels_ = 0;
};

}  // namespace iskra::simd
