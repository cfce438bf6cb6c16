#include "exec/executor.hpp"
#include "exec/join/methods.hpp"

// Chooses a join's method. The side that is estimated to be smaller runs first, and its real number
// of rows decides.
namespace iskra::exec {
namespace {
using expr::idOf;
using plan::JoinType;

/// A side of so few rows is always broadcast, and one of more than the most never.
constexpr double kFewRows = 1 << 17;
constexpr double kMostRows = 1 << 20;

/// Looking up a text misses the cache twice, so a table of texts is sooner worth partitioning.
bool isWorthBroadcasting(const JoinRule& rule, double rows, double otherRows) {
  return rows <= kFewRows || (rows <= kMostRows && 2 * rows <= otherRows && !rule.hasTextKey());
}

/// Those of the `filters` above a join that can go into one side: the ones of its own columns
/// unless it may be made null, and where all rows must match, those of the other side's keys.
KeyFilters filtersFor(const PlanPtr& plan, std::size_t side, const KeyFilters& filters) {
  const plan::Join& join = *plan->as<plan::Join>();
  KeyFilters own;
  for (const ColumnFilter& filter : filters) {
    const Exprs& columns = plan->inputs[side]->outputs;
    if (!join.keepsUnmatched(1 - side) && std::ranges::count(columns, filter.column, idOf) > 0)
      own.push_back(filter);
    if (join.type != JoinType::kInner && join.type != JoinType::kSemi) continue;
    for (const ExprPtr& equality : std::span(join.conditions).first(join.keys)) {
      if (idOf(equality->arguments[1 - side]) == filter.column)
        own.push_back({idOf(equality->arguments[side]), filter.keys});
    }
  }
  return own;
}

}  // namespace

Relation join(Executor& executor, const PlanPtr& plan, const KeyFilters& filters) {
  const plan::Join& join = *plan->as<plan::Join>();
  const auto rule = std::make_shared<const JoinRule>(
      plan, std::array{plan->inputs[0]->outputs, plan->inputs[1]->outputs},
      executor.takesShortCuts());
  const std::array estimates{executor.estimator().rows(plan->inputs[0]),
                             executor.estimator().rows(plan->inputs[1])};
  // Small tables come out in the order of the left one.
  const std::size_t first = estimates[1] <= std::max<double>(estimates[0], kFrameBatchRows) ? 1 : 0;
  const std::size_t second = 1 - first;
  KeyFilters secondFilters = filtersFor(plan, second, filters);
  const auto result = [&](Rdd<RecordBatch> batches) {
    return Relation{std::move(batches), plan->outputs, false, executor.estimator().rows(plan)};
  };

  Relation small = executor.run(plan->inputs[first], filtersFor(plan, first, filters));
  const bool mayBeSmall = executor.takesShortCuts() && estimates.at(first) <= 8 * kMostRows;
  if (join.keys > 0 &&
      !(mayBeSmall && isWorthBroadcasting(*rule, static_cast<double>(small.materialize()),
                                          estimates.at(second)))) {
    const Relation other = executor.run(plan->inputs[second], secondFilters);
    return result(first == 0 ? shuffledJoin(rule, small, other) : shuffledJoin(rule, other, small));
  }

  std::vector<std::shared_ptr<KeyFilter>> keys;
  for (std::size_t i = 0; !join.keepsUnmatched(second) && i < rule->strict[0].size(); ++i) {
    secondFilters.push_back({idOf(plan->inputs[second]->outputs[rule->strict.at(second)[i]]),
                             keys.emplace_back(std::make_shared<KeyFilter>())});
  }
  const BroadcastSide table(rule, first, small, estimates.at(second),
                            [&](const RecordBatch& batch) {
                              for (std::size_t i = 0; i < keys.size(); ++i)
                                keys[i]->add(batch.columns[rule->strict.at(first)[i]]);
                            });
  return result(table.join(executor.run(plan->inputs[second], secondFilters)));
}

}  // namespace iskra::exec
