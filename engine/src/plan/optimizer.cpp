#include "plan/optimizer.hpp"

#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/base/stack.hpp"
#include "plan/rules/rules.hpp"
#include "plan/table.hpp"

// Imports what a table built as a tree, and applies the rules to it.
namespace iskra::plan {
namespace {
using expr::freshReference;
using expr::idOf;

/// Calls `visit` for each node after its inputs, once, and goes below no cache.
void forEachNode(const PlanPtr& root, FunctionRef<void(const LogicalPlan&)> visit) {
  std::unordered_set<const LogicalPlan*> seen;
  for (std::vector path{std::pair(root.get(), std::size_t{0})}; !path.empty();) {
    const LogicalPlan& node = *path.back().first;
    if (const std::size_t next = path.back().second++; node.cached || next == node.inputs.size()) {
      visit(node);
      path.pop_back();
    } else if (seen.insert(node.inputs[next].get()).second) {
      path.emplace_back(node.inputs[next].get(), 0);
    }
  }
}

/// A part of the tree, and what the table's column ids mean above it.
struct Imported {
  PlanPtr plan;
  std::unordered_map<ColumnId, ExprPtr> meanings{};
  /// Columns whose meaning is an expression that `plan` does not compute yet. A chain of
  /// projections thus becomes one.
  std::vector<ColumnId> pending{};
  std::size_t nodes = 1;
  bool isCostly = false;

  ExprPtr translate(const ExprPtr& expr) const {
    return expr::Rewriter([this](const ExprPtr& node) -> ExprPtr {
      const auto* const column = node->as<expr::ColumnRef>();
      if (column == nullptr) return nullptr;
      const auto found = meanings.find(column->id);
      if (found == meanings.end())
        fail("the column {} was dropped before its table was saved; select it too",
             inQuotes(column->name));
      // Messages should name the column as the user did.
      const ExprPtr& value = found->second;
      if (value->as<expr::ColumnRef>() != nullptr) return renamed(value, column->name);
      return std::make_shared<const expr::Expr>(expr::Alias{column->name}, Exprs{value},
                                                value->type);
    })(expr);
  }

  Exprs translate(Exprs exprs) const {
    for (ExprPtr& expr : exprs) expr = translate(expr);
    return exprs;
  }

  /// Gives each of `columns` a new id.
  void rebind(Exprs& columns) {
    for (ExprPtr& column : columns) column = meanings[idOf(column)] = freshReference(column);
  }

  void computePending() {
    Definitions definitions;
    for (const ColumnId id : std::exchange(pending, {}))
      meanings[id] = asColumn(meanings[id], definitions);
    plan = withDefinitions(plan, std::move(definitions));
  }

  /// Translates `values`, and computes those that are no columns yet.
  void compute(Exprs& values) {
    Definitions definitions;
    for (ExprPtr& value : values) value = asColumn(translate(value), definitions);
    plan = withDefinitions(plan, std::move(definitions));
  }

  void add(LogicalPlan::Operator op) { plan = makePlan(std::move(op), {plan}); }
};

class Importer {
 public:
  Importer(const PlanPtr& root, bool rules) : rules_(rules) {
    forEachNode(root, [&](const LogicalPlan& node) {
      for (const PlanPtr& input : node.inputs) readers_[input.get()] += node.cached ? 0 : 1;
    });
  }

  QueryPtr queryFor(const PlanPtr& plan, Exprs columns) {
    Imported whole = import(plan, {});
    whole.compute(columns);
    return finish(whole, std::move(columns));
  }

 private:
  /// An id in the table, for each column of the query.
  using Shared = std::pair<QueryPtr, std::vector<ColumnId>>;

  QueryPtr finish(const Imported& imported, Exprs columns) const {
    PlanPtr plan = imported.plan;
    if (rules_) {
      Estimator estimator;
      plan = sortWithLimit(
          orderJoins(narrowKeyRanges(pushFilters(foldConstants(plan)), estimator), estimator));
    }
    return std::make_shared<const Query>(
        Query{chooseJoinKeys(plan), std::move(columns), nextSerial(), imported.isCostly});
  }

  static Imported read(const QueryPtr& query, const std::vector<ColumnId>& ids) {
    Imported result;
    Subquery subquery{query, {}};
    for (std::size_t i = 0; i < ids.size(); ++i) {
      subquery.columns.push_back(result.meanings[ids[i]] = freshReference(query->columns[i]));
      subquery.positions.push_back(i);
    }
    result.plan = makePlan(std::move(subquery));
    return result;
  }

