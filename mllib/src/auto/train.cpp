#include "iskra/ml/auto/train.hpp"

namespace iskra::ml::automl {
namespace {

std::string impliedTask(const TrainOptions& options) {
  const std::string& model = options.request.model;
  return model == "linear" ? "regression" : model == "logistic" ? "classification" : options.task;
}

Names candidatesIn(const Schema& schema, const TrainOptions& options) {
  std::set<std::size_t> excluded{schema.indexOf(options.label)};
  for (const std::string& name : options.features) {
    if (excluded.contains(schema.indexOf(name)))
      fail("{} is the label, so it cannot be one of --features", inQuotes(name));
  }
  if (!options.weight.empty()) excluded.insert(schema.indexOf(options.weight));
  for (const std::string& name : options.drop) excluded.insert(schema.indexOf(name));
  Names names;
  for (const std::string& name : options.features.empty() ? schema.names() : options.features) {
    if (excluded.insert(schema.indexOf(name)).second) names.push_back(schema.field(name).name);
  }
  return names;
}

/// Dates that could be read two ways stop only a model that would use them.
void checkSettled(const CsvTable& read, const Names& features, const TrainOptions& options) {
  for (const auto& [name, problem] : read.unsettled) {
    if (sameName(name, options.label)) throw Error(problem);
    if (std::ranges::count(features, name) > 0) fail("{}, or --drop the column", problem);
  }
}

/// The features, the label and the weight.
DataFrame usedColumns(const DataFrame& data, const Names& features, const TrainOptions& options) {
  std::vector<Column> columns(features.begin(), features.end());
  columns.push_back(data[options.label]);
  if (!options.weight.empty())
    columns.push_back(col(options.weight).cast(DataType::kDouble).alias(kWeight));
  return data.select(columns);
}

/// Training rows, then test rows.
std::array<DataFrame, 2> split(const DataFrame& labelled, const TablePlan& table,
                               const TrainOptions& options) {
  constexpr double kDefaultFraction = 0.2;
  if (options.readTest)
    return {labelled, table.target.labelled(options.readTest(table.inputTable(0)))};
  std::array<DataFrame, 2> parts =
      holdOut(labelled, options.testFraction.value_or(kDefaultFraction), options.request.seed);
  if (parts[0].isEmpty() || parts[1].isEmpty())
    fail("{} rows are too few to train on some and test on others; give more rows, or --test",
         labelled.count());
  return parts;
}

std::vector<ColumnSummary> withoutPrivateValues(std::span<const ColumnSummary> all,
                                                const TablePlan& table) {
  std::vector<ColumnSummary> columns(all.begin(), all.end());
  for (ColumnSummary& column : columns) {
    const bool isUsed = column.name == table.target.column.name ||
                        std::ranges::any_of(table.features, [&](const Feature& feature) {
                          return feature.column.name == column.name;
                        });
    if (!isUsed || column.type == DataType::kString)
      column = {column.name, column.type, column.count, column.nulls};
  }
  return columns;
}

void warnOfLeak(const Context& context, const Assessment& assessment,
                const Importances& importances) {
  constexpr std::int64_t kEnoughRows = 50;
  const auto top = std::ranges::max_element(importances.shares);
  if (!assessment.isNearlyPerfect() || *top < (assessment.rows() < kEnoughRows ? 0.6 : 0.3)) return;
  context.warn(
      fmt::format("the model is almost perfect and leans on {}, which may give the label away; if "
                  "it will not be known in time, --drop it",
                  inQuotes(*(importances.names.begin() + (top - importances.shares.begin())))));
}

}  // namespace

void TrainOptions::check() const {
  if (testFraction && !(*testFraction > 0 && *testFraction < 1))
    fail("--test-fraction is {}; it must be above 0 and below 1", *testFraction);
  if (testFraction && readTest) fail("give either test rows or --test-fraction, not both");
  if (task.empty()) return;
  if (task != "regression" && task != "classification")
    fail("--task is {}; it must be regression or classification", inQuotes(task));
  if (impliedTask(*this) != task)
    fail("--model {} is for {}; choose another model or task", request.model, impliedTask(*this));
}

TrainResult train(const DataFrame& data, const TrainOptions& options) {
  return train(CsvTable{data, {}, {}}, options);
}

TrainResult train(const CsvTable& table, const TrainOptions& options) {
  options.check();
  const Names candidates = candidatesIn(table.data.schema(), options);
  checkSettled(table, candidates, options);
  const DataFrame used = usedColumns(table.data, candidates, options).cache();
  const Target target =
      chooseTarget(used, options.label, impliedTask(options), options.exactLabels);
  const DataFrame labelled = target.labelled(used);
  const std::vector<ColumnSummary> columns = labelled.select(used.columns()).summarize();
  const TablePlan tablePlan{
      target,
      chooseFeatures(labelled, {columns.begin(), columns.begin() + std::ssize(candidates)},
                     !options.features.empty()),
      table.notation};
  ModelPlan plan(options.request, tablePlan, labelled.count(), !options.weight.empty());
  plan.noteLostValues(labelled);
  const auto [training, heldOut] = split(labelled, tablePlan, options);
  options.afterPhase("read");

  std::optional<Tuning> tuning = plan.tune(training);
  const PipelineModel model = plan.fit(training);
  options.afterPhase("fit");

  TrainResult result{
      .model = model,
      .description = plan.description(),
      .fittedToAllRows = !options.readTest && !options.testFraction,
      .trainingRows = training.count(),
      .assessment = Assessment(target, model.transform(heldOut), training,
                               heldOut.schema().find(kWeight).has_value()),
      .importances = importancesOf(model),
      .tuning = std::move(tuning),
      .columns = withoutPrivateValues(std::span(columns).first(candidates.size() + 1), tablePlan)};
  warnOfLeak(used.context(), result.assessment, result.importances);
  options.afterPhase("evaluate");

  if (result.fittedToAllRows) result.model = plan.fit(labelled);
  options.afterPhase("fit");
  return result;
}

}  // namespace iskra::ml::automl
