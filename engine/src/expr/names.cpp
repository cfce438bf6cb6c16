#include <boost/algorithm/string/join.hpp>

#include "expr/aggregates/aggregator.hpp"
#include "expr/tree.hpp"
#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/base/stack.hpp"
#include "iskra/detail/base/unicode.hpp"

// Expressions as the text that Spark names their columns with.
namespace iskra::expr {
namespace {
using enum DataType::Kind;

std::string sqlName(const DataType& type) {
  switch (type.kind()) {
    case kInteger: return "BIGINT";
    case kInt32: return "INT";
    case kInt16: return "SMALLINT";
    case kInt8: return "TINYINT";
    case kArray: return fmt::format("ARRAY<{}>", sqlName(type.element()));
    default: return upperCase(typeName(type));
  }
}

std::string literalName(const Value& value) {
  return isDatetime(value.kind()) ? fmt::format("{} '{}'", sqlName(value.kind()), value)
                                  : value.toString();
}

class Printer {
 public:
  using ColumnName = FunctionRef<std::string(const ColumnRef&)>;

  Printer(ColumnName columnName, bool showsAll) : columnName_(columnName), showsAll_(showsAll) {}

  std::string print(const Expr& expr) {
    // Shared subtrees could make the text exponentially long.
    constexpr std::size_t kMostNodes = 4000;
    if (++nodes_ > kMostNodes) return "...";
    const auto arguments = [&] {
      Names names;
      for (const ExprPtr& argument : expr.arguments)
        names.push_back(detail::withEnoughStack([&] { return print(*argument); }));
      return names;
    };
    return std::visit(
        detail::Overloaded{
            [](const Name& name) { return name.text; },
            [&](const ColumnRef& column) { return columnName_(column); },
            [](const Literal& constant) { return literalName(constant.value); },
            [&](const Cast& cast) {
              if (cast.isImplicit && !showsAll_) return arguments()[0];
              return fmt::format("{}CAST({} AS {})", cast.orNull ? "TRY_" : "", arguments()[0],
                                 sqlName(expr.type));
            },
            [&](const Call& call) {
              if (call.function->print) return call.function->print(arguments());
              return fmt::format("{}({})", call.function->name, boost::join(arguments(), ", "));
            },
            [&](const AggregateCall& call) {
              return fmt::format("{}({}{})", call.function->name,
                                 call.isDistinct ? "DISTINCT " : "",
                                 boost::join(arguments(), ", "));
            },
            [&](const Alias& alias) { return showsAll_ ? arguments()[0] : alias.name; }},
        expr.node);
  }

 private:
  ColumnName columnName_;
  bool showsAll_;
  std::size_t nodes_ = 0;
};

}  // namespace

std::string nameOf(const Expr& expr) {
  // A column keeps its name through casts.
  const Expr* inner = &expr;
  while (inner->as<Cast>() != nullptr) inner = inner->arguments[0].get();
  const bool isNamed = inner->as<Name>() != nullptr || inner->as<ColumnRef>() != nullptr ||
                       inner->as<Alias>() != nullptr;
  const auto plain = [](const ColumnRef& column) { return column.name; };
  return Printer(plain, false).print(isNamed ? *inner : expr);
}

std::string describe(const Expr& expr, FunctionRef<std::string(const ColumnRef&)> columnName) {
  return Printer(columnName, true).print(expr);
}

}  // namespace iskra::expr
