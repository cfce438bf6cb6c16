#include "tree/variance.hpp"

#include <numeric>

#include "iskra/base/key.hpp"
#include "tree/kernels.hpp"

namespace iskra::ml {
namespace {

/// Turns numbers into integers whose sum over all rows cannot overflow.
class FixedPoint {
 public:
  FixedPoint(double largest, std::int64_t rows)
      : bits_(62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows)))),
        exponent_(largest > 0 ? std::min(bits_ - 1 - std::ilogb(largest), 1000) : 0),
        scale_(std::ldexp(1.0, exponent_)),
        fine_(std::ldexp(1.0, bits_)) {}

  std::int64_t operator()(double value) const { return static_cast<std::int64_t>(value * scale_); }
  double unit() const { return 1 / scale_; }

  /// Adds to a sum in two words, the second of which keeps what the first drops.
  void addWide(double value, std::int64_t& coarse, std::int64_t& fine) const {
    const std::int64_t whole = (*this)(value);
    coarse += whole;
    fine += static_cast<std::int64_t>((value * scale_ - static_cast<double>(whole)) * fine_);
  }

  long double wideValue(std::int64_t coarse, std::int64_t fine) const {
    return (static_cast<long double>(coarse) + static_cast<long double>(fine) / fine_) / scale_;
  }

 private:
  int bits_;
  int exponent_;
  double scale_;
  double fine_;
};

struct Range {
  double least;
  double greatest;
};

Range rangeOf(detail::Job& job, std::span<const double> values) {
  Range range{HUGE_VAL, -HUGE_VAL};
  for (const double value : values)
    range = {std::min(range.least, value), std::max(range.greatest, value)};
  const Gathered all =
      job.comm().allGather({"the range of labels"}, std::as_bytes(std::span(&range, 1)));
  for (Reader in(all.bytes); in.remaining() > 0;) {
    range.least = std::min(range.least, decode<double>(in));
    range.greatest = std::max(range.greatest, decode<double>(in));
  }
  constexpr double kLargestLabel = 1e150;
  if (const double largest = std::max(-range.least, range.greatest); !(largest <= kLargestLabel)) {
    fail("a label has size {}, but a tree takes at most {}; scale the labels down", largest,
         kLargestLabel);
  }
  return range;
}

class VarianceCriterion final : public Criterion {
 public:
  VarianceCriterion(const BinnedRows& data, std::span<const double> targets, Range range,
                    const GrowthLimits& limits)
      : data_(data), limits_(limits) {
    // Gains do not change with a shift, and centred targets keep more of their digits.
    const double centre = std::midpoint(range.least, range.greatest);
    const FixedPoint fixed(range.greatest - range.least, data.totalRows);
    unit_ = fixed.unit();
    targets_.generate(targets.size(),
                      [&](std::size_t row) { return fixed(targets[row] - centre); });
  }

  std::size_t width() const override { return 2; }

  void accumulate(std::span<const RowIndex> rows, std::int64_t* histogram) const override {
    addCountsAndTargets(data_, rows, targets_.data(), histogram);
  }

  void improve(int feature, const std::int64_t* bins, Split& best) const override {
    const FeatureBins& info = data_.features[static_cast<std::size_t>(feature)];
    const auto cellAt = [bins](std::size_t bin) { return Cell{bins[2 * bin], bins[2 * bin + 1]}; };
    // An empty bin changes nothing, and the lowest of equal thresholds is wanted.
    order_.clear();
    Cell total;
    for (std::uint32_t bin = 0; bin < info.size(); ++bin) {
      if (cellAt(bin).count == 0) continue;
      order_.emplace(bin);
      total += cellAt(bin);
    }
    if (info.categories > 0) {
      std::ranges::stable_sort(order_, [&](std::uint32_t a, std::uint32_t b) {
        return contrast(cellAt(a), cellAt(b)) < 0;
      });
    }
    Cell left;
    std::size_t bestLength = 0;
    for (std::size_t length = 1; length < order_.size(); ++length) {
      left += cellAt(order_[length - 1]);
      const Cell right{total.count - left.count, total.sum - left.sum};
      if (std::min(left.count, right.count) < limits_.minInstancesPerNode) continue;
      const auto leftSize = static_cast<double>(left.count);
      const auto rightSize = static_cast<double>(right.count);
      const double gap = toDouble(contrast(left, right)) / static_cast<double>(total.count) * unit_;
      const double gain = gap / (leftSize * rightSize) * gap;
      if (gain <= best.gain || gain < limits_.minInfoGain) continue;
      const double enough = 2.0 * limits_.minInstancesPerNode;
      best = {feature,  gain,      order_[length - 1], {},
              leftSize, rightSize, leftSize >= enough, rightSize >= enough};
      bestLength = length;
    }
    if (info.categories == 0 || bestLength == 0) return;
    best.leftCategories.assign(order_.begin(), order_.begin() + bestLength);
    std::ranges::sort(best.leftCategories);
  }

