#pragma once

#include "iskra/frame/data_frame.hpp"

/// What the implementations of DataFrame operations share.
namespace iskra::detail {

/// Builds the RDD once for each set of columns, so that what it has shuffled or counted is kept.
DataFrame::Source remembered(DataFrame::Source source);

/// A DataFrame that is built once, with all its columns. A hash shuffle needs that, because its
/// order depends on its rows' sizes.
DataFrame whole(const Context& context, Schema schema, std::function<Rdd<RecordBatch>()> build);

/// The batches of `data`, with at least the columns that `bounds` read.
Rdd<RecordBatch> batchesFor(const DataFrame& data, const std::vector<Bound>& bounds,
                            DataFrame::Needed needed = {});

/// `f(batch, position of its first row)` for each batch, less those that come out empty.
Rdd<RecordBatch> mapWithPositions(const DataFrame& data, const Rdd<RecordBatch>& batches,
                                  const std::string& name,
                                  std::function<RecordBatch(const RecordBatch&, std::int64_t)> f);

/// The column at a position, whatever other columns are named.
Column columnAt(const Schema& schema, std::size_t index);

/// The named columns' positions, or all if there are no names.
std::vector<std::size_t> indicesOf(const Schema& schema, const Names& names);

std::vector<DataType> typesOf(const Schema& schema);

/// Whether any of `columns` holds an aggregate.
bool hasAggregate(const Schema& schema, const std::vector<Column>& columns);

}  // namespace iskra::detail
