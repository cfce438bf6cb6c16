#include "exec/join/join_rule.hpp"

#include "iskra/detail/column/widened.hpp"

namespace iskra::exec {

JoinRule::JoinRule(const PlanPtr& plan, const std::array<Exprs, 2>& columns, bool takesShortCuts) {
  const plan::Join& join = *plan->as<plan::Join>();
  keepsUnmatched = {join.keepsUnmatched(0), join.keepsUnmatched(1)};
  onlyFilters = join.onlyFilters();
  hasOnlyKeys = join.keys == join.conditions.size();
  std::unordered_map<ColumnId, Slot> slots;
  for (const std::size_t side : {0, 1}) {
    for (const ExprPtr& column : columns.at(side)) {
      slots.emplace(expr::idOf(column), Slot{side, types.at(side).size()});
      types.at(side).push_back(column->type);
    }
  }
  const auto slotOf = [&](const ExprPtr& column) { return slots.at(expr::idOf(column)); };
  for (const ExprPtr& column : plan->outputs) outputs.push_back(slotOf(column));

  for (const ExprPtr& equality : std::span(join.conditions).first(join.keys)) {
    for (const ExprPtr& key : equality->arguments) {
      const auto [side, position] = slotOf(key);
      keys.at(side).push_back(position);
      if (expr::isCall(equality, "=")) strict.at(side).push_back(position);
    }
  }
  const plan::ColumnSet left = plan::columnsOf(plan->inputs[0]);
  for (const ExprPtr& condition : join.keys == 0 && takesShortCuts ? join.conditions : Exprs()) {
    const bool isLess = expr::isCall(condition, "<") || expr::isCall(condition, "<=");
    if (!isLess && !expr::isCall(condition, ">") && !expr::isCall(condition, ">=")) continue;
    const auto operands = plan::operandsAcross(condition, left);
    if (!operands || expr::hasUserFunction(condition)) continue;
    const bool leftIsFirst = (*operands)[0] == condition->arguments[0];
    inequalities.push_back({{expr::Evaluator({(*operands)[0]}, columns[0]),
                             expr::Evaluator({(*operands)[1]}, columns[1])},
                            leftIsFirst == isLess ? 0U : 1U});
  }

  const auto residualOf = [&](const Exprs& conditions) {
    Residual residual;
    const Exprs read = expr::columnsIn(conditions);
    for (const ExprPtr& column : read) residual.columns.push_back(slotOf(column));
    if (!conditions.empty()) residual.conditions.emplace(conditions, read, takesShortCuts);
    return residual;
  };
  beyondKeys = residualOf(
      {join.conditions.begin() + static_cast<std::ptrdiff_t>(join.keys), join.conditions.end()});
  withKeys = residualOf(join.conditions);
}

std::vector<DataType> JoinRule::keyTypes() const {
  std::vector<DataType> all;
  for (const std::size_t key : keys[0]) all.push_back(types[0][key]);
  return all;
}

bool JoinRule::hasTextKey() const {
  return std::ranges::any_of(keyTypes(), [](const DataType& type) {
    return detail::domainOf(type) == detail::Domain::kText;
  });
}

}  // namespace iskra::exec
