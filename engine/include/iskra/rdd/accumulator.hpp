#pragma once

#include "iskra/detail/runtime/job.hpp"

namespace iskra {

/// A counter that functions on any rank add to; capture it by value. The sum is exact, so it does
/// not depend on the number of ranks. A row is counted each time an action computes it, except by
/// `take`, `first` and `isEmpty`, which stop at no particular row.
template <typename T>
class Accumulator {
 public:
  explicit Accumulator(std::shared_ptr<detail::Job> job)
      : job_(std::move(job)), tally_(job_->newTally()) {}

  /// Local. Outside an RDD's functions, where every rank makes the same call, it counts once.
  void add(T term) const {
    if (ExactSum* const sum = job_->destination(*tally_)) sum->add(term);
  }

  /// Collective.
  T value() const {
    const ExactSum total =
        job_->sumOverRanks({"the value of an accumulator"}, {tally_->counted})[0];
    if constexpr (std::is_integral_v<T>) {
      return total.toInteger();
    } else {
      return total.toDouble();
    }
  }

  /// Call it on every rank.
  void reset() const { *tally_ = {}; }

 private:
  std::shared_ptr<detail::Job> job_;
  std::shared_ptr<detail::Tally> tally_;
};

/// A read-only value that functions share; capturing it by value copies nothing.
template <typename T>
class Broadcast {
 public:
  explicit Broadcast(T value) : value_(std::make_shared<const T>(std::move(value))) {}

  const T& value() const { return *value_; }
  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }

 private:
  std::shared_ptr<const T> value_;
};

}  // namespace iskra
