#include "column/common_type.hpp"
#include "frame/columns.hpp"

// DataFrames to and from rows.
namespace iskra {
namespace {

Row rowOf(const RecordBatch& batch, std::size_t row, const std::shared_ptr<const Schema>& schema) {
  std::vector<Value> values;
  values.reserve(batch.columns.size());
  for (const ColumnPtr& column : batch.columns) values.push_back(column->value(row));
  return {std::move(values), schema};
}

}  // namespace

DataFrame detail::frameOfBatches(const Rdd<RecordBatch>& batches, const Schema& schema,
                                 NodePtr rows) {
  std::string name = (rows ? rows : batches.node())->name();
  return {batches.context(),
          plan::tableOf(plan::sourceOf(batches, std::move(name), schema, std::move(rows)))};
}

DataFrame createDataFrame(const Rdd<Row>& rows, const Schema& schema) {
  return detail::frameOf(
      rows, schema, [schema](std::vector<ColumnBuilder>& builders, const Row& row) {
        if (row.size() != builders.size())
          fail("a row has {} values, but there are {} columns", row.size(), builders.size());
        for (std::size_t i = 0; i < row.size(); ++i) {
          try {
            builders[i].add(row[i]);
          } catch (const Error& error) {
            if (row[i].kind() == schema[i].type.kind())
              fail("column {}: {}", inQuotes(schema[i].name), error.what());
            fail("column {} is of type {}, but holds the {} {}", inQuotes(schema[i].name),
                 typeName(schema[i].type), typeName(row[i].type()), inQuotes(row[i].toString()));
          }
        }
      });
}

DataFrame createDataFrame(const Context& context, const std::vector<Row>& rows,
                          const Names& names) {
  Schema schema = detail::schemaOf(names, std::vector<DataType>(names.size()));
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < std::min(row.size(), names.size()); ++i) {
      if (row[i].type() != schema[i].type)
        schema[i].type = detail::commonType(schema[i].type, row[i].type(),
                                            "column " + inQuotes(names[i]), false);
    }
  }
  return createDataFrame(context.parallelize(rows), schema);
}

DataFrame DataFrame::conform(const std::vector<DataType>& types,
                             const std::vector<bool>& nullable) const {
  if (types.size() != schema().size()) {
    fail("{} columns are needed, but the DataFrame has {}; select the right ones first",
         types.size(), schema().size());
  }
  std::vector<Column> columns;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string& name = schema()[i].name;
    const Column& widened =
        columns.emplace_back(expr::widenTo(table().columns[i].value, types[i], "the result"));
    if (nullable[i]) continue;
    const auto refuseNulls = [name](Inputs in, const RecordBatch& batch) {
      detail::forEachNull(*in[0], [&](std::size_t row) {
        fail("{}{} is null; use std::optional for it, or dropna first", batch.locate(row),
             inQuotes(name));
      });
      return in[0];
    };
    const expr::Function check{
        .name = "not_null", .overloads = {expr::only({{types[i]}, types[i], refuseNulls, true})}};
    columns.back() = detail::callOf(std::make_shared<const expr::Function>(check), {widened});
  }
  return select(columns);
}

Rdd<Row> DataFrame::rdd() const {
  return detail::mapFrameRows(batches(), [shared = std::make_shared<const Schema>(schema())](
                                             const RecordBatch& batch, std::size_t row) {
    return rowOf(batch, row, shared);
  });
}

// The rows travel as batches, and are made only where they arrive.
std::vector<Row> DataFrame::collect() const {
  const detail::NodePtr node = batches().node();
  const auto write = [&, width = schema().size()](AnyStream partition, Writer& out,
                                                  std::size_t& bytes) {
    std::size_t count = 0;
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(partition))) {
      bytes += valueBytes(batch) + batch.rows * (sizeof(Row) + width * sizeof(Value));
      if (bytes > node->job().store().resultLimit()) break;
      encode(out, RecordBatch{batch.rows, batch.columns});
      count += batch.rows;
    }
    return count;
  };
  std::vector<Row> rows;
  const auto read = [&, shared = std::make_shared<const Schema>(schema())](Reader& in,
                                                                           std::size_t count) {
    for (const std::size_t end = rows.size() + count; rows.size() < end;) {
      const auto batch = decode<RecordBatch>(in);
      for (std::size_t row = 0; row < batch.rows; ++row) rows.push_back(rowOf(batch, row, shared));
    }
  };
  const detail::Gather all{"collect", 0, node->layout().size(), node->job().store().resultLimit()};
  if (!all.run(
          *node, write, [&](std::size_t total) { rows.reserve(total); }, read))
    detail::failToGather(*node, "collect");
  return rows;
}

std::vector<Row> DataFrame::take(std::int64_t count) const { return limit(count).collect(); }

Row DataFrame::first() const {
  std::vector<Row> rows = take(1);
  if (rows.empty()) fail("first: the DataFrame is empty; check with isEmpty first");
  return std::move(rows.front());
}

}  // namespace iskra
