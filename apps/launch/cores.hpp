#pragma once

namespace iskra::launch {

/// The cores that this process may use: those of its affinity mask, or fewer if its cgroup has a
/// CPU quota, which is rounded up.
int ownCores();

}  // namespace iskra::launch
