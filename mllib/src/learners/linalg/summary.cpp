#include "learners/linalg/summary.hpp"

#include "iskra/iskra.hpp"

namespace iskra::ml {
namespace {

/// Adds the values that are not NaN, and whose rows weigh something. `weights` may be null.
void addPresent(StatCounter& counter, std::span<const double> values, const double* weights,
                bool mayHaveNan) {
  const std::span all(weights, weights != nullptr ? values.size() : 0);
  const auto isNan = [x = values.data()](std::size_t i) { return std::isnan(x[i]); };
  if (!(mayHaveNan && simd::any(values.size(), isNan)) &&
      !simd::any(all.size(), [weights](std::size_t i) { return !(weights[i] > 0); }))
    return counter.add(values, all);
  Buffer<double> kept(values.size());
  Buffer<double> keptWeights(all.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    kept[count] = values[i];
    if (!all.empty()) keptWeights[count] = all[i];
    count += !std::isnan(values[i]) && (all.empty() || all[i] > 0) ? 1 : 0;
  }
  counter.add(std::span(kept).first(count), std::span(keptWeights).first(all.empty() ? 0 : count));
}

/// The features of some rows. Its sums are exact, so a rank needs one for all its partitions.
class FeatureCounter {
 public:
  explicit FeatureCounter(std::size_t features = 0) : values_(features) {}

  void add(const InstanceBlock& block, const double* weights, bool mayHaveNan) {
    const VectorRows& x = block.features->vectors();
    for (std::size_t slot = 0; slot < x.slots.size(); ++slot)
      addPresent(values_[slot], x.slots[slot]->doubles(), weights, mayHaveNan);
    if (!x.isSparse()) return;
    runs_.resize(values_.size());
    storedWeights_.resize(values_.size());
    for (std::size_t row = 0; row < block.rows(); ++row) {
      const double weight = weights != nullptr ? weights[row] : 1;
      sparseWeight_.add(weight);
      x.forEachActive(row, [&](std::size_t slot, double value) {
        // Where a run ends depends on the number of ranks, so adding it at once must give the same
        // bits as adding its rows singly. Weights or an underflow would break that.
        if (weight != 1 || std::abs(value) < 1e-100) return addStored(slot, value, weight);
        Run& run = runs_[slot];
        if (value != run.value) addStored(slot, run.value, std::exchange(run.rows, 0));
        run = {value, run.rows + 1};
      });
    }
  }

  /// Call it after the last `add`.
  void endRuns() {
    for (std::size_t slot = 0; slot < runs_.size(); ++slot)
      addStored(slot, runs_[slot].value, runs_[slot].rows);
    runs_.clear();
  }

  void merge(const FeatureCounter& other) {
    for (std::size_t slot = 0; slot < values_.size(); ++slot)
      values_[slot].merge(other.values_[slot]);
    storedWeights_.resize(std::max(storedWeights_.size(), other.storedWeights_.size()));
    for (std::size_t slot = 0; slot < other.storedWeights_.size(); ++slot)
      storedWeights_[slot].add(other.storedWeights_[slot]);
    sparseWeight_.add(other.sparseWeight_);
  }

  /// With the zeros that sparse rows leave out.
  std::vector<StatCounter> finish() {
    const double all = sparseWeight_.toDouble();
    for (std::size_t slot = 0; slot < storedWeights_.size(); ++slot) {
      if (const double zeros = all - storedWeights_[slot].toDouble(); zeros > 0)
        values_[slot].add(0, zeros);
    }
    return std::move(values_);
  }

  static auto fields(auto& self) {
    return std::tie(self.values_, self.storedWeights_, self.sparseWeight_);
  }

 private:
  /// Equal values that follow each other in a slot. Sparse features mostly repeat one value, and
  /// counting those is faster than adding each.
  struct Run {
    double value = 0;
    double rows = 0;
  };

  void addStored(std::size_t slot, double value, double weight) {
    if (weight == 0) return;
    storedWeights_[slot].add(weight);
    if (!std::isnan(value)) values_[slot].add(value, weight);
  }

  std::vector<StatCounter> values_;
  std::vector<Run> runs_;
  std::vector<ExactSum> storedWeights_;
  ExactSum sparseWeight_;
};

struct LabelCounter {
  StatCounter values;
  double squaredWeights = 0;
  std::vector<double> classes;

  void merge(const LabelCounter& later) {
    values.merge(later.values);
    squaredWeights += later.squaredWeights;
    classes.resize(std::max(classes.size(), later.classes.size()));
    std::ranges::transform(later.classes, classes, classes.begin(), std::plus());
  }

  static auto fields(auto& self) {
    return std::tie(self.values, self.squaredWeights, self.classes);
  }
};

}  // namespace

Summary Summary::of(const Instances& data, const Rdd<InstanceBlock>& blocks, bool countClasses) {
  FeatureCounter counter(static_cast<std::size_t>(data.features));
  const auto summarize = [&](Stream<InstanceBlock> partition) {
    LabelCounter labels;
    for (const InstanceBlock& block : partition) {
      const double* const weights = block.weight();
      const std::size_t rows = block.rows();
      counter.add(block, weights, data.allowsMissing);
      addPresent(labels.values, block.labels->doubles(), weights, false);
      labels.squaredWeights +=
          weights != nullptr ? dot(weights, weights, rows) : static_cast<double>(rows);
      for (std::size_t row = 0; countClasses && row < rows; ++row) {
        const std::size_t index = classOf(block.label()[row], data);
        if (index >= labels.classes.size()) labels.classes.resize(index + 1);
        labels.classes[index] += weights != nullptr ? weights[row] : 1;
      }
    }
    return labels;
  };
  const LabelCounter labels = blocks.reducePartitions(
      "feature statistics", summarize,
      [](LabelCounter& all, const LabelCounter& later) { all.merge(later); });
  counter.endRuns();
  Summary summary{data.context.job().mergeOverRanks(
                      {"feature statistics"}, std::move(counter),
                      [](FeatureCounter& all, const FeatureCounter& more) { all.merge(more); },
                      [](FeatureCounter& all) { return all.finish(); }),
                  labels.values, labels.squaredWeights, labels.classes};
  if (summary.label.count() == 0) fail("every row has weight 0; give some rows a positive weight");
  for (std::size_t i = 0; i < summary.features.size(); ++i) {
    const StatCounter& feature = summary.features[i];
    if (feature.count() > 0 && !std::isfinite(feature.moments().squaredDeviations()))
      fail("the values of {} are too large to square; scale them down", data.featureName(i));
  }
  if (countClasses)
    summary.classes.resize(std::max(summary.classes.size(), data.label.categories.size()));
  return summary;
}

double Summary::stddev(std::size_t feature) const {
  const StatCounter& values = features[feature];
  const double freedom = values.weight() - squaredWeights / label.weight();
  return values.min() < values.max() && freedom > 0
             ? std::sqrt(values.moments().squaredDeviations(freedom))
             : 0;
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
