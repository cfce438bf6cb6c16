#include "expr/resolve.hpp"
#include "iskra/detail/base/stack.hpp"
#include "plan/rules/rules.hpp"

// Each condition moves as near to the sources as it can.
namespace iskra::plan {
namespace {
using expr::idOf;

Exprs followedBy(Exprs first, const Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Takes out of `conditions` those that cannot fail and pass `test`.
Exprs takeSafe(Exprs& conditions, FunctionRef<bool(const ExprPtr&)> test) {
  Exprs taken;
  std::erase_if(conditions, [&](const ExprPtr& condition) {
    if (condition->isFallible || !test(condition)) return false;
    taken.push_back(condition);
    return true;
  });
  return taken;
}

Exprs takeWithin(Exprs& conditions, const ColumnSet& columns) {
  return takeSafe(conditions,
                  [&](const ExprPtr& condition) { return usesOnly(condition, columns); });
}

/// `conditions` of `columns`, for the rows in which those have `values`.
Exprs substitute(const Exprs& conditions, const Exprs& columns, const Exprs& values) {
  return expr::Rewriter([&](const ExprPtr& node) -> ExprPtr {
    if (node->as<expr::ColumnRef>() == nullptr) return nullptr;
    return values.begin()[std::ranges::find(columns, idOf(node), idOf) - columns.begin()];
  })(conditions);
}

/// Whether `condition` cannot be true where all of `columns` are null.
bool rejectsNulls(const ExprPtr& condition, const ColumnSet& columns) {
  std::unordered_set<const expr::Expr*> nulls;
  expr::forEachNode({&condition, 1}, [&](const ExprPtr& node) {
    const expr::Signature* const signature = expr::signatureIn(*node);
    const auto isNull = [&](const ExprPtr& argument) { return nulls.contains(argument.get()); };
    if (node->as<expr::ColumnRef>() != nullptr
            ? columns.contains(idOf(node))
            : signature != nullptr && signature->propagatesNulls &&
                  std::ranges::any_of(node->arguments, isNull))
      nulls.insert(node.get());
  });
  return !condition->isFallible &&
         nulls.contains(
             (expr::isCall(condition, "isnotnull") ? condition->arguments[0] : condition).get());
}

/// An outer join need not make the rows that the filter above it would drop.
JoinType strictestType(const Join& join, const Exprs& above,
                       const std::array<ColumnSet, 2>& sides) {
  if (join.onlyFilters()) return join.type;
  const auto keeps = [&](std::size_t side) {
    return join.keepsUnmatched(side) && std::ranges::none_of(above, [&](const ExprPtr& condition) {
             return rejectsNulls(condition, sides.at(1 - side));
           });
  };
  return keeps(0)   ? (keeps(1) ? JoinType::kFull : JoinType::kLeft)
         : keeps(1) ? JoinType::kRight
                    : JoinType::kInner;
}

/// The conjuncts of each alternative of a disjunction that cannot fail; none for anything else.
std::vector<Exprs> alternativesOf(const ExprPtr& condition) {
  std::vector<Exprs> alternatives;
  if (condition->isFallible || !expr::isCall(condition, "or")) return alternatives;
  for (const ExprPtr& alternative : expr::operandsOf(condition, "or"))
    alternatives.push_back(expr::operandsOf(alternative, "and"));
  return alternatives;
}

/// Nothing if an alternative is empty, and so always true.
Exprs disjunctionOf(const std::vector<Exprs>& alternatives) {
  if (alternatives.empty() || std::ranges::any_of(alternatives, &Exprs::empty)) return {};
  Exprs each;
  for (const Exprs& conjuncts : alternatives) each.push_back(expr::connect(conjuncts, "and"));
  return {expr::connect(each, "or")};
}

/// (a and b) or (a and c) becomes a, and b or c. That may bring out the keys of a join.
Exprs factorOut(const Exprs& conditions) {
  Exprs result;
  for (const ExprPtr& condition : conditions) {
    std::vector<Exprs> alternatives = alternativesOf(condition);
    const std::size_t before = result.size();
    for (const ExprPtr& candidate : alternatives.empty() ? Exprs() : alternatives[0]) {
      const auto isIt = [&](const ExprPtr& other) { return expr::sameExpr(candidate, other); };
      if (!std::ranges::all_of(alternatives, [&](const Exprs& conjuncts) {
            return std::ranges::any_of(conjuncts, isIt);
          }))
        continue;
      result.push_back(candidate);
      for (Exprs& conjuncts : alternatives) std::erase_if(conjuncts, isIt);
    }
    const Exprs rest = result.size() > before ? disjunctionOf(alternatives) : Exprs{condition};
    result.insert(result.end(), rest.begin(), rest.end());
  }
  return result;
}

/// Takes the conditions of one side alone, and adds what the disjunctions imply of it.
Exprs takeForSide(Exprs& conditions, const ColumnSet& side) {
  Exprs taken = takeWithin(conditions, side);
  for (const ExprPtr& condition : conditions) {
    std::vector<Exprs> alternatives = alternativesOf(condition);
    for (Exprs& conjuncts : alternatives) conjuncts = takeWithin(conjuncts, side);
    taken = followedBy(std::move(taken), disjunctionOf(alternatives));
  }
  return taken;
}

PlanPtr pushIntoJoin(const PlanPtr& plan, Join join, Exprs above) {
  const std::array sides{columnsOf(plan->inputs[0]), columnsOf(plan->inputs[1])};
  join.type = strictestType(join, above, sides);
  if (join.type == JoinType::kInner)
    join.conditions = followedBy(std::move(join.conditions), std::exchange(above, {}));
  join.conditions = factorOut(join.conditions);
  std::vector<PlanPtr> inputs;
  for (const std::size_t side : {0, 1}) {
    // A filter above may go to a side that is never made null, and the join's own to one whose
    // rows are not kept anyway.
    Exprs own;
    if (!join.keepsUnmatched(side)) own = takeForSide(join.conditions, sides.at(side));
    if (join.onlyFilters() ? side == 0 : !join.keepsUnmatched(1 - side))
      own = followedBy(std::move(own), takeForSide(above, sides.at(side)));
    inputs.push_back(pushFilters(plan->inputs[side], std::move(own)));
  }
  // What can fail waits above an inner join that has other conditions, so that it can be reordered.
  if (Exprs rest = join.conditions; join.type == JoinType::kInner) {
    Exprs safe = takeSafe(rest, [](const ExprPtr&) { return true; });
    if (std::ranges::any_of(safe, [&](const ExprPtr& condition) {
          return equalityAcross(condition, sides[0]).has_value();
        }))
      std::tie(join.conditions, above) = std::pair(std::move(safe), std::move(rest));
  }
  return withFilter(makePlan(std::move(join), std::move(inputs)), std::move(above));
}

/// Takes the conditions that use none of the new columns. One that can fail passes no other.
Exprs takeBelowProject(Exprs& conditions, const Project& project) {
  ColumnSet defined;
  for (const Definition& definition : project.definitions) defined.insert(idOf(definition.column));
  Exprs below;
  Exprs above;
  for (ExprPtr& condition : conditions) {
    const bool stays = (condition->isFallible && !above.empty()) ||
                       std::ranges::any_of(expr::columnsIn(condition), [&](const ExprPtr& column) {
                         return defined.contains(idOf(column));
                       });
    (stays ? above : below).push_back(std::move(condition));
  }
  conditions = std::move(above);
  return below;
}

/// A condition of keys drops whole groups. Equal floats can differ in sign, so they are left out.
Exprs takeBelowAggregate(Exprs& conditions, const Aggregate& aggregate) {
  ColumnSet exact;
  Exprs columns;
  Exprs values;
  for (const auto& [column, value] : aggregate.keys) {
    if (!isFloating(column->type) && !isNested(column->type)) exact.insert(idOf(column));
    columns.push_back(column);
    values.push_back(value);
  }
  return aggregate.keys.empty() ? Exprs()
                                : substitute(takeWithin(conditions, exact), columns, values);
}

PlanPtr push(const PlanPtr& plan, Exprs conditions) {
  if (const auto* filter = plan->as<Filter>()) {
    // Gathering a chain's conditions from the top must not take quadratic time.
    std::vector<const Filter*> chain{filter};
    PlanPtr below = plan->inputs[0];
    for (; below->as<Filter>() != nullptr; below = below->inputs[0])
      chain.push_back(below->as<Filter>());
    Exprs all;
    for (const Filter* each : std::views::reverse(chain))
      all = followedBy(std::move(all), each->conditions);
    return pushFilters(below, followedBy(std::move(all), conditions));
  }
  if (const auto* join = plan->as<Join>()) return pushIntoJoin(plan, *join, std::move(conditions));
  if (plan->inputs.empty()) return withFilter(plan, std::move(conditions));
  std::vector<PlanPtr> inputs;
  if (const auto* all = plan->as<Union>()) {
    for (const Exprs& values : all->values)
      inputs.push_back(
          pushFilters(plan->inputs[inputs.size()], substitute(conditions, all->columns, values)));
    return makePlan(*all, std::move(inputs));
  }
  Exprs below;
  if (const auto* project = plan->as<Project>()) below = takeBelowProject(conditions, *project);
  if (const auto* aggregate = plan->as<Aggregate>())
    below = takeBelowAggregate(conditions, *aggregate);
  if (plan->as<Sort>() != nullptr) below = std::exchange(conditions, {});
  return withFilter(makePlan(plan->op, {pushFilters(plan->inputs[0], std::move(below))}),
                    std::move(conditions));
}

}  // namespace

PlanPtr pushFilters(const PlanPtr& plan, Exprs conditions) {
  return detail::withEnoughStack([&] { return push(plan, std::move(conditions)); });
}

}  // namespace iskra::plan
