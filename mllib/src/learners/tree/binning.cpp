#include "learners/tree/binning.hpp"

#include <numeric>

#include "iskra/iskra.hpp"

namespace iskra::ml {
namespace {

struct Level {
  double value;
  double count;
};

std::vector<Level> levelsOf(std::span<const double> nonZeros, std::int64_t rows) {
  Buffer<std::uint64_t> words;
  words.generate(nonZeros.size(), [&](std::size_t i) { return orderedWord(nonZeros[i]); });
  simd::sort(words);
  std::vector<Level> levels;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i == 0 || words[i] != words[i - 1]) levels.push_back({fromOrderedWord(words[i]), 0});
    ++levels.back().count;
  }
  if (const std::int64_t zeros = rows - std::ssize(nonZeros); zeros > 0) {
    levels.insert(std::ranges::lower_bound(levels, 0.0, {}, &Level::value),
                  {0, static_cast<double>(zeros)});
  }
  return levels;
}

/// Spark samples from 10,000 rows up. More rows give steadier thresholds, and cost little. A rare
/// feature needs many, or it would have no threshold at all.
double sampleFraction(const Instances& data, int bins) {
  const double affordable = data.isMostlyZeros() ? 2e5 : std::clamp(4e6 / data.features, 1e4, 1e5);
  return std::min(1.0, std::max(affordable, 1.0 * bins * bins) / static_cast<double>(data.rows));
}

/// Values travel in runs of features, since one feature may have very few.
constexpr std::size_t kMostRuns = 256;

struct Values {
  std::int64_t rows = 0;
  /// By feature within the run: the values that are not zero.
  std::vector<std::vector<double>> stored;

  void merge(const Values& more) {
    rows += more.rows;
    for (std::size_t i = 0; i < stored.size(); ++i)
      stored[i].insert(stored[i].end(), more.stored[i].begin(), more.stored[i].end());
  }
  static auto fields(auto& self) { return std::tie(self.rows, self.stored); }
};

/// Keyed by the run's first feature.
std::vector<std::pair<std::size_t, Values>> valuesByRun(Stream<InstanceBlock>& blocks,
                                                        const std::vector<FeatureBins>& features) {
  std::vector<std::vector<double>> stored(features.size());
  std::int64_t rows = 0;
  for (const InstanceBlock& block : blocks) {
    const VectorRows& x = block.features->vectors();
    rows += static_cast<std::int64_t>(block.rows());
    for (std::size_t feature = 0; feature < x.slots.size(); ++feature) {
      if (features[feature].categories > 0) continue;
      std::ranges::copy_if(x.slots[feature]->doubles(), std::back_inserter(stored[feature]),
                           [](double value) { return value != 0; });
    }
    for (std::size_t row = 0; x.isSparse() && row < block.rows(); ++row) {
      x.forEachActive(row, [&](std::size_t feature, double value) {
        if (value != 0 && features[feature].categories == 0) stored[feature].push_back(value);
      });
    }
  }
  std::vector<std::pair<std::size_t, Values>> runs;
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    if (feature % (features.size() / kMostRuns + 1) == 0)
      runs.emplace_back(feature, Values{rows, {}});
    runs.back().second.stored.push_back(std::move(stored[feature]));
  }
  return runs;
}

std::vector<std::vector<double>> thresholdsOf(Values values, int bins) {
  for (std::vector<double>& feature : values.stored) {
    const auto missing = std::erase_if(feature, [](double value) { return std::isnan(value); });
    feature = chooseThresholds(feature, values.rows - static_cast<std::int64_t>(missing), bins);
  }
  return std::move(values.stored);
}

}  // namespace

std::vector<double> chooseThresholds(std::span<const double> nonZeros, std::int64_t rows,
                                     int bins) {
  const std::vector<Level> levels = levelsOf(nonZeros, rows);
  const bool takeAll = std::cmp_less_equal(levels.size(), bins);
  const double stride = static_cast<double>(rows) / bins;
  std::vector<double> thresholds;
  double target = stride;
  double passed = 0;
  for (std::size_t i = 1; i < levels.size() && std::ssize(thresholds) + 1 < bins; ++i) {
    passed += levels[i - 1].count;
    if (!takeAll && std::abs(passed - target) >= std::abs(passed + levels[i].count - target))
      continue;
    // Between neighbouring doubles, the midpoint may round up and separate nothing.
    const double middle = std::midpoint(levels[i - 1].value, levels[i].value);
    thresholds.push_back(middle < levels[i].value ? middle : levels[i - 1].value);
    target += stride;
  }
  return thresholds;
}

std::vector<FeatureBins> findBins(const Instances& data, const std::map<int, int>& categories,
                                  int maxBins, bool allowMissing, int maxCategories) {
  std::vector<FeatureBins> features(static_cast<std::size_t>(data.features),
                                    {.hasMissing = allowMissing});
  for (const auto& [feature, count] : categories) {
    if (feature < 0 || feature >= data.features || count < 1) {
      fail(
          "categoricalFeaturesInfo gives feature {} {} categories; it needs a feature from 0 to {} "
          "and at least 1 category",
          feature, count, data.features - 1);
    }
    if (count > std::max(maxBins, maxCategories)) {
      fail("{} has {} categories, but maxBins is {}; raise maxBins to {}",
           data.featureName(static_cast<std::size_t>(feature)), count, maxBins, count);
    }
    features[static_cast<std::size_t>(feature)].categories = count > 1 ? count : 0;
  }

  const auto bins = static_cast<int>(std::min<std::int64_t>(maxBins, data.rows));
  auto runs = data.blocks(sampleFraction(data, bins))
                  .mapPartitions(
                      [&](Stream<InstanceBlock>& blocks) { return valuesByRun(blocks, features); })
                  .reduceByKey([](Values& all, const Values& more) { all.merge(more); })
                  .mapValues([bins](const Values& all) { return thresholdsOf(all, bins); })
                  .collect();
  for (auto& [first, run] : runs) {
    for (std::size_t i = 0; i < run.size(); ++i) features[first + i].thresholds = std::move(run[i]);
  }
  return features;
}

}  // namespace iskra::ml
