#include "launch/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>

#include "iskra/detail/base/cgroup.hpp"

namespace iskra::launch {

int ownCores() {
  // One set has room for only 1024 cores.
  std::array<cpu_set_t, 16> mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  std::int64_t cores = CPU_COUNT_S(sizeof mask, mask.data());
  for (const std::filesystem::path& group : cgroupFolders("cpu")) {
    // With no quota, version 2 writes "max" and version 1 writes -1.
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

}  // namespace iskra::launch
