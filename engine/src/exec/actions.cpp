#include "exec/actions.hpp"

#include <numeric>

#include "exec/executor.hpp"
#include "plan/explain.hpp"

namespace iskra::exec {
namespace {
using namespace detail;

Positions allOf(const Exprs& columns) {
  Positions positions(columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

/// The plan also enters the job's history, so that no later checkpoint, such as a learner's, serves
/// a job whose plan differs.
std::uint64_t recordPlan(const Context& context, const plan::Table& table) {
  const std::uint64_t fingerprint = plan::fingerprintOf(table.plan, table.references());
  context.job().recordInput(std::as_bytes(std::span(&fingerprint, 1)));
  return fingerprint;
}

void agreeOn(const Context& context, const std::string& action, const plan::Table& table) {
  context.job().comm().agree({action + " of a DataFrame", recordPlan(context, table)});
}

bool descendsFromAny(const NodePtr& node, const std::vector<NodePtr>& ancestors) {
  std::unordered_set<const Node*> wanted;
  for (const NodePtr& ancestor : ancestors) wanted.insert(ancestor.get());
  std::unordered_set<const Node*> seen;
  for (std::vector<const Node*> open{node.get()}; !open.empty();) {
    const Node* const next = open.back();
    open.pop_back();
    if (wanted.contains(next)) return true;
    for (const NodePtr& parent : next->parents()) {
      if (seen.insert(parent.get()).second) open.push_back(parent.get());
    }
  }
  return false;
}

}  // namespace

Rdd<RecordBatch> batchesOf(const Context& context, const plan::Table& table, bool keepsLineage) {
  // The plan goes once it has run, and with it the tables that it holds.
  const auto pending = std::make_shared<std::pair<PlanPtr, Exprs>>(table.plan, table.references());
  const auto planner = [pending, keepsLineage](Node& node) {
    node.job().comm().agree(node.call("planning"));
    const auto& [root, columns] = *pending;
    const plan::QueryPtr query = plan::optimizeInOrder(root, columns, node.job().optimizes());
    const NodePtr built =
        Executor(Context(node.sharedJob()), query, allOf(columns)).run().batches.node();
    *pending = {};
    return Plan{.layout = built->plan().layout,
                .read = [built](int partition) { return built->read(partition); },
                .ownsRows = !keepsLineage && !descendsFromAny(built, node.parents())};
  };
  const std::uint64_t fingerprint = recordPlan(context, table);
  std::vector<NodePtr> sources = plan::lineageOf(table.plan);
  const std::string name = "a DataFrame";
  return Rdd<RecordBatch>(
      sources.empty() ? std::make_shared<Node>(context.sharedJob(), name, planner, fingerprint)
                      : std::make_shared<Node>(std::move(sources), name, planner, fingerprint));
}

std::vector<std::int64_t> offsetsOf(const Context& context, const plan::Table& table) {
  agreeOn(context, "count", table);
  return offsetsOf(
      context, plan::optimizeInOrder(table.plan, table.references(), context.job().optimizes()));
}

std::int64_t countRows(const Context& context, const plan::Table& table) {
  agreeOn(context, "count", table);
  return offsetsOf(context, plan::optimize(table.plan, {}, context.job().optimizes())).back();
}

std::string explain(const Context& context, const plan::Table& table, bool analyze) {
  agreeOn(context, "explain", table);
  const Exprs columns = table.references();
  const plan::QueryPtr query =
      plan::optimizeInOrder(table.plan, columns, context.job().optimizes());
  Profile profile;
  Executor executor(context, query, allOf(columns), &profile);
  if (analyze) {
    plan::offsetsOf(executor.run().batches);
    profile.finish(context.job());
  }
  return plan::explain(*query, executor.queries(), [&](const PlanPtr& node) {
    const double rows = std::round(executor.estimator().rows(node));
    return analyze ? fmt::format("{}; estimated {:.0f}", profile.describe(node), rows)
                   : fmt::format("about {:.0f} row{}", rows, rows == 1 ? "" : "s");
  });
}

}  // namespace iskra::exec
