#pragma once

#include "launch/process.hpp"

namespace iskra::launch {

/// The exit status after a loss that no restart was left for: worth trying again later.
inline constexpr int kLostStatus = 75;

struct Options {
  Words command;
  /// 0 for every slot.
  int ranks = 0;
  /// If empty: the Slurm allocation that this process is in, if `useSlurm`, or else this host.
  std::string hostFile{};
  bool useSlurm = false;
  std::string checkpoints = variable("ISKRA_CHECKPOINTS");
  int restarts = 0;
  double timeout = 30;
  /// Variables for ranks on other hosts, beyond Iskra's own and the search paths.
  Words variables{};
};

/// Runs a program on many ranks, and again after a rank or host is lost. Returns its exit status.
int launch(const Options& options);

}  // namespace iskra::launch
