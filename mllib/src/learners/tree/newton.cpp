#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/simd.hpp"
#include "learners/tree/criteria.hpp"
#include "learners/tree/kernels.hpp"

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

constexpr PackedFields kFields{kCountBits, kHessianBits};

struct Cell {
  std::int64_t count = 0;
  std::int64_t hessian = 0;
  std::int64_t gradient = 0;

  Cell operator+(const Cell& other) const {
    return {count + other.count, hessian + other.hessian, gradient + other.gradient};
  }
};

/// A cell as doubles, which hold it exactly.
struct Sums {
  explicit Sums(const Cell& cell)
      : count(static_cast<double>(cell.count)),
        hessian(static_cast<double>(cell.hessian)),
        gradient(static_cast<double>(cell.gradient)) {}

  double count;
  double hessian;
  double gradient;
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
        packed_(data, kFields) {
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
    packed_.add(rows, words_.data(), histogram);
  }

  void addRow(RowIndex row, std::int64_t* words) const override {
    std::ranges::transform(kFields.unpack(words_[row]), std::span(words, 3), words, std::plus());
  }

  void improve(int feature, const std::int64_t* bins, Split& best) const override {
    const FeatureBins& info = data_.features[static_cast<std::size_t>(feature)];
    const auto cellAt = [bins, step = data_.sparse ? 3U : 1U,
                         gap = data_.sparse ? 1 : info.size()](std::size_t bin) {
      const std::int64_t* const words = bins + bin * step;
      return Cell{words[0], words[gap], words[2 * gap]};
    };
    findOccupied(
        info.valueBins(), [&](std::uint32_t bin) { return cellAt(bin).count != 0; }, order_);
    const Cell missing = info.hasMissing ? cellAt(info.valueBins()) : Cell();
    Cell total = missing;
    for (const std::uint32_t bin : order_) total = total + cellAt(bin);
    if (order_.size() + (missing.count > 0 ? 1 : 0) < 2) return;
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
                       [&](std::uint32_t bin) { return cellAt(bin).count < fewest; }) -
        order_.begin()));
    const double mean = total.hessian > 0 ? gradientOf(total, 0) / hessianOf(total) : 0;
    sortBins(order_, [&](std::uint32_t bin) {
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

  /// Sets the gain of each prefix with `extra` on the left too, and returns the greatest.
  double findGains(const Cell& total, const Cell& extra, Shrinkage shrinkage, double* gains) const {
    const std::size_t size = order_.size();
    const Sums whole(total);
    const Sums more(extra);
    const auto score = [shrinkage, gradientUnit = gradientUnit_, hessianUnit = hessianUnit_](
                           double gradients, double hessians) {
      const double hessian = hessians * hessianUnit;
      const double gradient = gradients * gradientUnit - shrinkage.towards * hessian;
      return gradient * gradient / (hessian + shrinkage.l2);
    };
    const double before = score(whole.gradient, whole.hessian);
    constexpr double kRounding = 1e-12;
    const double noise = kRounding * (before + std::abs(shrinkage.towards * gradientOf(total, 0)));
    // The bits of numbers from zero up have their order, and compilers vectorise integers' maxima.
    return std::bit_cast<double>(simd::fold(
        size, std::int64_t{0},
        [=, sums = prefixes_.data(), fewest = 1.0 * rules_.minInstancesPerNode](std::int64_t most,
                                                                                std::size_t i) {
          const double count = sums[i] + more.count;
          const double hessian = sums[size + i] + more.hessian;
          const double gradient = sums[2 * size + i] + more.gradient;
          const double gain = score(gradient, hessian) +
                              score(whole.gradient - gradient, whole.hessian - hessian) - before;
          const double allowed = std::min(count, whole.count - count) >= fewest ? gain : 0;
          const double real = allowed > noise ? allowed : 0;
          gains[i] = real;
          return std::max(most, std::bit_cast<std::int64_t>(real));
        }));
  }

  /// Tries each prefix of `order_` on the left, with the missing values on either side.
  template <typename CellAt>
  void scan(int feature, const CellAt& cellAt, const Cell& total, const Cell& missing,
            Shrinkage shrinkage, Split& best) const {
    const std::size_t size = order_.size();
    prefixes_.resize(3 * size);
    gains_.resize(2 * size);
    Cell values;
    for (std::size_t i = 0; i < size; ++i) {
      const Sums sums(values = values + cellAt(order_[i]));
      std::tie(prefixes_[i], prefixes_[size + i], prefixes_[2 * size + i]) =
          std::tie(sums.count, sums.hessian, sums.gradient);
    }
    double gain = findGains(total, {}, shrinkage, gains_.data());
    if (missing.count > 0)
      gain = std::max(gain, findGains(total, missing, shrinkage, gains_.data() + size));
    if (gain <= best.gain || gain < rules_.minInfoGain) return;
    std::size_t last = 0;
    while (gains_[last] != gain && (missing.count == 0 || gains_[size + last] != gain)) ++last;
    const bool withMissing = gains_[last] != gain;
    const std::int64_t left =
        static_cast<std::int64_t>(prefixes_[last]) + (withMissing ? missing.count : 0);
    best = makeSplit(feature, data_.features[static_cast<std::size_t>(feature)], gain,
                     {order_.data(), last + 1}, left, total.count - left, rules_);
    // With none to learn from, missing values go with the majority.
    best.missingLeft = missing.count > 0 ? withMissing : 2 * left > total.count;
  }

  const BinnedRows& data_;
  TreeRules rules_;
  double l2_;
  double gradientUnit_;
  double hessianUnit_;
  Buffer<std::int64_t> words_;
  mutable PackedHistogram packed_;
  // Scratch for `improve`.
  mutable Buffer<std::uint32_t> order_;
  /// The counts, then the Hessians, then the gradients.
  mutable Buffer<double> prefixes_;
  mutable Buffer<double> gains_;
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
