#pragma once

#include "iskra/rdd/context.hpp"

namespace iskra::io {

/// A file being written, compressed if need be.
class ByteSink {
 public:
  static std::unique_ptr<ByteSink> into(File file, Compression compression);

  virtual ~ByteSink() = default;
  virtual void write(ByteView bytes) = 0;
  /// Writes what is left and waits for the disk.
  virtual void finish() = 0;
};

/// The file that marks a finished folder.
inline constexpr std::string_view kSuccessFile = "_SUCCESS";

/// Collective: writes a folder with a file for each partition, named with `extension`, and then a
/// success file that holds `manifest()`. The folder appears complete or not at all.
void writeFolder(detail::Node& node, const std::string& folder, const SaveOptions& options,
                 std::string_view extension, FunctionRef<std::string()> manifest,
                 FunctionRef<void(AnyStream, ByteSink&)> writePartition);

}  // namespace iskra::io
