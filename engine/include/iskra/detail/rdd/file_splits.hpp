#pragma once

#include "iskra/detail/io/input_files.hpp"
#include "iskra/rdd/context.hpp"

/// Input files as the partitions of a job.
namespace iskra::io {

/// Collective: the files that rank 0 lists. Throws `Error` unless every host has the same.
std::vector<InputFile> findInputs(const Context& context,
                                  FunctionRef<std::vector<InputFile>()> list);

/// Local: ties later checkpoints to the present state of files that will be read lazily.
void recordInputFiles(const Context& context, const std::string& path);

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

}  // namespace iskra::io
