#include "launch/cluster.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <deque>

#include "iskra/base/error.hpp"
#include "launch/cores.hpp"
#include "launch/keeper.hpp"
#include "launch/open_mpi.hpp"

namespace iskra::launch {
namespace {

constexpr double kSecondsToAnswer = 10;

/// What each command printed, or nothing if it failed or took too long. Many run at once.
std::vector<std::optional<std::string>> ask(const std::vector<Words>& commands, Signals& signals) {
  constexpr std::size_t kAtOnce = 128;
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  std::vector<std::optional<std::string>> answers;
  while (answers.size() < commands.size()) {
    std::deque<Descriptor> outputs;
    std::deque<Process> running;
    for (std::size_t next = answers.size(); next < commands.size() && running.size() < kAtOnce;
         ++next) {
      const int output = outputs.emplace_back(memfd_create("answer", MFD_CLOEXEC)).get();
      running.emplace_back(commands[next],
                           Process::Streams{.input = nothing.get(), .output = output}, SIGKILL);
    }
    const double deadline = monotonicSeconds() + kSecondsToAnswer;
    for (std::size_t i = 0; i < running.size(); ++i) {
      while (!running[i].status() && monotonicSeconds() < deadline && signals.interrupt() == 0)
        signals.wait(0.1);
      lseek(outputs[i].get(), 0, SEEK_SET);
      answers.push_back(running[i].status() == 0 ? std::optional(outputs[i].read()) : std::nullopt);
    }
  }
  return answers;
}

/// The hosts that answer, where `commands` runs the surveyor on each.
std::vector<Host> answering(const std::vector<Host>& hosts, const std::vector<Words>& commands,
                            Signals& signals) {
  const auto answers = ask(commands, signals);
  std::vector<Host> found;
  for (std::size_t i = 0; i < hosts.size() && signals.interrupt() == 0; ++i) {
    // A login script may have printed before it.
    const Words words = wordsIn(answers[i].value_or(""));
    if (words.size() < 2) {
      fmt::print(stderr, "warning: host {} does not answer, and is left out\n", hosts[i].name);
      continue;
    }
    Host& host = found.emplace_back(hosts[i]);
    host.ownName = words[words.size() - 2];
    host.cores = std::atoi(words.back().c_str());
    if (host.cores == 0) {
      fail("host {} cannot run {}; install Iskra and its libraries there, at the same paths",
           host.name, printable(ownProgram()));
    }
    if (host.slots == 0) host.slots = host.cores;
  }
  return found;
}

std::string quotedForShell(const std::string& word) {
  return fmt::format("'{}'", boost::replace_all_copy(word, "'", "'\\''"));
}

bool isThisHost(const Host& host) {
  return host.name == "localhost" || host.name == "127.0.0.1" || host.name == ownHostName();
}

Starter startHere(int ranks) {
  if (ranks == 1) return {};
  if (ranks > ownCores()) shareCores();
  return {.words = mpirunHere(ranks), .localMpirun = true};
}

class ThisHost final : public Cluster {
  std::vector<Host> survey(Signals&, bool) override { return {{ownHostName(), ownCores()}}; }
  Starter starter(const std::vector<Host>&, int ranks) override { return startHere(ranks); }
};

class SshHosts final : public Cluster {
 public:
  SshHosts(std::vector<Host> hosts, Words variables, double timeout)
      : hosts_(std::move(hosts)),
        variables_(std::move(variables)),
        patience_(static_cast<int>(std::max(timeout, 10.0))) {
    // With these, ssh never prompts, and ends by itself when its link is broken.
    if (shell_.empty())
      shell_ = {"ssh", "-o", "BatchMode=yes", "-o",
                fmt::format("ServerAliveInterval={}", patience_)};
  }

 private:
  std::vector<Host> survey(Signals& signals, bool) override {
    std::string script = "env";
    if (const std::string libraries = variable("LD_LIBRARY_PATH"); !libraries.empty())
      script += " LD_LIBRARY_PATH=" + quotedForShell(libraries);
    for (const std::string& word : surveyor()) script += ' ' + quotedForShell(word);
    // A host that cannot run it still answers, with no cores.
    script += " || echo none 0";
    std::vector<Words> commands;
    commands.reserve(hosts_.size());
    for (const Host& host : hosts_)
      commands.push_back(isThisHost(host) ? surveyor() : shell_ + Words{host.name, script});
    return answering(hosts_, commands, signals);
  }

