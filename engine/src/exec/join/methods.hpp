#pragma once

#include "exec/join/join_table.hpp"

/// The two ways to bring matching rows together.
namespace iskra::exec {

/// One side of a join, whole on every rank.
class BroadcastSide {
 public:
  /// Collective. `visit` sees each batch, on every rank.
  BroadcastSide(std::shared_ptr<const JoinRule> rule, std::size_t side, const Relation& rows,
                double expectedProbes, FunctionRef<void(const RecordBatch&)> visit);

  /// Collective: the join with the other side, which stays where it is.
  Rdd<RecordBatch> join(Relation other) const;

 private:
  struct Held;
  std::shared_ptr<Held> held_;
};

/// Both sides go through the shuffle. The rule has keys.
Rdd<RecordBatch> shuffledJoin(std::shared_ptr<const JoinRule> rule, const Relation& left,
                              const Relation& right);

}  // namespace iskra::exec
