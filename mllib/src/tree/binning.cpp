#include "tree/binning.hpp"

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

/// Spark samples from 10,000 rows up. More rows give steadier thresholds, and cost little.
double sampleFraction(const Instances& data, int bins) {
  const double affordable = std::clamp(4e6 / data.features, 1e4, 1e5);
  return std::min(1.0, std::max(affordable, 1.0 * bins * bins) / static_cast<double>(data.rows));
}

struct Values {
  std::int64_t rows = 0;
  std::vector<double> nonZeros;

  static auto fields(auto& self) { return std::tie(self.rows, self.nonZeros); }
};

std::vector<std::pair<int, Values>> valuesByFeature(Stream<InstanceBlock>& blocks,
                                                    const std::vector<int>& features) {
  std::vector<std::pair<int, Values>> all;
  all.reserve(features.size());
  for (const int feature : features) all.emplace_back(feature, Values());
  for (const InstanceBlock& block : blocks) {
    const std::vector<ColumnPtr> slots = denseSlots(*block.features);
    for (auto& [feature, values] : all) {
      for (const double value : slots[static_cast<std::size_t>(feature)]->doubles) {
        if (std::isnan(value)) continue;
        if (value != 0) values.nonZeros.push_back(value);
        ++values.rows;
      }
    }
  }
  return all;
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
                                  int maxBins, bool allowMissing) {
  std::vector<FeatureBins> features(static_cast<std::size_t>(data.features),
                                    {.hasMissing = allowMissing});
  for (const auto& [feature, count] : categories) {
    if (feature < 0 || feature >= data.features || count < 1) {
      fail(
          "categoricalFeaturesInfo gives feature {} {} categories; it needs a feature from 0 to {} "
          "and at least 1 category",
          feature, count, data.features - 1);
    }
    if (count > maxBins) {
      fail("{} has {} categories, but maxBins is {}; raise maxBins to {}",
           data.featureName(static_cast<std::size_t>(feature)), count, maxBins, count);
    }
    features[static_cast<std::size_t>(feature)].categories = count > 1 ? count : 0;
  }
  std::vector<int> continuous;
  for (int feature = 0; feature < data.features; ++feature) {
    if (features[static_cast<std::size_t>(feature)].categories == 0) continuous.push_back(feature);
  }

  const auto bins = static_cast<int>(std::min<std::int64_t>(maxBins, data.rows));
  const auto chosen =
      data.blocks(sampleFraction(data, bins))
          .mapPartitions(
              [&](Stream<InstanceBlock>& blocks) { return valuesByFeature(blocks, continuous); })
          .reduceByKey([](Values& all, const Values& more) {
            all.rows += more.rows;
            all.nonZeros.insert(all.nonZeros.end(), more.nonZeros.begin(), more.nonZeros.end());
          })
          .mapValues(
              [bins](const Values& all) { return chooseThresholds(all.nonZeros, all.rows, bins); })
          .collect();
  for (const auto& [feature, thresholds] : chosen)
    features[static_cast<std::size_t>(feature)].thresholds = thresholds;
  return features;
}

}  // namespace iskra::ml
