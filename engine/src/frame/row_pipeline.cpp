#include "iskra/detail/frame/row_pipeline.hpp"

#include "expr/evaluator.hpp"
#include "frame/columns.hpp"

namespace iskra::detail {

struct RowPipeline::Step {
  /// Of a condition, or of the columns from then on.
  expr::Evaluator evaluator;
  bool isFilter;
};

namespace {

/// A table of those columns, with no rows behind it.
plan::Table tableOf(const Schema& schema) {
  plan::Table table{plan::makePlan(plan::Project()), {}};
  for (const Field& field : schema) {
    const expr::ColumnId id = expr::newColumnId();
    table.columns.push_back({expr::reference(id, field), id});
  }
  return table;
}

}  // namespace

RowPipeline::RowPipeline(Schema input)
    : input_(std::move(input)), schema_(std::make_shared<const Schema>(input_)) {}

void RowPipeline::filter(const Column& condition) {
  const plan::Table table = tableOf(schema());
  const plan::Table kept = plan::filter(table, condition.expr());
  steps_.push_back(std::make_shared<const Step>(
      Step{{kept.plan->as<plan::Filter>()->conditions, table.references()}, true}));
}

void RowPipeline::withColumns(const std::vector<Column>& columns) {
  const plan::Table table = tableOf(schema());
  const plan::Table result = plan::withColumns(table, exprsOf(columns));
  std::unordered_map<expr::ColumnId, expr::ExprPtr> defined;
  expr::Rewriter expand([&](const expr::ExprPtr& node) {
    return node->as<expr::ColumnRef>() != nullptr && defined.contains(expr::idOf(node))
               ? defined[expr::idOf(node)]
               : nullptr;
  });
  for (const auto& [column, value] : result.plan->as<plan::Project>()->definitions) {
    expr::ExprPtr expanded = expand(value);
    defined[expr::idOf(column)] = std::move(expanded);
  }
  steps_.push_back(
      std::make_shared<const Step>(Step{{expand(result.references()), table.references()}, false}));
  schema_ = std::make_shared<const Schema>(result.schema());
}

std::optional<Row> RowPipeline::apply(const std::vector<Value>& values) const {
  if (values.size() != input_.size())
    fail("a row has {} values, but the model takes {}", values.size(), input_.size());
  RecordBatch batch{1};
  for (std::size_t i = 0; i < values.size(); ++i)
    batch.columns.push_back(
        constantColumn(expr::castValue(values[i], input_[i].type), input_[i].type, 1));
  for (const auto& step : steps_) {
    if (!step->isFilter) {
      batch = step->evaluator.evaluate(batch);
    } else if (!anyRow(step->evaluator.select(batch, allRows(1)))) {
      return std::nullopt;
    }
  }
  std::vector<Value> row;
  row.reserve(batch.columns.size());
  for (const ColumnPtr& column : batch.columns) row.push_back(column->value(0));
  return Row(std::move(row), schema_);
}

}  // namespace iskra::detail
