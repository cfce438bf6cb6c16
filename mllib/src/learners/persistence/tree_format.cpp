// A tree's nodes in a model file: see docs/formats.md.
#include "learners/persistence/model_file.hpp"

namespace iskra::ml {
namespace {

static_assert(std::endian::native == std::endian::little);

void writeNode(Writer& out, const TreeNode& node) {
  encode(out, std::array{node.prediction, node.impurity, node.weight});
  encode(out, node.classShares);
  encode(out, node.feature);
  if (node.isLeaf()) return;
  encode(out, std::array{node.gain, node.threshold});
  encode(out, node.leftCategories);
  encode(out, node.missingLeft);
}

/// Unlike `decodeInto`, this never allocates more than the file holds.
template <typename T>
void readList(Reader& in, std::vector<T>& list) {
  const std::size_t size = in.readLength();
  if (size > in.remaining() / sizeof(T)) fail("a list in a tree is longer than the tree");
  list.resize(size);
  decodeAll<T>(in, list);
}

std::vector<TreeNode> readNodes(const Bytes& bytes) {
  std::vector<TreeNode> nodes;
  int nextChild = 1;
  for (Reader in(bytes); in.remaining() > 0;) {
    TreeNode& node = nodes.emplace_back();
    for (double* figure : {&node.prediction, &node.impurity, &node.weight}) decodeInto(in, *figure);
    readList(in, node.classShares);
    decodeInto(in, node.feature);
    if (node.isLeaf()) continue;
    for (double* figure : {&node.gain, &node.threshold}) decodeInto(in, *figure);
    readList(in, node.leftCategories);
    node.missingLeft = in.readByte() != 0;
    node.left = std::exchange(nextChild, nextChild + 2);
  }
  return nodes;
}

std::vector<TreeNode> nodesOfVersion1(const Json& list) {
  std::vector<TreeNode> nodes;
  for (const Json& entry : list) {
    TreeNode& node = nodes.emplace_back(TreeNode{.prediction = entry.at("prediction"),
                                                 .impurity = entry.at("impurity"),
                                                 .weight = entry.at("weight")});
    node.classShares = entry.value("classShares", std::vector<double>());
    if (!entry.contains("feature")) continue;
    node.missingLeft = entry.value("missingLeft", false);
    node.feature = integerFrom(entry.at("feature"));
    node.gain = entry.at("gain");
    node.left = integerFrom(entry.at("left"));
    if (entry.contains("threshold")) {
      node.threshold = entry.at("threshold");
    } else {
      for (const Json& category : entry.at("leftCategories"))
        node.leftCategories.push_back(integerFrom(category));
    }
  }
  return nodes;
}

}  // namespace

Json toJson(const Tree& tree) {
  BufferWriter nodes;
  for (const TreeNode& node : tree.nodes()) writeNode(nodes, node);
  return {{"numFeatures", tree.numFeatures()}, {"nodes", bytesToJson(nodes.view())}};
}

Tree treeFrom(const Json& json) {
  const Json& nodes = json.at("nodes");
  return {nodes.is_array() ? nodesOfVersion1(nodes) : readNodes(bytesFrom(nodes)),
          integerFrom(json.at("numFeatures"))};
}

}  // namespace iskra::ml
