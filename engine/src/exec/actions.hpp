#pragma once

#include "plan/table.hpp"

/// Running a table's plan. Ranks whose plans differ get an `Error`.
namespace iskra::exec {

/// Local and lazy: all columns, in the table's one order. With `keepsLineage`, the RDD goes on
/// descending from the caches that it reads even after a shuffle, so that a loop's rounds can be
/// counted and released.
Rdd<RecordBatch> batchesOf(const Context& context, const plan::Table& table,
                           bool keepsLineage = false);

// These are collective.

/// The position of the first row in each partition of `batchesOf`, then the total.
std::vector<std::int64_t> offsetsOf(const Context& context, const plan::Table& table);
std::int64_t countRows(const Context& context, const plan::Table& table);
std::string explain(const Context& context, const plan::Table& table, bool analyze);

}  // namespace iskra::exec
