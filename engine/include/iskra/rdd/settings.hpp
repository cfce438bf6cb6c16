#pragma once

#include <string>
#include <string_view>

#include "iskra/comm/communicator.hpp"

namespace iskra {

/// How a job uses its machines. No setting changes a result.
struct Settings {
  /// The memory budget of each rank, in bytes; 0 means a share of its machine. ISKRA_MEMORY.
  std::size_t memory = 0;
  /// Where data past the budget goes; empty means the temporary folder. ISKRA_SCRATCH.
  std::string scratch{};
  /// Where to write a trace of the job's stages, if anywhere. ISKRA_PROFILE.
  std::string profile{};

  /// Collective: rank 0's environment decides for all.
  static Settings fromEnvironment(Communicator& comm);
};

/// Reads a size such as "256M", "1.5 GB" or "65536". Throws `Error` if it is not one.
std::size_t parseMemorySize(std::string_view text);

}  // namespace iskra
