#include "launch/keeper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "iskra/base/error.hpp"
#include "launch/reports.hpp"

namespace iskra::launch {
namespace {

/// Before each of the user's words, since mpirun would take a colon, and some options, for its own.
constexpr char kGuard = '+';

int watch(Process& program, Signals& signals, double interval, const auto& send) {
  bool forwarded = false;
  for (; !program.status(); signals.wait(interval)) {
    if (signals.interrupt() != 0 && !std::exchange(forwarded, true))
      program.signal(signals.interrupt());
    if (!program.isStopped()) send({Report::kAlive});
  }
  // When the whole job is being ended, how this rank went is no news.
  signals.receive();
  if (signals.interrupt() != 0) Signals::endBy(signals.interrupt());
  const int status = *program.status();
  const bool killed = WIFSIGNALED(status);
  const int number = killed ? WTERMSIG(status) : WEXITSTATUS(status);
  send({.kind = killed ? Report::kKilled : Report::kExited, .number = number});
  return killed ? 128 + number : number;
}

}  // namespace

Words keeperOf(const Words& command, double secondsBetweenReports) {
  Words words{ownProgram(), std::string(kKeeperCommand),
              fmt::format("{}{}", kGuard, secondsBetweenReports),
              kGuard + std::filesystem::current_path().native()};
  for (const std::string& word : command) words.push_back(kGuard + word);
  return words;
}

int keepRank(Words arguments) {
  if (arguments.size() < 3) fail("{} is only for the use of 'iskra run'", kKeeperCommand);
  for (std::string& word : arguments) word.erase(0, 1);
  const auto send = [rank = launchedRank().value_or(0), host = ownHostName(),
                     run = variable("ISKRA_RUN")](Report report) {
    report.rank = rank;
    report.host = host;
    writeAll(STDERR_FILENO, report.encode(run));
  };
  Signals signals;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  try {
    if (chdir(arguments[1].c_str()) != 0) {
      fail(
          "cannot enter the working folder {} on host {}: {}; start the job in a folder that all "
          "hosts have",
          printable(arguments[1]), ownHostName(), std::strerror(errno));
    }
    Process program({arguments.begin() + 2, arguments.end()}, {}, SIGKILL);
    return watch(program, signals, std::stod(arguments[0]), send);
  } catch (const Error& error) {
    send({.kind = Report::kCannotStart, .message = error.what()});
    return 1;
  }
}

std::optional<int> launchedRank() {
  for (const char* name : {"PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = std::getenv(name)) return std::atoi(rank);
  }
  return std::nullopt;
}

}  // namespace iskra::launch
