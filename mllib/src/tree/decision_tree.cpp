#include "iskra/mllib/tree/decision_tree.hpp"

#include "checks.hpp"
#include "iskra/iskra.hpp"
#include "persistence/model_file.hpp"
#include "tree/ensembles.hpp"

namespace iskra {
namespace {
constexpr std::string_view kKind = "DecisionTreeModel";
}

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
  checkFeatures(features, tree_->numFeatures());
  return tree_->leafFor(features).prediction;
}

Rdd<double> DecisionTreeModel::predict(const Rdd<Vector>& features) const {
  return features.map([model = *this](const Vector& row) { return model.predict(row); });
}

void DecisionTreeModel::save(const Context& context, const std::string& path) const {
  ml::saveModel(context, path, kKind, ml::toJson(*tree_));
}

DecisionTreeModel DecisionTreeModel::load(const Context& context, const std::string& path) {
  return DecisionTreeModel(
      ml::loadModel(path, context.onRoot([&] { return readFile(path); }), kKind, &ml::treeFrom));
}

}  // namespace iskra
