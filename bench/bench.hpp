#pragma once

#include "iskra/frame.hpp"

namespace iskra::bench {

/// Times the jobs that were asked for. A job's name is its family, a dot, and its own.
struct Bench {
  Context sc;
  Names jobs{};
  std::string file{};
  /// A folder to write to.
  std::string scratch{};

  bool wants(std::string_view prefix) const;

  /// If `name` is wanted, prints a line of JSON with the best time of `work`, and the number that
  /// `summarize` makes of its result.
  template <typename Work, typename Summarize = std::identity>
  void time(const std::string& name, const Work& work, const Summarize& summarize = {}) const {
    std::optional<decltype(work())> result;
    measure(
        name, [&] { result.reset(); }, [&] { result.emplace(work()); },
        [&] { return static_cast<double>(summarize(*result)); });
  }

  void measure(const std::string& name, FunctionRef<void()> discard, FunctionRef<void()> work,
               FunctionRef<double()> summarize) const;
};

/// Peers keep their results in memory, so these jobs do too.
template <typename Data>
Data materialized(const Data& data) {
  data.cache().count();
  return data;
}

/// The number of rows, plus the sum of all cells, with a text as its length and a date as its day.
/// If `ordered`, also the first column weighted by position. peers/digest.py does the same.
double digestOf(const DataFrame& table, bool ordered = false);

void timeFrames(const Bench& bench);
void timeExpressions(const Bench& bench);
void timeRdds(const Bench& bench);
void timeGeneratedPairs(const Bench& bench);
void timeStages(const Bench& bench);
void timeLearners(const Bench& bench);

}  // namespace iskra::bench
