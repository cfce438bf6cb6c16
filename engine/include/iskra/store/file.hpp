#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "iskra/base/buffer.hpp"

namespace iskra {

/// An open file. Every failure throws an `Error` that names it.
class File {
 public:
  static File open(const std::string& path);
  /// Fails if `path` exists. Errors call the file `name`.
  static File create(const std::string& path, std::string name);
  /// A file without a name, so it is private and goes with the process, however that ends.
  static File scratch(const std::string& folder);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        name_(std::move(other.name_)),
        advice_(other.advice_) {}
  ~File();

  std::size_t size() const;
  /// Fills `bytes`, or as much as the file has left. Returns how much that is.
  std::size_t readSome(std::size_t offset, std::span<std::byte> bytes) const;
  void read(std::size_t offset, std::span<std::byte> bytes) const;
  void write(std::size_t offset, ByteView bytes);
  void append(ByteView bytes);
  void sync();

 private:
  File(int descriptor, std::string name, std::string_view action, std::string_view advice);
  [[noreturn]] void failTo(std::string_view action) const;

  int descriptor_;
  std::string name_;
  std::string_view advice_;
  std::size_t appended_ = 0;
};

std::string readFile(const std::string& path);

}  // namespace iskra
