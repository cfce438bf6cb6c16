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
#include <filesystem>

#include "iskra/base/error.hpp"
#include "launch/keeper.hpp"
#include "launch/open_mpi.hpp"
#include "launch/reports.hpp"

namespace iskra::launch {
namespace {

constexpr double kTick = 0.1;
/// For mpirun or srun to end the ranks, before it is killed itself.
constexpr double kGrace = 5;

/// A program brings these on itself, and would again. Others come from outside, as from a kernel
/// that is short of memory.
bool isCrash(int signal) {
  constexpr std::array kOwn{SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,
                            SIGTRAP, SIGSYS,  SIGPIPE, SIGXCPU, SIGXFSZ};
  return std::ranges::count(kOwn, signal) > 0;
}

class Watcher {
 public:
  Watcher(const Attempt& attempt, Signals& signals, OutputRelay& relay)
      : attempt_(attempt),
        signals_(signals),
        relay_(relay),
        reader_(attempt.run),
        ranks_(static_cast<std::size_t>(attempt.ranks)),
        starter_(attempt.starter.words + attempt.keeper,
                 {nothing_.get(), output_.writeEnd.get(), errors_.writeEnd.get()}, SIGTERM) {}

  Attempt::Outcome run() {
    while (!starter_.status() && !shouldStop()) listen();
    stop();
    // Not until the pipes close: ssh to a frozen host may hold them for long.
    while (relay()) {
    }
    if (!error_.empty()) throw Error(error_);
    if (outcome_.loss.empty() && outcome_.status == 0 && starter_.status() != 0)
      outcome_.loss = attempt_.starterName() + " lost touch with a rank or a host";
    return outcome_;
  }

 private:
  struct Rank {
    std::string host;
    double lastHeard = 0;
    bool ended = false;
  };

  bool allEnded() const { return ended_ == attempt_.ranks; }

  bool shouldStop() {
    if (signals_.interrupt() == 0) checkSilence();
    // After one rank's failure, the others may be about to end by themselves.
    return signals_.interrupt() != 0 || !outcome_.loss.empty() ||
           (clock_ >= stopAt_ && !allEnded());
  }

  void stop() {
    if (starter_.status()) return;
    stopping_ = true;
    const int gentle = attempt_.starter.stopSignal;
    if (!signals_.isFromTerminal()) starter_.signal(gentle);
    listenFor(kGrace / 2);
    if (gentle != SIGTERM) starter_.signal(SIGTERM);
    listenFor(kGrace / 2);
  }

  void listenFor(double seconds) {
    for (const double end = clock_ + seconds; !starter_.status() && clock_ < end;) listen();
  }

  /// Only time spent listening counts, not that stopped, or blocked by a slow reader of the output.
  void listen() {
    std::array<pollfd, 3> sources{{{output_.readEnd.get(), POLLIN, 0},
                                   {errors_.readEnd.get(), POLLIN, 0},
                                   {signals_.descriptor(), POLLIN, 0}}};
    const double start = monotonicSeconds();
    poll(sources.data(), sources.size(), static_cast<int>(1000 * kTick));
    if (outcome_.started || !attempt_.starter.queues || stopping_)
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
    // What mpirun says of a failed rank, or of being told to stop, is noise.
    if (!stopping_ && !(allEnded() && stopAt_ < HUGE_VAL)) writeAll(STDERR_FILENO, text);
    try {
      if (error_.empty()) relay_.pass(output);
    } catch (const Error& error) {
      error_ = error.what();
      stopAt_ = clock_;
    }
    for (const Report& report : reports) take(report);
    return !output.empty() || !errors.empty();
  }

  void take(const Report& report) {
    if (report.rank < 0 || report.rank >= attempt_.ranks) return;
    if (!std::exchange(outcome_.started, true) && attempt_.starter.localMpirun)
      confineToLoopback(starter_.id());
    if (report.kind == Report::kAddress) {
      hostsByAddress_.emplace(report.message, report.host);
    } else if (report.kind == Report::kSilentPeer) {
      takeSilentPeer(report);
    } else {
      Rank& rank = ranks_[static_cast<std::size_t>(report.rank)];
      const bool ends = report.kind != Report::kAlive;
      ended_ += ends && !rank.ended ? 1 : 0;
      rank = {report.host, lastReport_ = clock_, ends};
      if (ends && !stopping_) takeEnd(report);
    }
  }

  void takeEnd(const Report& report) {
    if (report.kind == Report::kExited && report.number == 0) return;
    stopAt_ = std::min(stopAt_, clock_ + kKeeperLinger / 2);
    if (report.kind == Report::kCannotStart && error_.empty()) error_ = report.message;
    if (report.kind == Report::kExited && outcome_.status == 0) outcome_.status = report.number;
    // The first death is the cause of any others.
    if (report.kind != Report::kKilled || !outcome_.loss.empty() || !outcome_.crash.empty()) return;
    (isCrash(report.number) ? outcome_.crash : outcome_.loss) =
        fmt::format("rank {} on host {} ended by signal {} ({})", report.rank,
                    printable(report.host), report.number, strsignal(report.number));
    outcome_.status = 128 + report.number;
  }

  void takeSilentPeer(const Report& report) {
    // An address of no host in the job is the program's own business.
    const auto peer = hostsByAddress_.find(report.message);
    if (peer == hostsByAddress_.end() || peer->second == report.host) return;
    const Link link = std::minmax(report.host, peer->second);
    if (std::ranges::count(outcome_.brokenLinks, link) == 0) outcome_.brokenLinks.push_back(link);
    if (!outcome_.loss.empty() || stopping_) return;
    outcome_.loss = fmt::format("host {} has had no answer from host {} ({}) for {:g} seconds",
                                printable(report.host), printable(peer->second),
                                printable(peer->first), attempt_.timeout);
  }

  void checkSilence() {
    if (clock_ < nextCheck_ || !outcome_.loss.empty()) return;
    nextCheck_ = clock_ + kTick;
    const auto quietest = std::ranges::min_element(
        ranks_, {}, [](const Rank& rank) { return std::pair(rank.ended, rank.lastHeard); });
    if (clock_ - (quietest->ended ? lastReport_ : quietest->lastHeard) <= attempt_.timeout) return;
    const std::string who = quietest->ended ? attempt_.starterName()
                                            : fmt::format("rank {}{}{}", quietest - ranks_.begin(),
                                                          quietest->host.empty() ? "" : " on host ",
                                                          printable(quietest->host));
    outcome_.loss = fmt::format("{} has not answered for {:g} seconds", who, attempt_.timeout);
  }

  const Attempt& attempt_;
  Signals& signals_;
  OutputRelay& relay_;
  ReportReader reader_;
  std::vector<Rank> ranks_;
  int ended_ = 0;
  std::map<std::string, std::string> hostsByAddress_;
  double clock_ = 0;
  double lastReport_ = 0;
  double nextCheck_ = 0;
  /// Set by the first failure.
  double stopAt_ = HUGE_VAL;
  bool stopping_ = false;
  Attempt::Outcome outcome_;
  std::string error_;
  Descriptor nothing_{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  Pipe output_ = Pipe::make();
  Pipe errors_ = Pipe::make();
  Process starter_;
};

}  // namespace

Attempt::Outcome Attempt::watch(Signals& signals, OutputRelay& output) const {
  return Watcher(*this, signals, output).run();
}

std::string Attempt::starterName() const {
  return std::filesystem::path((starter.words.empty() ? keeper : starter.words)[0]).filename();
}

}  // namespace iskra::launch
