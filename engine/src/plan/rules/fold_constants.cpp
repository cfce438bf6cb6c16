#include "expr/evaluator.hpp"
#include "expr/resolve.hpp"
#include "plan/rules/rules.hpp"

// A call of literals becomes its value, and a condition that is always true goes.
namespace iskra::plan {
namespace {

ExprPtr fold(const ExprPtr& node) {
  const auto isLiteral = [](const ExprPtr& argument) {
    return argument->as<expr::Literal>() != nullptr;
  };
  const auto* const call = node->as<expr::Call>();
  if (call != nullptr && !call->function->isBuiltIn) return nullptr;
  const bool isComputed = expr::signatureIn(*node) != nullptr || node->as<expr::Alias>() != nullptr;
  // A literal vector would lose its sparse form.
  if (!isComputed || node->type == DataType::kVector ||
      !std::ranges::all_of(node->arguments, isLiteral))
    return nullptr;
  try {
    return expr::literal(expr::Evaluator({node}, {}).evaluate({1})[0].value(0), node->type);
  } catch (const Error&) {
    // It may be guarded, or have no rows to fail at.
    return nullptr;
  }
}

void dropTrue(Exprs& conditions) {
  std::erase_if(conditions,
                [](const ExprPtr& condition) { return expr::isBoolean(condition, true); });
}

}  // namespace

PlanPtr foldConstants(const PlanPtr& plan) {
  expr::Rewriter folder({}, fold);
  return transformUp(plan, [&](const PlanPtr& node) -> PlanPtr {
    if (node->inputs.empty()) return nullptr;
    LogicalPlan::Operator op = node->op;
    forEachExpr(op, [&](ExprPtr& expr) { expr = folder(expr); });
    if (auto* join = std::get_if<Join>(&op)) dropTrue(join->conditions);
    auto* const filter = std::get_if<Filter>(&op);
    if (filter == nullptr) return makePlan(std::move(op), node->inputs);
    dropTrue(filter->conditions);
    return withFilter(node->inputs[0], std::move(filter->conditions));
  });
}

}  // namespace iskra::plan
