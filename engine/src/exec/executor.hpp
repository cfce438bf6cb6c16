#pragma once

#include "exec/join/key_filter.hpp"
#include "exec/profile.hpp"
#include "plan/estimator.hpp"
#include "plan/optimizer.hpp"

namespace iskra::exec {

/// Turns a query into an RDD of batches. Its calls are collective: they run every shuffle, and
/// leave only the last steps within partitions to whoever reads the result.
///
/// Operators choose their methods and partitions by numbers of rows, and never by bytes, ranks or
/// memory. So the order of the rows is the same whichever columns are asked for.
class Executor {
 public:
  /// For the columns at `positions` among those of `query`.
  Executor(Context context, plan::QueryPtr query, const Positions& positions,
           Profile* profile = nullptr);

  Relation run() { return run(root_); }
  /// `filters` tell of rows that a join above will drop. They may be left out here.
  Relation run(const PlanPtr& plan, const KeyFilters& filters = {});

  const Context& context() const { return context_; }
  bool takesShortCuts() const { return context_.job().optimizes(); }
  plan::Estimator& estimator() { return estimator_; }
  const plan::PrunedQueries& queries() const { return queries_; }

  /// The position of the first row in each partition of a subquery's node, then the total.
  const std::vector<std::int64_t>& offsetsOf(const PlanPtr& subquery);

 private:
  Relation run(const plan::QueryPtr& query);
  Relation dispatch(const PlanPtr& plan, const KeyFilters& filters, const Exprs& scanConditions);
  Relation measured(const PlanPtr& plan, const KeyFilters& filters, const Exprs& scanConditions);
  Relation filter(const PlanPtr& plan, const KeyFilters& filters);
  Relation keepRows(const Relation& input, const Exprs& conditions, const KeyFilters& filters,
                    const Exprs& outputs) const;
  Relation project(const PlanPtr& plan, const KeyFilters& filters);
  Relation unite(const PlanPtr& plan);

  Context context_;
  plan::QueryPtr root_;
  plan::PrunedQueries queries_;
  Profile* profile_;
  plan::Estimator estimator_;
  std::unordered_map<const plan::Query*, Relation> done_;
};

// The operators that have files of their own. Each gives at least the plan's outputs.
Relation aggregate(Executor& executor, const PlanPtr& plan, const KeyFilters& filters);
Relation join(Executor& executor, const PlanPtr& plan, const KeyFilters& filters);
Relation sort(Executor& executor, const PlanPtr& plan, const KeyFilters& filters);
Relation limit(Executor& executor, const PlanPtr& plan);
Relation sample(Executor& executor, const PlanPtr& plan);
Relation rowNumber(Executor& executor, const PlanPtr& plan);

/// Collective: what `Executor::offsetsOf` gives, for a whole query.
const std::vector<std::int64_t>& offsetsOf(const Context& context, const plan::QueryPtr& query);

}  // namespace iskra::exec
