#include "iskra/frame/column.hpp"

#include "column/common_type.hpp"
#include "expr/registry.hpp"
#include "expr/resolve.hpp"

namespace iskra {
namespace {

Column nodeOf(expr::Expr::Node node, const std::vector<Column>& arguments, DataType type = {}) {
  expr::Exprs exprs(arguments.size());
  std::ranges::transform(arguments, exprs.begin(), &Column::expr);
  return Column(
      std::make_shared<const expr::Expr>(std::move(node), std::move(exprs), std::move(type)));
}

}  // namespace

Column::Column(const std::string& name) : Column(nodeOf(expr::Name{name}, {})) {}

Column col(const std::string& name) { return name; }
Column lit(const Value& value) { return Column(expr::literal(value)); }

Column callFunction(std::string_view name, const std::vector<Column>& arguments) {
  const expr::Registry& registry = expr::Registry::builtIn();
  if (registry.isAggregate(name))
    return nodeOf(expr::AggregateCall{&registry.aggregate(name)}, arguments);
  return detail::callOf(registry.function(name), arguments);
}

std::map<std::string, std::string> functionDescriptions() {
  return expr::Registry::builtIn().descriptions();
}

// In C++, every integer that a function gives has 64 bits.
Column detail::callOf(std::shared_ptr<const expr::Function> function,
                      const std::vector<Column>& arguments) {
  return nodeOf(expr::Call{.function = std::move(function), .widensIntegers = true}, arguments);
}

Column Column::alias(std::string name) const {
  return nodeOf(expr::Alias{std::move(name)}, {*this}).ordered(ascending_);
}

Column Column::ordered(bool ascending) const {
  Column key = *this;
  key.ascending_ = ascending;
  return key;
}

Column Column::cast(const DataType& type) const { return nodeOf(expr::Cast{}, {*this}, type); }
Column Column::tryCast(const DataType& type) const {
  return nodeOf(expr::Cast{.orNull = true}, {*this}, type);
}

Column Column::isNull() const { return callFunction("isnull", {*this}); }
Column Column::isNotNull() const { return callFunction("isnotnull", {*this}); }

Column Column::isin(const std::vector<Value>& values) const {
  DataType type;
  for (const Value& value : values) type = detail::commonType(type, value.type(), "isin");
  Array list;
  for (const Value& value : values) list.elements.push_back(expr::castValue(value, type));
  return callFunction("in", {*this, Column(expr::literal(std::move(list), DataType::array(type)))});
}

Column Column::between(const Operand& low, const Operand& high) const {
  return *this >= low && *this <= high;
}
Column Column::eqNullSafe(const Operand& other) const {
  return callFunction("<=>", {*this, other});
}
Column Column::contains(const Operand& text) const {
  return callFunction("contains", {*this, text});
}
Column Column::startsWith(const Operand& text) const {
  return callFunction("startswith", {*this, text});
}
Column Column::endsWith(const Operand& text) const {
  return callFunction("endswith", {*this, text});
}
Column Column::like(std::string pattern) const {
  return callFunction("like", {*this, lit(std::move(pattern))});
}
Column Column::getItem(const Operand& key) const { return callFunction("get_item", {*this, key}); }
Column Column::getField(const std::string& name) const {
  return callFunction("get_field", {*this, lit(name)});
}

}  // namespace iskra
