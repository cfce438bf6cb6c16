#include "exec/executor.hpp"

#include "expr/evaluator.hpp"
#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/base/stack.hpp"
#include "iskra/detail/column/masks.hpp"

// The walk over a plan, and the operators that work on one batch at a time.
namespace iskra::exec {
namespace {
using namespace plan;

/// Those of `filters` that are for a column of `scan`, and likely to drop much of it, the best
/// first.
KeyFilters usefulAt(const Scan& scan, const KeyFilters& filters) {
  std::multimap<double, ColumnFilter> byShare;
  for (const ColumnFilter& filter : filters) {
    const auto column = std::ranges::find(scan.columns, filter.column, expr::idOf);
    if (column == scan.columns.end()) continue;
    const std::size_t position = scan.positions.begin()[column - scan.columns.begin()];
    const double values = scan.source->isInMemory() ? scan.source->statistics(position).distinct
                                                    : static_cast<double>(scan.source->rows()) / 2;
    const double share = static_cast<double>(filter.keys->build()) / std::max(1.0, values);
    if (share < 0.5) byShare.emplace(share, filter);
  }
  KeyFilters useful;
  for (const auto& entry : byShare) useful.push_back(entry.second);
  return useful;
}

}  // namespace

Executor::Executor(Context context, QueryPtr query, const Positions& positions, Profile* profile)
    : context_(std::move(context)),
      root_(std::move(query)),
      queries_(pruneColumns(root_, positions)),
      profile_(profile) {}

Relation Executor::run(const QueryPtr& query) {
  if (const auto known = done_.find(query.get()); known != done_.end()) return known->second;
  const PrunedQuery& pruned = queries_.at(query.get());
  Relation rows = run(pruned.plan);
  if (pruned.readers > 1 && query->isCostly) rows.materialize();
  return done_.emplace(query.get(), std::move(rows)).first->second;
}

Relation Executor::run(const PlanPtr& plan, const KeyFilters& filters) {
  return measured(plan, filters, {});
}

Relation Executor::measured(const PlanPtr& plan, const KeyFilters& filters,
                            const Exprs& scanConditions) {
  std::optional<Profile::Running> running;
  if (profile_ != nullptr) running.emplace(*profile_, plan);
  Relation rows = detail::withEnoughStack([&] {
                    return dispatch(plan, filters, scanConditions);
                  }).only(plan->outputs);
  if (profile_ != nullptr) rows.batches = profile_->watch(plan, rows.batches);
  rows.batches.node()->plan();
  return rows;
}

Relation Executor::dispatch(const PlanPtr& plan, const KeyFilters& filters,
                            const Exprs& scanConditions) {
  return std::visit(
      detail::Overloaded{[&](const Scan& scan) {
                           const Relation all{
                               scan.source->read({scan.positions, scan.columns, scanConditions}),
                               scan.columns, scan.source->isInMemory()};
                           return keepRows(all, {}, usefulAt(scan, filters), plan->outputs);
                         },
                         [&](const Subquery& subquery) {
                           Exprs inner;
                           for (const std::size_t position : subquery.positions)
                             inner.push_back(subquery.query->columns[position]);
                           Relation rows = run(subquery.query).only(inner);
                           rows.columns = subquery.columns;
                           return rows;
                         },
                         [&](const Project&) { return project(plan, filters); },
                         [&](const Filter&) { return filter(plan, filters); },
                         [&](const Aggregate&) { return aggregate(*this, plan, filters); },
                         [&](const Join&) { return join(*this, plan, filters); },
                         [&](const Union&) { return unite(plan); },
                         [&](const Sort&) { return sort(*this, plan, filters); },
                         [&](const Limit&) { return limit(*this, plan); },
                         [&](const Sample&) { return sample(*this, plan); },
                         [&](const RowNumber&) { return rowNumber(*this, plan); }},
      plan->op);
}

// Over a scan it tests the joins' keys too, so that rows are copied once.
Relation Executor::filter(const PlanPtr& plan, const KeyFilters& filters) {
  const Exprs& conditions = plan->as<Filter>()->conditions;
  const PlanPtr& input = plan->inputs[0];
  const Scan* const scan = input->as<Scan>();
  if (scan == nullptr) return keepRows(run(input, filters), conditions, {}, plan->outputs);
  Exprs safe = takesShortCuts() ? conditions : Exprs();
  std::erase_if(safe, [](const ExprPtr& condition) { return condition->isFallible; });
  return keepRows(measured(input, {}, safe), conditions, usefulAt(*scan, filters), plan->outputs);
}

Relation Executor::keepRows(const Relation& input, const Exprs& conditions,
                            const KeyFilters& filters, const Exprs& outputs) const {
  if (conditions.empty() && filters.empty()) return input;
  std::vector<std::pair<std::size_t, std::shared_ptr<const KeyFilter>>> keys;
  for (const ColumnFilter& filter : filters) {
    keys.emplace_back(
        std::ranges::find(input.columns, filter.column, expr::idOf) - input.columns.begin(),
        filter.keys);
  }
  // Comparing numbers costs less than looking up a key, and comparing texts more.
  const bool keysFirst =
      std::ranges::any_of(expr::columnsIn(conditions),
                          [](const ExprPtr& column) { return column->type == DataType::kString; });
  const auto select = [keys, keysFirst,
                       test = expr::Evaluator(conditions, input.columns, takesShortCuts()),
                       kept = input.positionsOf(outputs)](const RecordBatch& batch) {
    Mask rows = detail::allRows(batch.rows);
    if (!keysFirst) rows = test.select(batch, std::move(rows));
    for (const auto& [position, filter] : keys) filter->narrow(batch.columns[position], rows);
    if (keysFirst) rows = test.select(batch, std::move(rows));
    const std::size_t count = detail::countRows(rows);
    return count == 0            ? RecordBatch()
           : count == batch.rows ? batch.pick(kept)
                                 : batch.pick(kept).gather(detail::rowsOf(rows));
  };
  return {mergeSmallBatches(mapBatches(input.batches, "filter", select)), outputs, false,
          input.estimate};
}

Relation Executor::project(const PlanPtr& plan, const KeyFilters& filters) {
  Relation input = run(plan->inputs[0], filters);
  std::unordered_map<ColumnId, ExprPtr> defined;
  for (const auto& [column, value] : plan->as<Project>()->definitions)
    defined[expr::idOf(column)] = value;
  if (defined.empty()) return input;
  Exprs values = plan->outputs;
  for (ExprPtr& value : values) {
    if (const auto found = defined.find(expr::idOf(value)); found != defined.end())
      value = found->second;
  }
  const auto compute = [evaluator = expr::Evaluator(values, input.columns, takesShortCuts())](
                           const RecordBatch& batch) { return evaluator.evaluate(batch); };
  return {mapBatches(input.batches, "select", compute), plan->outputs,
          input.isCheap && std::ranges::none_of(values, &expr::Expr::isFallible), input.estimate};
}

Relation Executor::unite(const PlanPtr& plan) {
  const Union& all = *plan->as<Union>();
  std::vector<detail::NodePtr> parts;
  bool isCheap = true;
  for (const Exprs& values : all.values) {
    const Relation part = run(plan->inputs[parts.size()]).only(values);
    parts.push_back(part.batches.node());
    isCheap = isCheap && part.isCheap;
  }
  Relation united{Rdd<RecordBatch>(detail::unionNode(std::move(parts))), all.columns, isCheap};

  // A loop of union and distinct would double the partitions in each round.
  constexpr int kManyPartitions = 256;
  const int partitions = united.batches.node()->layout().size();
  const auto deserved = [](double rows) {
    return detail::partitionsForRows(static_cast<std::uint64_t>(std::min(rows, 0x1p60)));
  };
  if (partitions <= kManyPartitions || partitions <= 4 * deserved(estimator().rows(plan)))
    return united;
  const auto rows = static_cast<double>(united.materialize());
  return {mergeSmallBatches(united.batches.coalesce(deserved(rows))), all.columns};
}

// What has been shuffled already is counted as it is. Otherwise counting needs no column.
const std::vector<std::int64_t>& Executor::offsetsOf(const PlanPtr& subquery) {
  const QueryPtr& query = subquery->as<Subquery>()->query;
  if (query->offsets.empty() && query->isCostly) {
    const Relation rows = run(query);
    context_.job().lookAhead([&] {
      query->offsets = plan::offsetsOf(rows.batches);
      return false;
    });
  }
  return exec::offsetsOf(context_, query);
}

const std::vector<std::int64_t>& offsetsOf(const Context& context, const QueryPtr& query) {
  if (query->offsets.empty())
    query->offsets = plan::offsetsOf(Executor(context, query, {}).run().batches);
  return query->offsets;
}

}  // namespace iskra::exec
