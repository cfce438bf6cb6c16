#include "expr/resolve.hpp"

#include "column/common_type.hpp"
#include "expr/casts.hpp"
#include "expr/registry.hpp"

namespace iskra::expr {
namespace {
using enum DataType::Kind;

/// The implicit casts, from the best to the worst.
enum class Coercion {
  kNone,
  kWidening,
  kBetweenTimes,
  kTextToTime,
  kNarrowing,
  kFromText,
  kToText,
  kRefused
};
constexpr Coercion kWorstForUsers = Coercion::kTextToTime;

Coercion coercionOf(const DataType& from, const DataType& to) {
  if (from == to) return Coercion::kNone;
  if (detail::findCommonType(from, to, false) == std::optional(to)) return Coercion::kWidening;
  if (isDatetime(from) && isDatetime(to)) return Coercion::kBetweenTimes;
  if (isNumeric(from) && isNumeric(to)) return Coercion::kNarrowing;
  if (isNested(from) || isNested(to))
    return detail::findCommonType(from, to) == std::optional(to) ? Coercion::kFromText
                                                                 : Coercion::kRefused;
  if (from == kString) return isDatetime(to) ? Coercion::kTextToTime : Coercion::kFromText;
  return to == kString ? Coercion::kToText : Coercion::kRefused;
}

[[noreturn]] void failToCoerce(const Expr& argument, const DataType& type, std::string_view user) {
  fail("{} needs {}, but {} is of type {}; convert it with cast", printable(user),
       type == kDouble ? "a number" : "type " + typeName(type), inQuotes(nameOf(argument)),
       typeName(argument.type));
}

[[noreturn]] void failToMatch(const Expr& call) {
  std::string list;
  for (const ExprPtr& argument : call.arguments) {
    list += fmt::format("{}{} is of type {}", list.empty() ? ", where " : " and ",
                        inQuotes(nameOf(*argument)), typeName(argument->type));
  }
  fail("{} has no form for these arguments{}; check their number, or convert one with cast",
       printable(nameOf(call)), list);
}

ExprPtr makeCast(const ExprPtr& expr, const DataType& type, Cast cast) {
  if (expr->type == type) return expr;
  std::optional<Signature> signature = castSignature(expr->type, type, cast.orNull);
  if (!signature) {
    fail("{} is of type {}, which cannot be cast to {}", inQuotes(nameOf(*expr)),
         typeName(expr->type), typeName(type));
  }
  // Functions look at their literal arguments. One that does not convert fails only if it is used.
  if (const auto* constant = expr->as<Literal>()) {
    const ColumnPtr converted = tryCast(constantColumn(constant->value, expr->type, 1), type);
    if (!converted->hasNulls() || constant->value.isNull()) {
      if (!isNested(type) || !signature->isFallible) return literal(converted->value(0), type);
    }
  }
  cast.signature = std::make_shared<const Signature>(std::move(*signature));
  return std::make_shared<const Expr>(std::move(cast), Exprs{expr}, type,
                                      isNumeric(type) ? expr->attributes : nullptr);
}

ExprPtr resolveCall(const Expr& expr) {
  const Call& call = *expr.as<Call>();
  const Function& function = *call.function;
  const auto name = [&] { return nameOf(expr); };
  const Arguments arguments{expr.arguments, name, call.widensIntegers};
  if (ExprPtr expanded = function.expand ? function.expand(arguments) : nullptr) return expanded;

  std::optional<Signature> best;
  // The worst cast, then all of them together.
  std::pair<Coercion, int> bestCost;
  for (const Overload& overload : function.overloads) {
    std::optional<Signature> signature = overload(arguments);
    if (!signature) continue;
    std::pair cost{Coercion::kNone, 0};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Coercion coercion = coercionOf(arguments.type(i), signature->parameters.at(i));
      cost = {std::max(cost.first, coercion), cost.second + static_cast<int>(coercion)};
    }
    if (!best || cost < bestCost) std::tie(best, bestCost) = std::pair(std::move(signature), cost);
  }
  if (!best) failToMatch(expr);

