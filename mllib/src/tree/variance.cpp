#include <numeric>

#include "iskra/base/key.hpp"
#include "tree/criteria.hpp"
#include "tree/kernels.hpp"

namespace iskra::ml {
namespace {

struct Cell {
  std::int64_t count = 0;
  std::int64_t sum = 0;
  std::int64_t weight = 0;

  Cell operator+(const Cell& other) const {
    return {count + other.count, sum + other.sum, weight + other.weight};
  }
  Cell operator-(const Cell& other) const {
    return {count - other.count, sum - other.sum, weight - other.weight};
  }
};

/// The difference of two means times both weights, exactly: a pure node has no gain at all.
Int128 contrast(const Cell& a, const Cell& b) {
  return Int128{a.sum} * b.weight - Int128{b.sum} * a.weight;
}

/// Faster than the compiler's conversion, and the same for both signs, so mirrored splits tie.
double sizeOf(Int128 value) {
  const Int128 size = value < 0 ? -value : value;
  constexpr std::int64_t kLowBits = std::numeric_limits<std::int64_t>::max();
  return static_cast<double>(static_cast<std::int64_t>(size >> 63)) * 0x1p63 +
         static_cast<double>(static_cast<std::int64_t>(size) & kLowBits);
}

/// A bin's words are its rows, the sum of their weighted targets and, if rows have weights, those.
class VarianceCriterion final : public Criterion {
 public:
  VarianceCriterion(const BinnedRows& data, const Buffer<double>& targets, Range range,
                    double heaviest, std::int64_t rows, const TreeRules& rules)
      : data_(data), rules_(rules) {
    // Gains do not change with a shift, and centred targets keep more of their digits.
    const double centre = std::midpoint(range.least, range.greatest);
    const FixedPoint forSums((range.greatest - range.least) * heaviest, rows);
    unit_ = forSums.unit();
    if (!data.weighted) {
      sums_.generate(targets.size(),
                     [&](std::size_t row) { return forSums(targets[row] - centre); });
      return;
    }
    const FixedPoint forWeights(heaviest, rows);
    unit_ /= forWeights.unit();
    weights_.generate(targets.size(), [&](std::size_t row) {
      return std::max<std::int64_t>(1, forWeights(data.weights[row]));
    });
    sums_.generate(targets.size(), [&](std::size_t row) {
      return forSums((targets[row] - centre) * data.weights[row]);
    });
    // Rounding each product leaves a pure node a trace of gain.
    noise_ = 16 * forSums.unit() / heaviest;
    noise_ *= noise_;
  }

  std::size_t width() const override { return data_.weighted ? 3 : 2; }

  void accumulate(std::span<const RowIndex> rows, std::int64_t* histogram) const override {
    if (!data_.weighted) return addCountsAndTargets(data_, rows, sums_.data(), histogram);
    addToWord(data_, rows, nullptr, width(), 0, nullptr, histogram);
    addToWord(data_, rows, sums_.data(), width(), 1, nullptr, histogram);
    addToWord(data_, rows, weights_.data(), width(), 2, nullptr, histogram);
  }

  void addRow(RowIndex row, std::int64_t* words) const override {
    ++words[0];
    words[1] += sums_[row];
    if (data_.weighted) words[2] += weights_[row];
  }

  void improve(int feature, const std::int64_t* bins, Split& best) const override {
    const FeatureBins& info = data_.features[static_cast<std::size_t>(feature)];
    const auto cellAt = [bins, words = width()](std::size_t bin) {
      const std::int64_t* const cell = bins + words * bin;
      return Cell{cell[0], cell[1], cell[words == 3 ? 2 : 0]};
    };
    findOccupied(
        info.size(), [&](std::uint32_t bin) { return cellAt(bin).count != 0; }, order_);
    if (info.categories > 0) {
      std::ranges::stable_sort(order_, [&](std::uint32_t a, std::uint32_t b) {
        return contrast(cellAt(a), cellAt(b)) < 0;
      });
    }
    Cell total;
    for (const std::uint32_t bin : order_) total = total + cellAt(bin);
    double bestGain = std::max(best.gain, noise_);
    std::size_t bestLength = 0;
    Cell bestLeft;
    Cell left;
    for (std::size_t length = 1; length < order_.size(); ++length) {
      left = left + cellAt(order_[length - 1]);
      const Cell right = total - left;
      if (std::min(left.count, right.count) < rules_.minInstancesPerNode) continue;
      const double gap = sizeOf(contrast(left, right)) / static_cast<double>(total.weight) * unit_;
      const double gain =
          gap / (static_cast<double>(left.weight) * static_cast<double>(right.weight)) * gap;
      if (gain > bestGain && gain >= rules_.minInfoGain)
        std::tie(bestGain, bestLength, bestLeft) = std::tuple(gain, length, left);
    }
    if (bestLength > 0)
      best = makeSplit(feature, info, bestGain, {order_.data(), bestLength}, bestLeft.count,
                       total.count - bestLeft.count, rules_);
  }

 private:
  const BinnedRows& data_;
  TreeRules rules_;
  Buffer<std::int64_t> sums_;
  Buffer<std::int64_t> weights_;
  double unit_ = 0;
  double noise_ = 0;
  mutable Buffer<std::uint32_t> order_;
};

}  // namespace

GrownTree fitVarianceTree(const BinnedRows& data, const Buffer<double>& targets,
                          const Sample& sample, const TreeRules& rules) {
  const Range range = rangeOf(data, targets);
  const double heaviest = data.weighted ? rangeOf(data, data.weights).greatest : 1;
  GrownTree tree =
      growTree(data, VarianceCriterion(data, targets, range, heaviest, sample.total, rules),
               sample.rows, rules.growth);

  // The nodes' values come from wide sums over the rows, not from the histograms.
  enum Word { kWeight, kFineWeight, kSum, kFineSum, kSquares, kFineSquares, kWords };
  const double width = range.greatest - range.least;
  const double centre = std::midpoint(range.least, range.greatest);
  const FixedPoint forWeights(heaviest, sample.total);
  const FixedPoint forSums(range.largest() * heaviest, sample.total);
  const FixedPoint forSquares(width * width * heaviest, sample.total);
  const auto sums =
      sumOverNodes(data, tree, kWords, [&](std::span<const RowIndex> rows, std::int64_t* out) {
        std::array<std::int64_t, kWords> words{data.weighted ? 0
                                                             : forWeights(1) * std::ssize(rows)};
        for (std::size_t i = 0; i < rows.size(); ++i) {
          prefetchAhead(targets.data(), rows, i);
          const double target = targets[rows[i]];
          const double weight = data.weight(rows[i]);
          if (data.weighted) forWeights.addWide(weight, words[kWeight], words[kFineWeight]);
          forSums.addWide(weight * target, words[kSum], words[kFineSum]);
          forSquares.addWide(weight * (target - centre) * (target - centre), words[kSquares],
                             words[kFineSquares]);
        }
        std::ranges::copy(words, out);
      });
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    const std::int64_t* const words = &sums[index * kWords];
    const long double weight = forWeights.wideValue(words[kWeight], words[kFineWeight]);
    if (weight == 0) continue;
    const long double mean = forSums.wideValue(words[kSum], words[kFineSum]) / weight;
    const long double squares = forSquares.wideValue(words[kSquares], words[kFineSquares]) / weight;
    tree.nodes[index].weight = static_cast<double>(weight);
    tree.nodes[index].prediction = static_cast<double>(mean);
    tree.nodes[index].impurity =
        std::max(0.0, static_cast<double>(squares - (mean - centre) * (mean - centre)));
  }
  return tree;
}

}  // namespace iskra::ml
