#include "linalg/summary.hpp"

#include "iskra/iskra.hpp"

namespace iskra::ml {
namespace {

Summary summarize(Stream<InstanceBlock> blocks, const Instances& data, bool countClasses) {
  Summary summary{std::vector<Moments>(static_cast<std::size_t>(data.features)), {}, 0, {}};
  // The zeros of sparse rows are added once, at the end.
  std::vector<double> storedWeight;
  double sparseWeight = 0;
  for (const InstanceBlock& block : blocks) {
    const ColumnData& x = *block.features;
    const double* const weights = block.weights ? block.weights->doubles.data() : nullptr;
    summary.label.merge(momentsOf(block.labels->doubles, weights));
    summary.squaredWeights +=
        weights != nullptr ? dot(weights, weights, x.size) : static_cast<double>(x.size);
    for (std::size_t slot = 0; slot < x.slots.size(); ++slot)
      summary.features[slot].merge(momentsOf(x.slots[slot]->doubles, weights));
    for (std::size_t row = 0; x.isSparse() && row < x.size; ++row) {
      const double weight = block.weight(row);
      storedWeight.resize(x.width);
      sparseWeight += weight;
      x.forEachActive(row, [&](std::size_t slot, double value) {
        storedWeight[slot] += weight;
        Moments& moments = summary.features[slot];
        if (value == moments.min && value == moments.max) {
          moments.weight += weight;
        } else if (!std::isnan(value)) {
          moments.merge({weight, value, 0, value, value});
        }
      });
    }
    for (std::size_t row = 0; countClasses && row < x.size; ++row) {
      const std::size_t label = classOf(block.label()[row], data);
      if (label >= summary.classes.size()) summary.classes.resize(label + 1);
      summary.classes[label] += block.weight(row);
    }
  }
  for (std::size_t slot = 0; slot < storedWeight.size(); ++slot)
    summary.features[slot].merge({sparseWeight - storedWeight[slot], 0, 0, 0, 0});
  return summary;
}

}  // namespace

Summary Summary::of(const Instances& data, const Rdd<InstanceBlock>& blocks, bool countClasses) {
  const auto merge = [](Summary& all, const Summary& later) {
    for (std::size_t i = 0; i < all.features.size(); ++i) all.features[i].merge(later.features[i]);
    all.label.merge(later.label);
    all.squaredWeights += later.squaredWeights;
    all.classes.resize(std::max(all.classes.size(), later.classes.size()));
    std::ranges::transform(later.classes, all.classes, all.classes.begin(), std::plus());
  };
  Summary summary = blocks.reducePartitions(
      "feature statistics",
      [&](Stream<InstanceBlock> partition) {
        return summarize(std::move(partition), data, countClasses);
      },
      merge);
  if (summary.label.weight == 0) fail("every row has weight 0; give some rows a positive weight");
  for (std::size_t i = 0; i < summary.features.size(); ++i) {
    if (!std::isfinite(summary.features[i].squares))
      fail("the values of {} are too large to square; scale them down", data.featureName(i));
  }
  if (countClasses)
    summary.classes.resize(std::max(summary.classes.size(), data.label.categories.size()));
  return summary;
}

double Summary::stddev(std::size_t feature) const {
  const Moments& moments = features[feature];
  const double freedom = moments.weight - squaredWeights / label.weight;
  return moments.min < moments.max && freedom > 0 ? std::sqrt(moments.squares / freedom) : 0;
}

std::size_t classOf(double label, const Instances& data) {
  if (label >= 0 && label < kMaxClasses && label == static_cast<int>(label))
    return static_cast<std::size_t>(label);
  fail(
      "the label {} has the value {}, but classes are the whole numbers from 0 to {}; number them "
      "with StringIndexer, or use a regressor",
      inQuotes(data.label.name), label, kMaxClasses - 1);
}

void checkClasses(const std::vector<double>& weights, const Instances& data) {
  if (std::ranges::count_if(weights, [](double weight) { return weight > 0; }) > 1) return;
  fail(
      "the label {} has only the class {} in the training rows; a classifier needs rows of at "
      "least two",
      inQuotes(data.label.name), std::ranges::max_element(weights) - weights.begin());
}

}  // namespace iskra::ml
