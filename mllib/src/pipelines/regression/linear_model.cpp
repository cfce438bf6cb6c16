#include <nlohmann/json.hpp>

#include "iskra/ml/linear.hpp"
#include "learners/linalg/kernels.hpp"
#include "pipelines/learners.hpp"

namespace iskra::ml {

LinearModel::LinearModel(Shape shape, std::vector<std::vector<double>> coefficients,
                         std::vector<double> intercepts)
    : PredictionModel(std::move(shape)),
      terms_(std::make_shared<const Terms>(Terms{std::move(coefficients), std::move(intercepts)})) {
  check();
}

LinearModel::LinearModel(const Json& saved)
    : PredictionModel(saved),
      terms_(std::make_shared<const Terms>(
          Terms{saved.at("state").at("coefficients"), saved.at("state").at("intercepts")})) {
  check();
}

void LinearModel::check() const {
  const auto isFinite = [](double term) { return std::isfinite(term); };
  const auto fits = [&](const std::vector<double>& row) {
    return row.size() == numFeatures() && std::ranges::all_of(row, isFinite);
  };
  const std::size_t rows = terms_->intercepts.size();
  if (rows == 0 || rows != terms_->coefficients.size() ||
      !(rows == numClasses() || (rows == 1 && numClasses() <= 2)) ||
      !std::ranges::all_of(terms_->coefficients, fits) ||
      !std::ranges::all_of(terms_->intercepts, isFinite)) {
    fail(
        "a linear model needs a finite coefficient for each feature and class; check the scale of "
        "the features");
  }
}

const std::vector<double>& LinearModel::coefficients() const {
  if (terms_->intercepts.size() > 1)
    fail("a multinomial model has terms for each class; use coefficientMatrix and interceptVector");
  return terms_->coefficients[0];
}

double LinearModel::intercept() const {
  coefficients();
  return terms_->intercepts[0];
}

const TrainingSummary& LinearModel::summary() const {
  if (!summary_) fail("a model that was loaded has no training summary");
  return *summary_;
}

LinearModel LinearModel::withSummary(std::vector<double> history, const DataFrame& data,
                                     std::string labelCol, std::string weightCol) const {
  LinearModel model = *this;
  model.summary_ = std::make_shared<const TrainingSummary>(TrainingSummary{
      std::move(history), transformReplacing(data), std::move(labelCol), std::move(weightCol)});
  return model;
}

void LinearModel::saveState(Json& state) const {
  saveShape(state);
  state["coefficients"] = terms_->coefficients;
  state["intercepts"] = terms_->intercepts;
}

PredictionModel::Formula LinearModel::formula() const {
  const bool binomial = numClasses() == 2 && terms_->intercepts.size() == 1;
  return {[terms = terms_, binomial](const ColumnData& vectors) {
            Scores scores;
            for (const std::vector<double>& row : terms->coefficients)
              scores.push_back(multiply(vectors, row, terms->intercepts[scores.size()]));
            return binomial ? opposedScores(std::move(scores[0])) : scores;
          },
          [binomial](Scores& scores) {
            if (!binomial) softmax(scores);
            for (std::size_t i = 0; binomial && i < 2; ++i) logistic(scores[i]);
          },
          hashValue(terms_->coefficients, terms_->intercepts)};
}

}  // namespace iskra::ml
