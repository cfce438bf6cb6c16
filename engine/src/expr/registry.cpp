#include "expr/registry.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>

namespace iskra::expr {
namespace {

std::string keyOf(std::string_view name) {
  return boost::to_lower_copy(std::string(name), std::locale::classic());
}

[[noreturn]] void failUnknown(const Registry& registry, std::string_view name) {
  Names known;
  for (const auto& entry : registry.descriptions()) known.push_back(entry.first);
  fail("there is no function {}; {}", inQuotes(name), suggest(name, known));
}

}  // namespace

const Registry& Registry::builtIn() {
  static const Registry kAll = [] {
    Registry registry;
    for (const auto addFamily :
         {addArithmetic, addComparisons, addConditionals, addMissing, addMath, addText, addSearch,
          addDates, addNested, addSums, addExtremes})
      addFamily(registry);
    return registry;
  }();
  return kAll;
}

Function& Registry::entry(const std::string& name, std::string_view description) {
  std::shared_ptr<Function>& function = functions_[name];
  if (!function) {
    function = std::make_shared<Function>(
        Function{.name = name, .description = std::string(description), .isBuiltIn = true});
  }
  return *function;
}

Function& Registry::addOverload(const std::string& name, std::string_view description,
                                Overload overload) {
  Function& function = entry(name, description);
  function.overloads.push_back(std::move(overload));
  return function;
}

Function& Registry::addExpansion(const std::string& name, std::string_view description,
                                 std::size_t count, std::function<ExprPtr(const Exprs&)> expand) {
  Function& function = entry(name, description);
  function.expand = [count, expand = std::move(expand)](const Arguments& arguments) {
    return arguments.size() == count ? expand(arguments.all) : nullptr;
  };
  return function;
}

void Registry::addAggregate(AggregateFunction function) {
  const std::string name = function.name;
  aggregates_.emplace(name, std::move(function));
}

std::shared_ptr<const Function> Registry::function(std::string_view name) const {
  const auto found = functions_.find(keyOf(name));
  if (found == functions_.end()) failUnknown(*this, name);
  return found->second;
}

const AggregateFunction& Registry::aggregate(std::string_view name) const {
  if (!isAggregate(name)) failUnknown(*this, name);
  return aggregates_.at(keyOf(name));
}

bool Registry::isAggregate(std::string_view name) const {
  return aggregates_.contains(keyOf(name));
}

std::map<std::string, std::string> Registry::descriptions() const {
  std::map<std::string, std::string> all;
  for (const auto& [name, function] : functions_) all[name] = function->description;
  for (const auto& [name, function] : aggregates_) all[name] = function.description;
  std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
  return all;
}

std::function<std::string(const Names&)> printedAs(std::string pattern) {
  return [pattern = std::move(pattern)](const Names& arguments) {
    std::string text;
    std::size_t done = 0;
    for (const std::string& argument : arguments) {
      const std::size_t gap = pattern.find("{}", done);
      if (gap == std::string::npos) break;
      text.append(pattern, done, gap - done).append(argument);
      done = gap + 2;
    }
    return text.append(pattern, done);
  };
}

std::function<std::string(const Names&)> printedWithName(std::string name) {
  return [name = std::move(name)](const Names& arguments) {
    return fmt::format("{}({})", name, boost::join(arguments, ", "));
  };
}

Overload only(Signature signature) {
  return [signature = std::move(signature)](const Arguments& arguments) {
    return arguments.size() == signature.parameters.size() ? std::optional(signature)
                                                           : std::nullopt;
  };
}

void rethrowAt(std::size_t row) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw RowError(row, error.what(), true);
  } catch (...) {
    throw RowError(row, "it threw something that is no std::exception", true);
  }
}

}  // namespace iskra::expr
