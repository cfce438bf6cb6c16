#include "plan/builders.hpp"

#include "column/common_type.hpp"

namespace iskra::plan {
namespace {
using expr::idOf;

Table above(const Table& table, PlanPtr plan, std::vector<TableColumn> columns) {
  return {std::move(plan), std::move(columns), table.dropped, table.hasJoins, table.hasSelfJoins};
}

PlanPtr reading(const Scope& scope, LogicalPlan::Operator op, const Table& table) {
  const auto plan = makePlan(std::move(op), {table.plan});
  plan->dropped = scope.droppedInUse();
  return plan;
}

/// Remembers the columns of `before` that `after` lacks.
Table noteDropped(const Table& before, Table after) {
  ColumnSet kept;
  for (const TableColumn& column : after.columns) kept.insert(column.identity);
  std::vector<TableColumn> dropped;
  std::ranges::copy_if(before.columns, std::back_inserter(dropped),
                       [&](const TableColumn& column) { return !kept.contains(column.identity); });
  if (!dropped.empty())
    after.dropped = std::make_shared<const DroppedColumns>(std::move(dropped), before.dropped);
  return after;
}

/// The column that an unresolved expression gives. What must be computed goes to `definitions`.
TableColumn columnFor(const ExprPtr& expr, Scope& scope, Definitions& definitions) {
  if (auto column = scope.columnNamedBy(expr)) return std::move(*column);
  const ExprPtr value = scope.resolve(expr);
  const bool isField = expr->as<expr::Name>() != nullptr;
  const std::string name = nameOf(isField ? *value->arguments[1] : *expr);
  if (value->as<expr::ColumnRef>() != nullptr) return {renamed(value, name), expr::newColumnId()};
  const ExprPtr column =
      expr::reference(expr::newColumnId(), {name, value->type, value->attributes});
  definitions.push_back({column, value});
  return {column, idOf(column)};
}

/// The columns that `expr` stands for if it is "*" or "alias.*".
std::optional<std::vector<TableColumn>> expandStar(const Table& table, const ExprPtr& expr) {
  const auto* const name = expr->as<expr::Name>();
  if (name == nullptr || (name->text != "*" && !name->text.ends_with(".*")) ||
      table.find(name->text))
    return std::nullopt;
  if (name->text == "*") return table.columns;
  std::vector<TableColumn> columns = table.columns;
  std::erase_if(columns, [&](const TableColumn& column) {
    return !column.qualifier || !sameName(*column.qualifier + ".*", name->text);
  });
  return columns.empty() ? std::nullopt : std::optional(std::move(columns));
}

/// The table's rows in one order, whatever reads them.
PlanPtr inOrder(const Table& table) {
  return makePlan(Subquery{nullptr, table.references()}, {table.plan});
}

ExprPtr conditionOf(const ExprPtr& expr, Scope& scope, std::string_view user) {
  const ExprPtr condition = scope.resolve(expr);
  expr::refuseAggregates(condition);
  return expr::widenTo(condition, DataType::kBoolean, user);
}

/// The columns of both sides, above a join that has no conditions yet.
Table bothSides(const Table& left, const Table& right, JoinType type) {
  Table both{nullptr, left.columns, nullptr, true, left.hasSelfJoins || right.hasSelfJoins};
  ColumnSet taken;
  for (const TableColumn& column : left.columns) taken.insert(column.identity);
  Join join{type};
  for (TableColumn column : right.columns) {
    if (taken.contains(column.identity))
      column.identity =
          join.newIdentities.emplace(column.identity, expr::newColumnId()).first->second;
    column.value =
        join.right.emplace_back(Definition{expr::freshReference(column.value), column.value})
            .column;
    both.columns.push_back(std::move(column));
  }
  both.hasSelfJoins = both.hasSelfJoins || !join.newIdentities.empty();
  both.plan = makePlan(std::move(join), {left.plan, right.plan});
  return both;
}

}  // namespace

Table tableOf(SourcePtr source) {
  Scan scan = scanOf(std::move(source));
  Table table;
  for (const ExprPtr& column : scan.columns) table.columns.push_back({column, idOf(column)});
  table.plan = makePlan(std::move(scan));
  return table;
}

Table select(const Table& table, const Exprs& columns) {
  if (std::ranges::any_of(columns, &expr::Expr::hasAggregate)) return aggregate(table, {}, columns);
  Scope scope(table);
  Project project;
  std::vector<TableColumn> shown;
  for (const ExprPtr& expr : columns) {
    if (const auto all = expandStar(table, expr)) {
      shown.insert(shown.end(), all->begin(), all->end());
    } else {
      shown.push_back(columnFor(expr, scope, project.definitions));
      if (expr->as<expr::Alias>() != nullptr) scope.offer(shown.back());
    }
  }
  return noteDropped(table,
                     above(table, reading(scope, std::move(project), table), std::move(shown)));
}

Table withColumns(const Table& table, const Exprs& columns) {
  Scope scope(table);
  Project project;
  Table result = above(table, nullptr, table.columns);
  for (const ExprPtr& expr : columns) {
    expr::refuseAggregates(expr);
    TableColumn column = columnFor(expr, scope, project.definitions);
    if (const auto index = result.find(column.name())) {
      result.columns[*index].value = column.value;
    } else {
      scope.offer(result.columns.emplace_back(std::move(column)));
    }
  }
  result.plan = reading(scope, std::move(project), table);
  return result;
}

Table showing(const Table& table, std::vector<TableColumn> columns) {
  return noteDropped(table, above(table, makePlan(Project(), {table.plan}), std::move(columns)));
}

Table filter(const Table& table, const ExprPtr& condition) {
  Scope scope(table, true);
  Filter test{expr::operandsOf(conditionOf(condition, scope, "filter"), "and")};
  return above(table, reading(scope, std::move(test), table), table.columns);
}

Table sort(const Table& table, const Exprs& keys, std::vector<bool> descending) {
  if (keys.empty()) fail("orderBy needs at least one column");
  Scope scope(table, true);
  Sort order{{}, std::move(descending)};
  for (const ExprPtr& key : keys)
    expr::refuseAggregates(order.keys.emplace_back(scope.resolve(key)));
  return above(table, reading(scope, std::move(order), table), table.columns);
}

Table unionOf(const Table& first, const Table& second) {
  if (first.columns.size() != second.columns.size()) {
    fail("union: the sides have {} and {} columns; select the same ones in both",
         first.columns.size(), second.columns.size());
  }
  Union all{{}, {first.references(), second.references()}};
  Table result{nullptr, first.columns, nullptr, first.hasJoins, first.hasSelfJoins};
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    const std::string name = result.columns[i].name();
    const DataType type = detail::commonType(all.values[0][i]->type, all.values[1][i]->type,
                                             "the union of " + inQuotes(name));
    result.columns[i].value = all.columns.emplace_back(
        expr::reference(expr::newColumnId(), {name, type, all.values[0][i]->attributes}));
    for (Exprs& values : all.values) values[i] = expr::castTo(values[i], type);
  }
  result.plan = makePlan(std::move(all), {first.plan, second.plan});
  return result;
}

