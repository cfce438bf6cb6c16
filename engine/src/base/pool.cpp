#include "iskra/base/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>

#include "iskra/base/range_allocator.hpp"

namespace iskra::pool {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kArenaBytes = std::size_t{256} << 20;

#ifdef ISKRA_SANITIZED
constexpr std::size_t kSmallestPooled = ~std::size_t{0};  // Lets the sanitizer see every block.
#else
constexpr std::size_t kSmallestPooled = 1024;
#endif

std::size_t roundUp(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

struct Pool {
  /// Used before and still resident, so preferred.
  RangeAllocator warm;
  RangeAllocator cold;
  std::size_t warmBytes = 0;

  std::size_t takeCold(std::size_t size) {
    if (const auto start = cold.take(size)) return *start;
    const std::size_t length = std::max(size, kArenaBytes);
    void* arena = mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED) throw std::bad_alloc();
    madvise(arena, length + kHugePage, MADV_HUGEPAGE);
    const std::size_t start = roundUp(std::bit_cast<std::size_t>(arena), kHugePage);
    if (length > size) cold.give(start + size, length - size);
    return start;
  }
};

// Never destroyed, since static buffers may be released after it would be.
Pool& instance() {
  static Pool* const pool = new Pool;
  return *pool;
}

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes < kSmallestPooled)
    return ::operator new(roundUp(bytes, kAlignment), std::align_val_t{kAlignment});
  Pool& pool = instance();
  const std::size_t size = roundUp(bytes, kAlignment);
  if (const auto start = pool.warm.take(size)) {
    pool.warmBytes -= size;
    return std::bit_cast<void*>(*start);
  }
  return std::bit_cast<void*>(pool.takeCold(size));
}

void release(void* block, std::size_t bytes) noexcept {
  if (bytes < kSmallestPooled) return ::operator delete(block, std::align_val_t{kAlignment});
  Pool& pool = instance();
  const std::size_t size = roundUp(bytes, kAlignment);
  pool.warm.give(std::bit_cast<std::size_t>(block), size);
  pool.warmBytes += size;
}

bool shrink(void* block, std::size_t bytes, std::size_t keptBytes) noexcept {
  if (keptBytes < kSmallestPooled) return false;
  const std::size_t kept = roundUp(keptBytes, kAlignment);
  if (const std::size_t end = roundUp(bytes, kAlignment); kept < end) {
    instance().warm.give(std::bit_cast<std::size_t>(block) + kept, end - kept);
    instance().warmBytes += end - kept;
  }
  return true;
}

std::size_t idleBytes() { return instance().warmBytes; }

void trim() {
  Pool& pool = instance();
  for (const auto& [start, size] : pool.warm.freeRanges()) {
    const std::size_t first = roundUp(start, kPage);
    const std::size_t end = (start + size) / kPage * kPage;
    if (first < end) madvise(std::bit_cast<void*>(first), end - first, MADV_DONTNEED);
    pool.cold.give(start, size);
  }
  pool.warm = {};
  pool.warmBytes = 0;
}

}  // namespace iskra::pool
