#pragma once

#include "launch/process.hpp"

/// mpirun and srun start a keeper for each rank, and the keeper starts the program. It reports for
/// as long as its host runs and the program is not stopped, however busy that is, and says how it
/// ended.
namespace iskra::launch {

inline constexpr std::string_view kKeeperCommand = "keep-rank";

/// After a failure or a signal, a keeper stays for this many seconds, because mpirun and srun kill
/// the other ranks as soon as it goes. The launcher asks them to end meanwhile.
inline constexpr double kKeeperLinger = 0.5;

/// The command line of a keeper that runs `command` in the present working folder, and reports
/// several times in `timeout` seconds.
Words keeperOf(const Words& command, double timeout);

/// The command line of a keeper that only prints its host's name and cores.
Words surveyor();

/// The keeper's `main`, given what follows `kKeeperCommand`.
int keepRank(Words arguments);

/// This process's rank if a launcher such as mpirun started it.
std::optional<int> launchedRank();

}  // namespace iskra::launch
