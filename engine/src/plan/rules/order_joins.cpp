#include "iskra/detail/base/stack.hpp"
#include "plan/rules/rules.hpp"

// Adjacent inner joins are done in a new order: each time, the two parts whose join is smallest.
namespace iskra::plan {
namespace {

bool canBeReordered(const PlanPtr& plan) {
  const auto* const join = plan->as<Join>();
  return join != nullptr && join->type == JoinType::kInner &&
         std::ranges::none_of(join->conditions, &expr::Expr::isFallible);
}

class JoinGraph {
 public:
  JoinGraph(const PlanPtr& root, Estimator& estimator) : estimator_(estimator) {
    // The search is cubic, so a longer chain is ordered piece by piece.
    constexpr std::size_t kMostParts = 24;
    for (std::vector open{root}; !open.empty();) {
      const PlanPtr node = std::move(open.back());
      open.pop_back();
      if (canBeReordered(node) && parts_.size() + open.size() + 1 < kMostParts) {
        conditions_.insert(conditions_.begin(), node->as<Join>()->conditions.begin(),
                           node->as<Join>()->conditions.end());
        open.insert(open.end(), node->inputs.rbegin(), node->inputs.rend());
      } else {
        parts_.push_back({orderJoins(node, estimator), columnsOf(node)});
      }
    }
  }

  PlanPtr best() {
    while (parts_.size() > 2) {
      std::optional<Candidate> chosen;
      for (std::size_t second = 1; second < parts_.size(); ++second) {
        for (std::size_t first = 0; first < second; ++first) {
          Candidate candidate = candidateFor(first, second);
          if (chosen && chosen->hasKeys && !candidate.hasKeys) continue;
          candidate.rows = estimator_.rows(candidate.plan);
          if (!chosen || candidate.hasKeys != chosen->hasKeys || candidate.rows < chosen->rows)
            chosen = std::move(candidate);
        }
      }
      adopt(*chosen);
    }
    return candidateFor(0, 1).plan;
  }

 private:
  struct Part {
    PlanPtr plan;
    ColumnSet columns;
  };

  struct Candidate {
    std::size_t first;
    std::size_t second;
    PlanPtr plan{};
    bool hasKeys = false;
    double rows = 0;
  };

  Candidate candidateFor(std::size_t first, std::size_t second) const {
    const auto isThere = [&](const ExprPtr& column) {
      return parts_[first].columns.contains(expr::idOf(column)) ||
             parts_[second].columns.contains(expr::idOf(column));
    };
    Candidate candidate{first, second};
    Join join;
    for (const ExprPtr& condition : conditions_) {
      if (!std::ranges::all_of(expr::columnsIn(condition), isThere)) continue;
      join.conditions.push_back(condition);
      candidate.hasKeys = candidate.hasKeys || equalityAcross(condition, parts_[first].columns);
    }
    candidate.plan = makePlan(std::move(join), {parts_[first].plan, parts_[second].plan});
    return candidate;
  }

  void adopt(const Candidate& candidate) {
    for (const ExprPtr& used : candidate.plan->as<Join>()->conditions)
      std::erase(conditions_, used);
    parts_[candidate.first].plan = candidate.plan;
    parts_[candidate.first].columns.merge(parts_[candidate.second].columns);
    parts_.erase(parts_.begin() + static_cast<std::ptrdiff_t>(candidate.second));
  }

  Estimator& estimator_;
  std::vector<Part> parts_;
  Exprs conditions_;
};

}  // namespace

PlanPtr orderJoins(const PlanPtr& plan, Estimator& estimator) {
  return detail::withEnoughStack([&]() -> PlanPtr {
    if (canBeReordered(plan)) return JoinGraph(plan, estimator).best();
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(orderJoins(input, estimator));
    return inputs == plan->inputs ? plan : makePlan(plan->op, std::move(inputs));
  });
}

}  // namespace iskra::plan
