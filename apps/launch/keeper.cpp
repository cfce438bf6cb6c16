#include "launch/keeper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "iskra/base/error.hpp"
#include "iskra/detail/comm/placement.hpp"
#include "launch/cores.hpp"
#include "launch/links.hpp"
#include "launch/reports.hpp"

namespace iskra::launch {
namespace {

/// Before each of the user's words, since mpirun would take a colon, and some options, for its own.
constexpr char kGuard = '+';

constexpr std::string_view kSurvey = "survey";
constexpr double kReportsPerTimeout = 6;

class Keeper {
 public:
  explicit Keeper(double timeout) : timeout_(timeout) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    // One keeper watches for all of its host, which have the same parent.
    if (!placement_ || placement_->oneHost || !placement_->firstOnHost) return;
    links_.emplace(getppid());
    for (const std::string& address : ownAddresses())
      send({.kind = Report::kAddress, .message = address});
  }

  /// Returns the status to exit with.
  int keep(const std::string& folder, const Words& command) {
    const int status = run(folder, command);
    if (placement_ && (status != 0 || signals_.interrupt() != 0))
      std::this_thread::sleep_for(std::chrono::duration<double>(kKeeperLinger));
    if (signals_.interrupt() != 0) Signals::endBy(signals_.interrupt());
    return status;
  }

 private:
  int run(const std::string& folder, const Words& command) {
    try {
      if (chdir(folder.c_str()) != 0) {
        fail(
            "cannot enter the working folder {} on host {}: {}; start the job in a folder that all "
            "hosts have",
            printable(folder), ownHostName(), std::strerror(errno));
      }
      Process program(command, {}, SIGKILL);
      return watch(program);
    } catch (const Error& error) {
      send({.kind = Report::kCannotStart, .message = error.what()});
      return 1;
    }
  }

  int watch(Process& program) {
    bool forwarded = false;
    for (; !program.status(); signals_.wait(timeout_ / kReportsPerTimeout)) {
      if (signals_.interrupt() != 0 && !std::exchange(forwarded, true)) forwardSignal(program);
      if (!program.isStopped()) send({Report::kAlive});
      for (const std::string& peer : links_ ? links_->silentPeers(timeout_) : Words())
        send({.kind = Report::kSilentPeer, .message = peer});
    }
    const int status = *program.status();
    const bool killed = WIFSIGNALED(status);
    const int number = killed ? WTERMSIG(status) : WEXITSTATUS(status);
    // When the whole job is being ended, how this rank went is no news.
    signals_.receive();
    if (signals_.interrupt() == 0)
      send({.kind = killed ? Report::kKilled : Report::kExited, .number = number});
    return killed ? 128 + number : number;
  }

  /// Also to what the program has started, since it may be a script that passes nothing on.
  void forwardSignal(const Process& program) const {
    if (signals_.isFromTerminal()) return;
    std::vector<pid_t> family = descendantsOf(program.id());
    family.push_back(program.id());
    for (const pid_t process : family) {
      kill(process, signals_.interrupt());
      kill(process, SIGCONT);
    }
  }

  void send(Report report) const {
    report.rank = placement_ ? placement_->rank : 0;
    report.host = ownHostName();
    writeAll(STDERR_FILENO, report.encode(variable("ISKRA_RUN")));
  }

  double timeout_;
  std::optional<Placement> placement_ = Placement::fromEnvironment();
  Signals signals_;
  std::optional<LinkWatch> links_;
};

}  // namespace

Words keeperOf(const Words& command, double timeout) {
  Words words{ownProgram(), std::string(kKeeperCommand), fmt::format("{}{}", kGuard, timeout),
              kGuard + std::filesystem::current_path().native()};
  for (const std::string& word : command) words.push_back(kGuard + word);
  return words;
}

Words surveyor() { return {ownProgram(), std::string(kKeeperCommand), std::string(kSurvey)}; }

int keepRank(Words arguments) {
  if (arguments.size() == 1 && arguments[0] == kSurvey) {
    fmt::print("\n{} {}\n", ownHostName(), ownCores());
    return 0;
  }
  if (arguments.size() < 3) fail("{} is only for the use of 'iskra run'", kKeeperCommand);
  for (std::string& word : arguments) word.erase(0, 1);
  return Keeper(std::stod(arguments[0]))
      .keep(arguments[1], {arguments.begin() + 2, arguments.end()});
}

std::optional<int> launchedRank() {
  const std::optional<Placement> placement = Placement::fromEnvironment();
  return placement ? std::optional(placement->rank) : std::nullopt;
}

}  // namespace iskra::launch
