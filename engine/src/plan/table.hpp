#pragma once

#include "expr/resolve.hpp"
#include "plan/logical_plan.hpp"

namespace iskra::plan {

struct TableColumn {
  /// A reference, under the name that the column has in this table.
  ExprPtr value;
  /// What `table["name"]` goes by. It outlasts the id, which changes when `withColumn` replaces the
  /// values and when the column passes through a join.
  ColumnId identity = 0;
  /// The table's alias, as in "alias.name".
  std::shared_ptr<const std::string> qualifier{};

  const std::string& name() const { return value->as<expr::ColumnRef>()->name; }
};

/// Columns that a table no longer shows, but that its plan can still give. The latest come first.
struct DroppedColumns {
  DroppedColumns(std::vector<TableColumn> own, std::shared_ptr<const DroppedColumns> before)
      : columns(std::move(own)), earlier(std::move(before)) {}
  DroppedColumns(const DroppedColumns&) = delete;
  ~DroppedColumns();

  std::vector<TableColumn> columns;
  std::shared_ptr<const DroppedColumns> earlier;
};

/// A plan, and the columns that names can mean.
struct Table {
  PlanPtr plan;
  std::vector<TableColumn> columns;
  std::shared_ptr<const DroppedColumns> dropped{};
  bool hasJoins = false;
  /// Some join had one column on both its sides.
  bool hasSelfJoins = false;

  Exprs references() const;
  Schema schema() const;
  /// Throws `Error` if several columns match.
  std::optional<std::size_t> find(std::string_view name) const;
  /// Throws an `Error` that suggests the nearest name.
  std::size_t indexOf(std::string_view name) const;
  /// An unresolved expression that means this very column, here and in the tables made of this one.
  ExprPtr pointAt(std::size_t index) const;
};

/// Resolves expressions against a table. A name is that of a column or, failing that, a path such
/// as "alias.column.field", whose parts may stand in backticks.
class Scope {
 public:
  /// With `findsDropped`, a name may be that of a column that an earlier `select` dropped.
  explicit Scope(const Table& table, bool findsDropped = false);
  Scope(const Scope&) = delete;

  ExprPtr resolve(const ExprPtr& expr) { return resolver_(expr); }
  /// The column that `expr` names, if it is no more than a name.
  std::optional<TableColumn> columnNamedBy(const ExprPtr& expr);
  /// From now on, a name that the table lacks may be that of `column`.
  void offer(TableColumn column) { offered_.push_back(std::move(column)); }
  /// The dropped columns that were found.
  const std::vector<ColumnId>& droppedInUse() const { return droppedInUse_; }

 private:
  using Test = FunctionRef<bool(const TableColumn&)>;

  ExprPtr find(const expr::Name& name);
  /// Also gives the fields to take from the column, in turn.
  std::pair<TableColumn, Names> findPath(const expr::Name& name);
  std::optional<TableColumn> byIdentity(const expr::Name& name);
  std::optional<TableColumn> amongDropped(std::string_view name, Test test);

  const Table& table_;
  bool findsDropped_;
  std::vector<TableColumn> offered_;
  std::vector<ColumnId> droppedInUse_;
  expr::Resolver resolver_;
};

/// `column` under another name.
ExprPtr renamed(const ExprPtr& column, const std::string& name);

}  // namespace iskra::plan
