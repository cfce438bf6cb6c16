#pragma once

#include "iskra/detail/expr/function.hpp"

namespace iskra::expr {

/// Nothing if no value of `from` could be cast to `to`. With `orNull`, one that cannot is null.
std::optional<Signature> castSignature(const DataType& from, const DataType& to, bool orNull);

/// For types that have a `castSignature`.
ColumnPtr tryCast(const ColumnPtr& column, const DataType& to);

}  // namespace iskra::expr
