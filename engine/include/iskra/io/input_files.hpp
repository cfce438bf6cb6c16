#pragma once

#include "iskra/rdd/context.hpp"

namespace iskra::io {

struct InputFile {
  std::string path;
  std::uint64_t size = 0;
  /// A hash of the times of its last change.
  std::uint64_t version = 0;

  /// By the end of its name, as in Spark.
  Compression compression() const;

  static auto fields(auto& self) { return std::tie(self.path, self.size, self.version); }
};

/// Local: the files that a file, folder, pattern or comma-separated list names. In a folder or a
/// pattern, names that start with '_' or '.' are left out. Throws `Error` if there is none.
std::vector<InputFile> listFiles(const std::string& path);

/// Collective: the files that rank 0 lists. Throws `Error` unless every host has the same.
std::vector<InputFile> findInputs(const Context& context,
                                  FunctionRef<std::vector<InputFile>()> list);

/// Local: ties later checkpoints to the present state of files that will be read lazily.
void witnessInputs(const Context& context, const std::string& path);

/// Some bytes of one file. A compressed file is never cut.
struct FileRange {
  std::size_t file;
  std::uint64_t begin;
  std::uint64_t end;
};

struct SplitRules {
  /// Cut no file, as if all were compressed.
  bool wholeFiles = false;
  /// Unless a count is asked for, make no partition smaller than this.
  std::uint64_t smallestBytes = 1;
};

/// Files cut into partitions by their sizes alone.
struct FileSplits {
  /// `numPartitions` may be 0. Compressed files can leave fewer.
  FileSplits(const detail::Job& job, std::vector<InputFile> inputs, int numPartitions,
             SplitRules rules = {});

  std::vector<InputFile> files;
  std::vector<std::vector<FileRange>> partitions;
  detail::LayoutPtr layout;
};

/// A file's content from some offset on, decompressed if need be.
class ByteSource {
 public:
  /// `offset` must be 0 for a compressed file.
  static std::unique_ptr<ByteSource> open(const InputFile& file, std::uint64_t offset);

  virtual ~ByteSource() = default;

  /// Reads some bytes, or none at the end. Throws `Error` if the file is truncated or damaged.
  virtual std::size_t read(std::span<std::byte> buffer) = 0;
};

}  // namespace iskra::io
