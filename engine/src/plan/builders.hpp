#pragma once

#include "plan/table.hpp"

/// The operations on tables, whatever language they are written in. Each takes unresolved
/// expressions, is local, and throws `Error` for an unknown name or a mismatch of types.
namespace iskra::plan {

Table tableOf(SourcePtr source);

/// With aggregates, gives one row. The name "*" means all columns.
Table select(const Table& table, const Exprs& columns);
/// Each replaces the column of its name, or comes at the end.
Table withColumns(const Table& table, const Exprs& columns);
/// The same rows, with some of the table's columns, perhaps under other names.
Table showing(const Table& table, std::vector<TableColumn> columns);
Table filter(const Table& table, const ExprPtr& condition);
Table sort(const Table& table, const Exprs& keys, std::vector<bool> descending);
/// By position.
Table unionOf(const Table& first, const Table& second);

/// The keys, then `outputs`, which are expressions of keys and aggregates.
Table aggregate(const Table& table, const Exprs& keys, const Exprs& outputs);
/// The first of the rows that agree in the columns at `keys`.
Table dropDuplicates(const Table& table, const std::vector<std::size_t>& keys);

/// Has the columns of both sides. Without a condition, every pair of rows matches.
Table join(const Table& left, const Table& right, JoinType type, const ExprPtr& condition);
/// On equal columns, which come first, once. A right column whose name is taken gets "_right".
Table joinUsing(const Table& left, const Table& right, JoinType type, const Names& keys);

/// Applies a `Limit`, `Sample` or `RowNumber`.
Table byPosition(const Table& table, LogicalPlan::Operator op);

}  // namespace iskra::plan
