#pragma once

#include "iskra/mllib/tree/tree.hpp"
#include "iskra/rdd/context.hpp"

namespace iskra {

class DecisionTreeModel {
 public:
  explicit DecisionTreeModel(Tree tree) : tree_(std::make_shared<const Tree>(std::move(tree))) {}

  const Tree& tree() const { return *tree_; }
  int depth() const { return tree_->depth(); }
  int numNodes() const { return tree_->numNodes(); }
  std::string toDebugString() const;

  /// Local. Throws `Error` for features of another size, or that are not finite.
  double predict(const Vector& features) const;
  Rdd<double> predict(const Rdd<Vector>& features) const;

  /// Collective: rank 0 writes the file in one step. It replaces only an earlier model.
  void save(const Context& context, const std::string& path) const;
  /// Collective: rank 0 reads the file. Throws `Error` if it is damaged or another kind of model.
  static DecisionTreeModel load(const Context& context, const std::string& path);

 private:
  std::shared_ptr<const Tree> tree_;
};

struct TreeOptions {
  /// The number of categories of each categorical feature, whose values are 0, 1, 2 and so on.
  std::map<int, int> categoricalFeaturesInfo{};
  /// From 0 to 30.
  int maxDepth = 5;
  /// From 2 to 65,536, and at least any feature's number of categories.
  int maxBins = 32;
  int minInstancesPerNode = 1;
  double minInfoGain = 0.0;
};

struct DecisionTree {
  /// Collective. Splits by variance, as in Spark. Reads `data` twice, so cache it if it is costly.
  static DecisionTreeModel trainRegressor(const Rdd<LabeledPoint>& data,
                                          const TreeOptions& options = {});
};

}  // namespace iskra
