#pragma once

#include "plan/logical_plan.hpp"

namespace iskra::plan {

/// Collective, since it may gather statistics: the query that gives `columns` of a table's plan,
/// from whatever is cached now. Without `rules`, it is only made ready to run.
QueryPtr optimize(const PlanPtr& plan, const Exprs& columns, bool rules);

/// Collective the first time: the same for all of a table's columns, with its rows in the order
/// that they had before, whatever has been cached since.
QueryPtr optimizeInOrder(const PlanPtr& plan, const Exprs& columns, bool rules);

/// A query cut down to what an action needs.
struct PrunedQuery {
  PlanPtr plan;
  /// Among the query's columns, those of `plan->outputs`.
  std::vector<std::size_t> positions;
  std::size_t readers = 0;
};
using PrunedQueries = std::unordered_map<const Query*, PrunedQuery>;

/// `root` for the columns at `positions`, and each query inside it for all that its readers need.
PrunedQueries pruneColumns(const QueryPtr& root, const std::vector<std::size_t>& positions);

/// Local: a hash of what a table's plan computes, the same on every rank and in every run.
std::uint64_t fingerprintOf(const PlanPtr& plan, const Exprs& columns);
/// Local: the RDDs that it reads now.
std::vector<detail::NodePtr> lineageOf(const PlanPtr& plan);

}  // namespace iskra::plan
