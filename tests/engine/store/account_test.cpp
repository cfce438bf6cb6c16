#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "support/support.hpp"

namespace iskra::test {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

/// Rows of so many bytes for each rank.
Rdd<std::int64_t> rowsOf(const Context& context, std::size_t bytes) {
  return context.range(0, static_cast<std::int64_t>(bytes / 8) * context.numRanks(), 1,
                       context.numRanks());
}

TEST(Account, CachesAndShufflesMakeWayForALargeResult) {
  const Context context(Communicator::world(), {.memory = 48 * kMiB});
  const auto cached = rowsOf(context, 12 * kMiB).cache();
  const auto shuffled = rowsOf(context, 8 * kMiB).repartition(context.numRanks());
  const std::vector sums{cached.sum(), shuffled.sum()};
  const std::int64_t before = context.metrics().bytesSpilled;
  EXPECT_EQ(context.range(24 * kMiB / 8).collect().size(), 24 * kMiB / 8);
  EXPECT_GE(context.metrics().bytesSpilled, before + 12 * kMiB);
  EXPECT_THAT(sums, testing::ElementsAre(cached.sum(), shuffled.sum()));
}

TEST(Account, BuffersInUseLeaveLessRoomForStoredData) {
  Store store(48 * kMiB + pool::usedBytes(), "/var/tmp");
  {
    const Bytes table(40 * kMiB);
#ifndef ISKRA_SANITIZED  // AddressSanitizer takes the pool's place.
    EXPECT_FALSE(store.tryReserve(16 * kMiB));
#endif
  }
  EXPECT_TRUE(store.tryReserve(16 * kMiB));
}

TEST(Account, AddsUpAcrossThreads) {
  const TempFolder scratch;
  constexpr std::size_t kBudget = 3 << 16;
  Store store(kBudget, scratch.path());
  std::atomic<int> wrong = 0;
  const auto work = [&](std::byte mark) {
    std::array<Block, 8> blocks;
    for (std::size_t round = 0; round < 20'000; ++round) {
      Block& block = blocks.at(round % blocks.size());
      Bytes room;
      for (const std::byte byte : block.read(0, std::min<std::size_t>(block.size(), 8), room))
        wrong += byte != mark ? 1 : 0;
      block = store.keep(Bytes(1 + round % 9000, mark));
    }
  };
  {
    std::vector<std::jthread> threads;
    for (const int mark : {1, 2, 3, 4}) threads.emplace_back(work, static_cast<std::byte>(mark));
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_TRUE(store.tryReserve(kBudget / 3 * 2));
  EXPECT_FALSE(store.tryReserve(kBudget / 3 * 2 + 1));
}

TEST(Account, AJobSpillsToStayWithinItsAddressSpace) {
#ifdef ISKRA_SANITIZED
  GTEST_SKIP() << "the sanitizer maps memory of its own";
#endif
  rlimit old{};
  getrlimit(RLIMIT_AS, &old);
  const auto limitTo = [&](rlim_t bytes) {
    const rlimit limit{std::min(bytes, old.rlim_max), old.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
  };
  // Under any limit, the pool gives up the addresses that earlier tests left it.
  limitTo(RLIM_INFINITY / 2);
  pool::trim();
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  limitTo(pages * static_cast<std::size_t>(getpagesize()) + 64 * kMiB);
  const std::string error = errorOf([] {
    const Context context(Communicator::self(), {});
    const auto rows = rowsOf(context, 96 * kMiB).cache();
    EXPECT_EQ(rows.max() + 1, 96 * kMiB / 8);
    EXPECT_GT(context.metrics().bytesSpilled, 0);
  });
  setrlimit(RLIMIT_AS, &old);
  EXPECT_EQ(error, "nothing was thrown");
}

}  // namespace
}  // namespace iskra::test
