#include "launch/cluster.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <deque>
#include <sstream>

#include "iskra/base/error.hpp"

namespace iskra::launch {
namespace {

constexpr double kSecondsToAnswer = 10;

Words wordsIn(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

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

void warnOfSilence(const Host& host) {
  fmt::print(stderr, "warning: host {} does not answer, and is left out\n", host.name);
}

// Unbound, so that two jobs on a host do not share one core.
Words mpirun(int ranks) {
  return {
      "mpirun", "--quiet", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--stdin",
      "none",   "-np",     std::to_string(ranks)};
}

class ThisHost final : public Cluster {
  std::vector<Host> survey(Signals&, bool) override { return {{ownHostName(), ownCores()}}; }

  Words starter(const std::vector<Host>&, int ranks) override {
    // mpirun counts the machine's cores, and not those that this process may use.
    if (ranks > ownCores()) setenv("OMPI_MCA_mpi_yield_when_idle", "1", /*replace=*/0);
    return mpirun(ranks);
  }
};

class SshHosts final : public Cluster {
 public:
  SshHosts(std::vector<Host> hosts, Words variables, double timeout)
      : hosts_(std::move(hosts)),
        variables_(std::move(variables)),
        shell_(wordsIn(variable("OMPI_MCA_plm_rsh_agent"))) {
    // With these, ssh never prompts, and what is left on either side of a broken link ends by
    // itself.
    const std::string patience = fmt::format("{:.0f}", std::max(timeout, 10.0));
    if (shell_.empty()) {
      shell_ = {"ssh", "-o", "BatchMode=yes", "-o", "ServerAliveInterval=" + patience};
      setenv("OMPI_MCA_plm_rsh_agent", boost::join(shell_, " ").c_str(), /*replace=*/1);
    }
    setenv("OMPI_MCA_oob_tcp_keepalive_time", patience.c_str(), /*replace=*/0);
    setenv("OMPI_MCA_oob_tcp_keepalive_intvl", "5", /*replace=*/0);
    setenv("OMPI_MCA_oob_tcp_keepalive_probes", "3", /*replace=*/0);
  }

 private:
  std::vector<Host> survey(Signals& signals, bool) override {
    const std::string script = fmt::format("test -x '{}' && nproc || echo 0",
                                           boost::replace_all_copy(ownProgram(), "'", "'\\''"));
    std::vector<Words> commands;
    commands.reserve(hosts_.size());
    for (const Host& host : hosts_) {
      const bool isLocal =
          host.name == "localhost" || host.name == "127.0.0.1" || host.name == ownHostName();
      commands.push_back(isLocal ? Words{"nproc"} : shell_ + Words{host.name, script});
    }
    const auto answers = ask(commands, signals);
    std::vector<Host> answering;
    for (std::size_t i = 0; i < hosts_.size() && signals.interrupt() == 0; ++i) {
      // A login script may have printed before it.
      const Words words = wordsIn(answers[i].value_or(""));
      if (words.empty()) {
        warnOfSilence(hosts_[i]);
        continue;
      }
      const int cores = std::atoi(words.back().c_str());
      if (cores == 0)
        fail("host {} has no {}; install Iskra there, at the same path", hosts_[i].name,
             printable(ownProgram()));
      answering.push_back({hosts_[i].name, hosts_[i].slots > 0 ? hosts_[i].slots : cores});
    }
    return answering;
  }

  Words starter(const std::vector<Host>& hosts, int ranks) override {
    const int file = hostFile_.emplace(memfd_create("hosts", MFD_CLOEXEC)).get();
    for (const Host& host : hosts)
      writeAll(file, fmt::format("{} slots={}\n", host.name, host.slots));
    Words words = mpirun(ranks) + Words{"--map-by", "node", "--hostfile",
                                        fmt::format("/proc/{}/fd/{}", getpid(), file)};
    for (const std::string& name : variables_) words.insert(words.end(), {"-x", name});
    return words;
  }

  std::vector<Host> hosts_;
  Words variables_;
  Words shell_;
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
    for (const Host& host : hosts)
      commands.push_back({"srun", "--mpi=none", "--overlap", "--nodes=1", "--ntasks=1",
                          "--nodelist=" + host.name, "true"});
    const auto answers = ask(commands, signals);
    std::vector<Host> answering;
    for (std::size_t i = 0; i < hosts.size(); ++i)
      answers[i] ? answering.push_back(hosts[i]) : warnOfSilence(hosts[i]);
    return answering;
  }

  Words starter(const std::vector<Host>& hosts, int ranks) override {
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
    if (ranks <= slots) return words;
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", /*replace=*/0);
    return words + Words{"--overcommit"};
  }

  bool queues() const override { return true; }
};

}  // namespace

std::unique_ptr<Cluster> Cluster::thisHost() { return std::make_unique<ThisHost>(); }

std::unique_ptr<Cluster> Cluster::ofHosts(std::vector<Host> hosts, Words variables,
                                          double timeout) {
  return std::make_unique<SshHosts>(std::move(hosts), std::move(variables), timeout);
}

std::unique_ptr<Cluster> Cluster::slurmAllocation() { return std::make_unique<SlurmAllocation>(); }

int ownCores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

}  // namespace iskra::launch
