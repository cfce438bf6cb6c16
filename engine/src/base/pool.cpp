#include "iskra/base/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

#include "iskra/base/range_allocator.hpp"

namespace iskra::pool {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kArenaBytes = std::size_t{256} << 20;

/// Blocks up to this size come in a few sizes, so that the last ones released can serve again.
constexpr std::size_t kLargestSpare = std::size_t{128} << 10;
#ifdef ISKRA_SANITIZED
constexpr std::size_t kSmallestPooled = ~std::size_t{0};  // Lets the sanitizer see every block.
constexpr std::size_t kMostSpareBytes = 0;
#else
constexpr std::size_t kSmallestPooled = 1024;
constexpr std::size_t kMostSpareBytes = std::size_t{4} << 20;
#endif

std::size_t roundUp(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

/// The size of the block that holds `bytes`: up to `kLargestSpare`, one of 16 to each doubling.
std::size_t blockSize(std::size_t bytes) {
  const std::size_t step =
      bytes <= kLargestSpare ? std::max(kAlignment, std::bit_floor(bytes) / 16) : kAlignment;
  return (bytes + step - 1) & ~(step - 1);
}

struct Pool {
  /// Used before and still resident, so preferred.
  RangeAllocator warm;
  RangeAllocator cold;
  std::size_t warmBytes = 0;
  /// For each size, a list that runs through its blocks. It is far quicker than a search.
  std::array<void*, kLargestSpare / kAlignment + 1> spares{};
  std::size_t spareBytes = 0;

  void* takeSpare(std::size_t size) {
    if (size > kLargestSpare) return nullptr;
    void*& first = spares[size / kAlignment];
    if (first == nullptr) return nullptr;
    spareBytes -= size;
    return std::exchange(first, *static_cast<void**>(first));
  }

  void giveSpare(void* block, std::size_t size) {
    if (spareBytes + size > kMostSpareBytes) clearSpares();
    *static_cast<void**>(block) = std::exchange(spares[size / kAlignment], block);
    spareBytes += size;
  }

  void clearSpares() {
    for (std::size_t size = kAlignment; spareBytes > 0; size += kAlignment) {
      while (void* const block = takeSpare(size)) give(block, size);
    }
  }

  void give(void* block, std::size_t size) {
    if (size < kSmallestPooled) return ::operator delete(block, std::align_val_t{kAlignment});
    warm.give(std::bit_cast<std::size_t>(block), size);
    warmBytes += size;
  }

  void* takeWarm(std::size_t size) {
    const auto start = warm.take(size);
    if (!start) return nullptr;
    warmBytes -= size;
    return std::bit_cast<void*>(*start);
  }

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
  Pool& pool = instance();
  const std::size_t size = blockSize(bytes);
  if (void* const spare = pool.takeSpare(size)) return spare;
  if (size < kSmallestPooled) return ::operator new(size, std::align_val_t{kAlignment});
  if (void* const block = pool.takeWarm(size)) return block;
  // Spares keep the free ranges beside them from joining, so they go before memory grows.
  pool.clearSpares();
  if (void* const block = pool.takeWarm(size)) return block;
  return std::bit_cast<void*>(pool.takeCold(size));
}

void release(void* block, std::size_t bytes) noexcept {
  if (block == nullptr) return;
  const std::size_t size = blockSize(bytes);
  const bool isSpare = size > 0 && size <= std::min(kLargestSpare, kMostSpareBytes);
  isSpare ? instance().giveSpare(block, size) : instance().give(block, size);
}

bool shrink(void* block, std::size_t bytes, std::size_t keptBytes) noexcept {
  if (keptBytes < kSmallestPooled) return false;
  const std::size_t kept = blockSize(keptBytes);
  if (const std::size_t end = blockSize(bytes); kept < end) {
    instance().warm.give(std::bit_cast<std::size_t>(block) + kept, end - kept);
    instance().warmBytes += end - kept;
  }
  return true;
}

std::size_t idleBytes() { return instance().warmBytes + instance().spareBytes; }

void trim() {
  Pool& pool = instance();
  pool.clearSpares();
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
