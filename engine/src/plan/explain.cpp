#include "plan/explain.hpp"

#include <boost/algorithm/string/join.hpp>

#include "iskra/detail/base/overloaded.hpp"

namespace iskra::plan {
namespace {

class Describer {
 public:
  /// The operator's expressions.
  std::string detailsOf(const LogicalPlan& plan) {
    return std::visit(
        detail::Overloaded{
            [&](const Scan& scan) { return listOf(scan.columns); },
            [&](const Subquery& subquery) { return listOf(subquery.columns); },
            [&](const Project& project) { return listOf(project.definitions); },
            [&](const Filter& filter) { return listOf(filter.conditions, " AND "); },
            [&](const Aggregate& aggregate) {
              for (const auto& [column, value] : aggregate.keys)
                names_.emplace(expr::idOf(column), textOf(value));
              Exprs keys;
              for (const Definition& key : aggregate.keys) keys.push_back(key.value);
              const std::string calls = listOf(aggregate.aggregates);
              return keys.empty()
                         ? calls
                         : fmt::format("{}{}by {}", calls, calls.empty() ? "" : " ", listOf(keys));
            },
            [&](const Join& join) { return listOf(join.conditions, " AND "); },
            [&](const Union& all) { return listOf(all.columns); },
            [&](const Sort& sort) {
              Names keys;
              for (const ExprPtr& key : sort.keys)
                keys.push_back(textOf(key) + (sort.descending[keys.size()] ? " DESC" : ""));
              return boost::join(keys, ", ");
            },
            [&](const RowNumber& number) { return textOf(number.column); },
            [](const auto&) { return std::string(); }},
        plan.op);
  }

  /// Columns that pass through a subquery keep their names.
  void sameColumn(const ExprPtr& outer, const ExprPtr& inner) {
    names_.emplace(expr::idOf(outer), textOf(inner));
  }

 private:
  /// Columns of one name are told apart by a number.
  std::string textOf(const ExprPtr& value) {
    return expr::describe(*value, [&](const expr::ColumnRef& column) {
      const auto [name, isNew] = names_.emplace(column.id, column.name);
      if (const int count = isNew ? ++uses_[column.name] : 0; count > 1)
        name->second += fmt::format("#{}", count);
      return name->second;
    });
  }

  std::string listOf(const Exprs& exprs, std::string_view separator = ", ") {
    Names texts;
    for (const ExprPtr& value : exprs) texts.push_back(textOf(value));
    return boost::join(texts, separator);
  }

  std::string listOf(const Definitions& definitions) {
    Names texts;
    for (const auto& [column, value] : definitions) {
      const std::string computed = textOf(value);
      const std::string name = textOf(column);
      texts.push_back(name == computed ? computed : fmt::format("{} AS {}", computed, name));
    }
    return boost::join(texts, ", ");
  }

  std::unordered_map<ColumnId, std::string> names_;
  std::map<std::string, int> uses_;
};

}  // namespace

std::string explain(const Query& root, const PrunedQueries& queries,
                    FunctionRef<std::string(const PlanPtr&)> note) {
  struct Line {
    PlanPtr plan;
    std::size_t depth;
    std::string label{};
  };
  std::vector<Line> lines;
  std::unordered_map<const Query*, std::size_t> numbers;
  for (std::vector open{Line{queries.at(&root).plan, 0}}; !open.empty();) {
    Line line = std::move(open.back());
    open.pop_back();
    line.label = labelOf(line.plan->op);
    std::vector<PlanPtr> inputs = line.plan->inputs;
    if (const auto* subquery = line.plan->as<Subquery>()) {
      const auto [number, isNew] = numbers.emplace(subquery->query.get(), numbers.size() + 1);
      line.label += fmt::format(" {}{}", number->second, isNew ? "" : " again");
      if (isNew) inputs = {queries.at(subquery->query.get()).plan};
    }
    const bool isEmpty =
        line.plan->as<Project>() != nullptr && line.plan->as<Project>()->definitions.empty();
    for (const PlanPtr& input : std::views::reverse(inputs))
      open.push_back({input, line.depth + (isEmpty ? 0 : 1)});
    if (!isEmpty) lines.push_back(std::move(line));
  }
  // From the leaves up, so that a column is named where it starts.
  Describer describer;
  Names texts(lines.size());
  for (std::size_t i = lines.size(); i-- > 0;) {
    constexpr std::size_t kDeepest = 40;
    const auto& [plan, depth, label] = lines[i];
    if (const auto* subquery = plan->as<Subquery>()) {
      for (std::size_t column = 0; column < subquery->columns.size(); ++column)
        describer.sameColumn(subquery->columns[column],
                             subquery->query->columns[subquery->positions[column]]);
    }
    const std::string details = describer.detailsOf(*plan);
    texts[i] =
        fmt::format("{:{}}{}{}{}  [{}]\n", "", 2 * std::min(depth, kDeepest), printable(label),
                    details.empty() ? "" : ": ", printable(details), note(plan));
  }
  return boost::join(texts, "");
}

}  // namespace iskra::plan
