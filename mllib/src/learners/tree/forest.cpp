#include "iskra/detail/base/key.hpp"
#include "learners/linalg/summary.hpp"
#include "learners/tree/ensembles.hpp"

namespace iskra::ml {
namespace {

/// As in Spark, two leaves that predict the same become one.
std::vector<TreeNode> withoutIdleSplits(std::vector<TreeNode> nodes) {
  for (std::size_t index = nodes.size(); index-- > 0;) {
    TreeNode& node = nodes[index];
    if (node.isLeaf()) continue;
    const TreeNode* const children = &nodes[static_cast<std::size_t>(node.left)];
    if (!children[0].isLeaf() || !children[1].isLeaf() ||
        children[0].prediction != children[1].prediction)
      continue;
    node = {.prediction = children[0].prediction,
            .impurity = node.impurity,
            .weight = node.weight,
            .classShares = std::move(node.classShares)};
  }
  std::vector<TreeNode> kept{std::move(nodes[0])};
  for (std::size_t index = 0; index < kept.size(); ++index) {
    if (kept[index].isLeaf()) continue;
    const auto left =
        static_cast<std::size_t>(std::exchange(kept[index].left, static_cast<int>(kept.size())));
    kept.push_back(std::move(nodes[left]));
    kept.push_back(std::move(nodes[left + 1]));
  }
  return kept;
}

}  // namespace

Buffer<bool> weighingRows(const BinnedRows& data) {
  Buffer<bool> weighing;
  weighing.generate(data.size(), [&](std::size_t row) { return data.weight(row) > 0; });
  return weighing;
}

Sample drawSample(const BinnedRows& data, const Buffer<bool>& eligible, const SampleRate& rate,
                  std::uint64_t seed) {
  Buffer<RowIndex> rows;
  rows.reserve(data.size());
  if (rate.takesAll()) {
    for (RowIndex row = 0; row < data.size(); ++row) {
      if (eligible[row]) rows.emplace(row);
    }
  } else {
    data.forEachDraw(seed, [&](RowIndex row, double draw) {
      for (std::size_t copies = eligible[row] ? rate.copies(draw) : 0; copies > 0; --copies)
        rows.emplace(row);
    });
  }
  return {data, std::move(rows)};
}

std::vector<double> weighClasses(const BinnedRows& data, const Instances& instances) {
  detail::Job& job = data.context.job();
  const FixedPoint fixed(data.weighted ? rangeOf(data, data.weights).greatest : 1, data.totalRows);
  std::vector<std::int64_t> sums(kMaxClasses);
  job.runLocal({"counting classes"}, [&] {
    for (std::size_t row = 0; row < data.size(); ++row)
      sums[classOf(data.labels[row], instances)] += fixed(data.weight(row));
  });
  job.comm().sumInPlace({"counting classes"}, sums);
  const auto count = std::max(static_cast<std::size_t>(rangeOf(data, data.labels).greatest) + 1,
                              instances.label.categories.size());
  sums.resize(count);
  std::vector<double> weights(count);
  std::ranges::transform(sums, weights.begin(),
                         [&](std::int64_t sum) { return static_cast<double>(sum) * fixed.unit(); });
  return weights;
}

std::vector<Tree> fitForest(const BinnedRows& data, const ForestPlan& plan) {
  detail::Job::Stage stage(data.context.job(), "growing trees",
                           static_cast<std::size_t>(plan.trees));
  const Buffer<bool> eligible = weighingRows(data);
  const SampleRate rate(plan.bootstrap, plan.subsamplingRate);
  const detail::Checkpoint checkpoint(data.context.job(), "growing trees",
                                      hashValue(plan, data.signature()));
  std::vector<std::vector<TreeNode>> grown;
  checkpoint.restore(grown);
  for (TreeRules rules = plan.rules; std::ssize(grown) < plan.trees; stage.step()) {
    rules.growth.seed = combineHashes(plan.rules.growth.seed, grown.size());
    Sample sample = drawSample(data, eligible, rate, rules.growth.seed);
    // A tree of no rows would vote for nonsense.
    if (sample.total == 0) sample = drawSample(data, eligible, SampleRate(false, 1), 0);
    if (sample.total == 0) fail("every row has weight 0; give some rows a positive weight");
    GrownTree tree = plan.classes > 0
                         ? fitClassTree(data, plan.classes, plan.entropy, sample, rules)
                         : fitVarianceTree(data, data.labels, sample, rules);
    grown.push_back(withoutIdleSplits(std::move(tree.nodes)));
    checkpoint.step(std::ssize(grown), std::ssize(grown) == plan.trees, grown);
  }
  std::vector<Tree> trees;
  trees.reserve(grown.size());
  for (std::vector<TreeNode>& nodes : grown)
    trees.emplace_back(std::move(nodes), static_cast<int>(data.features.size()));
  return trees;
}

}  // namespace iskra::ml