 private:
  struct Cell {
    std::int64_t count = 0;
    std::int64_t sum = 0;

    void operator+=(const Cell& other) {
      count += other.count;
      sum += other.sum;
    }
  };

  /// The difference of two means times both counts, exactly: a pure node has no gain at all.
  static Int128 contrast(const Cell& a, const Cell& b) {
    return Int128{a.sum} * b.count - Int128{b.sum} * a.count;
  }

  /// Faster than the compiler's conversion, and symmetric, so mirrored splits tie.
  static double toDouble(Int128 value) {
    const Int128 size = value < 0 ? -value : value;
    constexpr std::int64_t kLowBits = std::numeric_limits<std::int64_t>::max();
    return static_cast<double>(static_cast<std::int64_t>(size >> 63)) * 0x1p63 +
           static_cast<double>(static_cast<std::int64_t>(size) & kLowBits);
  }

  const BinnedRows& data_;
  GrowthLimits limits_;
  Buffer<std::int64_t> targets_;
  double unit_ = 0;
  mutable Buffer<std::uint32_t> order_;
};

/// Sets every node's weight, mean and variance, from wide sums over the rows of the leaves.
void describeNodes(const BinnedRows& data, std::span<const double> targets, Range range,
                   GrownTree& tree) {
  enum Word { kCount, kSum, kFineSum, kSquares, kFineSquares, kWords };
  const double width = range.greatest - range.least;
  const double centre = std::midpoint(range.least, range.greatest);
  const FixedPoint forSums(std::max(-range.least, range.greatest), data.totalRows);
  const FixedPoint forSquares(width * width, data.totalRows);
  std::vector<std::int64_t> sums(tree.nodes.size() * kWords);
  for (std::size_t node = 0; node < tree.nodes.size(); ++node) {
    if (!tree.nodes[node].isLeaf()) continue;
    const std::span<const RowIndex> rows = tree.rowsOfNode[node];
    std::array<std::int64_t, kWords> words{std::ssize(rows)};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      constexpr std::size_t kAhead = 32;
      __builtin_prefetch(&targets[rows[std::min(i + kAhead, rows.size() - 1)]]);
      const double target = targets[rows[i]];
      forSums.addWide(target, words[kSum], words[kFineSum]);
      forSquares.addWide((target - centre) * (target - centre), words[kSquares],
                         words[kFineSquares]);
    }
    std::ranges::copy(words, sums.data() + node * kWords);
  }
  data.context.job().comm().sumInPlace({"tree leaves"}, sums);

  for (std::size_t index = tree.nodes.size(); index-- > 0;) {
    TreeNode& node = tree.nodes[index];
    std::int64_t* const words = sums.data() + index * kWords;
    if (!node.isLeaf()) {
      const std::int64_t* const left = sums.data() + static_cast<std::size_t>(node.left) * kWords;
      std::transform(left, left + kWords, left + kWords, words, std::plus());
    }
    const auto count = static_cast<long double>(words[kCount]);
    const long double mean = forSums.wideValue(words[kSum], words[kFineSum]) / count;
    const long double squares = forSquares.wideValue(words[kSquares], words[kFineSquares]) / count;
    node.weight = static_cast<double>(count);
    node.prediction = static_cast<double>(mean);
    node.impurity = std::max(0.0, static_cast<double>(squares - (mean - centre) * (mean - centre)));
  }
}

}  // namespace

Tree fitVarianceTree(const BinnedRows& data, std::span<const double> targets,
                     const GrowthLimits& limits) {
  const Range range = rangeOf(data.context.job(), targets);
  Buffer<RowIndex> rows;
  rows.generate(data.size(), [](std::size_t row) { return static_cast<RowIndex>(row); });
  GrownTree tree = growTree(data, VarianceCriterion(data, targets, range, limits), std::move(rows),
                            limits.maxDepth);
  describeNodes(data, targets, range, tree);
  return {std::move(tree.nodes), static_cast<int>(data.features.size())};
}

}  // namespace iskra::ml
