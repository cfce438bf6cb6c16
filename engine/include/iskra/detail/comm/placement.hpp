#pragma once

#include <optional>

namespace iskra {

/// Where a launcher, such as mpirun or srun, says that it has put this process.
struct Placement {
  enum class Launcher {
    /// Open MPI's own, or another that speaks PMIx.
    kPmix,
    /// Speaks the older PMI, as only some builds of Open MPI do.
    kPmi,
    /// Another MPI's, or srun with no MPI plugin.
    kForeign,
  };

  /// Nothing for a process that was started as from a shell. That includes a Slurm step of one
  /// task, and the shell of `srun --pty`.
  static std::optional<Placement> fromEnvironment();

  Launcher launcher;
  int rank = 0;
  /// 0 if the launcher does not say.
  int ranks = 0;
  /// These two are false if it does not say.
  bool oneHost = false;
  bool firstOnHost = false;
};

}  // namespace iskra
