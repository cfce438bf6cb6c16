#include "launch/launch.hpp"

#include <unistd.h>

#include <filesystem>

#include "iskra/base/error.hpp"
#include "iskra/detail/store/checkpoint_folder.hpp"
#include "launch/attempt.hpp"
#include "launch/cluster.hpp"
#include "launch/keeper.hpp"

namespace iskra::launch {
namespace {

Words variableNames() {
  Words names;
  for (char** entry = environ; *entry != nullptr; ++entry)
    names.emplace_back(*entry, std::string_view(*entry).find('='));
  return names;
}

/// In a Slurm step, such as the shell of `srun --pty`, these describe that step's task. New ranks
/// would take them for their own.
void leaveSlurmStep() {
  if (variable("SLURM_STEP_NUM_TASKS").empty()) return;
  for (const std::string& name : variableNames()) {
    const bool isSetting = name.starts_with("PMIX_MCA_") || name.ends_with("PREFIX");
    if (((name.starts_with("PMI_") || name.starts_with("PMIX_")) && !isSetting) ||
        name.starts_with("SLURM_CPU_BIND") || name.starts_with("SLURM_PTY_") ||
        name == "SLURM_STEP_NUM_TASKS")
      unsetenv(name.c_str());
  }
}

/// Not the whole environment, whose secrets would cross the network in the clear.
Words variablesToSend(const Options& options) {
  Words names = options.variables;
  for (const std::string& name : names) {
    if (std::getenv(name.c_str()) == nullptr)
      fail("--env names {}, which is not set; export it first", inQuotes(name));
  }
  for (const std::string& name : variableNames()) {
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
  std::vector<Link> brokenLinks;
  for (int restarts = 0; signals.interrupt() == 0; ++restarts, output.restart()) {
    const int ranks = ranksOn(hosts, options.ranks, firstSlots);
    const Attempt attempt{cluster->starter(hosts, ranks),
                          keeperOf(options.command, options.timeout), ranks, run, options.timeout};
    Attempt::Outcome outcome = attempt.watch(signals, output);
    if (signals.interrupt() != 0) break;

    const bool failed = outcome.status != 0 || !outcome.loss.empty();
    if (failed && restarts < options.restarts) {
      std::ranges::copy(outcome.brokenLinks, std::back_inserter(brokenLinks));
      // MPI may report a host that has gone as an error of the ranks that remain.
      const std::size_t before =
          std::exchange(hosts, avoiding(brokenLinks, cluster->survey(signals, true))).size();
      if (hosts.size() < before && outcome.loss.empty()) outcome.loss = "a host was lost";
      if (!outcome.loss.empty() && !hosts.empty() && (outcome.started || hosts.size() < before)) {
        fmt::print(stderr, "warning: {}; starting again ({} of {})\n", outcome.loss, restarts + 1,
                   options.restarts);
        continue;
      }
    }
    output.finish();
    if (outcome.loss.empty()) {
      if (!outcome.crash.empty())
        fmt::print(stderr, "error: {}; that is a fault in the program\n", outcome.crash);
      return outcome.status;
    }
    if (!outcome.started)
      fail("{} started no rank; check its messages above, and that the hosts can reach each other",
           attempt.starterName());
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
  leaveSlurmStep();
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
