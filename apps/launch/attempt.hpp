#pragma once

#include "launch/output_relay.hpp"
#include "launch/process.hpp"

namespace iskra::launch {

struct Attempt {
  /// Starts a keeper for each rank.
  Words command;
  int ranks;
  std::string run;
  /// A rank that does not report for this many seconds is lost.
  double timeout;
  /// The seconds count only from the first report.
  bool queues;

  struct Outcome {
    /// The job's own exit status, unless it has a `loss`.
    int status = 0;
    /// What happened to a rank or host, if that is why the job ended.
    std::string loss{};
    /// Whether any rank came to run.
    bool started = false;
  };

  /// Runs the job until it ends, a rank is lost, or `signals` has an interrupt. Throws `Error` if a
  /// host cannot start the program.
  Outcome watch(Signals& signals, OutputRelay& output) const;
};

}  // namespace iskra::launch
