#pragma once

#include "iskra/mllib/linalg/vector.hpp"
#include "iskra/rdd/context.hpp"

namespace iskra {

class LinearRegressionModel {
 public:
  /// Throws `Error` unless all are finite.
  LinearRegressionModel(const Vector& weights, double intercept);

  const Vector& weights() const { return weights_; }
  double intercept() const { return intercept_; }

  /// Local. Throws `Error` for features of another size, or that are not finite.
  double predict(const Vector& features) const;
  Rdd<double> predict(const Rdd<Vector>& features) const;

  /// Collective: rank 0 writes the file in one step. It replaces only an earlier model.
  void save(const Context& context, const std::string& path) const;
  /// Collective: rank 0 reads the file. Throws `Error` if it is damaged or another kind of model.
  static LinearRegressionModel load(const Context& context, const std::string& path);

 private:
  Vector weights_;
  double intercept_;
};

enum class RegType { kNone, kL1, kL2 };

struct SgdOptions {
  int iterations = 100;
  /// Iteration t moves by `step / sqrt(t)` times the gradient.
  double step = 1.0;
  double miniBatchFraction = 1.0;
  /// Zeros unless given.
  std::optional<Vector> initialWeights{};
  double regParam = 0.0;
  RegType regType = RegType::kNone;
  /// As in Spark, an intercept starts at 1 and is regularised like a weight.
  bool intercept = false;
  /// Stops once an update is this small beside the weights.
  double convergenceTol = 0.001;
};

/// Least squares by gradient descent, step for step as in Spark. Features are not scaled.
struct LinearRegressionWithSGD {
  /// Collective. Warns if training diverges, and throws `Error` once the weights are not finite.
  static LinearRegressionModel train(const Rdd<LabeledPoint>& data, const SgdOptions& options = {});
};

}  // namespace iskra
