#pragma once

#include <string>

namespace iskra {

/// The Open MPI that this process has loaded, which need not be the one that it was built with.
struct MpiLibrary {
  /// MPI need not be running.
  static MpiLibrary loaded();

  /// Empty if it is not known.
  std::string path;
  int majorVersion = 0;
};

}  // namespace iskra
