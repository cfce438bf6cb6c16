#include "iskra/detail/base/pool.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "iskra/detail/base/range_allocator.hpp"

namespace iskra::pool {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kArenaBytes = std::size_t{256} << 20;

/// Blocks up to this size come in a few sizes, so that the last ones released can serve again.
constexpr std::size_t kLargestSpare = std::size_t{128} << 10;
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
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

/// What `ulimit -v` and `ulimit -d` allow.
std::size_t addressSpace() {
  rlimit all{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &all);
  getrlimit(RLIMIT_DATA, &data);
  return std::min(all.rlim_cur, data.rlim_cur);
}

/// The free memory that all threads share.
class Ranges {
 public:
  /// Null unless there is a block that was used before.
  void* takeWarm(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto start = warm_.take(size);
    if (!start) return nullptr;
    warmBytes_ -= size;
    usedBytes_ += size;
    return std::bit_cast<void*>(*start);
  }

  /// Null if the system refuses.
  void* takeCold(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    std::optional<std::size_t> start = cold_.take(size);
    if (!start) start = map(size);
    if (start) usedBytes_ += size;
    return std::bit_cast<void*>(start.value_or(0));
  }

  void give(void* block, std::size_t size) {
    const std::scoped_lock lock(mutex_);
    warm_.give(std::bit_cast<std::size_t>(block), size);
    warmBytes_ += size;
    usedBytes_ -= size;
  }

  void trim() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [start, size] : warm_.freeRanges()) {
      if (const auto [first, end] = wholePages(start, size); first < end)
        madvise(std::bit_cast<void*>(first), end - first, MADV_DONTNEED);
      cold_.give(start, size);
    }
    warm_ = {};
    warmBytes_ = 0;
    if (addressSpace() != RLIM_INFINITY) unmapCold();
  }

  std::size_t warmBytes() {
    const std::scoped_lock lock(mutex_);
    return warmBytes_;
  }
  std::size_t usedBytes() {
    const std::scoped_lock lock(mutex_);
    return usedBytes_;
  }

 private:
  /// The kernel rounds a length up to its own page size, which would take in a live neighbour.
  static std::pair<std::size_t, std::size_t> wholePages(std::size_t start, std::size_t size) {
    const auto page = static_cast<std::size_t>(getpagesize());
    return {roundUp(start, page), (start + size) / page * page};
  }

  std::optional<std::size_t> map(std::size_t size) {
    const std::size_t length =
        roundUp(std::max(size, std::min(kArenaBytes, addressSpace() / 64)), kHugePage);
    void* const arena = mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED) return std::nullopt;
    madvise(arena, length + kHugePage, MADV_HUGEPAGE);
    const auto first = std::bit_cast<std::size_t>(arena);
    const std::size_t start = roundUp(first, kHugePage);
    if (start > first) munmap(arena, start - first);
    munmap(std::bit_cast<void*>(start + length), first + kHugePage - start);
    if (length > size) cold_.give(start + size, length - size);
    return start;
  }

  /// Under a limit on address space, even memory that is not resident is missed elsewhere.
  void unmapCold() {
    RangeAllocator kept;
    for (const auto& [start, size] : cold_.freeRanges()) {
      const auto [first, end] = wholePages(start, size);
      if (first >= end || munmap(std::bit_cast<void*>(first), end - first) != 0) {
        kept.give(start, size);
        continue;
      }
      if (start < first) kept.give(start, first - start);
      if (end < start + size) kept.give(end, start + size - end);
    }
    cold_ = std::move(kept);
  }

  std::mutex mutex_;
  /// Used before and still resident, so preferred.
  RangeAllocator warm_;
  RangeAllocator cold_;
  std::size_t warmBytes_ = 0;
  /// With the threads' spares.
  std::size_t usedBytes_ = 0;
};

// Never destroyed, since static buffers may be released after it would be.
Ranges& ranges() {
  static auto* const all = new Ranges;
  return *all;
}

void giveBack(void* block, std::size_t size) {
  if (size < kSmallestPooled) return ::operator delete(block, std::align_val_t{kAlignment});
  ranges().give(block, size);
}

/// The blocks that one thread released last, which it takes again without a lock or a search.
class Spares {
 public:
  std::size_t bytes() const { return bytes_; }

  void* take(std::size_t size) {
    if (size > kLargestSpare) return nullptr;
    void*& first = lists_[size / kAlignment];
    if (first == nullptr) return nullptr;
    bytes_ -= size;
    return std::exchange(first, *static_cast<void**>(first));
  }

  void give(void* block, std::size_t size) {
    if (bytes_ + size > room_ && !makeRoom()) return giveBack(block, size);
    *static_cast<void**>(block) = std::exchange(lists_[size / kAlignment], block);
    bytes_ += size;
  }

  void clear() {
    for (std::size_t size = kAlignment; bytes_ > 0; size += kAlignment) {
      while (void* const block = take(size)) giveBack(block, size);
    }
  }

 private:
  // The spares themselves have no destructor, since buffers may be released after it would run.
  struct ThreadEnd {
    Spares& own;

    ~ThreadEnd() {
      own.clear();
      own.room_ = 0;
      own.hasEnded_ = true;
    }
  };

  bool makeRoom() {
    if (hasEnded_) return false;
    thread_local const ThreadEnd kEnd{*this};
    clear();
    room_ = kMostSpareBytes;
    return true;
  }

  /// For each size, a list that runs through its blocks.
  std::array<void*, kLargestSpare / kAlignment + 1> lists_{};
  std::size_t bytes_ = 0;
  std::size_t room_ = 0;
  bool hasEnded_ = false;
};

constinit thread_local Spares spares;

}  // namespace

void* allocate(std::size_t bytes) {
  const std::size_t size = blockSize(bytes);
  if (void* const spare = spares.take(size)) return spare;
  if (size < kSmallestPooled) return ::operator new(size, std::align_val_t{kAlignment});
  if (void* const block = ranges().takeWarm(size)) return block;
  // Spares keep the free ranges beside them from joining, so they go before memory grows.
  spares.clear();
  if (void* const block = ranges().takeWarm(size)) return block;
  if (void* const block = ranges().takeCold(size)) return block;
  ranges().trim();
  if (void* const block = ranges().takeCold(size)) return block;
  throw std::bad_alloc();
}

void release(void* block, std::size_t bytes) noexcept {
  if (block == nullptr) return;
  const std::size_t size = blockSize(bytes);
  const bool isSpare = size > 0 && size <= std::min(kLargestSpare, kMostSpareBytes);
  isSpare ? spares.give(block, size) : giveBack(block, size);
}

bool shrink(void* block, std::size_t bytes, std::size_t keptBytes) noexcept {
  if (keptBytes < kSmallestPooled) return false;
  const std::size_t kept = blockSize(keptBytes);
  if (const std::size_t end = blockSize(bytes); kept < end)
    ranges().give(static_cast<std::byte*>(block) + kept, end - kept);
  return true;
}

std::size_t usedBytes() {
  const std::size_t taken = ranges().usedBytes();
  return taken - std::min(taken, spares.bytes());
}

std::size_t idleBytes() { return ranges().warmBytes() + spares.bytes(); }

void trim() {
  spares.clear();
  ranges().trim();
}

}  // namespace iskra::pool
