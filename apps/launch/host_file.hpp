#pragma once

#include <string>
#include <vector>

namespace iskra::launch {

inline constexpr int kMostRanks = 1 << 16;

struct Host {
  std::string name;
  /// How many ranks it should run; 0 for as many as it has cores.
  int slots = 0;
  /// What it calls itself, and the cores that a job may use there, once it has been asked.
  std::string ownName{};
  int cores = 0;
};

/// Lines of `NAME`, `NAME slots=N` or `NAME:N`, and comments from `#` on. A name that is repeated
/// gains a slot each time. Throws an `Error` that names the line of anything else.
std::vector<Host> readHostFile(const std::string& path);

}  // namespace iskra::launch
