#include "exec/profile.hpp"

namespace iskra::exec {

Profile::Running::Running(Profile& profile, const PlanPtr& plan)
    : profile_(profile), before_(profile.current_) {
  profile.switchTo(profile.slotOf(plan));
}

Profile::Running::~Running() { profile_.switchTo(before_); }

std::size_t Profile::slotOf(const PlanPtr& plan) {
  const std::size_t slot = slots_.emplace(plan, slots_.size()).first->second;
  rowsByPartition_.resize(slots_.size());
  nanoseconds_.resize(slots_.size());
  return slot;
}

void Profile::switchTo(std::optional<std::size_t> slot) {
  const Clock::time_point now = Clock::now();
  if (current_) nanoseconds_[*current_] += std::chrono::nanoseconds(now - since_).count();
  current_ = slot;
  since_ = now;
}

Stream<RecordBatch> Profile::watch(PlanPtr plan, int partition, Stream<RecordBatch> batches) {
  std::int64_t rows = 0;
  const auto next = [&] {
    const Running running(*this, plan);
    const Batch<RecordBatch> some = batches.next();
    for (const RecordBatch& batch : some) rows += static_cast<std::int64_t>(batch.rows);
    std::int64_t& most = rowsByPartition_[slotOf(plan)][partition];
    most = std::max(most, rows);
    return some;
  };
  while (const Batch<RecordBatch> some = next()) co_yield some;
}

Rdd<RecordBatch> Profile::watch(const PlanPtr& plan, const Rdd<RecordBatch>& batches) {
  return batches.mapStream(batches.node()->name(), {},
                           [this, plan](Stream<RecordBatch> all, Place place) {
                             return watch(plan, place.partition, std::move(all));
                           });
}

void Profile::finish(detail::Job& job) {
  for (const auto& partitions : rowsByPartition_) {
    std::int64_t& sum = rows_.emplace_back();
    for (const auto& entry : partitions) sum += entry.second;
  }
  const Call call{"explain", slots_.size()};
  job.comm().sumInPlace(call, rows_);
  job.comm().maxInPlace(call, nanoseconds_);
}

std::string Profile::describe(const PlanPtr& plan) const {
  const auto slot = slots_.find(plan);
  if (slot == slots_.end()) return "not run";
  const std::int64_t rows = rows_[slot->second];
  return fmt::format("{} row{}, {:.1f} ms", rows, rows == 1 ? "" : "s",
                     static_cast<double>(nanoseconds_[slot->second]) / 1e6);
}

}  // namespace iskra::exec
