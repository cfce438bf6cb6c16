#include "launch/launch.hpp"

#include <unistd.h>

#include <filesystem>

#include "iskra/base/error.hpp"
#include "iskra/store/checkpoint_folder.hpp"
#include "launch/attempt.hpp"
#include "launch/cluster.hpp"
#include "launch/keeper.hpp"

namespace iskra::launch {
namespace {

constexpr double kReportsPerTimeout = 6;

/// Not the whole environment, whose secrets would cross the network in the clear.
Words variablesToSend(const Options& options) {
  Words names = options.variables;
  for (const std::string& name : names) {
    if (std::getenv(name.c_str()) == nullptr)
      fail("--env names {}, which is not set; export it first", inQuotes(name));
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::string_view(*entry).find('='));
    if (name.starts_with("ISKRA_") || name == "PATH" || name == "LD_LIBRARY_PATH")
      names.push_back(name);
  }
  return names;
}

std::unique_ptr<Cluster> clusterFor(const Options& options) {
  if (!options.hostFile.empty())
    return Cluster::ofHosts(readHostFile(options.hostFile), variablesToSend(options),
                            options.timeout);
  return options.useSlurm && !variable("SLURM_JOB_ID").empty() ? Cluster::slurmAllocation()
                                                               : Cluster::thisHost();
}

std::int64_t slotsOf(const std::vector<Host>& hosts) {
  std::int64_t slots = 0;
  for (const Host& host : hosts) slots += host.slots;
  return slots;
}

/// The hosts that are left take no more ranks than they have slots, or than they had before.
int ranksOn(const std::vector<Host>& hosts, int wanted, std::int64_t firstSlots) {
  const std::int64_t slots = slotsOf(hosts);
  return static_cast<int>(
      wanted == 0 ? std::min<std::int64_t>(slots, kMostRanks)
                  : std::min<std::int64_t>(wanted, std::max(slots, wanted * slots / firstSlots)));
}

int supervise(const Options& options, const std::string& run, Signals& signals) {
  const std::unique_ptr<Cluster> cluster = clusterFor(options);
  OutputRelay output(options.restarts > 0);
  std::vector<Host> hosts = cluster->survey(signals, false);
  const std::int64_t firstSlots = slotsOf(hosts);
  if (hosts.empty() && signals.interrupt() == 0)
    fail(
        "none of the hosts answers; check their names, and that ssh reaches them without a "
        "password");
  for (int restarts = 0; signals.interrupt() == 0; ++restarts, output.restart()) {
    const int ranks = ranksOn(hosts, options.ranks, firstSlots);
    Attempt attempt{cluster->starter(hosts, ranks), ranks, run, options.timeout, cluster->queues()};
    std::ranges::move(keeperOf(options.command, options.timeout / kReportsPerTimeout),
                      std::back_inserter(attempt.command));
    Attempt::Outcome outcome = attempt.watch(signals, output);
    if (signals.interrupt() != 0) break;

    const bool failed = outcome.status != 0 || !outcome.loss.empty();
    if (failed && restarts < options.restarts) {
      // MPI may report a host that has gone as an error of the ranks that remain.
      const std::size_t before = std::exchange(hosts, cluster->survey(signals, true)).size();
      if (hosts.size() < before && outcome.loss.empty()) outcome.loss = "a host was lost";
      if (!outcome.loss.empty() && !hosts.empty() && (outcome.started || hosts.size() < before)) {
        fmt::print(stderr, "warning: {}; starting again ({} of {})\n", outcome.loss, restarts + 1,
                   options.restarts);
        continue;
      }
    }
    output.finish();
    if (outcome.loss.empty()) return outcome.status;
    if (!outcome.started)
      fail("{} started no rank; check its messages above, and that the hosts can reach each other",
           attempt.command[0]);
    fmt::print(stderr, "error: {}; {}\n", outcome.loss,
               options.checkpoints.empty()
                   ? "to have a job resume after that, start it with 'iskra run --checkpoints DIR'"
                   : "run the same command again to resume");
    return kLostStatus;
  }
  return 1;
}

}  // namespace

int launch(const Options& options) {
  const std::string run = uniqueName();
  setenv("ISKRA_RUN", run.c_str(), /*replace=*/1);
  if (!options.checkpoints.empty())
    setenv("ISKRA_CHECKPOINTS", options.checkpoints.c_str(), /*replace=*/1);
  if (isatty(STDERR_FILENO) != 0) setenv("ISKRA_TERMINAL", "1", /*replace=*/1);
  Signals signals;
  const int status = supervise(options, run, signals);
  if (signals.interrupt() != 0) Signals::endBy(signals.interrupt());
  if (status == 0 && !options.checkpoints.empty())
    CheckpointFolder::release(options.checkpoints, run);
  return status;
}

}  // namespace iskra::launch
