#include "tree/criteria.hpp"
#include "tree/kernels.hpp"

namespace iskra::ml {
namespace {

constexpr double kHalf = 0.5;

// A row's word: its gradient, its Hessian and a one, each with room for the sum of `kPackedRows`.
constexpr int kCountBits = 13;
constexpr int kHessianBits = 24;
constexpr double kHessianLevels = 4094;
constexpr double kGradientLevels = 16382;
static_assert(kPackedRows < 1 << kCountBits &&
              kPackedRows * (kHessianLevels + 1) < 1 << kHessianBits);
static_assert(kPackedRows * (kGradientLevels + 1) < std::int64_t{1}
                                                        << (63 - kCountBits - kHessianBits));

struct Cell {
  std::int64_t count = 0;
  std::int64_t hessian = 0;
  std::int64_t gradient = 0;

  Cell operator+(const Cell& other) const {
    return {count + other.count, hessian + other.hessian, gradient + other.gradient};
  }
  Cell operator-(const Cell& other) const {
    return {count - other.count, hessian - other.hessian, gradient - other.gradient};
  }
};

class NewtonCriterion final : public Criterion {
 public:
  NewtonCriterion(const BinnedRows& data, const Derivatives& derivatives, double steepest,
                  double sharpest, double l2, const TreeRules& rules)
      : data_(data),
        rules_(rules),
        l2_(l2),
        gradientUnit_(steepest / kGradientLevels),
        hessianUnit_(sharpest / kHessianLevels),
        packed_(data) {
    words_.generate(data.size(), [g = derivatives.gradients.data(), h = derivatives.hessians.data(),
                                  perGradient = 1 / gradientUnit_,
                                  perHessian = 1 / hessianUnit_](std::size_t row) {
      const auto gradient =
          static_cast<std::int32_t>(g[row] * perGradient + (kGradientLevels + 1.5)) -
          static_cast<std::int32_t>(kGradientLevels + 1);
      const std::int32_t hessian =
          std::max(1, static_cast<std::int32_t>(h[row] * perHessian + kHalf));
      return (((std::int64_t{gradient} << kHessianBits) + hessian) << kCountBits) + 1;
    });
  }

  std::size_t width() const override { return 3; }

  void accumulate(std::span<const RowIndex> rows, std::int64_t* histogram) const override {
    for (std::size_t start = 0; start < rows.size(); start += kPackedRows) {
      packed_.add(rows.subspan(start, std::min(kPackedRows, rows.size() - start)), words_.data());
      // A feature's counts, Hessians and gradients each lie together, so this loop can be
      // vectorised.
      packed_.drain([histogram](std::size_t firstBin, std::span<const std::int64_t> sums) {
        unpackSums(sums, kCountBits, kHessianBits, histogram + 3 * firstBin);
      });
    }
  }

  void improve(int feature, const std::int64_t* bins, Split& best) const override {
    const FeatureBins& info = data_.features[static_cast<std::size_t>(feature)];
    const auto cellAt = [bins, size = info.size()](std::size_t bin) {
      return Cell{bins[bin], bins[size + bin], bins[2 * size + bin]};
    };
    findOccupied(
        info.valueBins(), [&](std::uint32_t bin) { return bins[bin] != 0; }, order_);
    const Cell missing = info.hasMissing ? cellAt(info.valueBins()) : Cell();
    Cell total = missing;
    for (const std::uint32_t bin : order_) total = total + cellAt(bin);
    if (info.categories == 0) return scan(feature, cellAt, total, missing, {l2_, 0}, best);

    // Sorting categories fits noise, so rare ones stay together on the right and the rest are
    // shrunk towards the node's mean.
    constexpr std::int64_t kRare = 10;
    constexpr double kSmoothing = 10;
    const std::int64_t fewest = std::min<std::int64_t>(kRare, rules_.minInstancesPerNode);
    const double smoothing =
        kSmoothing * hessianOf(total) / static_cast<double>(std::max<std::int64_t>(1, total.count));
    order_.truncate(static_cast<std::size_t>(
        std::remove_if(order_.begin(), order_.end(),
                       [&](std::uint32_t bin) { return bins[bin] < fewest; }) -
        order_.begin()));
    const double mean = total.hessian > 0 ? gradientOf(total, 0) / hessianOf(total) : 0;
    std::ranges::stable_sort(order_, {}, [&](std::uint32_t bin) {
      return gradientOf(cellAt(bin), mean) / (hessianOf(cellAt(bin)) + smoothing);
    });
    const Shrinkage shrinkage{l2_ + smoothing, mean};
    scan(feature, cellAt, total, missing, shrinkage, best);
    std::ranges::reverse(order_);
    scan(feature, cellAt, total, missing, shrinkage, best);
  }