  Starter starter(const std::vector<Host>& hosts, int ranks) override {
    if (std::ranges::all_of(hosts, isThisHost)) return startHere(ranks);
    const int file = hostFile_.emplace(memfd_create("hosts", MFD_CLOEXEC)).get();
    std::int64_t usable = 0;
    for (const Host& host : hosts) {
      writeAll(file, fmt::format("{} slots={}\n", host.name, host.slots));
      usable += std::min(host.slots, host.cores);
    }
    if (ranks > usable) shareCores();
    Words words =
        mpirunOverSsh(ranks, fmt::format("/proc/{}/fd/{}", getpid(), file), shell_, patience_);
    for (const std::string& name : variables_) words.insert(words.end(), {"-x", name});
    return {words};
  }

  std::vector<Host> hosts_;
  Words variables_;
  int patience_;
  Words shell_ = chosenRemoteShell();
  std::optional<Descriptor> hostFile_;
};

class SlurmAllocation final : public Cluster {
  /// Slurm writes each node's tasks as in "8(x3),4".
  static std::vector<Host> nodes(Signals& signals) {
    const Words names = wordsIn(ask({{"scontrol", "show", "hostnames"}}, signals)[0].value_or(""));
    std::vector<Host> hosts;
    for (const std::string& group :
         wordsIn(boost::replace_all_copy(variable("SLURM_TASKS_PER_NODE"), ",", " "))) {
      const std::size_t times = group.find('x');
      for (int left = times == std::string::npos ? 1 : std::stoi(group.substr(times + 1));
           left > 0 && hosts.size() < names.size(); --left)
        hosts.push_back({names[hosts.size()], std::stoi(group)});
    }
    if (hosts.empty())
      fail("cannot list the nodes of Slurm job {}; run inside sbatch or salloc, or give --hostfile",
           variable("SLURM_JOB_ID"));
    return hosts;
  }

  std::vector<Host> survey(Signals& signals, bool afterLoss) override {
    std::vector<Host> hosts = nodes(signals);
    if (!afterLoss) return hosts;
    std::vector<Words> commands;
    commands.reserve(hosts.size());
    for (const Host& host : hosts) {
      commands.push_back(Words{"srun", "--mpi=none", "--overlap", "--export=ALL", "--nodes=1",
                               "--ntasks=1", "--nodelist=" + host.name} +
                         surveyor());
    }
    return answering(hosts, commands, signals);
  }

  Starter starter(const std::vector<Host>& hosts, int ranks) override {
    Words names;
    int slots = 0;
    for (const Host& host : hosts) {
      if (std::ssize(names) < ranks) names.push_back(host.name);
      slots += host.slots;
    }
    setenv("SLURM_MPI_TYPE", "pmix", /*replace=*/0);
    // The step of a lost attempt may hold its cores until Slurm gives up on the frozen node.
    Words words{"srun",
                "--kill-on-bad-exit",
                "--input=none",
                "--overlap",
                "--export=ALL",
                fmt::format("--ntasks={}", ranks),
                fmt::format("--nodes={}", names.size()),
                "--nodelist=" + boost::join(names, ",")};
    if (ranks > slots) {
      shareCores();
      words.emplace_back("--overcommit");
    }
    // On SIGTERM srun kills the ranks outright. With this option, it passes SIGINT on.
    words.emplace_back("--disable-status");
    return {.words = words, .stopSignal = SIGINT, .queues = true};
  }
};

}  // namespace

std::unique_ptr<Cluster> Cluster::thisHost() { return std::make_unique<ThisHost>(); }

std::unique_ptr<Cluster> Cluster::ofHosts(std::vector<Host> hosts, Words variables,
                                          double timeout) {
  return std::make_unique<SshHosts>(std::move(hosts), std::move(variables), timeout);
}

std::unique_ptr<Cluster> Cluster::slurmAllocation() { return std::make_unique<SlurmAllocation>(); }

}  // namespace iskra::launch
