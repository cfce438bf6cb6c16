#include "base/text/scalars.hpp"
#include "frame/plans.hpp"

// DataFrames to and from rows, and on the screen.
namespace iskra {

DataFrame createDataFrame(const Rdd<Row>& rows, const Schema& schema) {
  return detail::frameOf(
      rows, schema, [schema](std::vector<ColumnBuilder>& builders, const Row& row) {
        if (row.size() != builders.size())
          fail("a row has {} values, but there are {} columns", row.size(), builders.size());
        for (std::size_t i = 0; i < row.size(); ++i) {
          const DataType type = schema[i].type;
          if (!row[i].isNull() && row[i].type() != type &&
              !(type == DataType::kDouble && isNumeric(row[i].type()))) {
            fail("column {} is of type {}, but holds the {} {}", inQuotes(schema[i].name),
                 typeName(type), typeName(row[i].type()), inQuotes(row[i].toString()));
          }
          builders[i].add(row[i]);
        }
      });
}

DataFrame createDataFrame(const Context& context, const std::vector<Row>& rows,
                          const Names& names) {
  Schema schema = detail::schemaOf(names, std::vector(names.size(), DataType::kNull));
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < std::min(row.size(), names.size()); ++i) {
      if (row[i].type() != schema[i].type)
        schema[i].type = commonType(schema[i].type, row[i].type(), "column " + inQuotes(names[i]));
    }
  }
  return createDataFrame(context.parallelize(rows), schema);
}

Rdd<Row> DataFrame::rdd() const {
  return detail::mapFrameRows(batches(), [shared = std::make_shared<const Schema>(schema())](
                                             const RecordBatch& batch, std::size_t row) {
    std::vector<Value> values;
    values.reserve(batch.columns.size());
    for (const ColumnPtr& column : batch.columns) values.push_back(column->value(row));
    return Row(std::move(values), shared);
  });
}

std::vector<Row> DataFrame::collect() const {
  const auto shared = std::make_shared<const Schema>(schema());
  std::vector<Row> rows = rdd().collect();
  for (Row& row : rows) row = Row(std::move(row), shared);
  return rows;
}

std::vector<Row> DataFrame::take(std::int64_t count) const { return limit(count).collect(); }

Row DataFrame::first() const {
  std::vector<Row> rows = take(1);
  if (rows.empty()) fail("first: the DataFrame is empty; check with isEmpty first");
  return std::move(rows.front());
}

std::string DataFrame::showString(std::int64_t rows, std::size_t truncate) const {
  constexpr std::string_view kCut = "...";
  const auto shown = detail::checkCount("show", rows);
  std::vector<Column> texts;
  for (std::size_t i = 0; i < schema().size(); ++i)
    texts.push_back(detail::columnAt(schema(), i).cast(DataType::kString));
  const std::vector<Row> found = limit(std::min(rows, INT64_MAX - 1) + 1).select(texts).collect();

  std::vector<Names> table{columns()};
  for (const Row& row : std::span(found).first(std::min(shown, found.size()))) {
    std::ranges::transform(row, std::back_inserter(table.emplace_back()), &Value::toString);
  }
  std::vector widths(schema().size(), kCut.size());
  for (Names& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      std::string& cell = row[i] = printable(row[i]);
      if (truncate > kCut.size() && io::countCharacters(cell) > truncate)
        cell.replace(io::characterOffset(cell, truncate - kCut.size()), cell.size(), kCut);
      widths[i] = std::max(widths[i], io::countCharacters(cell));
    }
  }
  std::string rule = "+";
  for (const std::size_t width : widths) rule.append(width, '-') += '+';
  std::string text = rule + '\n';
  for (const Names& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - io::countCharacters(row[i]), ' ');
      text += truncate > 0 ? '|' + padding + row[i] : '|' + row[i] + padding;
    }
    text += &row == table.data() ? "|\n" + rule + '\n' : "|\n";
  }
  text += rule + '\n';
  return found.size() > shown
             ? text + fmt::format("only showing top {} row{}\n", shown, shown == 1 ? "" : "s")
             : text;
}

std::string DataFrame::schemaString() const {
  std::string text = "root\n";
  for (const Field& field : schema())
    text +=
        fmt::format(" |-- {}: {} (nullable = true)\n", printable(field.name), typeName(field.type));
  return text;
}

void DataFrame::show(std::int64_t rows, std::size_t truncate) const {
  const std::string text = showString(rows, truncate);
  if (context().isRoot()) fmt::print("{}\n", text);
}

void DataFrame::printSchema() const {
  if (context().isRoot()) fmt::print("{}\n", schemaString());
}

}  // namespace iskra
