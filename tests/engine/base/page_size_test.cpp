// Stands in for a kernel with larger pages than this machine's.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>

#include "iskra/base/buffer.hpp"

namespace {

/// 0 for the real ones.
std::size_t mockPage = 0;

}  // namespace

extern "C" int getpagesize() noexcept {
  return static_cast<int>(mockPage != 0 ? static_cast<long>(mockPage) : sysconf(_SC_PAGESIZE));
}

// NOLINTNEXTLINE(*-parameter-name)
extern "C" int madvise(void* start, std::size_t length, int advice) noexcept {
  if (mockPage != 0) {
    if (std::bit_cast<std::size_t>(start) % mockPage != 0) return errno = EINVAL, -1;
    length = (length + mockPage - 1) / mockPage * mockPage;
  }
  return static_cast<int>(syscall(SYS_madvise, start, length, advice));
}

namespace iskra {
namespace {

TEST(Pool, TrimmingSparesLiveBlocksOnAnyPageSize) {
  for (const std::size_t page : {16 << 10, 64 << 10}) {
    std::vector<Buffer<char>> blocks;
    for (std::size_t i = 0; i < 200; ++i) blocks.emplace_back(140'000 + 1000 * i, 'x');
    for (std::size_t i = 0; i < blocks.size(); i += 2) blocks[i] = {};
    mockPage = page;
    pool::trim();
    mockPage = 0;
    const auto isDamaged = [](const Buffer<char>& block) {
      return std::memchr(block.data(), 0, block.size()) != nullptr;
    };
    std::erase_if(blocks, [](const Buffer<char>& block) { return block.empty(); });
    EXPECT_EQ(std::ranges::count_if(blocks, isDamaged), 0) << "with pages of " << page;
  }
}

}  // namespace
}  // namespace iskra
