#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/base/stack.hpp"
#include "plan/optimizer.hpp"

// Each operator gives only the columns that something above it reads.
namespace iskra::plan {
namespace {
using expr::idOf;

ColumnSet idsOf(const Exprs& columns) {
  ColumnSet ids;
  for (const ExprPtr& column : columns) ids.insert(idOf(column));
  return ids;
}

/// Keeps those of `columns` that are `wanted`, and the same elements of `parallel`.
template <typename T>
void keepWanted(const Exprs& columns, const ColumnSet& wanted, std::vector<T>& parallel) {
  std::vector<T> kept;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (wanted.contains(idOf(columns[i]))) kept.push_back(parallel[i]);
  }
  parallel = std::move(kept);
}

class Pruner {
 public:
  PrunedQueries run(const QueryPtr& root, const std::vector<std::size_t>& positions) {
    open_[root->serial] = root;
    all_[root.get()].positions = positions;
    // A query comes after all its readers.
    while (!open_.empty()) {
      const QueryPtr query = open_.extract(std::prev(open_.end())).mapped();
      Exprs wanted;
      for (const std::size_t position : all_[query.get()].positions)
        wanted.push_back(query->columns[position]);
      PlanPtr plan = prune(query->plan, std::move(wanted));
      all_[query.get()].plan = std::move(plan);
    }
    return std::move(all_);
  }

 private:
  void noteReader(const Subquery& subquery) {
    open_[subquery.query->serial] = subquery.query;
    PrunedQuery& inner = all_[subquery.query.get()];
    ++inner.readers;
    std::set<std::size_t> positions(inner.positions.begin(), inner.positions.end());
    positions.insert(subquery.positions.begin(), subquery.positions.end());
    inner.positions.assign(positions.begin(), positions.end());
  }

  PlanPtr prune(const PlanPtr& plan, Exprs outputs) {
    const ColumnSet wanted = idsOf(outputs);
    const auto isUnwanted = [&](const Definition& definition) {
      return !wanted.contains(idOf(definition.column));
    };
    LogicalPlan::Operator op = plan->op;
    // What it reads of its inputs, and the columns that it makes itself.
    Exprs read = outputs;
    ColumnSet own;
    const auto use = [&](const Definitions& definitions) {
      for (const auto& [column, value] : definitions) {
        own.insert(idOf(column));
        read.push_back(value);
      }
    };
    const auto useAll = [&](const Exprs& exprs) {
      read.insert(read.end(), exprs.begin(), exprs.end());
    };
    const auto narrow = [&](auto& leaf) {
      keepWanted(leaf.columns, wanted, leaf.positions);
      keepWanted(leaf.columns, wanted, leaf.columns);
    };
    std::visit(detail::Overloaded{[&](Scan& scan) { narrow(scan); },
                                  [&](Subquery& subquery) {
                                    narrow(subquery);
                                    noteReader(subquery);
                                  },
                                  [&](Project& project) {
                                    std::erase_if(project.definitions, isUnwanted);
                                    use(project.definitions);
                                  },
                                  [&](Aggregate& aggregate) {
                                    std::erase_if(aggregate.aggregates, isUnwanted);
                                    use(aggregate.keys);
                                    use(aggregate.aggregates);
                                  },
                                  [&](Union& all) {
                                    for (Exprs& values : all.values)
                                      keepWanted(all.columns, wanted, values);
                                    keepWanted(all.columns, wanted, all.columns);
                                  },
                                  [&](Filter& filter) { useAll(filter.conditions); },
                                  [&](Join& join) { useAll(join.conditions); },
                                  [&](Sort& sort) { useAll(sort.keys); },
                                  [&](RowNumber& number) { own.insert(idOf(number.column)); },
                                  [](auto&) {}},
               op);
    read = expr::columnsIn(read);
    std::erase_if(read, [&](const ExprPtr& column) { return own.contains(idOf(column)); });

    std::vector<PlanPtr> inputs;
    const ColumnSet left = plan->as<Join>() != nullptr ? columnsOf(plan->inputs[0]) : ColumnSet();
    for (const PlanPtr& input : plan->inputs) {
      Exprs needed = plan->as<Union>() != nullptr
                         ? expr::columnsIn(std::get<Union>(op).values[inputs.size()])
                         : read;
      if (plan->as<Join>() != nullptr)
        std::erase_if(needed, [&](const ExprPtr& column) {
          return left.contains(idOf(column)) != inputs.empty();
        });
      inputs.push_back(detail::withEnoughStack([&] { return prune(input, std::move(needed)); }));
    }
    const auto result = makePlan(std::move(op), std::move(inputs));
    result->outputs = std::move(outputs);
    return result;
  }

  PrunedQueries all_;
  std::map<std::uint64_t, QueryPtr> open_;
};

}  // namespace

PrunedQueries pruneColumns(const QueryPtr& root, const std::vector<std::size_t>& positions) {
  return Pruner().run(root, positions);
}

}  // namespace iskra::plan
