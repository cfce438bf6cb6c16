#include "iskra/detail/comm/placement.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace iskra {
namespace {

using enum Placement::Launcher;

bool isSet(const char* name) { return std::getenv(name) != nullptr; }

std::optional<int> number(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::optional(std::atoi(text)) : std::nullopt;
}

/// The tasks of an srun that is typed in such a shell inherit its variables, but have no terminal.
bool isInSlurmShell() {
  if (!isSet("SLURM_PTY_PORT")) return false;
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  return terminal >= 0 && close(terminal) == 0;
}

std::optional<Placement> ofMpirun() {
  const std::optional<int> ranks = number("OMPI_COMM_WORLD_SIZE");
  if (!ranks) return std::nullopt;
  return Placement{.launcher = kPmix,
                   .rank = number("OMPI_COMM_WORLD_RANK").value_or(0),
                   .ranks = *ranks,
                   .oneHost = number("OMPI_COMM_WORLD_LOCAL_SIZE") == ranks,
                   .firstOnHost = number("OMPI_COMM_WORLD_LOCAL_RANK") == 0};
}

/// MPICH and Intel MPI (both Hydra), MVAPICH, and Cray's PALS.
std::optional<Placement> ofAnotherMpi() {
  const auto foreign = [](const char* rank, const char* ranks) {
    return Placement{kForeign, number(rank).value_or(0), number(ranks).value_or(0)};
  };
  if (isSet("MPI_LOCALNRANKS")) return foreign("PMI_RANK", "PMI_SIZE");
  if (isSet("MV2_COMM_WORLD_SIZE")) return foreign("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE");
  if (isSet("PALS_RANKID") && !isSet("PMIX_RANK")) return foreign("PALS_RANKID", "PMI_SIZE");
  return std::nullopt;
}

/// Other launchers use srun to start their daemons, whose children then see that step's variables.
bool isSlurmTask() {
  const char* const job = std::getenv("PMIX_NAMESPACE");
  return isSet("SLURM_STEP_NUM_TASKS") &&
         (job == nullptr || std::string_view(job).starts_with("slurm"));
}

std::optional<Placement> ofSrun() {
  const int ranks = number("SLURM_STEP_NUM_TASKS").value_or(1);
  if (ranks == 1) return std::nullopt;
  return Placement{.launcher = isSet("PMIX_RANK")  ? kPmix
                               : isSet("PMI_RANK") ? kPmi
                                                   : kForeign,
                   .rank = number("SLURM_PROCID").value_or(0),
                   .ranks = ranks,
                   .oneHost = number("SLURM_STEP_NUM_NODES") == 1,
                   .firstOnHost = number("SLURM_LOCALID") == 0};
}

}  // namespace

// The innermost launcher decides, and Slurm is the outermost.
std::optional<Placement> Placement::fromEnvironment() {
  if (const auto placement = ofMpirun()) return placement;
  if (const auto placement = ofAnotherMpi()) return placement;
  if (isInSlurmShell()) return std::nullopt;
  if (isSlurmTask()) return ofSrun();
  if (const auto rank = number("PMIX_RANK")) return Placement{kPmix, *rank};
  if (const auto rank = number("PMI_RANK"))
    return Placement{kPmi, *rank, number("PMI_SIZE").value_or(0)};
  return std::nullopt;
}

}  // namespace iskra