  /// `dropped` are columns that the nodes above read although the table no longer showed them.
  Imported import(const PlanPtr& plan, std::vector<ColumnId> dropped) {
    if (plan->cached && std::ranges::all_of(dropped, [&](ColumnId id) {
          return std::ranges::count(plan->cached->columns, id, idOf) > 0;
        }))
      return importNode(*plan->cached);
    if (const auto known = shared_.find(plan.get()); known != shared_.end())
      return read(known->second.first, known->second.second);
    dropped.insert(dropped.end(), plan->dropped.begin(), plan->dropped.end());
    Imported result =
        detail::withEnoughStack([&] { return importNode(*plan, std::move(dropped)); });
    // A plan that several others read runs once, unless reading its source again costs less.
    constexpr std::size_t kMostCopiedNodes = 64;
    if (readers_[plan.get()] < 2 || (!result.isCostly && result.nodes <= kMostCopiedNodes))
      return result;
    result.computePending();
    const std::map<ColumnId, ExprPtr> byAge(result.meanings.begin(), result.meanings.end());
    Shared& shared = shared_[plan.get()];
    Exprs columns;
    for (const auto& [id, column] : byAge) {
      shared.second.push_back(id);
      columns.push_back(column);
    }
    result.isCostly = true;
    shared.first = finish(result, std::move(columns));
    return read(shared.first, shared.second);
  }

  static Imported importNode(Scan scan) {
    Imported result;
    result.rebind(scan.columns);
    result.plan = makePlan(std::move(scan));
    return result;
  }

  Imported importNode(const LogicalPlan& node, std::vector<ColumnId> dropped) {
    if (const auto* scan = node.as<Scan>()) return importNode(*scan);
    if (const auto* subquery = node.as<Subquery>()) {
      std::vector<ColumnId> ids(subquery->columns.size());
      std::ranges::transform(subquery->columns, ids.begin(), idOf);
      return read(optimizeInOrder(node.inputs[0], subquery->columns, rules_), ids);
    }
    if (const auto* join = node.as<Join>()) return importJoin(node, *join);
    if (const auto* all = node.as<Union>()) return importUnion(node, *all);
    if (const auto* project = node.as<Project>()) {
      for (const Definition& definition : project->definitions)
        std::erase(dropped, idOf(definition.column));
    }
    if (node.as<Aggregate>() != nullptr) dropped.clear();
    Imported result = import(node.inputs[0], std::move(dropped));
    ++result.nodes;
    importUnary(node.op, result);
    return result;
  }

  static void importUnary(LogicalPlan::Operator op, Imported& result) {
    if (const auto* project = std::get_if<Project>(&op)) {
      for (const auto& [column, value] : project->definitions) {
        const ExprPtr meaning = result.translate(value);
        const bool isColumn = meaning->as<expr::ColumnRef>() != nullptr;
        result.meanings[result.pending.emplace_back(idOf(column))] =
            isColumn ? meaning
                     : std::make_shared<const expr::Expr>(expr::Alias{nameOf(*column)},
                                                          Exprs{meaning}, meaning->type);
      }
      return;
    }
    if (auto* aggregate = std::get_if<Aggregate>(&op))
      return importAggregate(std::move(*aggregate), result);
    result.computePending();
    if (auto* filter = std::get_if<Filter>(&op))
      filter->conditions = result.translate(std::move(filter->conditions));
    if (auto* number = std::get_if<RowNumber>(&op))
      number->column = result.meanings[idOf(number->column)] = freshReference(number->column);
    if (auto* sort = std::get_if<Sort>(&op)) {
      result.compute(sort->keys);
      result.isCostly = true;
    }
    result.add(std::move(op));
  }

  /// Its keys and arguments become columns of its input.
  static void importAggregate(Aggregate aggregate, Imported& result) {
    Exprs values;
    for (const Definition& key : aggregate.keys) values.push_back(key.value);
    for (const Definition& call : aggregate.aggregates) values.push_back(call.value->arguments[0]);
    result.compute(values);
    result.meanings.clear();
    result.pending.clear();
    auto next = values.begin();
    for (Definitions* definitions : {&aggregate.keys, &aggregate.aggregates}) {
      for (auto& [column, value] : *definitions) {
        value = definitions == &aggregate.keys ? *next++ : expr::withArguments(value, {*next++});
        column = result.meanings[idOf(column)] = freshReference(column);
      }
    }
    result.isCostly = true;
    result.add(std::move(aggregate));
  }

