#include "iskra/mllib/tree/decision_tree.hpp"

#include "iskra/iskra.hpp"
#include "learners/checks.hpp"
#include "learners/persistence/model_file.hpp"
#include "learners/tree/ensembles.hpp"

namespace iskra {
namespace {

constexpr std::string_view kKind = "DecisionTreeModel";

Stream<double> predictAll(Stream<Vector> rows, const Tree& tree) {
  Buffer<double> predictions;
  while (const Batch<Vector> batch = rows.next()) {
    predictions.resize(batch.size());
    tree.predict(batch, predictions.data());
    co_yield Batch<double>(predictions);
  }
}

}  // namespace

DecisionTreeModel DecisionTree::trainRegressor(const Rdd<LabeledPoint>& data,
                                               const TreeOptions& options) {
  using ml::checkParameter;
  checkParameter("maxDepth", options.maxDepth,
                 options.maxDepth >= 0 && options.maxDepth <= kMaxTreeDepth, "from 0 to 30");
  checkParameter("minInstancesPerNode", options.minInstancesPerNode,
                 options.minInstancesPerNode >= 1, "at least 1");
  checkParameter("maxBins", options.maxBins, options.maxBins >= 2 && options.maxBins <= kMaxBins,
                 "from 2 to 65536");
  checkParameter("minInfoGain", options.minInfoGain, options.minInfoGain >= 0, "at least 0");
  detail::Job::Stage stage(data.context().job(), "DecisionTree", 2);
  const auto instances = ml::Instances::of(data);
  const ml::BinnedRows binned(
      instances, ml::findBins(instances, options.categoricalFeaturesInfo, options.maxBins));
  stage.step();
  const ml::TreeRules rules{{options.maxDepth}, options.minInstancesPerNode, options.minInfoGain};
  return DecisionTreeModel(ml::fitForest(binned, {.rules = rules}).front());
}

std::string DecisionTreeModel::toDebugString() const {
  return fmt::format("DecisionTreeModel regressor of depth {} with {} nodes\n{}", depth(),
                     numNodes(), tree_->describe());
}

double DecisionTreeModel::predict(const Vector& features) const {
  double prediction = 0;
  tree_->predict({&features, 1}, &prediction);
  return prediction;
}

Rdd<double> DecisionTreeModel::predict(const Rdd<Vector>& features) const {
  return features.mapStream(
      "predict", {.keepsSizes = true},
      [tree = tree_](Stream<Vector> rows, Place) { return predictAll(std::move(rows), *tree); });
}

void DecisionTreeModel::save(const Context& context, const std::string& path) const {
  ml::saveModel(context, path, kKind, [&] { return ml::toJson(*tree_); });
}

DecisionTreeModel DecisionTreeModel::load(const Context& context, const std::string& path) {
  return DecisionTreeModel(
      ml::loadModel(path, context.onRoot([&] { return readFile(path); }), kKind, &ml::treeFrom));
}

}  // namespace iskra
