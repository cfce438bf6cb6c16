#include "iskra/detail/store/memory_limits.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "iskra/detail/store/file.hpp"

namespace iskra {
namespace {

constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

/// Containers on one machine have host names of their own, but one kernel.
std::string machineId() {
  std::string id;
  if (std::ifstream("/proc/sys/kernel/random/boot_id") >> id) return id;
  return std::to_string(gethostid());
}

// Past memory.high a process is not killed, but slowed almost to a stop.
std::size_t limitOf(const std::filesystem::path& group) {
  std::size_t least = kUnlimited;
  for (const char* setting : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    if (std::size_t bytes = 0; std::ifstream(group / setting) >> bytes)
      least = std::min(least, bytes);
  }
  return least;
}

/// `ulimit -v` and `ulimit -d`, less what libraries and MPI have mapped already.
void addProcessLimits(std::vector<MemoryLimit>& limits) {
  for (const auto& [resource, field] :
       {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != field;) {
    }
    std::size_t kibibytes = 0;
    status >> kibibytes;
    limits.push_back(
        {"", limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, 1024 * kibibytes)});
  }
}

}  // namespace

std::vector<MemoryLimit> memoryLimits(const std::vector<std::filesystem::path>& groups) {
  const std::string machine = machineId();
  std::vector<MemoryLimit> limits{
      {machine, static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))}};
  for (const std::filesystem::path& group : groups) {
    // Each container sees its own group as the root, but the inode is the same from everywhere.
    const auto status = FileStatus::of(group);
    if (const std::size_t bytes = limitOf(group); status && bytes != kUnlimited)
      limits.push_back({fmt::format("{} {}", machine, status->inode), bytes});
  }
  addProcessLimits(limits);
  return limits;
}

std::size_t memoryShare(std::span<const MemoryLimit> own, std::span<const MemoryLimit> all) {
  std::size_t least = kUnlimited;
  for (const auto& [scope, bytes] : own) {
    const auto ranks = scope.empty() ? 1 : std::ranges::count(all, scope, &MemoryLimit::scope);
    least = std::min(least, bytes / static_cast<std::size_t>(ranks));
  }
  return least;
}

}  // namespace iskra
