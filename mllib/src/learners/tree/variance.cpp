#include <numeric>

#include "iskra/detail/base/key.hpp"
#include "learners/tree/criteria.hpp"
#include "learners/tree/kernels.hpp"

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

/// Of this rank's rows. Other nodes get none.
std::vector<Moments> momentsOfLeaves(const BinnedRows& data, const Buffer<double>& targets,
                                     const GrownTree& tree) {
  constexpr std::size_t kRun = 2048;
  std::vector<Moments> moments(tree.nodes.size());
  Buffer<double> values;
  Buffer<double> weights;
  for (std::size_t node = 0; node < tree.nodes.size(); ++node) {
    if (!tree.nodes[node].isLeaf()) continue;
    const std::span<const RowIndex> rows = tree.rows.ofNode[node];
    for (std::size_t start = 0; start < rows.size(); start += kRun) {
      const auto gather = [&](const Buffer<double>& from, Buffer<double>& to) {
        to.clear();
        to.generate(std::min(kRun, rows.size() - start), [&](std::size_t i) {
          prefetchAhead(from.data(), rows, start + i);
          return from[rows[start + i]];
        });
      };
      gather(targets, values);
      if (data.weighted) gather(data.weights, weights);
      moments[node].add(values, weights);
    }
  }
  return moments;
}

/// A node's weight, mean and variance.
using NodeValues = std::array<double, 3>;

std::vector<NodeValues> valuesOfNodes(const GrownTree& tree, std::vector<Moments>& moments) {
  std::vector<NodeValues> values(moments.size());
  for (std::size_t node = moments.size(); node-- > 0;) {
    Moments& own = moments[node];
    if (!tree.nodes[node].isLeaf()) {
      const auto left = static_cast<std::size_t>(tree.nodes[node].left);
      own = std::move(moments[left]);
      own.merge(moments[left + 1]);
    }
    const double weight = own.weight();
    values[node] = {weight, own.mean(), own.squaredDeviations(weight)};
  }
  return values;
}

}  // namespace

GrownTree fitVarianceTree(const BinnedRows& data, const Buffer<double>& targets,
                          const Sample& sample, const TreeRules& rules) {
  const Range range = rangeOf(data, targets);
  const double heaviest = data.weighted ? rangeOf(data, data.weights).greatest : 1;
  GrownTree tree =
      growTree(data, VarianceCriterion(data, targets, range, heaviest, sample.total, rules),
               sample.rows, rules.growth);

  // The nodes' values come from exact sums over the rows, not from the histograms.
  const std::vector<NodeValues> values = data.context.job().mergeOverRanks(
      {"tree leaves"}, momentsOfLeaves(data, targets, tree),
      [](std::vector<Moments>& all, const std::vector<Moments>& more) {
        for (std::size_t node = 0; node < all.size(); ++node) all[node].merge(more[node]);
      },
      [&](std::vector<Moments>& all) { return valuesOfNodes(tree, all); });
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    const auto [weight, mean, variance] = values[index];
    if (weight == 0) continue;
    tree.nodes[index].weight = weight;
    tree.nodes[index].prediction = mean;
    tree.nodes[index].impurity = variance;
  }
  return tree;
}

}  // namespace iskra::ml
