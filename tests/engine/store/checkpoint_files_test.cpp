#include <sys/inotify.h>
#include <unistd.h>

#include <filesystem>

#include "iskra/detail/store/checkpoint_folder.hpp"
#include "support/support.hpp"

namespace iskra::test {
namespace {
namespace fs = std::filesystem;
using std::int64_t;

constexpr int kRounds = 12;

/// The folders of the data sets that are saved under `parent`.
std::vector<std::string> savedRows(const TempFolder& parent) {
  const std::string job = parent.list().at(0);
  std::vector<std::string> folders;
  for (const std::string& name : parent.list(job)) {
    if (name.starts_with("rows-")) folders.push_back(fmt::format("{}/{}", parent / job, name));
  }
  return folders;
}

struct Outcome {
  /// The accumulator after each round, with any sums, and then the last sum.
  std::vector<int64_t> figures;
  int64_t rowsComputed = 0;
};

/// A run that ends without success, so that its checkpoints stay.
Outcome iterate(const TempFolder& folder, int rounds, bool sumsEachRound = false) {
  const Context context(Communicator::world(), {.checkpoints = folder.path()});
  const auto added = context.longAccumulator();
  Outcome outcome;
  auto rows = context.range(100).map([](int64_t i) { return std::pair(i, int64_t{0}); });
  for (int round = 0; round < rounds; ++round) {
    rows = rows.map([&, added](std::pair<int64_t, int64_t> row) {
                 added.add(1);
                 ++outcome.rowsComputed;
                 return std::pair(row.first, row.second + 1);
               })
               .reduceByKey(std::plus())
               .checkpoint();
    EXPECT_EQ(rows.count(), 100);
    outcome.figures.push_back(added.value());
    if (sumsEachRound) outcome.figures.push_back(rows.values().sum());
  }
  outcome.figures.push_back(rows.values().sum());
  context.job().comm().sumInPlace({"rows"}, {&outcome.rowsComputed, 1});
  return outcome;
}

TEST(CheckpointFiles, OfOldRoundsGoAndAreNotMissed) {
  const TempFolder folder;
  const Outcome first = iterate(folder, kRounds);
  EXPECT_EQ(savedRows(folder).size(), 2);
  Outcome resumed;
  EXPECT_THAT(warningsOf([&] { resumed = iterate(folder, kRounds); }),
              testing::Not(mentions("damaged")));
  EXPECT_EQ(resumed.figures, first.figures);
  EXPECT_EQ(resumed.rowsComputed, 0);
  warningsOf([&] { resumed = iterate(folder, 2 * kRounds); });
  EXPECT_EQ(resumed.figures.back(), 2 * kRounds * 100);
  EXPECT_EQ(resumed.rowsComputed, kRounds * 100);
  EXPECT_EQ(savedRows(folder).size(), 2);
}

TEST(CheckpointFiles, ThatAreDamagedAreComputedThroughThoseThatWent) {
  const TempFolder folder;
  const Outcome first = iterate(folder, kRounds);
  for (const std::string& rows : savedRows(folder))
    sc().onRoot([&] { fs::resize_file(rows + "/part-0", 0); });
  EXPECT_THAT(warningsOf([&] { EXPECT_EQ(iterate(folder, kRounds).figures, first.figures); }),
              mentions("damaged"));
}

TEST(CheckpointFiles, ThatAnActionReadStayForTheResumedJob) {
  const TempFolder folder;
  const Outcome first = iterate(folder, kRounds, true);
  Outcome resumed;
  warningsOf([&] { resumed = iterate(folder, kRounds, true); });
  EXPECT_EQ(resumed.figures, first.figures);
  EXPECT_EQ(resumed.rowsComputed, 0);
}

TEST(CheckpointFiles, StayWhileAnotherRunMayReadThem) {
  const TempFolder folder;
  const Context other(Communicator::world(), {.checkpoints = folder.path()});
  iterate(folder, kRounds);
  EXPECT_EQ(savedRows(folder).size(), kRounds);
}

// NFS renames a file that is removed while open, and its folder then cannot be removed.
TEST(CheckpointFiles, AreClosedBeforeTheyAreRemoved) {
  const TempFolder folder;
  if (!sc().isRoot()) return;
  CheckpointFolder files(folder.path(), 1, "one");
  const std::string& own = files.path();
  const int watch = inotify_init1(IN_NONBLOCK);
  ASSERT_GE(inotify_add_watch(watch, own.c_str(), IN_CLOSE | IN_DELETE), 0);
  files.finish();

  std::array<char, 4096> events{};
  const ssize_t size = read(watch, events.data(), events.size());
  close(watch);
  std::vector<std::string> ofTheLock;
  inotify_event event{};
  for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, events.data() + at, sizeof event);
    if (event.len > 0 && std::string_view(events.data() + at + sizeof event).starts_with("run-"))
      ofTheLock.emplace_back((event.mask & IN_DELETE) != 0 ? "removed" : "closed");
  }
  EXPECT_THAT(ofTheLock, testing::ElementsAre("closed", "removed"));
  EXPECT_FALSE(fs::exists(own));
}

}  // namespace
}  // namespace iskra::test
