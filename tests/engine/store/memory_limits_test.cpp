#include "iskra/detail/store/memory_limits.hpp"

#include <unistd.h>

#include <filesystem>

#include "support/support.hpp"

namespace iskra::test {
namespace {
using Limits = std::vector<MemoryLimit>;

/// Of the first of some ranks.
std::size_t shareAmong(const std::vector<Limits>& ranks) {
  Limits all;
  for (const Limits& own : ranks) all.insert(all.end(), own.begin(), own.end());
  return memoryShare(ranks[0], all);
}

TEST(MemoryLimits, AreTheLeastOfEveryGroupsSettings) {
  const TempFolder groups;
  groups.write("memory.max", "9000\n");
  groups.write("job/memory.max", "max\n");
  groups.write("job/memory.high", "6000\n");
  groups.write("old/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(shareAmong({memoryLimits({groups.path()})}), 9000);
  EXPECT_EQ(shareAmong({memoryLimits({groups / "job", groups.path()})}), 6000);
  EXPECT_EQ(shareAmong({memoryLimits({groups / "absent", groups / "old"})}), 7000);
}

TEST(MemoryLimits, AreSharedAmongTheRanksThatTheyBind) {
  const TempFolder groups;
  groups.write("a/memory.max", "6000\n");
  groups.write("b/memory.max", "6000\n");
  sc().onRoot([&] { std::filesystem::create_directory_symlink("a", groups / "a-from-inside"); });
  const Limits a = memoryLimits({groups / "a"});
  EXPECT_EQ(shareAmong({a, memoryLimits({groups / "b"})}), 6000);
  EXPECT_EQ(shareAmong({a, memoryLimits({groups / "a-from-inside"})}), 3000);

  // Containers without a limit of their own share their machine.
  const auto machine = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const Limits here = memoryLimits({});
  const Limits elsewhere{{"another machine", machine}};
  EXPECT_EQ(shareAmong({here, here, a, elsewhere}), machine / 3);
  EXPECT_EQ(shareAmong({{{"", 500}}, {{"", 500}}}), 500);
}

}  // namespace
}  // namespace iskra::test
