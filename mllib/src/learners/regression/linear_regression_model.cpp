#include "iskra/iskra.hpp"
#include "iskra/mllib/regression/linear_regression_sgd.hpp"
#include "learners/persistence/model_file.hpp"

namespace iskra {
namespace {
constexpr std::string_view kKind = "LinearRegressionModel";
}

LinearRegressionModel::LinearRegressionModel(const Vector& weights, double intercept)
    : weights_(weights.toEigen()), intercept_(intercept) {
  if (!std::isfinite(intercept) || !weights.toEigen().allFinite()) {
    fail("a linear model's weights and intercept must be finite");
  }
}

double LinearRegressionModel::predict(const Vector& features) const {
  if (features.size() != weights_.size()) checkFeatures(features, weights_.size());
  const double prediction = features.dot(weights_) + intercept_;
  if (!std::isfinite(prediction)) checkFeatures(features, weights_.size());
  return prediction;
}

Rdd<double> LinearRegressionModel::predict(const Rdd<Vector>& features) const {
  return features.map([model = *this](const Vector& row) { return model.predict(row); });
}

void LinearRegressionModel::save(const Context& context, const std::string& path) const {
  ml::saveModel(context, path, kKind, [&] {
    return ml::Json{{"weights", weights_.toArray()}, {"intercept", intercept_}};
  });
}

LinearRegressionModel LinearRegressionModel::load(const Context& context, const std::string& path) {
  return ml::loadModel(path, context.onRoot([&] { return readFile(path); }), kKind,
                       [](const ml::Json& json) {
                         return LinearRegressionModel(json.at("weights").get<std::vector<double>>(),
                                                      json.at("intercept"));
                       });
}

}  // namespace iskra
