#pragma once

#include <cstddef>
#include <map>
#include <optional>

namespace iskra {

/// Tracks the free ranges of an address space or a file. Always takes the lowest range that fits,
/// which keeps the part in use compact.
class RangeAllocator {
 public:
  std::optional<std::size_t> take(std::size_t size);
  void give(std::size_t start, std::size_t size);

  /// Sizes by start.
  const std::map<std::size_t, std::size_t>& freeRanges() const { return free_; }

 private:
  std::map<std::size_t, std::size_t> free_;
};

}  // namespace iskra
