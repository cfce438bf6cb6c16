#pragma once

#include <chrono>

#include "iskra/iskra.hpp"

namespace iskra::bench {

/// The options that the peers' scripts take too.
struct Bench {
  Context sc;
  std::string job{};
  std::string file{};
  std::int64_t rows = 50'000'000;
  std::uint64_t keys = 1000;
  std::string shape = "uniform";
  int trees = 100;
  int depth = 6;
  int bins = 255;
  int repeat = 3;

  /// Prints the best time of `work`, and what `summarize` says of its result, as a line of JSON.
  template <typename Work, typename Summarize>
  void time(std::string_view name, const Work& work, const Summarize& summarize) const {
    double best = INFINITY;
    double result = 0;
    for (int run = 0; run < repeat; ++run) {
      const double start = now();
      const auto outcome = work();
      best = std::min(best, now() - start);
      result = static_cast<double>(summarize(outcome));
    }
    if (sc.isRoot())
      fmt::print(R"({{"job": "{}", "peer": "{}", "seconds": {:.4f}, "result": {}}})"
                 "\n",
                 job, name, best, result);
  }

  /// Collective, so that the slowest rank counts.
  double now() const {
    sc.onRoot([] {});
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }
};

/// Peers keep their results in memory, so these jobs do too.
template <typename Data>
Data materialized(const Data& data) {
  data.cache().count();
  return data;
}

/// Each returns false if it does not know the job.
bool runShuffleJob(const Bench& bench);
bool runFrameJob(const Bench& bench);
bool runPipelineJob(const Bench& bench);
bool runLearningJob(const Bench& bench);

}  // namespace iskra::bench
