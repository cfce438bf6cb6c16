#include "expr/resolve.hpp"
#include "plan/rules/rules.hpp"

// Where the keys of one side of a join span much less than the other's, a filter on the other drops
// the rows that lie outside.
namespace iskra::plan {
namespace {

using Range = std::pair<std::int64_t, std::int64_t>;

ExprPtr literalLike(const ExprPtr& column, std::int64_t value) {
  return expr::literal(makeColumn(column->type, Buffer<std::int64_t>(1, value))->value(0),
                       column->type);
}

Exprs boundsFor(const ExprPtr& key, Range own, Range other) {
  const Int128 worthwhile = (Int128{own.second} - own.first) / 8;
  Exprs bounds;
  if (other.first > own.first + worthwhile)
    bounds.push_back(expr::call(">=", {key, literalLike(key, other.first)}));
  if (other.second < own.second - worthwhile)
    bounds.push_back(expr::call("<=", {key, literalLike(key, other.second)}));
  return bounds;
}

/// Joins `conditions` to those that the scan has already.
PlanPtr addAtScan(const PlanPtr& plan, const Exprs& conditions) {
  const Filter* const filter = plan->as<Filter>();
  if (filter == nullptr) return withFilter(plan, conditions);
  Exprs all = conditions;
  all.insert(all.end(), filter->conditions.begin(), filter->conditions.end());
  return withFilter(plan->inputs[0], std::move(all));
}

bool isFilteredScan(const PlanPtr& plan) {
  return (plan->as<Filter>() != nullptr ? plan->inputs[0] : plan)->as<Scan>() != nullptr;
}

}  // namespace

PlanPtr narrowKeyRanges(const PlanPtr& plan, Estimator& estimator) {
  return transformUp(plan, [&](const PlanPtr& node) -> PlanPtr {
    const auto* const join = node->as<Join>();
    if (join == nullptr) return nullptr;
    std::vector<PlanPtr> inputs = node->inputs;
    const ColumnSet left = columnsOf(inputs[0]);
    for (const ExprPtr& condition : join->conditions) {
      const auto keys =
          expr::isCall(condition, "=") ? equalityAcross(condition, left) : std::nullopt;
      if (!keys || (*keys)[0]->type != (*keys)[1]->type) continue;
      const std::array ranges{estimator.column(inputs[0], (*keys)[0], true).range,
                              estimator.column(inputs[1], (*keys)[1], true).range};
      for (const std::size_t side : {0, 1}) {
        if (ranges[0] && ranges[1] && !join->keepsUnmatched(side) && isFilteredScan(inputs[side]))
          inputs[side] = addAtScan(
              inputs[side], boundsFor(keys->at(side), *ranges.at(side), *ranges.at(1 - side)));
      }
    }
    return makePlan(*join, std::move(inputs));
  });
}

}  // namespace iskra::plan
