#pragma once

#include <span>

#include "iskra/detail/base/exact_sum.hpp"
#include "iskra/detail/base/function_ref.hpp"

namespace iskra::detail {

/// Adds `values` to `sum` and, unless it is null, their squares to `squares`, exactly and in vector
/// registers. The few values that do not suit those go to `addSingly` instead.
void addInBlocks(std::span<const double> values, ExactSum& sum, ExactSum* squares,
                 FunctionRef<void(std::span<const double>)> addSingly);

}  // namespace iskra::detail
