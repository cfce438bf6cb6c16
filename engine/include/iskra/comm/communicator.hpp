#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iskra/base/bytes.hpp"
#include "iskra/base/error.hpp"
#include "iskra/detail/base/function_ref.hpp"

namespace iskra {

/// What a rank believes a collective step to be. All ranks must believe the same.
struct Call {
  std::string name;
  /// A hash of the arguments.
  std::uint64_t fingerprint = 0;
};

/// An exception on its way from one rank to all.
struct Failure {
  std::string message;
  /// Where in the data it happened. The earliest is the one reported.
  std::int64_t order = 0;
};

/// What each rank contributed to a gather, in one buffer.
struct Gathered {
  Bytes bytes;
  std::vector<ByteView> byRank;
};

/// What one rank has asked of the network.
struct Traffic {
  /// Steps that all ranks wait for.
  std::int64_t collectives = 0;
  /// What this rank gave to them and got from them. MPI may relay more.
  std::int64_t bytes = 0;
};

/// The ranks of a job. Every collective starts with `agree`, so whatever the other ranks are doing,
/// it completes or throws `Error` on all of them. Sizes are 64-bit. Its messages never mix with
/// those of the program itself, and with one rank it makes no use of MPI.
class Communicator {
 public:
  /// Collective: all ranks. Needs an `MpiSession`.
  static Communicator world();
  /// This rank alone.
  static Communicator self();

  Communicator(Communicator&&) noexcept;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  static std::string hostName();

  /// Describes the exception being handled, naming this rank unless it is an `Error`.
  Failure currentFailure(std::int64_t order = 0) const;

  /// Throws on every rank if any has a failure, or if their calls differ.
  void agree(const Call& call, const std::optional<Failure>& failure = {});

  /// The last collective: answers the other ranks' calls with errors until all are leaving.
  /// Returns the job's error, if it has one.
  std::optional<std::string> leave(std::optional<Failure> failure);

  /// Rank 0's bytes.
  Bytes broadcast(const Call& call, ByteView bytes);
  Gathered allGather(const Call& call, ByteView bytes);
  /// Other ranks get nothing.
  Gathered gatherToRoot(const Call& call, ByteView bytes);

  /// Brings all ranks' data to rank 0 along a tree, so that each handles few others'. `receive`
  /// gets what the ranks just after those that this one has covered have merged, and `send` then
  /// gives this rank's sum. Rank 0 sends nothing. Neither may throw.
  void funnel(const Call& call, FunctionRef<void(ByteView)> receive, FunctionRef<ByteView()> send);

  /// Element by element, over all ranks.
  void sumInPlace(const Call& call, std::span<std::int64_t> values);
  void maxInPlace(const Call& call, std::span<std::int64_t> values);

  /// Sums `values` over all ranks and leaves only share number `rank()` of the sum in `share`.
  void sumShares(const Call& call, std::span<const std::int64_t> values,
                 std::span<const std::size_t> shareSizes, std::span<std::int64_t> share);

  /// One round of an exchange: sends `outgoing[r]` to rank r, and passes each non-empty buffer that
  /// arrives to `receive`, one at a time. `receive` must not throw.
  void exchange(const Call& call, std::span<const ByteView> outgoing,
                FunctionRef<void(Bytes)> receive);

  /// Seconds spent in `agree`, waiting for slower ranks.
  double secondsWaiting() const { return secondsWaiting_; }
  const Traffic& traffic() const { return traffic_; }

 private:
  struct Handle;
  struct Verdict {
    std::optional<std::string> error;
    bool sameCall = true;
  };

  Communicator();
  Verdict compare(const Call& call, const std::optional<Failure>& failure);
  std::string describeMismatch(const Call& call, std::int64_t signature);
  Bytes broadcastFrom(int root, ByteView bytes);
  std::vector<std::uint64_t> sizesOfAll(std::uint64_t size);
  void count(std::size_t bytes) { traffic_.bytes += static_cast<std::int64_t>(bytes); }

  /// Null for one rank.
  std::unique_ptr<Handle> handle_;
  int rank_ = 0;
  int size_ = 1;
  double secondsWaiting_ = 0;
  Traffic traffic_;
};

/// Keeps MPI running if the job has several ranks. A process can have only one, once. A program
/// that calls MPI itself starts it beforehand, and ends it afterwards.
class MpiSession {
 public:
  /// Throws `Error` if another MPI's launcher started this process.
  MpiSession(int& argc, char**& argv);
  MpiSession(const MpiSession&) = delete;
  ~MpiSession();

  static bool isRunning();

 private:
  bool owner_ = false;
};

}  // namespace iskra
