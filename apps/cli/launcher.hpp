#pragma once

#include "input.hpp"

namespace iskra::cli {

/// This process's rank if a launcher such as mpirun started it.
std::optional<int> launchedRank();

/// Starts the same command again under mpirun, in place of this process, if it should have more
/// than one rank. Returns otherwise.
void relaunchIfLarge(const Input& input, std::uint64_t bytesPerRank, char** argv);

/// Since the first call, in this process or the one that it took the place of.
double secondsSinceStart();

/// The arguments after the name of the program, also after a relaunch.
Names commandLine(int argc, char** argv);

}  // namespace iskra::cli
