#pragma once

#include "expr/tree.hpp"
#include "plan/source.hpp"

/// Queries as data. Operators refer to columns by id, so a plan has no order of columns and drops
/// none: the `Table` at its root says which ones are seen.
///
/// What a DataFrame builds may share nodes. `import` turns that into a tree with ids of its own,
/// which the rules rewrite and the executor runs.
namespace iskra::plan {

using expr::ColumnId;
using expr::ExprPtr;
using expr::Exprs;
using ColumnSet = std::unordered_set<ColumnId>;

struct LogicalPlan;
using PlanPtr = std::shared_ptr<const LogicalPlan>;

/// A new column, and how it is computed.
struct Definition {
  ExprPtr column;
  ExprPtr value;
};
using Definitions = std::vector<Definition>;

/// An optimised plan that others read as it is: it serves several of them, or its order matters.
struct Query {
  PlanPtr plan;
  Exprs columns;
  /// Greater than those of the queries inside it.
  std::uint64_t serial = 0;
  /// It joins, groups or sorts.
  bool isCostly = false;
  /// Once its rows are counted: the position of each partition's first, then the total.
  mutable std::vector<std::int64_t> offsets{};
};
using QueryPtr = std::shared_ptr<const Query>;

struct Scan {
  SourcePtr source;
  Exprs columns;
  /// Of each column in the source.
  std::vector<std::size_t> positions;
};

struct Subquery {
  /// Before `import` it is null, and the node's input takes its place.
  QueryPtr query;
  Exprs columns;
  std::vector<std::size_t> positions{};
};

/// Adds columns. Before `import`, a definition may use those before it.
struct Project {
  Definitions definitions{};
};

struct Filter {
  /// Each sees only the rows for which those before it are true.
  Exprs conditions;
};

struct Aggregate {
  /// Without any, the result is one row.
  Definitions keys;
  /// Each value is one call of an aggregate function.
  Definitions aggregates;
};

enum class JoinType { kInner, kLeft, kRight, kFull, kSemi, kAnti };
/// Takes Spark's names. Throws `Error` for any other.
JoinType parseJoinType(std::string_view how);

struct Join {
  JoinType type = JoinType::kInner;
  /// As a filter's.
  Exprs conditions{};
  /// After `chooseJoinKeys`, so many conditions at the start are equalities of a left and a right
  /// column of one type.
  std::size_t keys = 0;
  /// Before `import`: a new id for each column of the right side, which may share ids with the
  /// left.
  Definitions right{};
  /// And a new identity for each of them that does.
  std::unordered_map<ColumnId, ColumnId> newIdentities{};

  /// It gives each left row at most once, and none of the right's columns.
  bool onlyFilters() const { return type == JoinType::kSemi || type == JoinType::kAnti; }
  /// Whether rows of that side that match nothing are in the result. The left is 0.
  bool keepsUnmatched(std::size_t side) const {
    return type == JoinType::kFull ||
           (side == 0 ? type == JoinType::kLeft || type == JoinType::kAnti
                      : type == JoinType::kRight);
  }
};

struct Union {
  Exprs columns;
  /// For each input, its value of each column.
  std::vector<Exprs> values;
};

/// Stable. Nulls are least.
struct Sort {
  Exprs keys;
  std::vector<bool> descending;
  /// Rows after so many may be left out.
  std::optional<std::int64_t> top{};
};

// These three go by the position of rows, so their input is a subquery.

struct Limit {
  std::int64_t count = 0;
};

struct Sample {
  SampleRate rate;
  std::uint64_t seed = 0;
  /// The rows that it gives for each that it reads, on average.
  double fraction = 0;
  /// Tells its rate.
  std::string label{};
};

struct RowNumber {
  ExprPtr column;
};

struct LogicalPlan {
  using Operator = std::variant<Scan, Subquery, Project, Filter, Aggregate, Join, Union, Sort,
                                Limit, Sample, RowNumber>;

  LogicalPlan(Operator own, std::vector<PlanPtr> from);
  LogicalPlan(const LogicalPlan&) = delete;
  ~LogicalPlan();

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&op);
  }

  // A checkpoint turns its node into a scan, for all the plans that share it.
  mutable Operator op;
  mutable std::vector<PlanPtr> inputs;
  /// Tells it from all other nodes.
  std::uint64_t serial;

  /// Before `import`: the columns that it reads although an earlier `select` dropped them.
  std::vector<ColumnId> dropped;
  /// Before `import`: its rows, if they are cached.
  mutable std::optional<Scan> cached;
  /// Before `import`: the query that first gave its rows in order, and so always will.
  mutable std::shared_ptr<QueryPtr> ordered;

  /// After `pruneColumns`: the columns that it gives.
  Exprs outputs;
};

std::shared_ptr<LogicalPlan> makePlan(LogicalPlan::Operator op, std::vector<PlanPtr> inputs = {});
/// A number greater than all that it has given.
std::uint64_t nextSerial();
/// Of all its columns, under new ids.
Scan scanOf(SourcePtr source);
/// These two give `input` if there is nothing to add.
PlanPtr withFilter(PlanPtr input, Exprs conditions);
PlanPtr withDefinitions(PlanPtr input, Definitions definitions);

/// `value` if it is a column, and otherwise a new one, whose definition is added.
ExprPtr asColumn(const ExprPtr& value, Definitions& definitions);

/// Every expression that an operator holds, the columns that it makes included.
void forEachExpr(LogicalPlan::Operator& op, FunctionRef<void(ExprPtr&)> visit);
/// Its name, and those of its parameters that are no expressions.
std::string labelOf(const LogicalPlan::Operator& op);

// For trees that `import` made.

/// Rewrites the inputs, and then the node. `rule` gives null to keep one.
PlanPtr transformUp(const PlanPtr& plan, FunctionRef<PlanPtr(const PlanPtr&)> rule);
/// All the columns that it could give.
ColumnSet columnsOf(const PlanPtr& plan);
bool usesOnly(const ExprPtr& expr, const ColumnSet& columns);
/// The two operands of an equality, null-safe or not, if the first uses only `left` columns and the
/// second only others, or the other way round. The left one comes first.
std::optional<std::array<ExprPtr, 2>> equalityAcross(const ExprPtr& condition,
                                                     const ColumnSet& left);
/// The same for any call of two arguments.
std::optional<std::array<ExprPtr, 2>> operandsAcross(const ExprPtr& call, const ColumnSet& left);

}  // namespace iskra::plan
