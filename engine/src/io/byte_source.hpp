#pragma once

#include "iskra/detail/io/input_files.hpp"

/// What the kinds of `ByteSource` share.
namespace iskra::io {

/// A file's own bytes.
class PlainSource final : public ByteSource {
 public:
  PlainSource(const InputFile& input, std::uint64_t offset)
      : input_(input), file_(File::open(input.path)), offset_(offset) {}

  std::size_t read(std::span<std::byte> buffer) override;

  const std::string& path() const { return input_.path; }
  std::uint64_t size() const { return input_.size; }
  std::uint64_t offset() const { return offset_; }
  void seek(std::uint64_t offset) { offset_ = offset; }

 private:
  InputFile input_;
  File file_;
  std::uint64_t offset_;
};

/// The one file inside a zip, 7z or tar archive, or the content of a bzip2, xz or lz4 file.
std::unique_ptr<ByteSource> openArchive(const InputFile& file);

/// Throws `Error` unless the file is as the job found it.
void checkUnchanged(const InputFile& file, const std::optional<FileStatus>& now);

/// `reason` may be null.
[[noreturn]] void failToDecompress(const std::string& path, const char* reason);

}  // namespace iskra::io
