#include "column/common_type.hpp"
#include "expr/resolve.hpp"
#include "plan/rules/rules.hpp"

// A join's equalities become pairs of columns of one type, computed on each side.
namespace iskra::plan {
namespace {

PlanPtr withKeys(const PlanPtr& plan, const Join& join) {
  const ColumnSet left = columnsOf(plan->inputs[0]);
  std::array<Definitions, 2> computed;
  Exprs keys;
  Exprs rest;
  for (const ExprPtr& condition : join.conditions) {
    auto operands = equalityAcross(condition, left);
    // One that can fail is computed for all rows of its side only if no other could guard it.
    if (!operands || (condition->isFallible && &condition != join.conditions.data())) {
      rest.push_back(condition);
      continue;
    }
    const DataType type = *detail::findCommonType((*operands)[0]->type, (*operands)[1]->type);
    for (const std::size_t side : {0, 1})
      operands->at(side) = asColumn(expr::castTo(operands->at(side), type), computed.at(side));
    keys.push_back(
        expr::call(condition->as<expr::Call>()->function->name, {(*operands)[0], (*operands)[1]}));
  }
  const std::size_t count = keys.size();
  keys.insert(keys.end(), rest.begin(), rest.end());
  return makePlan(Join{join.type, std::move(keys), count},
                  {withDefinitions(plan->inputs[0], computed[0]),
                   withDefinitions(plan->inputs[1], computed[1])});
}

}  // namespace

PlanPtr chooseJoinKeys(const PlanPtr& plan) {
  return transformUp(plan, [](const PlanPtr& node) {
    return node->as<Join>() != nullptr ? withKeys(node, *node->as<Join>()) : nullptr;
  });
}

}  // namespace iskra::plan
