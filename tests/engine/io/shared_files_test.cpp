// What others do to a job's files, and what network file systems do. The system calls below stand
// in for the C library's.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "engine/frame/frames.hpp"
#include "iskra/detail/store/atomic_output.hpp"

namespace {

struct Faults {
  bool noLocks = false;
  bool noFolderSync = false;
  /// What `stat` says of every file's size.
  std::optional<off_t> staleSize;
  int writes = 0;
  /// Is called with each folder that is synced.
  std::function<void(const std::filesystem::path&)> onFolderSync;
} faults;

int failWith(int error) {
  errno = error;
  return -1;
}

}  // namespace

extern "C" int flock(int file, int operation) noexcept {
  return faults.noLocks ? failWith(ENOLCK) : static_cast<int>(syscall(SYS_flock, file, operation));
}

extern "C" int fsync(int file) {
  const std::filesystem::path link = fmt::format("/proc/self/fd/{}", file);
  if ((faults.noFolderSync || faults.onFolderSync) && std::filesystem::is_directory(link)) {
    if (faults.noFolderSync) return failWith(EINVAL);
    faults.onFolderSync(std::filesystem::read_symlink(link));
  }
  return static_cast<int>(syscall(SYS_fsync, file));
}

extern "C" int stat(const char* path, struct stat* status) noexcept {
  const int result = fstatat(AT_FDCWD, path, status, 0);
  if (faults.staleSize) status->st_size = *faults.staleSize;
  return result;
}

extern "C" ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  ++faults.writes;
  return syscall(SYS_pwrite64, file, bytes, size, offset);
}

namespace iskra::test {
namespace {
namespace fs = std::filesystem;

using testing::ElementsAre;

class SharedFiles : public testing::Test {
 protected:
  ~SharedFiles() override { faults = {}; }

  /// A job whose ranks count as different hosts, since each has a working folder of its own.
  Context onSeparateHosts() const {
    const fs::path before = fs::current_path();
    const fs::path own = hosts_ / std::to_string(sc().rank());
    fs::create_directory(own);
    fs::current_path(own);
    Context context(Communicator::world(), {});
    fs::current_path(before);
    return context;
  }

  TempFolder folder_;

