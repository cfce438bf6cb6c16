#pragma once

#include <map>

#include "expr/aggregates/aggregator.hpp"
#include "iskra/detail/expr/row_function.hpp"

namespace iskra::expr {

/// Every built-in function, under Spark's SQL name. Each file of functions/ adds a family.
class Registry {
 public:
  static const Registry& builtIn();

  /// Adds a form of `name`, as a lambda over plain values: `std::int64_t`, `double`, `bool`,
  /// `std::string_view`, `Date` and the like. The result is null where an argument is, unless that
  /// parameter is optional. A text may be appended to a first parameter `Texts&`. A returned
  /// `std::int32_t` is Spark's `int`. `noexcept` promises that no values make it fail, so that it
  /// can be moved past filters and vectorised; otherwise it says what is wrong with `fail`.
  template <typename Body>
  Function& add(const std::string& name, std::string_view description, Body body) {
    using Result = typename decltype(std::function(body))::result_type;
    if constexpr (!std::is_same_v<Result, std::int32_t>) {
      return addOverload(name, description, only(signatureOf(body)));
    } else {
      return addOverload(name, description, [body](const Arguments& arguments) {
        return only(signatureOf(body, arguments.smallInteger()))(arguments);
      });
    }
  }

  /// Adds a form whose types depend on its arguments', or that has a vector kernel. A name's first
  /// description stands.
  Function& addOverload(const std::string& name, std::string_view description, Overload overload);
  /// Adds a function of `count` arguments that stands for an expression of others.
  Function& addExpansion(const std::string& name, std::string_view description, std::size_t count,
                         std::function<ExprPtr(const Exprs&)> expand);
  void addAggregate(AggregateFunction function);

  /// In any letter case. These throw an `Error` that suggests the nearest name.
  std::shared_ptr<const Function> function(std::string_view name) const;
  const AggregateFunction& aggregate(std::string_view name) const;
  bool isAggregate(std::string_view name) const;

  /// The name and description of each function that users can call, in order of names.
  std::map<std::string, std::string> descriptions() const;

 private:
  Function& entry(const std::string& name, std::string_view description);

  std::map<std::string, std::shared_ptr<Function>> functions_;
  std::map<std::string, AggregateFunction> aggregates_;
};

/// Ways to print a call: a pattern such as "({} + {})", or under another name.
std::function<std::string(const Names&)> printedAs(std::string pattern);
std::function<std::string(const Names&)> printedWithName(std::string name);

void addArithmetic(Registry& registry);
void addComparisons(Registry& registry);
void addConditionals(Registry& registry);
void addMissing(Registry& registry);
void addMath(Registry& registry);
void addText(Registry& registry);
void addSearch(Registry& registry);
void addDates(Registry& registry);
void addNested(Registry& registry);
void addSums(Registry& registry);
void addExtremes(Registry& registry);

}  // namespace iskra::expr
