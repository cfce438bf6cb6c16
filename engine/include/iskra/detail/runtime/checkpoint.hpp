#pragma once

#include "iskra/detail/runtime/job.hpp"

namespace iskra::detail {

/// Lets a long computation go on where an interrupted run left it. Its state is the same on every
/// rank, so rank 0 saves it alone, and any number of ranks can resume. Without a checkpoint folder,
/// nothing is saved or restored.
///
/// Its key is made of the job's `history` and of `signature`, a hash of its own parameters.
/// Computations may nest.
class Checkpoint {
 public:
  Checkpoint(Job& job, std::string name, std::uint64_t signature);
  Checkpoint(const Checkpoint&) = delete;
  /// Resets the history, so that later checkpoints have the same keys whether this computation ran
  /// in full or was resumed.
  ~Checkpoint() { job_.history() = key_; }

  /// Collective: sets `state` to what was last saved, if anything was.
  template <typename... State>
  bool restore(State&... state) const {
    const Bytes bytes = saved();
    if (bytes.empty()) return false;
    Reader in(bytes);
    decodeInto(in, job_.nextSeed());
    (decodeInto(in, state), ...);
    return true;
  }

  /// Tells the computations inside step number `step` from those inside other steps.
  void enter(std::int64_t step) const;

  /// Local: offers the state after `done` steps. It is saved if enough time has passed. Otherwise
  /// it is dropped or, with `keep`, waits for the job's next save. Failing to write is a warning.
  template <typename... State>
  void step(std::int64_t done, bool keep, const State&... state) const {
    put(keep ? When::kSoon : When::kIfDue, done, [&](Writer& out) { (encode(out, state), ...); });
  }

  /// Local: returns once the only state is on disk, or throws `Error`.
  template <typename... State>
  void commit(const State&... state) const {
    put(When::kNow, 0, [&](Writer& out) { (encode(out, state), ...); });
  }

 private:
  enum class When { kIfDue, kSoon, kNow };

  Bytes saved() const;
  void put(When when, std::int64_t progress, FunctionRef<void(Writer&)> write) const;

  Job& job_;
  std::string name_;
  std::uint64_t key_;
};

}  // namespace iskra::detail
