#include "iskra/detail/base/stack.hpp"
#include "plan/rules/rules.hpp"

// A sort under a small limit first drops the rows that cannot be among the first.
namespace iskra::plan {
namespace {

/// Null unless `plan` ends in a sort, projections aside.
PlanPtr keepingTop(const PlanPtr& plan, std::int64_t count) {
  if (const auto* sort = plan->as<Sort>())
    return makePlan(Sort{sort->keys, sort->descending, count}, plan->inputs);
  if (plan->as<Project>() == nullptr) return nullptr;
  const PlanPtr input = detail::withEnoughStack([&] { return keepingTop(plan->inputs[0], count); });
  return input ? makePlan(plan->op, {input}) : nullptr;
}

}  // namespace

PlanPtr sortWithLimit(const PlanPtr& plan) {
  return transformUp(plan, [](const PlanPtr& node) -> PlanPtr {
    constexpr std::int64_t kFew = 50'000;
    const auto* const limit = node->as<Limit>();
    if (limit == nullptr || limit->count == 0 || limit->count > kFew) return nullptr;
    Subquery input = *node->inputs[0]->as<Subquery>();
    const PlanPtr top = keepingTop(input.query->plan, limit->count);
    if (!top) return nullptr;
    input.query =
        std::make_shared<const Query>(Query{top, input.query->columns, nextSerial(), true});
    return makePlan(*limit, {makePlan(std::move(input))});
  });
}

}  // namespace iskra::plan
