#include "iskra/detail/base/range_allocator.hpp"

namespace iskra {

void RangeAllocator::reshape(Ranges::iterator range, std::size_t start, std::size_t size) {
  auto sized = bySize_.extract({range->second, range->first});
  sized.value() = {size, start};
  bySize_.insert(std::move(sized));
  range->second = size;
  if (range->first == start) return;
  const auto next = std::next(range);
  auto placed = byStart_.extract(range);
  placed.key() = start;
  byStart_.insert(next, std::move(placed));
}

void RangeAllocator::remove(Ranges::iterator range) {
  bySize_.erase({range->second, range->first});
  byStart_.erase(range);
}

std::optional<std::size_t> RangeAllocator::take(std::size_t size) {
  const auto found = bySize_.lower_bound({size, 0});
  if (found == bySize_.end()) return std::nullopt;
  const auto [available, start] = *found;
  const auto range = byStart_.find(start);
  available > size ? reshape(range, start + size, available - size) : remove(range);
  return start;
}

void RangeAllocator::give(std::size_t start, std::size_t size) {
  const auto next = byStart_.lower_bound(start);
  const bool joinsNext = next != byStart_.end() && next->first == start + size;
  if (joinsNext) size += next->second;
  if (const auto previous = next != byStart_.begin() ? std::prev(next) : byStart_.end();
      previous != byStart_.end() && previous->first + previous->second == start) {
    if (joinsNext) remove(next);
    return reshape(previous, previous->first, previous->second + size);
  }
  if (joinsNext) return reshape(next, start, size);
  byStart_.emplace_hint(next, start, size);
  bySize_.emplace(size, start);
}

}  // namespace iskra
