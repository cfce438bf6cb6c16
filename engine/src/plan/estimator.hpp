#pragma once

#include "plan/logical_plan.hpp"

namespace iskra::plan {

/// What is known of a column where it starts, before any filter or join.
struct ColumnEstimate {
  /// 0 if it is not known.
  double distinct = 0;
  /// The rows of the table that it comes from.
  double tableRows = 0;
  /// All its values lie in this.
  std::optional<std::pair<std::int64_t, std::int64_t>> range{};
};

/// Estimates the sizes of imported plans. Its calls are collective, since sources gather their
/// statistics on first use. No estimate depends on ranks, memory or the width of a column.
class Estimator {
 public:
  double rows(const PlanPtr& plan);
  /// Of an expression of `plan`'s columns. With `onlyIfCheap`, only a source in memory is asked.
  ColumnEstimate column(const PlanPtr& plan, const ExprPtr& value, bool onlyIfCheap = false);

 private:
  double estimate(const PlanPtr& plan);
  double ofFilter(const PlanPtr& input, const Exprs& conditions);
  double ofJoin(const PlanPtr& plan, const Join& join);
  double ofAggregate(const PlanPtr& input, const Aggregate& aggregate);
  std::optional<ColumnEstimate> origin(const PlanPtr& plan, ColumnId id, bool onlyIfCheap);

  std::unordered_map<PlanPtr, double> rows_;
};

}  // namespace iskra::plan
