#pragma once

#include "plan/optimizer.hpp"

namespace iskra::plan {

/// A line for each operator of `root`, above those of its inputs. `note` adds to an operator's.
std::string explain(const Query& root, const PrunedQueries& queries,
                    FunctionRef<std::string(const PlanPtr&)> note);

}  // namespace iskra::plan
