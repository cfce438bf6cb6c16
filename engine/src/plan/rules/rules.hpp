#pragma once

#include "plan/estimator.hpp"

/// The rules, a file each, in the order in which they run. None changes an answer or adds an error:
/// an expression that `isFallible` never gets rows that it would not have had. None looks at which
/// columns an action needs, so the order of rows cannot depend on that.
namespace iskra::plan {

PlanPtr foldConstants(const PlanPtr& plan);
/// `conditions` are those of a filter above `plan`.
PlanPtr pushFilters(const PlanPtr& plan, Exprs conditions = {});
PlanPtr narrowKeyRanges(const PlanPtr& plan, Estimator& estimator);
PlanPtr orderJoins(const PlanPtr& plan, Estimator& estimator);
PlanPtr sortWithLimit(const PlanPtr& plan);

/// This one runs even when the others are off.
PlanPtr chooseJoinKeys(const PlanPtr& plan);

}  // namespace iskra::plan