  Exprs cast;
  for (const ExprPtr& argument : expr.arguments) {
    const DataType& type = best->parameters[cast.size()];
    if (coercionOf(argument->type, type) >
        (function.isBuiltIn ? Coercion::kToText : kWorstForUsers))
      failToCoerce(*argument, type, name());
    cast.push_back(castTo(argument, type));
  }
  const auto signature = std::make_shared<const Signature>(std::move(*best));
  return std::make_shared<const Expr>(Call{call.function, call.widensIntegers, signature},
                                      std::move(cast), signature->result, signature->attributes);
}

ExprPtr resolveAggregate(const Expr& expr) {
  const AggregateCall& call = *expr.as<AggregateCall>();
  for (const ExprPtr& argument : expr.arguments) refuseAggregates(argument);
  if (expr.arguments.empty() || (expr.arguments.size() > 1 && !call.isDistinct)) failToMatch(expr);
  const auto types = call.function->typesFor(expr.arguments[0]->type);
  if (!types) failToMatch(expr);
  Exprs arguments = expr.arguments;
  arguments[0] = castTo(arguments[0], types->input);
  return std::make_shared<const Expr>(call, std::move(arguments), types->result);
}

/// For a node whose arguments are resolved.
ExprPtr resolveNode(const ExprPtr& expr) {
  if (signatureIn(*expr) != nullptr) return expr;
  if (expr->as<Alias>() != nullptr) return expr->arguments[0];
  if (const auto* cast = expr->as<Cast>()) return makeCast(expr->arguments[0], expr->type, *cast);
  if (expr->as<AggregateCall>() != nullptr) return resolveAggregate(*expr);
  return expr->as<Call>() != nullptr ? resolveCall(*expr) : expr;
}

}  // namespace

const Value* Arguments::constant(std::size_t index) const {
  const auto* const constant = all[index]->as<Literal>();
  return constant != nullptr ? &constant->value : nullptr;
}

DataType Arguments::commonType(std::size_t first, std::size_t step) const {
  DataType common;
  for (std::size_t i = first; i < size(); i += step) {
    const auto wider = detail::findCommonType(common, type(i));
    common = wider ? *wider : detail::commonType(common, type(i), callName());
  }
  return common;
}

Resolver::Resolver(std::function<ExprPtr(const Name&)> find)
    : rewriter_(
          [find = std::move(find)](const ExprPtr& expr) {
            return expr->as<Name>() != nullptr ? find(*expr->as<Name>()) : nullptr;
          },
          resolveNode) {}

ExprPtr call(std::string_view function, Exprs arguments) {
  return resolveCall({Call{Registry::builtIn().function(function)}, std::move(arguments)});
}

ExprPtr aggregate(std::string_view function, Exprs arguments) {
  return resolveAggregate(
      {AggregateCall{&Registry::builtIn().aggregate(function)}, std::move(arguments)});
}

ExprPtr castTo(const ExprPtr& expr, const DataType& type) {
  return makeCast(expr, type, {.isImplicit = true});
}

ExprPtr widenTo(const ExprPtr& expr, const DataType& type, std::string_view user) {
  if (coercionOf(expr->type, type) > kWorstForUsers) failToCoerce(*expr, type, user);
  return castTo(expr, type);
}

Value castValue(const Value& value, const DataType& type) {
  const DataType from = value.type();
  if (from == type) return value;
  const ColumnPtr converted =
      castSignature(from, type, true) ? tryCast(constantColumn(value, from, 1), type) : nullptr;
  if (!converted || (converted->hasNulls() && !value.isNull()))
    fail("{} cannot be cast to {}; correct it", inQuotes(value.toString()), typeName(type));
  return converted->value(0);
}

void refuseAggregates(const ExprPtr& expr) {
  if (!expr->hasAggregate) return;
  forEachNode({&expr, 1}, [](const ExprPtr& node) {
    if (node->as<AggregateCall>() != nullptr)
      fail("the aggregate {} cannot be used here; compute it with agg first",
           printable(nameOf(*node)));
  });
}

Exprs operandsOf(const ExprPtr& expr, std::string_view connective) {
  Exprs operands;
  std::unordered_set<const Expr*> seen;
  for (Exprs open{expr}; !open.empty();) {
    const ExprPtr next = std::move(open.back());
    open.pop_back();
    if (!seen.insert(next.get()).second) continue;
    isCall(next, connective)
        ? void(open.insert(open.end(), next->arguments.rbegin(), next->arguments.rend()))
        : operands.push_back(next);
  }
  return operands;
}

ExprPtr connect(const Exprs& operands, std::string_view connective) {
  ExprPtr all = operands.at(0);
  for (const ExprPtr& operand : std::span(operands).subspan(1))
    all = call(connective, {all, operand});
  return all;
}

}  // namespace iskra::expr
