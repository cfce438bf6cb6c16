#include "plan/estimator.hpp"

#include "expr/evaluator.hpp"
#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/base/stack.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::plan {
namespace {
using expr::idOf;

/// The share of rows that a condition keeps, where nothing is known of it.
double guessedShare(const ExprPtr& condition) { return expr::isCall(condition, "=") ? 0.1 : 0.4; }

/// Its index among `columns`, if it is there.
std::optional<std::size_t> indexIn(const Exprs& columns, ColumnId id) {
  const auto found = std::ranges::find(columns, id, idOf);
  return found != columns.end() ? std::optional<std::size_t>(found - columns.begin())
                                : std::nullopt;
}

const ExprPtr* definitionOf(const Definitions& definitions, ColumnId id) {
  for (const auto& [column, value] : definitions) {
    if (idOf(column) == id) return &value;
  }
  return nullptr;
}

/// The share of a source's sample for which all `conditions` hold, if it has one.
std::optional<double> sampledShare(const Scan& scan, const Exprs& conditions) {
  const Exprs columns = expr::columnsIn(conditions);
  RecordBatch sample;
  for (const ExprPtr& column : columns) {
    sample.columns.push_back(
        scan.source->statistics(scan.positions[*indexIn(scan.columns, idOf(column))]).sample);
    if (!sample.columns.back()) return std::nullopt;
    sample.rows = sample.columns.back()->size;
  }
  if (sample.rows == 0) return std::nullopt;
  const std::size_t kept = detail::countRows(
      expr::Evaluator(conditions, columns).select(sample, detail::allRows(sample.rows)));
  return std::max(0.5, static_cast<double>(kept)) / static_cast<double>(sample.rows);
}

}  // namespace

double Estimator::rows(const PlanPtr& plan) {
  if (const auto known = rows_.find(plan); known != rows_.end()) return known->second;
  constexpr double kMost = 1e30;
  return rows_[plan] = std::min(kMost, detail::withEnoughStack([&] { return estimate(plan); }));
}

double Estimator::estimate(const PlanPtr& plan) {
  const auto input = [&] { return rows(plan->inputs[0]); };
  return std::visit(
      detail::Overloaded{
          [](const Scan& scan) { return static_cast<double>(scan.source->rows()); },
          [&](const Subquery& subquery) { return rows(subquery.query->plan); },
          [&](const Filter& filter) { return ofFilter(plan->inputs[0], filter.conditions); },
          [&](const Aggregate& aggregate) { return ofAggregate(plan->inputs[0], aggregate); },
          [&](const Join& join) { return ofJoin(plan, join); },
          [&](const Union&) {
            double sum = 0;
            for (const PlanPtr& part : plan->inputs) sum += rows(part);
            return sum;
          },
          [&](const Limit& limit) { return std::min(input(), static_cast<double>(limit.count)); },
          [&](const Sample& sample) { return input() * sample.fraction; },
          [&](const auto&) { return input(); }},
      plan->op);
}

double Estimator::ofFilter(const PlanPtr& input, const Exprs& conditions) {
  double share = 1;
  Exprs sampled;
  for (const ExprPtr& condition : conditions) {
    if (input->as<Scan>() != nullptr && !condition->isFallible) {
      sampled.push_back(condition);
    } else {
      share *= guessedShare(condition);
    }
  }
  if (!sampled.empty())
    share *= sampledShare(*input->as<Scan>(), sampled).value_or(guessedShare(sampled[0]));
  return rows(input) * share;
}

double Estimator::ofAggregate(const PlanPtr& input, const Aggregate& aggregate) {
  double groups = 1;
  for (const Definition& key : aggregate.keys) {
    const double distinct = column(input, key.value).distinct;
    groups = std::min(rows(input), groups * (distinct > 0 ? distinct : rows(input)));
  }
  return groups;
}

