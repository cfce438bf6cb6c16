#include "iskra/ml/pipeline.hpp"
#include "learners/persistence/model_file.hpp"
#include "pipelines/feature/columns.hpp"
#include "pipelines/learners.hpp"

namespace iskra::ml {
namespace {

using Scores = PredictionModel::Scores;

ColumnPtr toVectors(Scores scores) {
  std::vector<ColumnPtr> slots;
  for (Buffer<double>& column : scores) slots.push_back(doubleColumn(std::move(column)));
  return denseVectorColumn(std::move(slots));
}

/// Of equal probabilities, the lowest class wins.
ColumnPtr likeliest(const ColumnData& probabilities, double threshold) {
  std::vector<const double*> slots;
  for (const ColumnPtr& slot : probabilities.vectors().slots)
    slots.push_back(slot->doubles().data());
  Buffer<double> classes;
  classes.generate(probabilities.size, [&slots, threshold](std::size_t row) {
    if (slots.size() == 2) return slots[1][row] > threshold ? 1.0 : 0.0;
    return static_cast<double>(
        std::ranges::max_element(slots, {}, [row](const double* slot) { return slot[row]; }) -
        slots.begin());
  });
  return doubleColumn(std::move(classes));
}

PredictionModel::Shape shapeFrom(const Json& state) {
  return {state.at("featuresCol"),   state.at("predictionCol"),
          state.at("featureNames"),  static_cast<std::size_t>(integerFrom(state.at("classes"))),
          state.at("allowsMissing"), state.at("threshold")};
}

}  // namespace

PredictionModel::PredictionModel(Shape shape)
    : shape_(std::make_shared<const Shape>(std::move(shape))) {
  if (numFeatures() == 0 || numClasses() == 1)
    fail("a model needs features, and no classes or several");
}

PredictionModel::PredictionModel(const Json& saved)
    : PredictionModel(shapeFrom(saved.at("state"))) {}

void PredictionModel::saveShape(Json& state) const {
  state = {{"featuresCol", shape_->featuresCol},     {"predictionCol", shape_->predictionCol},
           {"featureNames", shape_->featureNames},   {"classes", shape_->classes},
           {"allowsMissing", shape_->allowsMissing}, {"threshold", shape_->threshold}};
}

Names PredictionModel::newColumns() const {
  Names names = numClasses() > 0 ? Names{"rawPrediction", "probability"} : Names();
  names.push_back(shape_->predictionCol);
  std::erase_if(names,
                [&](const std::string& name) { return sameName(name, shape_->featuresCol); });
  return names;
}

std::vector<Edit> PredictionModel::edits() const {
  const Formula compute = formula();
  const bool classifies = numClasses() > 0;
  const auto derive = [=, shape = shape_](const expr::Exprs& vectors) {
    const auto kernel = [=, attributes = vectors[0]->attributes](Inputs in,
                                                                 const RecordBatch& batch) {
      checkVectors(*in[0], batch, shape->featuresCol, shape->featureNames.size(), attributes,
                   shape->allowsMissing);
      Scores scores = compute.raw(*in[0]);
      return classifies ? toVectors(std::move(scores)) : doubleColumn(std::move(scores[0]));
    };
    return Derivation{classifies ? DataType::kVector : DataType::kDouble, kernel};
  };
  const Column raw =
      derived(std::string(kind()), compute.identity, {featuresColumn(shape_->featuresCol)}, derive)
          .alias(classifies ? "rawPrediction" : shape_->predictionCol);
  if (!classifies) return {{{raw}}};

  const auto toProbabilities = [compute](Inputs in, const RecordBatch&) {
    Scores scores;
    for (const ColumnPtr& slot : in[0]->vectors().slots) scores.push_back(slot->doubles());
    compute.toProbabilities(scores);
    return toVectors(std::move(scores));
  };
  const auto toClasses = [threshold = shape_->threshold](Inputs in, const RecordBatch&) {
    return likeliest(*in[0], threshold);
  };
  const Column probability =
      derived("probabilities", compute.identity, {raw.name()},
              {.type = DataType::kVector, .kernel = toProbabilities, .isFallible = false})
          .alias("probability");
  const Column prediction =
      derived("likeliest", hashValue(shape_->threshold), {probability.name()},
              {.type = DataType::kDouble, .kernel = toClasses, .isFallible = false})
          .alias(shape_->predictionCol);
  return {Edit{{raw}}, Edit{{probability}}, Edit{{prediction}}};
}

Row PredictionModel::scoreOne(const Vector& features) const {
  return RowScorer(*this, {{shape_->featuresCol, DataType::kVector}})
      .score({features.toArray()})
      .value();
}

double PredictionModel::predict(const Vector& features) const {
  return scoreOne(features).back().as<double>();
}

std::vector<double> PredictionModel::predictProbability(const Vector& features) const {
  return scoreOne(features)["probability"].as<std::vector<double>>();
}

}  // namespace iskra::ml
