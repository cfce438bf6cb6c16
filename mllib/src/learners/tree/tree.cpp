#include "iskra/mllib/tree/tree.hpp"

#include "iskra/detail/rdd/text_output.hpp"

namespace iskra {
namespace {

std::string numberText(double value) {
  std::string text;
  io::appendNumber(text, value);
  return text;
}

using Names = std::vector<std::string>;

std::string condition(const TreeNode& node, const Names& names, bool left) {
  const std::string feature = names.empty()
                                  ? fmt::format("feature {}", node.feature)
                                  : printable(names.at(static_cast<std::size_t>(node.feature)));
  if (node.leftCategories.empty()) {
    return fmt::format("({} {} {})", feature, left ? "<=" : ">", numberText(node.threshold));
  }
  std::string categories;
  for (const int category : node.leftCategories) {
    categories += (categories.empty() ? "" : ",") + numberText(category);
  }
  return fmt::format("({} {} {{{}}})", feature, left ? "in" : "not in", categories);
}

void describeNode(const std::vector<TreeNode>& nodes, const Names& names, int index,
                  const std::string& indent, std::string& text) {
  const TreeNode& node = nodes[static_cast<std::size_t>(index)];
  if (node.isLeaf()) {
    text += fmt::format("{}Predict: {}\n", indent, numberText(node.prediction));
    return;
  }
  text += fmt::format("{}If {}\n", indent, condition(node, names, true));
  describeNode(nodes, names, node.left, indent + ' ', text);
  text += fmt::format("{}Else {}\n", indent, condition(node, names, false));
  describeNode(nodes, names, node.left + 1, indent + ' ', text);
}

inline const TreeNode* childFor(const TreeNode* nodes, const TreeNode& node,
                                const Vector& features) {
  return nodes + node.left + static_cast<int>(!node.goesLeft(features[node.feature]));
}

}  // namespace

bool TreeNode::goesLeft(double value) const {
  if (std::isnan(value)) return missingLeft;
  if (leftCategories.empty()) return value <= threshold;
  return std::binary_search(leftCategories.begin(), leftCategories.end(), value);
}

Tree::Tree(std::vector<TreeNode> nodes, int numFeatures)
    : nodes_(std::move(nodes)), numFeatures_(numFeatures) {
  std::vector<int> depths{0};
  for (std::size_t index = 0; index < std::min(nodes_.size(), depths.size()); ++index) {
    const TreeNode& node = nodes_[index];
    if (!std::isfinite(node.prediction + node.threshold * 0) || !std::isfinite(node.impurity) ||
        !std::isfinite(node.gain + node.weight * 0) ||
        !std::ranges::all_of(node.classShares, [](double share) { return std::isfinite(share); })) {
      fail("node {} of a tree holds a number that is not finite", index);
    }
    if (node.isLeaf()) continue;
    if (node.feature >= numFeatures || std::cmp_not_equal(node.left, depths.size()) ||
        !std::ranges::is_sorted(node.leftCategories) ||
        std::ranges::any_of(node.leftCategories,
                            [](int category) { return category < 0 || category >= kMaxBins; }) ||
        depths[index] == kMaxTreeDepth) {
      fail("node {} of a tree has an impossible feature, child, category or depth", index);
    }
    depth_ = depths[index] + 1;
    depths.insert(depths.end(), 2, depth_);
  }
  if (depths.size() != nodes_.size() || numFeatures < 1) {
    fail("a tree lists {} nodes over {} features, but links {}", nodes_.size(), numFeatures,
         depths.size());
  }
}

const TreeNode& Tree::leafFor(const Vector& features) const {
  const TreeNode* node = nodes_.data();
  while (!node->isLeaf()) node = childFor(nodes_.data(), *node, features);
  return *node;
}

// Rows go down side by side, since each step has to wait for the last.
void Tree::predict(std::span<const Vector> rows, double* predictions) const {
  constexpr std::size_t kAbreast = 16;
  for (std::size_t first = 0; first < rows.size(); first += kAbreast) {
    const std::span some = rows.subspan(first, std::min(kAbreast, rows.size() - first));
    for (const Vector& row : some) checkFeatures(row, numFeatures_);
    std::array<const TreeNode*, kAbreast> at{};
    at.fill(nodes_.data());
    for (int level = 0; level < depth_; ++level) {
      for (std::size_t i = 0; i < some.size(); ++i) {
        if (!at[i]->isLeaf()) at[i] = childFor(nodes_.data(), *at[i], some[i]);
      }
    }
    for (std::size_t i = 0; i < some.size(); ++i) predictions[first + i] = at[i]->prediction;
  }
}

std::string Tree::describe(const Names& featureNames) const {
  std::string text;
  describeNode(nodes_, featureNames, 0, "  ", text);
  return text;
}

}  // namespace iskra
