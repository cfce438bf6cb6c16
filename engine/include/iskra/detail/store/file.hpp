#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "iskra/base/buffer.hpp"

namespace iskra {

/// What the file system says of a file or folder. Times are in nanoseconds.
struct FileStatus {
  std::uint64_t size = 0;
  std::uint64_t inode = 0;
  std::int64_t modified = 0;
  /// Also moves when the file is renamed, and cannot be set back.
  std::int64_t changed = 0;

  /// Nothing if `path` cannot be reached. Never from the cache of an NFS client.
  static std::optional<FileStatus> of(const std::string& path);

  bool operator==(const FileStatus&) const = default;
  static auto fields(auto& self) {
    return std::tie(self.size, self.inode, self.modified, self.changed);
  }
};

/// An open file. Every failure throws an `Error` that names it.
class File {
 public:
  static File open(const std::string& path);
  /// Fails if `path` exists. Errors call the file `name`. If there is a file at `like`, the new one
  /// is never open to anyone that it is closed to.
  static File create(const std::string& path, std::string name, const std::string& like = "");
  /// Opens a file that exists, to write to.
  static File update(const std::string& path, std::string name);
  /// A file without a name, so it is private and goes with the process, however that ends.
  static File scratch(const std::string& folder);

  /// Opens or creates `path` and holds its lock until the file closes or the process ends. Nothing
  /// if another process holds it, or may: a file system without locks cannot tell.
  static std::optional<File> lock(const std::string& path, std::string name);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        name_(std::move(other.name_)),
        advice_(other.advice_) {}
  ~File();

  FileStatus status() const;
  std::size_t size() const { return status().size; }
  /// Fills `bytes`, or as much as the file has left. Returns how much that is.
  std::size_t readSome(std::size_t offset, std::span<std::byte> bytes) const;
  void read(std::size_t offset, std::span<std::byte> bytes) const;
  void write(std::size_t offset, ByteView bytes);
  void append(ByteView bytes);
  /// Has the disk start on what is written so far, so that `sync` has less to wait for.
  void startSync();
  void sync();

 private:
  File(int descriptor, std::string name, std::string_view action, std::string_view advice);
  [[noreturn]] void failTo(std::string_view action) const;

  int descriptor_;
  std::string name_;
  std::string_view advice_;
  std::size_t appended_ = 0;
};

/// Makes a folder, with the access that `File::create` would give. False, with `errno` set, if it
/// cannot.
bool createFolder(const std::string& path, const std::string& like);

/// Waits until the folder's list of names is on disk, where the file system can do that.
void syncFolder(const std::string& path);

std::string readFile(const std::string& path);

/// A hash of a file's bytes.
std::uint64_t hashFile(const std::string& path);

/// Sixteen random hexadecimal digits.
std::string uniqueName();

}  // namespace iskra