 private:
  struct Shrinkage {
    double l2;
    double towards;
  };

  double gradientOf(const Cell& cell, double centre) const {
    return static_cast<double>(cell.gradient) * gradientUnit_ - centre * hessianOf(cell);
  }

  double hessianOf(const Cell& cell) const {
    return static_cast<double>(cell.hessian) * hessianUnit_;
  }

  /// Tries each prefix of `order_` on the left, with the missing values on either side.
  template <typename CellAt>
  void scan(int feature, const CellAt& cellAt, const Cell& total, const Cell& missing,
            Shrinkage shrinkage, Split& best) const {
    const auto score = [&](const Cell& cell) {
      const double gradient = gradientOf(cell, shrinkage.towards);
      return gradient * gradient / (hessianOf(cell) + shrinkage.l2);
    };
    const double before = score(total);
    constexpr double kRounding = 1e-12;
    double bestGain = std::max(
        best.gain, kRounding * (before + std::abs(shrinkage.towards * gradientOf(total, 0))));
    std::size_t bestLength = 0;
    std::int64_t leftRows = 0;
    bool missingLeft = false;
    Cell values;
    for (std::size_t length = 1; length <= order_.size(); ++length) {
      values = values + cellAt(order_[length - 1]);
      for (int side = 0; side <= (missing.count > 0 ? 1 : 0); ++side) {
        const Cell left = side == 1 ? values + missing : values;
        const Cell right = total - left;
        if (std::min(left.count, right.count) < rules_.minInstancesPerNode) continue;
        const double gain = score(left) + score(right) - before;
        if (gain <= bestGain || gain < rules_.minInfoGain) continue;
        std::tie(bestGain, bestLength, leftRows) = std::tuple(gain, length, left.count);
        // With none to learn from, missing values go with the majority.
        missingLeft = missing.count > 0 ? side == 1 : left.count > right.count;
      }
    }
    if (bestLength == 0) return;
    best = makeSplit(feature, data_.features[static_cast<std::size_t>(feature)], bestGain,
                     {order_.data(), bestLength}, leftRows, total.count - leftRows, rules_);
    best.missingLeft = missingLeft;
  }

  const BinnedRows& data_;
  TreeRules rules_;
  double l2_;
  double gradientUnit_;
  double hessianUnit_;
  Buffer<std::int64_t> words_;
  mutable PackedHistogram packed_;
  mutable Buffer<std::uint32_t> order_;
};

}  // namespace

GrownTree fitNewtonTree(const BinnedRows& data, const Derivatives& derivatives, double l2,
                        const Sample& sample, const TreeRules& rules) {
  constexpr double kTiny = 1e-150;
  const double steepest = std::max(kTiny, rangeOf(data, derivatives.gradients).largest());
  const double sharpest = std::max(kTiny, rangeOf(data, derivatives.hessians).largest());
  GrownTree tree = growTree(data, NewtonCriterion(data, derivatives, steepest, sharpest, l2, rules),
                            sample.rows, rules.growth);

  // Splits are chosen from rounded derivatives, but steps come from the real ones.
  const FixedPoint forGradients(steepest, sample.total);
  const FixedPoint forHessians(sharpest, sample.total);
  const auto sums =
      sumOverNodes(data, tree, 3, [&](std::span<const RowIndex> rows, std::int64_t* words) {
        Cell sum{std::ssize(rows)};
        for (std::size_t i = 0; i < rows.size(); ++i) {
          prefetchAhead(derivatives.gradients.data(), rows, i);
          prefetchAhead(derivatives.hessians.data(), rows, i);
          sum.gradient += forGradients(derivatives.gradients[rows[i]]);
          sum.hessian += forHessians(derivatives.hessians[rows[i]]);
        }
        std::ranges::copy(std::array{sum.count, sum.hessian, sum.gradient}, words);
      });
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    TreeNode& node = tree.nodes[index];
    // A leaf is never taken as flatter than one level of the rounded Hessians a row.
    node.weight = static_cast<double>(sums[3 * index]);
    const double curvature = std::max(static_cast<double>(sums[3 * index + 1]) * forHessians.unit(),
                                      node.weight * sharpest / kHessianLevels) +
                             l2;
    node.prediction = node.weight > 0 ? -static_cast<double>(sums[3 * index + 2]) *
                                            forGradients.unit() / curvature
                                      : 0;
    if (!node.isLeaf()) node.gain /= node.weight;
  }
  return tree;
}

}  // namespace iskra::ml
