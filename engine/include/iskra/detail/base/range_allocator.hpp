#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>

namespace iskra {

/// Tracks the free ranges of an address space or a file. Takes the smallest range that fits, which
/// keeps the part in use compact.
class RangeAllocator {
 public:
  std::optional<std::size_t> take(std::size_t size);
  void give(std::size_t start, std::size_t size);

  /// Sizes by start.
  const std::map<std::size_t, std::size_t>& freeRanges() const { return byStart_; }

 private:
  using Ranges = std::map<std::size_t, std::size_t>;

  /// Changes a range in place, which saves allocating its two nodes again.
  void reshape(Ranges::iterator range, std::size_t start, std::size_t size);
  void remove(Ranges::iterator range);

  Ranges byStart_;
  std::set<std::pair<std::size_t, std::size_t>> bySize_;
};

}  // namespace iskra
