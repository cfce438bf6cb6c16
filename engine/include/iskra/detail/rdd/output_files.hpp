#pragma once

#include "iskra/detail/io/byte_sink.hpp"
#include "iskra/detail/runtime/checkpoint.hpp"
#include "iskra/detail/store/atomic_output.hpp"
#include "iskra/rdd/context.hpp"

namespace iskra::io {

/// Collective: writes the file that `create` makes for each partition, and waits for the disk.
void writeParts(detail::Node& node, std::string_view action, Compression compression,
                FunctionRef<File(int partition)> create,
                FunctionRef<void(int partition, AnyStream, ByteSink&)> write);

/// Writing one of a job's outputs. With checkpoints, a job that starts again recognises what it has
/// written already, and leaves it.
class OutputStep {
 public:
  /// Collective.
  OutputStep(Context context, std::string target);

  bool isDone() const { return isDone_; }
  /// Rank 0 calls this once.
  const AtomicOutput& start() { return output_.emplace(target_); }
  /// Collective. Rank 0 calls `finish` first.
  void publish(FunctionRef<void()> finish);

 private:
  Context context_;
  std::string target_;
  detail::Checkpoint checkpoint_;
  bool isDone_ = false;
  std::optional<AtomicOutput> output_;
};

/// The file that marks a finished folder.
inline constexpr std::string_view kSuccessFile = "_SUCCESS";

/// Collective: writes a folder with a file for each partition, named with `extension`, and then a
/// success file that holds `manifest()`. The folder appears complete or not at all.
void writeFolder(detail::Node& node, const std::string& folder, const SaveOptions& options,
                 std::string_view extension, FunctionRef<std::string()> manifest,
                 FunctionRef<void(AnyStream, ByteSink&)> writePartition);

}  // namespace iskra::io