  Imported importJoin(const LogicalPlan& node, const Join& join) {
    Imported left = import(node.inputs[0], {});
    Imported right = import(node.inputs[1], {});
    left.computePending();
    right.computePending();
    for (const auto& [column, value] : join.right)
      left.meanings[idOf(column)] = right.translate(value);
    left.plan = makePlan(Join{join.type, left.translate(join.conditions)}, {left.plan, right.plan});
    for (const Definition& definition : join.right) {
      if (join.onlyFilters()) left.meanings.erase(idOf(definition.column));
    }
    left.isCostly = true;
    return left;
  }

  Imported importUnion(const LogicalPlan& node, Union all) {
    Imported result;
    std::vector<PlanPtr> inputs;
    std::vector<Exprs> given = std::exchange(all.values, {});
    for (std::size_t i = 0; i < given.size(); ++i) {
      Imported part = import(node.inputs[i], {});
      part.compute(given[i]);
      result.nodes += part.nodes;
      result.isCostly = result.isCostly || part.isCostly;
      // A chain of unions becomes one.
      if (const auto* inner = part.plan->as<Union>();
          inner != nullptr && std::ranges::equal(given[i], inner->columns, {}, idOf, idOf)) {
        std::ranges::move(std::get<Union>(part.plan->op).values, std::back_inserter(all.values));
        std::ranges::move(part.plan->inputs, std::back_inserter(inputs));
      } else {
        all.values.push_back(std::move(given[i]));
        inputs.push_back(part.plan);
      }
    }
    result.rebind(all.columns);
    result.plan = makePlan(std::move(all), std::move(inputs));
    return result;
  }

  bool rules_;
  std::unordered_map<const LogicalPlan*, int> readers_;
  std::unordered_map<const LogicalPlan*, Shared> shared_;
};

}  // namespace

QueryPtr optimize(const PlanPtr& plan, const Exprs& columns, bool rules) {
  return Importer(plan, rules).queryFor(plan, columns);
}

QueryPtr optimizeInOrder(const PlanPtr& plan, const Exprs& columns, bool rules) {
  // A cache was filled in that same order.
  if (plan->cached) return optimize(plan, columns, rules);
  if (!plan->ordered) plan->ordered = std::make_shared<QueryPtr>();
  if (!*plan->ordered) *plan->ordered = optimize(plan, columns, rules);
  return *plan->ordered;
}

// Columns, expressions and nodes are numbered as they come, since their own ids are local.
std::uint64_t fingerprintOf(const PlanPtr& plan, const Exprs& columns) {
  BufferWriter out;
  std::unordered_map<ColumnId, std::size_t> columnNumbers;
  std::unordered_map<const void*, std::size_t> numbers;
  const auto writeExpr = [&](const ExprPtr& root) {
    expr::forEachNode({&root, 1}, [&](const ExprPtr& node) {
      expr::encodeNode(out, *node);
      if (node->as<expr::ColumnRef>() != nullptr)
        out.writeLength(columnNumbers.emplace(idOf(node), columnNumbers.size()).first->second);
      for (const ExprPtr& argument : node->arguments) out.writeLength(numbers.at(argument.get()));
      numbers.emplace(node.get(), numbers.size());
    });
  };
  forEachNode(plan, [&](const LogicalPlan& node) {
    LogicalPlan::Operator op = node.cached ? *node.cached : node.op;
    encode(out, labelOf(op));
    if (const auto* sort = std::get_if<Sort>(&op)) encode(out, sort->descending);
    if (const auto* aggregate = std::get_if<Aggregate>(&op))
      out.writeLength(aggregate->keys.size());
    if (const auto* scan = std::get_if<Scan>(&op)) {
      encode(out, scan->source->fingerprint());
      encode(out, scan->source->schema().names());
    }
    forEachExpr(op, [&](ExprPtr& expr) { writeExpr(expr); });
    for (std::size_t i = 0; !node.cached && i < node.inputs.size(); ++i)
      out.writeLength(numbers.at(node.inputs[i].get()));
    numbers.emplace(&node, numbers.size());
  });
  for (const ExprPtr& column : columns) writeExpr(column);
  return hashBytes(out.view());
}

std::vector<detail::NodePtr> lineageOf(const PlanPtr& plan) {
  std::vector<detail::NodePtr> all;
  forEachNode(plan, [&](const LogicalPlan& node) {
    const Scan* const scan = node.cached ? &*node.cached : node.as<Scan>();
    if (detail::NodePtr rows = scan != nullptr ? scan->source->lineage() : nullptr)
      all.push_back(std::move(rows));
  });
  return all;
}

}  // namespace iskra::plan
