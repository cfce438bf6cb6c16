#include "plan/logical_plan.hpp"

#include <atomic>
#include <numeric>

#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/base/stack.hpp"

namespace iskra::plan {
namespace {
using detail::Overloaded;
using enum JoinType;

/// The first name of a type is the one that is written.
constexpr auto kJoinNames =
    std::to_array<std::pair<std::string_view, JoinType>>({{"inner", kInner},
                                                          {"cross", kInner},
                                                          {"left", kLeft},
                                                          {"leftouter", kLeft},
                                                          {"right", kRight},
                                                          {"rightouter", kRight},
                                                          {"full", kFull},
                                                          {"outer", kFull},
                                                          {"fullouter", kFull},
                                                          {"semi", kSemi},
                                                          {"leftsemi", kSemi},
                                                          {"anti", kAnti},
                                                          {"leftanti", kAnti}});

}  // namespace

JoinType parseJoinType(std::string_view how) {
  std::string name(how);
  std::erase(name, '_');
  for (const auto& [known, type] : kJoinNames) {
    if (sameName(name, known)) return type;
  }
  fail("join: there is no join type {}; use inner, left, right, full, semi, anti or cross",
       inQuotes(how));
}

std::uint64_t nextSerial() {
  static std::atomic<std::uint64_t> made = 0;
  return ++made;
}

LogicalPlan::LogicalPlan(Operator own, std::vector<PlanPtr> from)
    : op(std::move(own)), inputs(std::move(from)), serial(nextSerial()) {}

LogicalPlan::~LogicalPlan() {
  detail::withEnoughStack([this] {
    op = Project();
    inputs.clear();
    cached.reset();
    ordered.reset();
  });
}

std::shared_ptr<LogicalPlan> makePlan(LogicalPlan::Operator op, std::vector<PlanPtr> inputs) {
  return std::make_shared<LogicalPlan>(std::move(op), std::move(inputs));
}

Scan scanOf(SourcePtr source) {
  Scan scan{std::move(source), {}, {}};
  for (const Field& field : scan.source->schema()) {
    scan.positions.push_back(scan.columns.size());
    scan.columns.push_back(expr::reference(expr::newColumnId(), field));
  }
  return scan;
}

PlanPtr withFilter(PlanPtr input, Exprs conditions) {
  return conditions.empty() ? input : makePlan(Filter{std::move(conditions)}, {input});
}

PlanPtr withDefinitions(PlanPtr input, Definitions definitions) {
  return definitions.empty() ? input : makePlan(Project{std::move(definitions)}, {input});
}

ExprPtr asColumn(const ExprPtr& value, Definitions& definitions) {
  if (value->as<expr::ColumnRef>() != nullptr) return value;
  return definitions.emplace_back(Definition{expr::freshReference(value), value}).column;
}

void forEachExpr(LogicalPlan::Operator& op, FunctionRef<void(ExprPtr&)> visit) {
  const auto each = [&](Exprs& exprs) {
    for (ExprPtr& expr : exprs) visit(expr);
  };
  const auto define = [&](Definitions& definitions) {
    for (auto& [column, value] : definitions) {
      visit(value);
      visit(column);
    }
  };
  std::visit(Overloaded{[&](Scan& scan) { each(scan.columns); },
                        [&](Subquery& subquery) { each(subquery.columns); },
                        [&](Project& project) { define(project.definitions); },
                        [&](Filter& filter) { each(filter.conditions); },
                        [&](Aggregate& aggregate) {
                          define(aggregate.keys);
                          define(aggregate.aggregates);
                        },
                        [&](Join& join) {
                          define(join.right);
                          each(join.conditions);
                        },
                        [&](Union& all) {
                          for (Exprs& values : all.values) each(values);
                          each(all.columns);
                        },
                        [&](Sort& sort) { each(sort.keys); }, [](Limit&) {}, [](Sample&) {},
                        [&](RowNumber& number) { visit(number.column); }},
             op);
}

std::string labelOf(const LogicalPlan::Operator& op) {
  return std::visit(
      Overloaded{[](const Scan& scan) { return "Scan " + scan.source->name(); },
                 [](const Subquery&) { return std::string("Subquery"); },
                 [](const Project&) { return std::string("Project"); },
                 [](const Filter&) { return std::string("Filter"); },
                 [](const Aggregate&) { return std::string("Aggregate"); },
                 [](const Join& join) {
                   return fmt::format("Join {}",
                                      std::ranges::find(kJoinNames, join.type,
                                                        &decltype(kJoinNames)::value_type::second)
                                          ->first);
                 },
                 [](const Union&) { return std::string("Union"); },
                 [](const Sort& sort) {
                   return sort.top ? fmt::format("Sort top {}", *sort.top) : "Sort";
                 },
                 [](const Limit& limit) { return fmt::format("Limit {}", limit.count); },
                 [](const Sample& sample) {
                   return fmt::format("Sample {} with seed {}", sample.label, sample.seed);
                 },
                 [](const RowNumber&) { return std::string("RowNumber"); }},
      op);
}

PlanPtr transformUp(const PlanPtr& plan, FunctionRef<PlanPtr(const PlanPtr&)> rule) {
  std::vector<PlanPtr> inputs;
  for (const PlanPtr& input : plan->inputs)
    inputs.push_back(detail::withEnoughStack([&] { return transformUp(input, rule); }));
  const PlanPtr node = inputs == plan->inputs ? plan : makePlan(plan->op, std::move(inputs));
  const PlanPtr replaced = rule(node);
  return replaced ? replaced : node;
}

ColumnSet columnsOf(const PlanPtr& plan) {
  ColumnSet all;
  const auto add = [&](const Exprs& columns) {
    for (const ExprPtr& column : columns) all.insert(expr::idOf(column));
    return std::size_t{0};
  };
  const auto addDefined = [&](const Definitions& definitions) {
    for (const Definition& definition : definitions) all.insert(expr::idOf(definition.column));
  };
  for (std::vector open{plan.get()}; !open.empty();) {
    const LogicalPlan& node = *open.back();
    open.pop_back();
    // Each gives the number of its inputs whose columns pass through it.
    const std::size_t passed = std::visit(
        Overloaded{[&](const Scan& scan) { return add(scan.columns); },
                   [&](const Subquery& subquery) { return add(subquery.columns); },
                   [&](const Union& parts) { return add(parts.columns); },
                   [&](const Aggregate& aggregate) {
                     addDefined(aggregate.keys);
                     addDefined(aggregate.aggregates);
                     return std::size_t{0};
                   },
                   [&](const Project& project) {
                     addDefined(project.definitions);
                     return std::size_t{1};
                   },
                   [&](const RowNumber& number) { return add({number.column}) + 1; },
                   [](const Join& join) { return std::size_t{join.onlyFilters() ? 1U : 2U}; },
                   [](const auto&) { return std::size_t{1}; }},
        node.op);
    for (std::size_t i = 0; i < passed; ++i) open.push_back(node.inputs[i].get());
  }
  return all;
}

bool usesOnly(const ExprPtr& expr, const ColumnSet& columns) {
  return std::ranges::all_of(expr::columnsIn(expr), [&](const ExprPtr& column) {
    return columns.contains(expr::idOf(column));
  });
}

std::optional<std::array<ExprPtr, 2>> operandsAcross(const ExprPtr& call, const ColumnSet& left) {
  if (call->arguments.size() != 2) return std::nullopt;
  std::array<ExprPtr, 2> operands;
  for (const ExprPtr& operand : call->arguments) {
    const Exprs columns = expr::columnsIn(operand);
    const auto onLeft = std::ranges::count_if(
        columns, [&](const ExprPtr& column) { return left.contains(expr::idOf(column)); });
    if (columns.empty() || (onLeft != 0 && onLeft != std::ssize(columns))) return std::nullopt;
    operands.at(onLeft == 0 ? 1 : 0) = operand;
  }
  return operands[0] && operands[1] ? std::optional(operands) : std::nullopt;
}

std::optional<std::array<ExprPtr, 2>> equalityAcross(const ExprPtr& condition,
                                                     const ColumnSet& left) {
  return expr::isCall(condition, "=") || expr::isCall(condition, "<=>")
             ? operandsAcross(condition, left)
             : std::nullopt;
}

}  // namespace iskra::plan
