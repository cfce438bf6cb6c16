#pragma once

#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "iskra/detail/base/cgroup.hpp"

namespace iskra {

/// A bound on the memory of some processes: those of a machine or a control group, or one alone.
struct MemoryLimit {
  /// The same in every process that it binds, whatever container that is in. Empty for one alone.
  std::string scope;
  std::size_t bytes = 0;

  static auto fields(auto& self) { return std::tie(self.scope, self.bytes); }
};

/// All that bind this process, which is in the control groups with the folders `groups`.
std::vector<MemoryLimit> memoryLimits(
    const std::vector<std::filesystem::path>& groups = cgroupFolders("memory"));

/// The most that a rank with the limits `own` may take, if each is shared evenly among the ranks
/// that it binds. `all` is the limits of every rank, with its own.
std::size_t memoryShare(std::span<const MemoryLimit> own, std::span<const MemoryLimit> all);

}  // namespace iskra
