#include "iskra/detail/base/cgroup.hpp"

#include <fmt/format.h>

#include <fstream>
#include <string>

namespace iskra {
namespace fs = std::filesystem;

std::vector<fs::path> cgroupFolders(std::string_view controller) {
  std::vector<fs::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  // Each line is "id:controllers:path". Version 2 names no controllers.
  for (std::string id, names, path; std::getline(groups, id, ':') &&
                                    std::getline(groups, names, ':') &&
                                    std::getline(groups, path);) {
    const bool unified = names.empty();
    if (!unified &&
        fmt::format(",{},", names).find(fmt::format(",{},", controller)) == std::string::npos)
      continue;
    const fs::path root = fs::path("/sys/fs/cgroup") / (unified ? "" : controller);
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      folders.push_back(root / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

}  // namespace iskra
