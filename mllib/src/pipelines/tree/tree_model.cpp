#include <numeric>

#include "iskra/ml/trees.hpp"
#include "learners/linalg/kernels.hpp"
#include "learners/persistence/model_file.hpp"
#include "learners/tree/scorer.hpp"
#include "pipelines/learners.hpp"

namespace iskra::ml {
namespace {

constexpr std::array<std::string_view, 3> kLinkNames{"average", "gradient", "newton"};

void normalise(std::vector<double>& shares) {
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = sum > 0 ? share / sum : 0;
}

}  // namespace

struct TreeModel::Forest {
  Forest(const Shape& shape, Link kind, std::vector<Tree> all, std::vector<double> factors,
         std::vector<double> start)
      : link(kind), trees(std::move(all)), weights(std::move(factors)), base(std::move(start)) {
    const std::size_t outputs =
        shape.classes > (link == Link::kAverage ? 0 : 2) ? shape.classes : 1;
    const auto fits = [&](const Tree& tree) {
      return std::cmp_equal(tree.numFeatures(), shape.featureNames.size());
    };
    if (base.size() != outputs || trees.empty() || trees.size() != weights.size() ||
        !std::ranges::all_of(trees, fits)) {
      fail("a model's trees, weights, features and classes do not match");
    }
    scorer.emplace(trees, weights, outputs);
    identity = hashValue(static_cast<int>(link), weights, base);
    for (const Tree& tree : trees) identity = hashValue(identity, tree.nodes());
  }

  Link link;
  std::vector<Tree> trees;
  std::vector<double> weights;
  std::vector<double> base;
  std::optional<TreeScorer> scorer;
  std::uint64_t identity = 0;
};

TreeModel::TreeModel(Shape shape, Link link, std::vector<Tree> trees, std::vector<double> weights,
                     std::vector<double> base)
    : PredictionModel(std::move(shape)),
      forest_(std::make_shared<const Forest>(this->shape(), link, std::move(trees),
                                             std::move(weights), std::move(base))) {}

TreeModel::TreeModel(const Json& saved) : PredictionModel(saved) {
  const Json& state = saved.at("state");
  const auto* const link = std::ranges::find(kLinkNames, state.at("link").get<std::string>());
  if (link == kLinkNames.end()) fail("the trees' link is unknown");
  std::vector<Tree> trees;
  for (const Json& tree : state.at("trees")) trees.push_back(treeFrom(tree));
  forest_ = std::make_shared<const Forest>(shape(), static_cast<Link>(link - kLinkNames.begin()),
                                           std::move(trees), state.at("weights"), state.at("base"));
}

void TreeModel::saveState(Json& state) const {
  saveShape(state);
  state["link"] = kLinkNames.at(static_cast<std::size_t>(forest_->link));
  state["weights"] = forest_->weights;
  state["base"] = forest_->base;
  for (const Tree& tree : trees()) state["trees"].push_back(toJson(tree));
}

const std::vector<Tree>& TreeModel::trees() const { return forest_->trees; }
const std::vector<double>& TreeModel::treeWeights() const { return forest_->weights; }

int TreeModel::totalNumNodes() const {
  return std::accumulate(trees().begin(), trees().end(), 0,
                         [](int nodes, const Tree& tree) { return nodes + tree.numNodes(); });
}

int TreeModel::rounds() const {
  return static_cast<int>(trees().size() /
                          (forest_->link == Link::kAverage ? 1 : forest_->base.size()));
}

TreeModel TreeModel::firstRounds(int rounds) const {
  const std::ptrdiff_t count =
      std::ssize(trees()) / this->rounds() * std::clamp(rounds, 0, this->rounds());
  return {shape(),
          forest_->link,
          {trees().begin(), trees().begin() + count},
          {treeWeights().begin(), treeWeights().begin() + count},
          forest_->base};
}

// As in Spark, a forest's trees count equally, and boosted trees by their gain.
std::vector<double> TreeModel::featureImportances() const {
  std::vector<double> importances(numFeatures());
  for (const Tree& tree : trees()) {
    std::vector<double> own(numFeatures());
    for (const TreeNode& node : tree.nodes()) {
      if (!node.isLeaf()) own[static_cast<std::size_t>(node.feature)] += node.gain * node.weight;
    }
    if (forest_->link == Link::kAverage) normalise(own);
    std::ranges::transform(importances, own, importances.begin(), std::plus());
  }
  normalise(importances);
  return importances;
}

std::string TreeModel::toDebugString() const {
  std::string text;
  for (std::size_t i = 0; i < trees().size(); ++i) {
    text += fmt::format("Tree {} (weight {}):\n{}", i, treeWeights()[i],
                        trees()[i].describe(featureNames()));
  }
  return text;
}

PredictionModel::Formula TreeModel::formula() const {
  const bool opposed = numClasses() == 2 && forest_->base.size() == 1;
  const auto raw = [forest = forest_, opposed](const ColumnData& vectors) {
    Scores scores;
    for (const double base : forest->base) scores.emplace_back(vectors.size, base);
    forest->scorer->addScores(vectors, scores);
    return opposed ? opposedScores(std::move(scores[0])) : scores;
  };
  const auto toProbabilities = [link = forest_->link, trees = static_cast<double>(trees().size()),
                                opposed](Scores& scores) {
    if (link != Link::kAverage && !opposed) return void(softmax(scores));
    for (Buffer<double>& column : scores) {
      for (double& score : column)
        score = link == Link::kAverage         ? score / trees
                : link == Link::kSparkBoosting ? 2 * score
                                               : score;
      if (opposed) logistic(column);
    }
  };
  return {raw, toProbabilities, forest_->identity};
}

}  // namespace iskra::ml
