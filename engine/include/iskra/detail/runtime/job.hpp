#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "iskra/base/codec.hpp"
#include "iskra/base/random.hpp"
#include "iskra/comm/communicator.hpp"
#include "iskra/detail/base/exact_sum.hpp"
#include "iskra/detail/store/store.hpp"
#include "iskra/runtime/settings.hpp"

namespace iskra {

/// What one rank has done so far.
struct Metrics {
  /// Rows that reached the end of a stage.
  std::int64_t rows = 0;
  /// Rows written to shuffles between ranks, whether or not they left this one.
  std::int64_t rowsShuffled = 0;
  std::int64_t bytesSent = 0;
  std::int64_t bytesSpilled = 0;
  double secondsWaiting = 0;
  Traffic traffic{};
};

namespace detail {

class Hosts;
class Recovery;

/// One rank's part of an accumulator.
struct Tally {
  ExactSum counted;
  /// From a pass whose rows may be computed again.
  ExactSum tentative;
};

/// The state that all RDDs of a `Context` share, and the one place where users' functions run.
class Job {
 public:
  Job(Communicator comm, const Settings& settings);
  Job(const Job&) = delete;
  ~Job();

  int rank() const { return comm_.rank(); }
  int ranks() const { return comm_.size(); }
  Store& store() { return store_; }
  bool optimizes() const { return optimizes_; }
  Metrics& counters() { return counters_; }
  Metrics metrics() const;

  /// Throws `Error` inside a task, where the other ranks could never join a collective.
  Communicator& comm();

  /// Collective: runs `task` for each of this rank's `partitions` until one throws, then agrees.
  void runTasks(const Call& call, std::span<const int> partitions, FunctionRef<void(int)> task);
  /// Collective: runs `work`, then agrees.
  void runLocal(const Call& call, FunctionRef<void()> work);

  /// Collective: rank 0's `value`.
  template <typename T>
  T fromRoot(const Call& call, const T& value) {
    BufferWriter encoded;
    if (rank() == 0) encode(encoded, value);
    const Bytes bytes = comm().broadcast(call, encoded.view());
    Reader in(bytes);
    return decode<T>(in);
  }

  /// Collective: merges all ranks' `own` in the order of the ranks, along a tree whose shape
  /// depends on their number, and gives all of them `finish` of the result. `merge(T&, T later)`
  /// works in place.
  template <typename T, typename Merge, typename Finish = std::identity>
  auto mergeOverRanks(const Call& call, T own, const Merge& merge, const Finish& finish = {}) {
    std::remove_cvref_t<std::invoke_result_t<Finish, T&>> result{};
    funnel(
        call, [&](Reader& in) { merge(own, decode<T>(in)); },
        [&](Writer& out) { rank() == 0 ? encode(out, finish(own)) : encode(out, own); },
        [&](Reader& in) { decodeInto(in, result); });
    return result;
  }

  /// Collective: element by element.
  std::vector<ExactSum> sumOverRanks(const Call& call, std::vector<ExactSum> own);

  /// The seed of a sampling call. Each that gives none gets the next, from the default on.
  std::uint64_t seedFor(Seed seed) { return seed ? *seed : nextSeed_++; }
  /// For a checkpoint of work that may sample.
  std::uint64_t& nextSeed() { return nextSeed_; }

  /// A hash of the job's inputs and checkpoints so far. It is part of each checkpoint's key, so a
  /// job with other inputs never finds this one's checkpoints. Only rank 0's value is used.
  std::uint64_t& history() { return history_; }
  /// Adds data from outside the program, such as a file's size and date, to `history`.
  void recordInput(ByteView bytes);

  /// Set while rows are computed for a checkpoint, which a resumed job will not do again.
  bool isSavingRows = false;

  bool hasCheckpoints() const;
  Hosts& hosts() const { return *hosts_; }
  Recovery& recovery() const { return *recovery_; }

  /// Shows some work in the progress bar and the trace, for as long as it lives.
  class Stage {
   public:
    Stage(Job& job, std::string name, std::size_t steps);
    Stage(const Stage&) = delete;
    ~Stage();

    void step();

   private:
    Job& job_;
    std::string name_;
    Metrics before_;
    double start_ = 0;
  };

  /// Runs a pass that only looks ahead. Accumulators keep what it added only if it returns true.
  void lookAhead(FunctionRef<bool()> pass);
  /// Runs `work`, whose rows will not be computed again, so accumulators keep what it adds.
  void computeOnce(FunctionRef<void()> work);

  std::shared_ptr<Tally> newTally();
  /// Where an accumulator adds now: nowhere if this rank only repeats what rank 0 does.
  ExactSum* destination(Tally& tally) const;

  /// Collective: the values of all accumulators, for a checkpoint of work that may add to them.
  std::vector<std::int64_t> totals();
  void restoreTotals(std::span<const std::int64_t> totals);

  /// Collective: writes the trace, if one was asked for.
  void writeProfile();

 private:
  struct Monitor;
  enum class Activity { kDriver, kLocal, kTask };

  void funnel(const Call& call, FunctionRef<void(Reader&)> merge, FunctionRef<void(Writer&)> write,
              FunctionRef<void(Reader&)> read);

  Communicator comm_;
  Store store_;
  bool optimizes_;
  Metrics counters_;
  std::unique_ptr<Monitor> monitor_;
  std::unique_ptr<Hosts> hosts_;
  std::unique_ptr<Recovery> recovery_;
  std::uint64_t history_ = 0;
  std::uint64_t nextSeed_ = kDefaultSeed;
  Activity activity_ = Activity::kDriver;
  bool lookingAhead_ = false;
  std::vector<std::weak_ptr<Tally>> tallies_;
};

}  // namespace detail
}  // namespace iskra
