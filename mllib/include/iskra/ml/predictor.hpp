#pragma once

#include "iskra/ml/stage.hpp"
#include "iskra/mllib/linalg/vector.hpp"

namespace iskra::ml {

/// A fitted learner. It adds a column "prediction" and, for a classifier, the vectors
/// "rawPrediction" and "probability" before it.
class PredictionModel : public Transformer {
 public:
  struct Shape {
    std::string featuresCol;
    std::string predictionCol;
    Names featureNames;
    /// 0 for regression.
    std::size_t classes = 0;
    bool allowsMissing = false;
    /// With two classes, 1 is predicted above this probability.
    double threshold = 0.5;
  };

  std::size_t numFeatures() const { return shape_->featureNames.size(); }
  std::size_t numClasses() const { return shape_->classes; }
  const Names& featureNames() const { return shape_->featureNames; }

  /// Local, for one row.
  double predict(const Vector& features) const;
  std::vector<double> predictProbability(const Vector& features) const;

  std::vector<Edit> edits() const final;
  Names newColumns() const final;

  /// A column for each class, or one for regression.
  using Scores = std::vector<Buffer<double>>;
  /// How a model computes; it shares what it has learned, since plans outlive their model.
  struct Formula {
    std::function<Scores(const ColumnData& vectors)> raw;
    /// Replaces a classifier's raw scores with probabilities.
    std::function<void(Scores&)> toProbabilities{};
    /// A hash of what was learned, which tells this model's checkpoints from another's.
    std::uint64_t identity = 0;
  };

 protected:
  explicit PredictionModel(Shape shape);
  explicit PredictionModel(const Json& saved);

  const Shape& shape() const { return *shape_; }
  virtual Formula formula() const = 0;
  void saveShape(Json& state) const;

 private:
  Row scoreOne(const Vector& features) const;

  std::shared_ptr<const Shape> shape_;
};

}  // namespace iskra::ml
