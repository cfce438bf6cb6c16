#pragma once

#include "expr/tree.hpp"

/// Giving expressions their types. All of these throw `Error` where the types do not fit.
namespace iskra::expr {

/// Finds each name with `find`, picks each function's overload and adds the casts that it needs.
class Resolver {
 public:
  explicit Resolver(std::function<ExprPtr(const Name&)> find);

  ExprPtr operator()(const ExprPtr& expr) { return rewriter_(expr); }

 private:
  Rewriter rewriter_;
};

// The rest take resolved expressions.

ExprPtr call(std::string_view function, Exprs arguments);
ExprPtr aggregate(std::string_view function, Exprs arguments);

/// `value` as another type, by the rules of `cast`.
Value castValue(const Value& value, const DataType& type);

/// Throws an `Error` that names the first aggregate in `expr`, if it has one.
void refuseAggregates(const ExprPtr& expr);

/// The operands of nested calls of "and" or "or", from the left.
Exprs operandsOf(const ExprPtr& expr, std::string_view connective);
/// The reverse. There is at least one operand.
ExprPtr connect(const Exprs& operands, std::string_view connective);

}  // namespace iskra::expr
