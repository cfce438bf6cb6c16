#include "iskra/base/range_allocator.hpp"

namespace iskra {

void RangeAllocator::add(std::size_t start, std::size_t size) {
  byStart_.emplace(start, size);
  bySize_.emplace(size, start);
}

void RangeAllocator::remove(std::size_t start, std::size_t size) {
  byStart_.erase(start);
  bySize_.erase({size, start});
}

std::optional<std::size_t> RangeAllocator::take(std::size_t size) {
  const auto found = bySize_.lower_bound({size, 0});
  if (found == bySize_.end()) return std::nullopt;
  const auto [available, start] = *found;
  remove(start, available);
  if (available > size) add(start + size, available - size);
  return start;
}

void RangeAllocator::give(std::size_t start, std::size_t size) {
  if (const auto next = byStart_.find(start + size); next != byStart_.end()) {
    size += next->second;
    remove(next->first, next->second);
  }
  if (const auto next = byStart_.lower_bound(start); next != byStart_.begin()) {
    const auto [previousStart, previousSize] = *std::prev(next);
    if (previousStart + previousSize == start) {
      remove(previousStart, previousSize);
      start = previousStart;
      size += previousSize;
    }
  }
  add(start, size);
}

}  // namespace iskra
