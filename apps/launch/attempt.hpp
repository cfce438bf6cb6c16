#pragma once

#include "launch/cluster.hpp"
#include "launch/links.hpp"
#include "launch/output_relay.hpp"

namespace iskra::launch {

struct Attempt {
  Starter starter;
  /// The command line of each rank's keeper.
  Words keeper;
  int ranks;
  std::string run;
  /// A rank that does not report for this many seconds is lost.
  double timeout;

  struct Outcome {
    /// The job's own exit status, unless it has a `loss`.
    int status = 0;
    /// What happened to a rank or host, if that is why the job ended.
    std::string loss{};
    /// What happened to a rank that ended by a fault of the program's own, such as `abort()`.
    std::string crash{};
    std::vector<Link> brokenLinks{};
    /// Whether any rank came to run.
    bool started = false;
  };

  /// Runs the job until it ends, a rank is lost, or `signals` has an interrupt. Throws `Error` if a
  /// host cannot start the program, or the output cannot be written.
  Outcome watch(Signals& signals, OutputRelay& output) const;

  /// What to call the starter in a message.
  std::string starterName() const;
};

}  // namespace iskra::launch
