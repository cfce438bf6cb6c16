#pragma once

#include <string>
#include <vector>

#include "iskra/mllib/linalg/vector.hpp"

namespace iskra {

inline constexpr int kMaxTreeDepth = 30;
inline constexpr int kMaxBins = 1 << 16;

struct TreeNode {
  double prediction = 0;
  double impurity = 0;
  /// The total weight of the training rows that reached the node.
  double weight = 0;
  /// -1 for a leaf, which uses nothing below.
  int feature = -1;
  double gain = 0;
  /// A row goes left if its value is at most `threshold` or, if there are `leftCategories`
  /// (ascending), one of them.
  double threshold = 0;
  std::vector<int> leftCategories{};
  /// The left child's index. The right child comes just after it.
  int left = 0;
  /// Where NaN goes.
  bool missingLeft = false;
  /// For a classifier, each class's share of the weight.
  std::vector<double> classShares{};

  bool isLeaf() const { return feature < 0; }
  bool goesLeft(double value) const;
  bool operator==(const TreeNode&) const = default;

  static auto fields(auto& self) {
    return std::tie(self.prediction, self.impurity, self.weight, self.feature, self.gain,
                    self.threshold, self.leftCategories, self.left, self.missingLeft,
                    self.classShares);
  }
};

/// A binary tree's nodes, level by level from the root.
class Tree {
 public:
  /// Throws `Error` unless the nodes form one tree, in that order, over `numFeatures` features.
  Tree(std::vector<TreeNode> nodes, int numFeatures);

  const std::vector<TreeNode>& nodes() const { return nodes_; }
  int numFeatures() const { return numFeatures_; }
  int numNodes() const { return static_cast<int>(nodes_.size()); }
  /// A lone leaf has depth 0.
  int depth() const { return depth_; }

  /// `features` must have the right size.
  const TreeNode& leafFor(const Vector& features) const;

  /// The prediction of each row's leaf. Throws `Error` for a row of another size, or not finite.
  void predict(std::span<const Vector> rows, double* predictions) const;

  /// The rules, indented, as Spark prints them.
  std::string describe(const std::vector<std::string>& featureNames = {}) const;

 private:
  std::vector<TreeNode> nodes_;
  int numFeatures_;
  int depth_ = 0;
};

}  // namespace iskra
