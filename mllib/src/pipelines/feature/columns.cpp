#include "pipelines/feature/columns.hpp"

namespace iskra::ml {
namespace {

Column callOf(expr::Function function, const std::vector<Column>& inputs) {
  return detail::callOf(std::make_shared<const expr::Function>(std::move(function)), inputs);
}

}  // namespace

Column checkedColumn(const std::string& name,
                     std::function<expr::ExprPtr(const expr::ExprPtr&)> check) {
  auto expand = [check = std::move(check)](const expr::Arguments& in) { return check(in.all[0]); };
  return callOf({.name = "checked", .expand = std::move(expand)}, {col(name)}).alias(name);
}

expr::ExprPtr asNumbers(const expr::ExprPtr& column, std::string_view user) {
  return column->type == DataType::kBoolean ? expr::castTo(column, DataType::kDouble)
                                            : expr::widenTo(column, DataType::kDouble, user);
}

Column numbersOf(const std::string& name, std::string user) {
  return checkedColumn(name, [user = std::move(user)](const expr::ExprPtr& column) {
    return asNumbers(column, user);
  });
}

Column derived(std::string function, std::uint64_t identity, const std::vector<Column>& inputs,
               std::function<Derivation(const expr::Exprs&)> derive) {
  auto overload = [derive = std::move(derive)](const expr::Arguments& in) {
    Derivation own = derive(in.all);
    std::vector<DataType> types(in.size());
    std::ranges::transform(in.all, types.begin(), &expr::Expr::type);
    return expr::Signature{.parameters = std::move(types),
                           .result = std::move(own.type),
                           .kernel = std::move(own.kernel),
                           .isFallible = own.isFallible,
                           .propagatesNulls = false,
                           .attributes = std::move(own.attributes)};
  };
  return callOf(
      {.name = std::move(function), .overloads = {std::move(overload)}, .identity = identity},
      inputs);
}

Column derived(std::string function, std::uint64_t identity, const std::vector<Column>& inputs,
               Derivation derivation) {
  return derived(std::move(function), identity, inputs,
                 [own = std::move(derivation)](const expr::Exprs&) { return own; });
}

}  // namespace iskra::ml
