#pragma once

#include "iskra/ml/predictor.hpp"
#include "pipelines/feature/vectors.hpp"
#include "pipelines/instances.hpp"

/// What the estimators of all learners share.
namespace iskra::ml {

void declareLearnerColumns(auto& options, Params& params) {
  params.add("featuresCol", &options.featuresCol, "the column of feature vectors");
  params.add("labelCol", &options.labelCol, "the column to predict");
  params.add("weightCol", &options.weightCol, "a column of row weights, if any");
  params.add("predictionCol", &options.predictionCol, "the column to add");
}

InstanceColumns columnsOf(const auto& options) {
  if (options.labelCol.empty()) fail("labelCol is empty; name the column to predict");
  return {options.featuresCol, options.labelCol, options.weightCol};
}

PredictionModel::Shape shapeOf(const auto& options, const Instances& data, std::size_t classes) {
  return {options.featuresCol, options.predictionCol,
          slotNames(data.attributes, options.featuresCol, static_cast<std::size_t>(data.features)),
          classes};
}

/// The raw scores of two classes, from that of the second.
inline PredictionModel::Scores opposedScores(Buffer<double> margins) {
  PredictionModel::Scores scores(2);
  scores[0].generate(margins.size(), [&](std::size_t row) { return -margins[row]; });
  scores[1] = std::move(margins);
  return scores;
}

}  // namespace iskra::ml
