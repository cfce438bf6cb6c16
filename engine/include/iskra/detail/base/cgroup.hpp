#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace iskra {

/// The folders whose settings for a controller, such as "cpu", bind this process: those of its
/// cgroup and of all that enclose it, in version 1 and 2. Some may not exist.
std::vector<std::filesystem::path> cgroupFolders(std::string_view controller);

}  // namespace iskra
