#pragma once

#include "launch/process.hpp"

/// How to drive the mpirun of Open MPI 4.1 and of 5.0. Settings go in this process's environment
/// under both versions' names, since each ignores the other's, and those of the user stay.
namespace iskra::launch {

/// The start of a command that runs `ranks` processes on this host.
Words mpirunHere(int ranks);

/// The same for the hosts in a file, which it reaches with `shell`. What is left on either side of
/// a broken link ends by itself, some time after `patience` seconds.
Words mpirunOverSsh(int ranks, const std::string& hostFile, const Words& shell, int patience);

/// The command that the user has told Open MPI to use in place of ssh, or nothing.
Words chosenRemoteShell();

/// For ranks that outnumber their cores, which Open MPI cannot always tell.
void shareCores();

/// Has a running mpirun's ports take connections from this host only. They are for daemons on other
/// hosts, and no setting closes them. Does nothing before Linux 5.7, or where ptrace is forbidden.
void confineToLoopback(pid_t mpirun);

}  // namespace iskra::launch