// Each row of one side is taken to match a row of the other at one in so many: the number of values
// that their keys can have.
double Estimator::ofJoin(const PlanPtr& plan, const Join& join) {
  const PlanPtr& left = plan->inputs[0];
  const PlanPtr& right = plan->inputs[1];
  const ColumnSet onLeft = columnsOf(left);
  double product = 1;
  double largest = 1;
  double smallerTable = 1;
  double others = 1;
  for (const ExprPtr& condition : join.conditions) {
    const auto pair = equalityAcross(condition, onLeft);
    if (!pair) {
      others *= guessedShare(condition);
      continue;
    }
    const ColumnEstimate a = column(left, (*pair)[0]);
    const ColumnEstimate b = column(right, (*pair)[1]);
    smallerTable = std::max(smallerTable, std::min(a.tableRows, b.tableRows));
    const double values =
        a.distinct > 0 && b.distinct > 0 ? std::max(a.distinct, b.distinct) : smallerTable;
    product *= values;
    largest = std::max(largest, values);
  }
  // Several keys together seldom have more values than the smaller table has rows.
  const double matches = rows(right) / std::max(largest, std::min(product, smallerTable)) * others;
  const double pairs = rows(left) * matches;
  switch (join.type) {
    case JoinType::kInner: return pairs;
    case JoinType::kLeft: return std::max(pairs, rows(left));
    case JoinType::kRight: return std::max(pairs, rows(right));
    case JoinType::kFull: return std::max({pairs, rows(left), rows(right)});
    case JoinType::kSemi: return rows(left) * std::min(1.0, matches);
    case JoinType::kAnti: return rows(left) * std::max(0.25, 1 - matches);
  }
  ISKRA_UNREACHABLE();
}

ColumnEstimate Estimator::column(const PlanPtr& plan, const ExprPtr& value, bool onlyIfCheap) {
  // A function of one column has no more values than that column.
  const Exprs columns = expr::columnsIn(value);
  if (columns.empty()) return {1, 1};
  std::optional<ColumnEstimate> found = columns.size() == 1 && !expr::hasUserFunction(value)
                                            ? origin(plan, idOf(columns[0]), onlyIfCheap)
                                            : std::nullopt;
  if (!found) return {0, onlyIfCheap ? 0 : rows(plan)};
  if (value != columns[0]) found->range.reset();
  return *found;
}

std::optional<ColumnEstimate> Estimator::origin(const PlanPtr& plan, ColumnId id,
                                                bool onlyIfCheap) {
  const auto from = [&](const PlanPtr& below, const ExprPtr& value) {
    return detail::withEnoughStack([&] { return column(below, value, onlyIfCheap); });
  };
  for (std::vector open{plan.get()}; !open.empty();) {
    const LogicalPlan& node = *open.back();
    open.pop_back();
    if (const auto* scan = node.as<Scan>()) {
      const auto index = indexIn(scan->columns, id);
      if (!index || (onlyIfCheap && !scan->source->isInMemory())) continue;
      const ColumnStatistics& known = scan->source->statistics(scan->positions[*index]);
      return ColumnEstimate{known.distinct, static_cast<double>(scan->source->rows()), known.range};
    }
    if (const auto* subquery = node.as<Subquery>()) {
      if (const auto index = indexIn(subquery->columns, id))
        return from(subquery->query->plan, subquery->query->columns[subquery->positions[*index]]);
    }
    const auto* const aggregate = node.as<Aggregate>();
    const Definitions* const defined = aggregate != nullptr ? &aggregate->keys
                                       : node.as<Project>() != nullptr
                                           ? &node.as<Project>()->definitions
                                           : nullptr;
    if (const ExprPtr* value = defined != nullptr ? definitionOf(*defined, id) : nullptr)
      return from(node.inputs[0], *value);
    if (aggregate != nullptr || node.as<Union>() != nullptr) continue;
    for (const PlanPtr& input : node.inputs) open.push_back(input.get());
  }
  return std::nullopt;
}

}  // namespace iskra::plan
