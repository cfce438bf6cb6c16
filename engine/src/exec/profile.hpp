#pragma once

#include <chrono>

#include "exec/relation.hpp"

namespace iskra::exec {

/// The rows and the time of each operator of a query. Time goes to the one whose own code runs.
class Profile {
 public:
  /// Charges time to an operator for as long as it lives.
  class Running {
   public:
    Running(Profile& profile, const PlanPtr& plan);
    Running(const Running&) = delete;
    ~Running();

   private:
    Profile& profile_;
    std::optional<std::size_t> before_;
  };

  /// The same batches, counted and timed as they are read. The profile must outlive that.
  Rdd<RecordBatch> watch(const PlanPtr& plan, const Rdd<RecordBatch>& batches);

  /// Collective: adds up the ranks' rows, and takes the longest of their times.
  void finish(detail::Job& job);
  /// After that, such as "25 rows, 0.3 ms".
  std::string describe(const PlanPtr& plan) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t slotOf(const PlanPtr& plan);
  void switchTo(std::optional<std::size_t> slot);
  Stream<RecordBatch> watch(PlanPtr plan, int partition, Stream<RecordBatch> batches);

  std::unordered_map<PlanPtr, std::size_t> slots_;
  /// By slot. A partition may be read more than once.
  std::vector<std::map<int, std::int64_t>> rowsByPartition_;
  std::vector<std::int64_t> rows_;
  std::vector<std::int64_t> nanoseconds_;
  std::optional<std::size_t> current_;
  Clock::time_point since_;
};

}  // namespace iskra::exec
