#pragma once

#include <csignal>
#include <memory>

#include "launch/host_file.hpp"
#include "launch/process.hpp"

namespace iskra::launch {

/// The program that starts the ranks.
struct Starter {
  /// What to put before a program to run it. Empty for one rank on this host.
  Words words{};
  /// It passes this signal on to the ranks, and gives them time to end.
  int stopSignal = SIGTERM;
  /// Ranks may have to queue before any starts.
  bool queues = false;
  /// It is an mpirun that no other host needs to reach.
  bool localMpirun = false;
};

/// Some hosts, and the way to start ranks on them.
class Cluster {
 public:
  static std::unique_ptr<Cluster> thisHost();
  /// Through mpirun and ssh. Ranks on other hosts get the `variables` of this environment.
  static std::unique_ptr<Cluster> ofHosts(std::vector<Host> hosts, Words variables, double timeout);
  /// Through srun, on the nodes of the present allocation.
  static std::unique_ptr<Cluster> slurmAllocation();

  virtual ~Cluster() = default;

  /// The hosts that answer now, each with its slots. Warns of the others. Without `afterLoss`, it
  /// may trust what it was told.
  virtual std::vector<Host> survey(Signals& signals, bool afterLoss) = 0;
  virtual Starter starter(const std::vector<Host>& hosts, int ranks) = 0;
};

}  // namespace iskra::launch
