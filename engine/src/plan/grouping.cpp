#include "expr/aggregates/aggregator.hpp"
#include "plan/builders.hpp"

// Turns expressions over aggregates into plain aggregations, and a projection of their result.
namespace iskra::plan {
namespace {
using expr::freshReference;

ExprPtr columnOf(const ExprPtr& value, Definitions& definitions) {
  for (const Definition& known : definitions) {
    if (expr::sameExpr(known.value, value)) return known.column;
  }
  return definitions.emplace_back(Definition{freshReference(value), value}).column;
}

bool isDistinct(const Definition& aggregate) {
  return aggregate.value->as<expr::AggregateCall>()->isDistinct;
}

/// The rows that a distinct aggregate counts: each key and list of arguments once. Gives their
/// plan, and the keys' columns followed by the value to aggregate.
std::pair<PlanPtr, Exprs> distinctRows(const PlanPtr& input, const Definitions& keys,
                                       const Exprs& arguments) {
  Aggregate groups;
  Exprs values;
  for (const Definition& key : keys) values.push_back(columnOf(key.value, groups.keys));
  ExprPtr value = columnOf(arguments[0], groups.keys);
  for (const ExprPtr& other : std::span(arguments).subspan(1))
    value = expr::call("when", {expr::call("isnotnull", {columnOf(other, groups.keys)}), value});
  values.push_back(value);
  return {makePlan(std::move(groups), {input}), std::move(values)};
}

/// Every aggregate skips nulls, so the rows that matter to a distinct one can join the rest, with
/// nulls for all other aggregates.
PlanPtr aggregateDistinct(const PlanPtr& input, Aggregate groups) {
  Union all;
  std::vector<PlanPtr> parts;
  const std::size_t keys = groups.keys.size();
  Exprs plain;
  for (const Definition& key : groups.keys) plain.push_back(key.value);
  Exprs nulls = plain;
  for (const Definition& aggregate : groups.aggregates) {
    const ExprPtr& argument = aggregate.value->arguments[0];
    nulls.push_back(expr::literal(null, argument->type));
    plain.push_back(isDistinct(aggregate) ? nulls.back() : argument);
  }
  if (!std::ranges::all_of(groups.aggregates, isDistinct)) {
    parts.push_back(input);
    all.values.push_back(plain);
  }
  for (std::size_t i = 0; i < groups.aggregates.size(); ++i) {
    if (!isDistinct(groups.aggregates[i])) continue;
    const auto [rows, values] =
        distinctRows(input, groups.keys, groups.aggregates[i].value->arguments);
    parts.push_back(rows);
    Exprs& own = all.values.emplace_back(nulls);
    std::copy_n(values.begin(), keys, own.begin());
    own[keys + i] = values.back();
  }
  for (const Definition& key : groups.keys) all.columns.push_back(freshReference(key.value));
  for (const Definition& aggregate : groups.aggregates)
    all.columns.push_back(freshReference(aggregate.value->arguments[0]));
  for (std::size_t i = 0; i < keys; ++i) groups.keys[i].value = all.columns[i];
  for (std::size_t i = 0; i < groups.aggregates.size(); ++i) {
    ExprPtr& call = groups.aggregates[i].value;
    call =
        expr::aggregate(call->as<expr::AggregateCall>()->function->name, {all.columns[keys + i]});
  }
  return makePlan(std::move(groups), {makePlan(std::move(all), std::move(parts))});
}

}  // namespace

Table aggregate(const Table& table, const Exprs& keys, const Exprs& outputs) {
  if (outputs.empty() && keys.empty()) fail("agg needs at least one aggregate");
  for (const ExprPtr& key : keys) expr::refuseAggregates(key);
  const Table keyed = select(table, keys);
  Aggregate groups;
  Table result{nullptr, keyed.columns, nullptr, table.hasJoins, table.hasSelfJoins};
  Scope scope(table);
  // What each key is computed from, so that an output may repeat it.
  Definitions meanings = keyed.plan->as<Project>()->definitions;
  for (TableColumn& key : result.columns) {
    scope.offer(key);
    const ExprPtr column = columnOf(key.value, groups.keys);
    for (Definition& meaning : meanings) {
      if (expr::idOf(meaning.column) == expr::idOf(key.value)) meaning.column = column;
    }
    meanings.push_back({column, key.value});
    key.value = renamed(column, key.name());
  }

  const Table keysAlone = result;
  expr::Rewriter aboveGroups([&](const ExprPtr& node) -> ExprPtr {
    if (node->as<expr::AggregateCall>() != nullptr) return columnOf(node, groups.aggregates);
    for (const Definition& key : meanings) {
      if (expr::sameExpr(key.value, node)) return key.column;
    }
    const auto* const column = node->as<expr::ColumnRef>();
    if (column == nullptr) return nullptr;
    if (const auto index = keysAlone.find(column->name)) return keysAlone.columns[*index].value;
    fail("{} is neither a key nor inside an aggregate; add it to groupBy, or use min or avg of it",
         inQuotes(column->name));
  });
  Definitions computed;
  for (const ExprPtr& output : outputs) {
    const ExprPtr value = aboveGroups(scope.resolve(output));
    const ExprPtr column =
        expr::reference(expr::newColumnId(), {nameOf(*output), value->type, value->attributes});
    computed.push_back({column, value});
    result.columns.push_back({column, expr::idOf(column)});
  }

  const auto input = makePlan(Project(), {keyed.plan});
  input->dropped = scope.droppedInUse();
  result.plan = withDefinitions(std::ranges::any_of(groups.aggregates, isDistinct)
                                    ? aggregateDistinct(input, std::move(groups))
                                    : makePlan(std::move(groups), {input}),
                                std::move(computed));
  return result;
}

}  // namespace iskra::plan
