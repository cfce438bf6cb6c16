#include "iskra/base/range_allocator.hpp"

namespace iskra {

std::optional<std::size_t> RangeAllocator::take(std::size_t size) {
  for (auto range = free_.begin(); range != free_.end(); ++range) {
    const auto [start, available] = *range;
    if (available < size) continue;
    range = free_.erase(range);
    if (available > size) free_.emplace_hint(range, start + size, available - size);
    return start;
  }
  return std::nullopt;
}

void RangeAllocator::give(std::size_t start, std::size_t size) {
  auto next = free_.lower_bound(start);
  if (next != free_.end() && next->first == start + size) {
    size += next->second;
    next = free_.erase(next);
  }
  if (next != free_.begin()) {
    auto& [previousStart, previousSize] = *std::prev(next);
    if (previousStart + previousSize == start) {
      previousSize += size;
      return;
    }
  }
  free_.emplace_hint(next, start, size);
}

}  // namespace iskra
