#include "iskra/ml/auto/model_plan.hpp"

#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>

namespace iskra::ml::automl {
namespace {

constexpr int kMostBins = 255;
constexpr int kMostCategories = 16'384;

template <typename Classifier, typename Regressor>
std::shared_ptr<Estimator> either(bool classifies) {
  return classifies ? Classifier().clone() : Regressor().clone();
}

std::shared_ptr<Estimator> learnerFor(const std::string& model, const Target& target) {
  const bool classifies = target.classifies();
  if (model == "gbt") return either<GBTClassifier, GBTRegressor>(classifies);
  if (model == "forest") return either<RandomForestClassifier, RandomForestRegressor>(classifies);
  if (model == "tree") return either<DecisionTreeClassifier, DecisionTreeRegressor>(classifies);
  if (model != "linear" && model != "logistic") {
    fail("there is no model {}; {}", inQuotes(model),
         suggest(model, Names{"gbt", "forest", "tree", "linear", "logistic"}));
  }
  return either<LogisticRegression, LinearRegression>(classifies);
}

std::pair<std::string, std::string> nameAndValue(const std::string& entry, Estimator& learner) {
  const std::size_t equals = entry.find('=');
  if (equals == std::string::npos)
    fail("{} has no value; write it as NAME=VALUE, such as maxDepth=6", inQuotes(entry));
  std::string name = learner.params().named(entry.substr(0, equals)).name();
  if (name.ends_with("Col"))
    fail("{} is set by the command; use --label, --features and --weight", name);
  return {std::move(name), entry.substr(equals + 1)};
}

/// With a mean weight of 1, so that penalties and limits mean the same on any scale. Rounding hides
/// the last bits, in which quotients differ from one scale to another.
DataFrame withUnitWeights(const DataFrame& labelled) {
  if (!labelled.schema().find(kWeight)) return labelled;
  const Row weights = labelled.agg({functions::avg(kWeight), functions::min(kWeight)}).first();
  // The learner says what is wrong with other weights, in the user's own numbers.
  if (weights[0].isNull() || !std::isnormal(weights[0].as<double>()) || weights[1].as<double>() < 0)
    return labelled;
  const auto scaled = udf([mean = weights[0].as<double>()](double weight) {
    return static_cast<double>(static_cast<float>(weight / mean));
  });
  return labelled.withColumn(kWeight, scaled(kWeight));
}

}  // namespace

ModelPlan::ModelPlan(const ModelRequest& request, TablePlan table, std::int64_t rows, bool weighted)
    : request_(request),
      table_(std::move(table)),
      learner_(learnerFor(request.model, table_.target)) {
  learner_->set("featuresCol", kFeatures);
  learner_->set("labelCol", kLabel);
  if (weighted) learner_->set("weightCol", kWeight);
  if (table_.target.classifies()) learner_->set("predictionCol", kClass);

  ParamGridBuilder builder;
  for (const std::string& entry : request.grid) {
    const auto [name, list] = nameAndValue(entry, *learner_);
    std::vector<Value> values;
    for (const auto value : std::views::split(list, ','))
      values.emplace_back(std::string(value.begin(), value.end()));
    builder.addGrid(*learner_, name, values);
    userSet_.insert(name);
  }
  grid_ = builder.build();
  for (const std::string& entry : request.settings) {
    const auto [name, value] = nameAndValue(entry, *learner_);
    if (!userSet_.insert(name).second)
      fail("{} is given twice; keep it in one --set or --grid", name);
    learner_->set(name, value);
  }
  setDefaults(rows);
}

void ModelPlan::setDefaults(std::int64_t rows) {
  constexpr std::int64_t kSmall = 2000;
  const Json known = learner_->paramValues();
  const auto prefer = [&](const std::string& name, const Value& value) {
    if (known.contains(name) && !userSet_.contains(name)) learner_->set(name, value);
  };
  prefer("seed", std::to_string(request_.seed));
  // Finer bins follow a long tail better, but take two bytes a cell.
  const bool fewCells = rows * std::ssize(table_.features) < 2'000'000;
  prefer("maxBins", std::clamp<std::int64_t>(rows / 10, 32, fewCells ? 1023 : kMostBins));
  if (!userSet_.contains("maxBins")) prefer("maxCategories", kMostCategories);
  if (request_.model == "forest") {
    prefer("numTrees", 100);
    prefer("maxDepth", 12);
  }
  if (request_.model != "gbt") return;
  prefer("boosting", "newton");
  prefer("minInstancesPerNode", std::clamp<std::int64_t>(rows / 60, 1, 20));
  prefer("maxDepth", rows < kSmall ? 4 : rows < 5 * kSmall ? 6 : 8);
  // A small table has no rows to spare for stopping early, so randomness holds its trees back.
  if (rows < kSmall) {
    prefer("maxIter", 120);
    prefer("stepSize", table_.target.classifies() ? 0.08 : 0.05);
    prefer("featureSubsetStrategy", table_.features.size() > 2 ? "0.4" : "all");
    prefer("regLambda", table_.target.classifies() ? 0.3 : 3);
    return;
  }
  if (userSet_.contains("maxIter")) return;
  stopsEarly_ = !userSet_.contains("validationFraction");
  prefer("maxIter", 500);
  prefer("validationFraction", std::min(0.15, 200'000 / static_cast<double>(rows)));
  prefer("validationTol", 0.001);
  prefer("patience", 15);
}

/// How many categories a column may have, counting the one that all other values share.
int ModelPlan::mostCategories() const {
  int fewest = INT32_MAX;
  for (const ParamMap& map : grid_) {
    const Json values = learner_->with(map)->paramValues();
    fewest = std::min(fewest, std::max(values.value("maxBins", kMostCategories),
                                       values.value("maxCategories", 0)));
  }
  return fewest;
}

bool ModelPlan::takesMissing() const {
  return std::ranges::all_of(grid_, [&](const ParamMap& map) {
    return learner_->with(map)->paramValues().value("boosting", "") == "newton";
  });
}

// Texts that only one row has are left out: such a text teaches nothing, and may be somebody's
// name.
StringIndexer ModelPlan::indexer(const Names& texts) const {
  return StringIndexer({.inputCols = texts,
                        .outputCols = texts,
                        .handleInvalid = "keep",
                        .maxCategories = mostCategories() - 1,
                        .minFrequency = 2});
}

void ModelPlan::noteLostValues(const DataFrame& labelled) const {
  const Context& context = labelled.context();
  for (const auto& [column, categories, loneTexts, hasInfinity] : table_.features) {
    const std::string name = inQuotes(column.name);
    if (hasInfinity && !takesMissing())
      context.note(fmt::format("infinities in {} count as missing", name));
    std::int64_t lost = loneTexts;
    if (categories >= mostCategories()) {
      const DataFrame texts = labelled.select({col(column.name).alias("text")}).dropna();
      const StringIndexerModel known = indexer({"text"}).fit(texts);
      lost = known.transform(texts).filter(col("text") == known.labels().size()).count();
    }
    if (lost == 0) continue;
    context.note(fmt::format(
        "in {} of {} rows, {} counts as missing, since {}", lost, labelled.count(), name,
        categories < mostCategories()
            ? "no other row has its text"
            : fmt::format("only the {} commonest of its texts are kept", mostCategories() - 1)));
  }
}

std::vector<AnyStage> ModelPlan::stages(std::int64_t rows) const {
  const bool linear = request_.model == "linear" || request_.model == "logistic";
  const int bins = mostCategories();
  Names texts;
  Names numbers;
  Names all;
  for (const auto& [column, categories, loneTexts, hasInfinity] : table_.features) {
    if (categories > bins && userSet_.contains("maxBins") && bins < kMostBins) {
      fail("{} has {} categories, but maxBins is {}; raise maxBins, or drop the column",
           inQuotes(column.name), categories, bins);
    }
    for (const std::string& part : InputTable::partsOf(column))
      (categories > 0 ? texts : numbers).push_back(all.emplace_back(part));
  }

  // Each stage replaces its columns, so features keep their names to the end.
  InputTableOptions input = table_.inputTable(rows);
  input.infinity = takesMissing() ? "extreme" : "missing";
  std::vector<AnyStage> stages{InputTable(std::move(input))};
  if (!texts.empty()) {
    stages.emplace_back(indexer(texts));
    if (linear) stages.emplace_back(OneHotEncoder({.inputCols = texts, .outputCols = texts}));
  }
  if (!numbers.empty() && !takesMissing())
    stages.emplace_back(Imputer({.inputCols = numbers, .outputCols = numbers}));
  stages.emplace_back(
      VectorAssembler({.inputCols = all, .outputCol = kFeatures, .handleInvalid = "keep"}));
  if (linear) stages.emplace_back(StandardScaler({.inputCol = kFeatures, .outputCol = kFeatures}));
  stages.emplace_back(learner_->clone());
  if (table_.target.classifies())
    stages.emplace_back(IndexToString(
        {.inputCol = kClass, .outputCol = "prediction", .labels = table_.target.classes}));
  return stages;
}

std::optional<Tuning> ModelPlan::tune(const DataFrame& labelled) {
  constexpr int kDefaultFolds = 3;
  if (request_.grid.empty() && request_.folds == 0) return {};
  const Evaluator evaluator =
      !table_.target.classifies() ? Evaluator(RegressionEvaluator({.labelCol = kLabel}))
      : table_.target.classes.size() == 2
          ? Evaluator(BinaryClassificationEvaluator({.labelCol = kLabel}))
          : MulticlassClassificationEvaluator({.predictionCol = kClass, .labelCol = kLabel});
  const int folds = request_.folds > 0 ? request_.folds : kDefaultFolds;
  const CrossValidator validator(Pipeline(stages(0)), grid_, evaluator,
                                 {.numFolds = folds,
                                  .stratifyBy = table_.target.classifies() ? kLabel : "",
                                  .seed = request_.seed});
  const std::vector<double> metrics = validator.averageMetrics(withUnitWeights(labelled));
  const std::size_t best = validator.bestOf(metrics);
  Tuning tuning{evaluator.metricName(), folds, grid_, metrics, best};
  learner_ = learner_->with(grid_[best]);
  grid_ = {ParamMap()};
  return tuning;
}

PipelineModel ModelPlan::fit(const DataFrame& labelled) {
  PipelineModel model = Pipeline(stages(labelled.count())).fit(withUnitWeights(labelled));
  if (std::exchange(stopsEarly_, false)) {
    learner_->set("maxIter", model.stage<TreeModel>().rounds());
    learner_->set("validationFraction", 0);
  }
  return model;
}

std::string ModelPlan::description() const {
  if (request_.model == "gbt") return "boosted trees";
  if (request_.model == "forest") return "random forest";
  return request_.model == "tree"     ? "decision tree"
         : table_.target.classifies() ? "logistic regression"
                                      : "linear regression";
}

Importances importancesOf(const PipelineModel& model) {
  if (const auto* trees = model.find<TreeModel>())
    return {trees->featureNames(), trees->featureImportances()};
  // The features are standardised, so the coefficients' sizes compare.
  const auto& linear = model.stage<LinearModel>();
  std::vector<double> sizes(linear.numFeatures());
  for (const std::vector<double>& row : linear.coefficientMatrix()) {
    for (std::size_t i = 0; i < row.size(); ++i) sizes[i] += std::abs(row[i]);
  }
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  for (double& size : sizes) size = total > 0 ? size / total : 0;
  return {linear.featureNames(), std::move(sizes)};
}

}  // namespace iskra::ml::automl
