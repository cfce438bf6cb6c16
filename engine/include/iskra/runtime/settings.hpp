#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "iskra/comm/communicator.hpp"

namespace iskra {

/// How a job uses its machines. No setting changes a value.
struct Settings {
  /// The memory budget of each rank, in bytes; 0 means a share of its machine. ISKRA_MEMORY.
  std::size_t memory = 0;
  /// Where data past the budget goes; empty means the temporary folder. ISKRA_SCRATCH.
  std::string scratch{};
  /// Where to write a trace of the job's stages, if anywhere. ISKRA_PROFILE.
  std::string profile{};
  /// Where checkpoints go, if anywhere. ISKRA_CHECKPOINTS.
  std::string checkpoints{};
  /// Seconds between automatic checkpoints. By default 5, or more where saving would otherwise take
  /// over 2% of the time. ISKRA_CHECKPOINT_INTERVAL.
  std::optional<double> checkpointInterval{};
  /// The name that `iskra run` gives all its attempts at a job. ISKRA_RUN.
  std::string run{};
  /// Whether DataFrames use their rules and short cuts. ISKRA_OPTIMIZE=0 turns them off, to tell
  /// whether one is at fault. Only the order of rows that were not sorted can change.
  bool optimize = true;

  /// Collective: rank 0's environment decides for all.
  static Settings fromEnvironment(Communicator& comm);
};

/// Reads a size such as "256M", "1.5 GB" or "65536". Throws `Error` if it is not one.
std::size_t parseMemorySize(std::string_view text);

}  // namespace iskra
