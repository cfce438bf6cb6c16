#include "launch/attempt.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstring>

#include "iskra/base/error.hpp"
#include "launch/reports.hpp"

namespace iskra::launch {
namespace {

constexpr double kTick = 0.25;
/// For mpirun or srun to end the ranks, before it is killed itself.
constexpr double kGrace = 5;

class Watcher {
 public:
  Watcher(const Attempt& attempt, Signals& signals, OutputRelay& relay)
      : attempt_(attempt),
        signals_(signals),
        relay_(relay),
        reader_(attempt.run),
        ranks_(static_cast<std::size_t>(attempt.ranks)),
        starter_(attempt.command, {nothing_.get(), output_.writeEnd.get(), errors_.writeEnd.get()},
                 SIGTERM) {}

  Attempt::Outcome run() {
    while (!starter_.status() && clock_ < deadline_) {
      listen();
      if (isEnding()) continue;
      if (signals_.interrupt() == 0) checkSilence();
      if (signals_.interrupt() == 0 && silence_.empty()) continue;
      deadline_ = clock_ + kGrace;
      if (!signals_.isFromTerminal()) starter_.signal(SIGTERM);
    }
    // Not until the pipes close: ssh to a frozen host may hold them for long.
    while (relay()) {
    }
    if (!startFailure_.empty()) throw Error(startFailure_);
    return {ownStatus_, loss(), started_};
  }

 private:
  struct Rank {
    std::string host;
    double lastHeard = 0;
    bool ended = false;
  };

  bool isEnding() const { return deadline_ < HUGE_VAL; }

  /// Only time spent listening counts, not that stopped, or blocked by a slow reader of the output.
  void listen() {
    std::array<pollfd, 3> sources{{{output_.readEnd.get(), POLLIN, 0},
                                   {errors_.readEnd.get(), POLLIN, 0},
                                   {signals_.descriptor(), POLLIN, 0}}};
    const double start = monotonicSeconds();
    poll(sources.data(), sources.size(), static_cast<int>(1000 * kTick));
    if (started_ || !attempt_.queues || isEnding())
      clock_ += std::min(monotonicSeconds() - start, 2 * kTick);
    signals_.receive();
    relay();
  }

  /// False if there was nothing to pass on.
  bool relay() {
    const std::string output = output_.readEnd.read();
    const std::string errors = errors_.readEnd.read();
    std::vector<Report> reports;
    const std::string text = reader_.read(errors, reports);
    // What mpirun says of being told to stop is noise.
    if (!isEnding()) writeAll(STDERR_FILENO, text);
    relay_.pass(output);
    for (const Report& report : reports) take(report);
    return !output.empty() || !errors.empty();
  }

  void take(const Report& report) {
    if (report.rank < 0 || report.rank >= attempt_.ranks) return;
    started_ = true;
    lastReport_ = clock_;
    ranks_[static_cast<std::size_t>(report.rank)] = {report.host, clock_,
                                                     report.kind != Report::kAlive};
    if (report.kind == Report::kCannotStart && startFailure_.empty())
      startFailure_ = report.message;
    if (report.kind == Report::kExited && ownStatus_ == 0) ownStatus_ = report.number;
    if (report.kind == Report::kKilled && death_.empty()) {
      death_ = fmt::format("rank {} on host {} ended by signal {} ({})", report.rank,
                           printable(report.host), report.number, strsignal(report.number));
    }
  }

  void checkSilence() {
    if (clock_ < nextCheck_) return;
    nextCheck_ = clock_ + kTick;
    const auto quietest = std::ranges::min_element(
        ranks_, {}, [](const Rank& rank) { return std::pair(rank.ended, rank.lastHeard); });
    if (clock_ - (quietest->ended ? lastReport_ : quietest->lastHeard) <= attempt_.timeout) return;
    const std::string who = quietest->ended ? attempt_.command[0]
                                            : fmt::format("rank {}{}{}", quietest - ranks_.begin(),
                                                          quietest->host.empty() ? "" : " on host ",
                                                          printable(quietest->host));
    silence_ = fmt::format("{} has not answered for {:g} seconds", who, attempt_.timeout);
  }

  std::string loss() {
    if (!death_.empty()) return death_;
    if (!silence_.empty()) return silence_;
    if (ownStatus_ != 0 || starter_.status() == 0) return "";
    return fmt::format("{} lost touch with a rank or a host", attempt_.command[0]);
  }

  const Attempt& attempt_;
  Signals& signals_;
  OutputRelay& relay_;
  ReportReader reader_;
  std::vector<Rank> ranks_;
  double clock_ = 0;
  double lastReport_ = 0;
  double nextCheck_ = 0;
  double deadline_ = HUGE_VAL;
  bool started_ = false;
  int ownStatus_ = 0;
  std::string death_;
  std::string silence_;
  std::string startFailure_;
  Descriptor nothing_{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  Pipe output_ = Pipe::make();
  Pipe errors_ = Pipe::make();
  Process starter_;
};

}  // namespace

Attempt::Outcome Attempt::watch(Signals& signals, OutputRelay& output) const {
  return Watcher(*this, signals, output).run();
}

}  // namespace iskra::launch
