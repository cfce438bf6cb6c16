#include "iskra/detail/store/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>

#include "iskra/base/error.hpp"
#include "iskra/detail/base/key.hpp"

namespace iskra {
namespace {

constexpr std::string_view kWriteAdvice = "choose a folder that exists, is writable and has room";

FileStatus statusFrom(const struct stat& status) {
  const auto nanoseconds = [](timespec time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return {static_cast<std::uint64_t>(status.st_size), status.st_ino, nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

/// Gives something that is still private the group and permissions of `like`. Its owner keeps
/// `ownerNeeds`.
void copyAccess(const std::string& path, const struct stat& like, mode_t ownerNeeds) {
  const bool sameGroup = chown(path.c_str(), static_cast<uid_t>(-1), like.st_gid) == 0;
  chmod(path.c_str(), (like.st_mode & (sameGroup ? 0777 | S_ISGID : 0707)) | ownerNeeds);
}

}  // namespace

File::File(int descriptor, std::string name, std::string_view action, std::string_view advice)
    : descriptor_(descriptor), name_(std::move(name)), advice_(advice) {
  if (descriptor_ < 0) failTo(action);
}

File File::open(const std::string& path) {
  std::string name = printable(path);
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), std::move(name), "open",
          "check the path and its permissions"};
}

File File::create(const std::string& path, std::string name, const std::string& like) {
  struct stat old {};
  const bool replaces = stat(like.c_str(), &old) == 0;
  File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666),
            std::move(name), "write", kWriteAdvice);
  if (replaces) copyAccess(path, old, S_IWUSR);
  return file;
}

File File::update(const std::string& path, std::string name) {
  return {::open(path.c_str(), O_WRONLY | O_CLOEXEC), std::move(name), "write", kWriteAdvice};
}

File File::scratch(const std::string& folder) {
  std::string name = "a scratch file in " + printable(folder);
  std::string path = folder + "/iskra-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC), std::move(name), "create",
            "set ISKRA_SCRATCH to a writable folder with more room, or raise ISKRA_MEMORY");
  unlink(path.c_str());
  return file;
}

std::optional<File> File::lock(const std::string& path, std::string name) {
  File file(::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666), std::move(name),
            "write", kWriteAdvice);
  if (flock(file.descriptor_, LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  return file;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::failTo(std::string_view action) const {
  fail("cannot {} {}: {}; {}", action, name_, std::strerror(errno), advice_);
}

FileStatus File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) failTo("read");
  return statusFrom(status);
}

std::size_t File::readSome(std::size_t offset, std::span<std::byte> bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = pread(descriptor_, bytes.data() + done, bytes.size() - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) failTo("read");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

void File::read(std::size_t offset, std::span<std::byte> bytes) const {
  if (readSome(offset, bytes) < bytes.size()) {
    fail("{} ends sooner than expected; it is truncated, or changed while the job ran", name_);
  }
}

void File::write(std::size_t offset, ByteView bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) failTo("write");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void File::append(ByteView bytes) {
  write(appended_, bytes);
  constexpr std::size_t kStride = std::size_t{4} << 20;
  const std::size_t before = std::exchange(appended_, appended_ + bytes.size());
  if (before / kStride != appended_ / kStride) startSync();
}

void File::startSync() { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync() {
  if (fsync(descriptor_) != 0) failTo("write");
}

bool createFolder(const std::string& path, const std::string& like) {
  struct stat old {};
  const bool replaces = stat(like.c_str(), &old) == 0 && S_ISDIR(old.st_mode);
  if (mkdir(path.c_str(), replaces ? 0700 : 0777) != 0) return false;
  if (replaces) copyAccess(path, old, S_IRWXU);
  return true;
}

void syncFolder(const std::string& path) {
  // A folder may be writable and not readable.
  const int folder = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  const int error = fsync(folder) == 0 ? 0 : errno;
  close(folder);
  if (error != 0 && error != EINVAL && error != ENOTSUP)
    fail("cannot write to {}: {}; {}", printable(path), std::strerror(error), kWriteAdvice);
}

std::string readFile(const std::string& path) {
  const File file = File::open(path);
  std::string content(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(content)));
  return content;
}

std::uint64_t hashFile(const std::string& path) {
  const File file = File::open(path);
  Bytes chunk(std::size_t{256} << 10);
  std::uint64_t hash = 0;
  for (std::size_t offset = 0;;) {
    const std::size_t count = file.readSome(offset, chunk);
    if (count == 0) return hash;
    hash = combineHashes(hash, hashBytes(ByteView(chunk).first(count)));
    offset += count;
  }
}

// NFS asks the server when a file is opened, but may answer `stat` from its cache.
std::optional<FileStatus> FileStatus::of(const std::string& path) {
  struct stat status {};
  const int file = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  const bool found = (file >= 0 ? fstat(file, &status) : stat(path.c_str(), &status)) == 0;
  if (file >= 0) close(file);
  return found ? std::optional(statusFrom(status)) : std::nullopt;
}

std::string uniqueName() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace iskra