Table dropDuplicates(const Table& table, const std::vector<std::size_t>& keys) {
  Aggregate groups;
  Table result{nullptr, table.columns, nullptr, table.hasJoins, table.hasSelfJoins};
  std::vector<bool> isKey(table.columns.size());
  for (const std::size_t key : keys) isKey[key] = true;
  for (std::size_t i = 0; i < isKey.size(); ++i) {
    const ExprPtr& value = table.columns[i].value;
    result.columns[i].value = expr::freshReference(value);
    isKey[i] ? groups.keys.push_back({result.columns[i].value, value})
             : groups.aggregates.push_back(
                   {result.columns[i].value, expr::aggregate("first_of_duplicates", {value})});
  }
  if (groups.keys.empty()) return byPosition(table, Limit{1});
  const PlanPtr input = groups.aggregates.empty() ? table.plan : inOrder(table);
  result.plan = makePlan(std::move(groups), {input});
  return result;
}

Table join(const Table& left, const Table& right, JoinType type, const ExprPtr& condition) {
  Table both = bothSides(left, right, type);
  Join& join = std::get<Join>(both.plan->op);
  if (condition) {
    Scope scope(both);
    join.conditions = expr::operandsOf(conditionOf(condition, scope, "join"), "and");
  }
  for (const ExprPtr& part : join.conditions) {
    if (expr::isCall(part, "=") && part->arguments[0]->as<expr::ColumnRef>() != nullptr &&
        expr::sameExpr(part->arguments[0], part->arguments[1])) {
      fail(
          "the join's condition {} compares a column with itself; take each from its own table, as "
          "in left[\"name\"]",
          printable(nameOf(*part)));
    }
  }
  if (join.onlyFilters()) both.columns.resize(left.columns.size());
  return both;
}

Table joinUsing(const Table& left, const Table& right, JoinType type, const Names& keys) {
  if (keys.empty()) fail("join needs at least one column to join on");
  Table both = bothSides(left, right, type);
  Join& join = std::get<Join>(both.plan->op);
  std::vector<TableColumn> shown;
  std::vector<bool> isKey(both.columns.size());
  Definitions merged;
  for (const std::string& name : keys) {
    const std::array at{left.indexOf(name), left.columns.size() + right.indexOf(name)};
    const Exprs pair{both.columns[at[0]].value, both.columns[at[1]].value};
    detail::commonType(pair[0]->type, pair[1]->type, "the join on " + inQuotes(name));
    join.conditions.push_back(expr::call("=", pair));
    isKey[at[0]] = isKey[at[1]] = true;
    TableColumn& key = shown.emplace_back(both.columns[at.at(type == JoinType::kRight ? 1 : 0)]);
    if (type != JoinType::kFull) continue;
    const ExprPtr either = expr::call("coalesce", pair);
    key = {expr::reference(expr::newColumnId(), {key.name(), either->type}), expr::newColumnId()};
    merged.push_back({key.value, either});
  }
  if (join.onlyFilters()) both.columns.resize(left.columns.size());
  for (std::size_t i = 0; i < both.columns.size(); ++i) {
    if (isKey[i]) continue;
    TableColumn& column = shown.emplace_back(both.columns[i]);
    const auto isTaken = [&](const std::string& name) {
      return std::ranges::any_of(
          left.columns, [&](const TableColumn& other) { return sameName(other.name(), name); });
    };
    while (i >= left.columns.size() && isTaken(column.name()))
      column.value = renamed(column.value, column.name() + "_right");
  }
  return noteDropped(both,
                     above(both, withDefinitions(both.plan, std::move(merged)), std::move(shown)));
}

Table byPosition(const Table& table, LogicalPlan::Operator op) {
  Table result{nullptr, table.columns, nullptr, table.hasJoins, table.hasSelfJoins};
  if (const auto* number = std::get_if<RowNumber>(&op))
    result.columns.push_back({number->column, idOf(number->column)});
  result.plan = makePlan(std::move(op), {inOrder(table)});
  return result;
}

}  // namespace iskra::plan
