#pragma once

#include <memory>
#include <vector>
#include "iskra/base/error.hpp"
#include "iskra/detail/store/file.hpp"
#include "iskra/io/compression.hpp"

namespace iskra::io {

/// How a file's bytes become its content. `kArchive` is any of the rarer compressions.
enum class Packing : std::uint8_t { kPlain, kGzip, kZstd, kArchive };

struct InputFile {
  std::string path;
  std::uint64_t size = 0;
  /// As this host saw it when the job found it. Reading fails once it differs.
  std::optional<FileStatus> status{};
  Packing packing = Packing::kPlain;

  static auto fields(auto& self) {
    return std::tie(self.path, self.size, self.status, self.packing);
  }
};

/// By the end of a file's name, as in Spark.
Packing packingOf(std::string_view path);
/// For a file to be written, by the end of its name. Throws `Error` if that promises a format which
/// Iskra does not write.
Compression compressionFor(std::string_view path);

/// Local: the files that a file, folder, pattern or comma-separated list names, also those in
/// `key=value` folders below a folder. In a folder or a pattern, names that start with '_' or '.'
/// are left out. Throws `Error` if there is none.
std::vector<InputFile> listFiles(const std::string& path);

/// Local: as `listFiles`, but where a name tells no format, the first bytes do. Throws `Error` for
/// a format that is not text, such as a workbook.
std::vector<InputFile> listTextFiles(const std::string& path);

/// The parts of a comma-separated list of files, folders and patterns.
std::vector<std::string> splitPaths(const std::string& list);

/// A file's content from some offset on, decompressed if need be.
class ByteSource {
 public:
  /// `offset` must be 0 for a compressed file.
  static std::unique_ptr<ByteSource> open(const InputFile& file, std::uint64_t offset);

  virtual ~ByteSource() = default;

  /// Reads some bytes, or none at the end. Throws `Error` if the file is truncated or damaged, or
  /// has changed.
  virtual std::size_t read(std::span<std::byte> buffer) = 0;
};

}  // namespace iskra::io
