#include "base/text/scalars.hpp"
#include "iskra/frame/data_frame.hpp"

// DataFrames on the screen, as Spark prints them.
namespace iskra {
namespace {

/// `flag` is Spark's word for a value there that may be null, if it can be.
void describeField(const Field& field, const std::string& indent, std::string_view flag,
                   std::string& text) {
  const DataType& type = field.type;
  const std::string name = typeName(type);
  text +=
      fmt::format("{}-- {}: {}{}\n", indent, printable(field.name), name.substr(0, name.find('<')),
                  flag.empty() ? "" : fmt::format(" ({} = true)", flag));
  const std::string inner = indent + "    |";
  if (type == DataType::kArray) {
    describeField({"element", type.element()}, inner, "containsNull", text);
  } else if (type == DataType::kMap) {
    describeField(type.element().fields()[0], inner, "", text);
    describeField(type.element().fields()[1], inner, "valueContainsNull", text);
  } else if (type == DataType::kStruct) {
    for (const Field& own : type.fields()) describeField(own, inner, "nullable", text);
  }
}

}  // namespace

std::string DataFrame::showString(std::int64_t rows, std::size_t truncate) const {
  constexpr std::string_view kCut = "...";
  const auto shown = detail::checkCount("show", rows);
  const auto asTexts = [](RecordBatch batch) {
    for (ColumnPtr& column : batch.columns) column = toTexts(column, TextStyle::kShow);
    return batch;
  };
  const Schema texts =
      detail::schemaOf(columns(), std::vector<DataType>(schema().size(), DataType::kString));
  const std::vector<Row> found =
      detail::frameOfBatches(limit(std::min(rows, INT64_MAX - 1) + 1).batches().map(asTexts), texts)
          .collect();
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
  for (const Field& field : schema()) describeField(field, " |", "nullable", text);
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