 private:
  TempFolder hosts_;
};

TEST_F(SharedFiles, OneHostWritesAFile) {
  const Context hosts = onSeparateHosts();
  const auto rows = hosts.range(0, 50'000, 1, 16).map([](std::int64_t i) { return std::tuple(i); });
  faults.writes = 0;
  writeCsvFile(createDataFrame(rows, {"n"}), folder_ / "out.csv");
  EXPECT_EQ(faults.writes > 0, hosts.isRoot());
  std::string expected = "n\n";
  for (int i = 0; i < 50'000; ++i) expected += fmt::format("{}\n", i);
  EXPECT_TRUE(folder_.read("out.csv") == expected);
}

TEST_F(SharedFiles, AStaleStatIsNoDifference) {
  const std::string path = folder_.write("in.txt", "a\nb\n");
  const Context hosts = onSeparateHosts();
  if (hosts.rank() == hosts.numRanks() - 1) faults.staleSize = 2;
  EXPECT_EQ(hosts.textFile(path).count(), 2);
}

TEST_F(SharedFiles, WithoutLocksNoWriterRemovesAnothersDraft) {
  faults.noLocks = true;
  sc().onRoot([&] {
    AtomicOutput first(folder_ / "out");
    first.create().append(asBytes("first"));
    writeFileAtomically(folder_ / "out", "second");
    first.publish();
  });
  EXPECT_EQ(folder_.read("out"), "first");
  EXPECT_THAT(folder_.list(), ElementsAre("out"));
}

TEST_F(SharedFiles, FoldersAreSyncedAfterTheRenameWhereTheyCanBe) {
  bool synced = false;
  faults.onFolderSync = [&](const fs::path& folder) {
    synced = synced || (fs::equivalent(folder, folder_.path()) && fs::exists(folder_ / "out"));
  };
  sc().range(3).saveAsTextFile(folder_ / "out");
  EXPECT_EQ(synced, sc().isRoot());
  faults.noFolderSync = true;
  sc().range(5).saveAsTextFile(folder_ / "out", {.overwrite = true});
  EXPECT_EQ(sc().textFile(folder_ / "out").count(), 5);
}

TEST_F(SharedFiles, AnInputThatChangesIsAnError) {
  const std::string path = folder_ / "in.csv";
  const std::string text = "n\n" + std::string(4000, '1').replace(1999, 1, "\n") + "\n";
  const auto inPlace = [&] {
    const auto before = fs::last_write_time(path);
    // Until the file system's clock has moved.
    for (const auto status = FileStatus::of(path); FileStatus::of(path) == status;) {
      File::update(path, path).write(5, asBytes("2"));
      fs::last_write_time(path, before);
    }
  };
  const auto byRename = [&] { writeFileAtomically(path, text); };
  for (const Context& context : {sc(), onSeparateHosts()}) {
    for (const auto& change : {std::function<void()>(inPlace), {byRename}}) {
      folder_.write("in.csv", text);
      const DataFrame table = readCsv(context, path, {.numPartitions = 4});
      const Rdd<std::string> lines = context.textFile(path, 4);
      EXPECT_EQ(lines.count(), 3);
      context.onRoot(change);
      EXPECT_ERROR(table.collect(), "in.csv changed while the job ran");
      EXPECT_ERROR(lines.collect(), "in.csv changed while the job ran");
    }
  }
  sc().range(9).saveAsObjectFile(folder_ / "objects");
  const auto objects = sc().objectFile<std::int64_t>(folder_ / "objects");
  EXPECT_EQ(objects.sum(), 36);
  sc().range(1, 10).saveAsObjectFile(folder_ / "objects", {.overwrite = true});
  EXPECT_ERROR(objects.sum(), "changed while the job ran");
}

TEST_F(SharedFiles, ADraftIsAsPrivateAsWhatItReplaces) {
  constexpr fs::perms kOwn = fs::perms::owner_read | fs::perms::owner_write;
  const auto accessTo = [](const fs::path& path) { return fs::status(path).permissions(); };
  const std::string file = folder_.write("file", "old");
  sc().range(3).saveAsTextFile(folder_ / "parts");
  sc().onRoot([&] {
    fs::permissions(file, kOwn);
    fs::permissions(folder_ / "parts/part-00000", kOwn);
    fs::permissions(folder_ / "parts", fs::perms::owner_all);
    const AtomicOutput output(file);
    output.create();
    EXPECT_EQ(accessTo(output.draft()), kOwn);
    const AtomicOutput parts(folder_ / "parts");
    parts.createFolder();
    EXPECT_EQ(accessTo(parts.draft()), fs::perms::owner_all);
  });
  sc().range(0, 9, 1, 5).saveAsTextFile(folder_ / "parts", {.overwrite = true});
  EXPECT_EQ(accessTo(folder_ / "parts/part-00004"), kOwn);
}

TEST_F(SharedFiles, OverwriteSparesFilesThatOnlyLookLikeParts) {
  for (const char* name : {"part-list.xlsx", "part-00001.docx", "part-1.csv"}) {
    const std::string out = std::string("with-") + name;
    sc().range(3).saveAsTextFile(folder_ / out);
    folder_.write(out + '/' + name, "mine");
    EXPECT_ERROR(sc().range(5).saveAsTextFile(folder_ / out, {.overwrite = true}),
                 "not overwritten");
    EXPECT_EQ(folder_.read(out + '/' + name), "mine");
  }
}

TEST_F(SharedFiles, ASignalLeavesNoDraft) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    folder_.write("old", "kept");
    sc().onRoot([&] {
      const pid_t child = fork();
      if (child == 0) {
        std::signal(signal, SIG_DFL);
        const AtomicOutput file(folder_ / "old");
        file.create();
        const AtomicOutput parts(folder_ / "parts");
        parts.createFolder();
        File::create(parts.draft() + "/part-00000", "a part");
        std::raise(signal);
        _exit(0);
      }
      int status = 0;
      waitpid(child, &status, 0);
      EXPECT_EQ(WTERMSIG(status), signal);
    });
    EXPECT_THAT(folder_.list(), ElementsAre("old"));
    EXPECT_EQ(folder_.read("old"), "kept");
  }
}

}  // namespace
}  // namespace iskra::test
