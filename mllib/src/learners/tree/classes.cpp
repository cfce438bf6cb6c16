#include <numeric>

#include "iskra/detail/base/key.hpp"
#include "learners/tree/criteria.hpp"
#include "learners/tree/kernels.hpp"

namespace iskra::ml {
namespace {

using Words = std::span<const std::int64_t>;

double weightOf(Words classes) {
  return static_cast<double>(std::accumulate(classes.begin(), classes.end(), std::int64_t{0}));
}

double impurityOf(Words classes, bool entropy) {
  const double weight = weightOf(classes);
  double impurity = entropy ? 0 : 1;
  for (const std::int64_t part : classes) {
    const double share = static_cast<double>(part) / weight;
    if (part > 0) impurity -= share * (entropy ? std::log2(share) : share);
  }
  return impurity;
}

/// A bin's words are the weight of each class and, if rows have weights, the number of rows.
class ClassCriterion final : public Criterion {
 public:
  ClassCriterion(const BinnedRows& data, std::size_t classes, bool entropy, const FixedPoint& fixed,
                 const TreeRules& rules)
      : data_(data),
        classes_(classes),
        entropy_(entropy),
        rules_(rules),
        total_(width()),
        left_(width()),
        right_(width()) {
    labels_.generate(data.size(),
                     [&](std::size_t row) { return static_cast<std::uint16_t>(data.labels[row]); });
    weights_.generate(data.weights.size(), [&](std::size_t row) {
      return std::max<std::int64_t>(1, fixed(data.weights[row]));
    });
  }

  std::size_t width() const override { return classes_ + (data_.weighted ? 1 : 0); }

  void accumulate(std::span<const RowIndex> rows, std::int64_t* histogram) const override {
    addToWord(data_, rows, data_.weighted ? weights_.data() : nullptr, width(), 0, labels_.data(),
              histogram);
    if (data_.weighted) addToWord(data_, rows, nullptr, width(), classes_, nullptr, histogram);
  }

  void addRow(RowIndex row, std::int64_t* words) const override {
    addClasses({&row, 1}, words);
    if (data_.weighted) ++words[classes_];
  }

  void addClasses(std::span<const RowIndex> rows, std::int64_t* words) const {
    for (const RowIndex row : rows) words[labels_[row]] += data_.weighted ? weights_[row] : 1;
  }

  void improve(int feature, const std::int64_t* bins, Split& best) const override {
    const FeatureBins& info = data_.features[static_cast<std::size_t>(feature)];
    const auto cellAt = [&](std::size_t bin) { return Words(bins + bin * width(), width()); };
    const auto addTo = [&](std::vector<std::int64_t>& sums, std::uint32_t bin) {
      std::ranges::transform(sums, cellAt(bin), sums.begin(), std::plus());
    };
    findOccupied(
        info.size(), [&](std::uint32_t bin) { return rowsIn(cellAt(bin)) != 0; }, order_);
    if (order_.size() < 2) return;
    std::ranges::fill(total_, 0);
    for (const std::uint32_t bin : order_) addTo(total_, bin);
    impurity_ = impurityOf(classesOf(total_), entropy_);

    constexpr std::size_t kMostForAllSubsets = 5;
    if (classes_ > 2 && info.categories > 0 && order_.size() <= kMostForAllSubsets) {
      for (unsigned subset = 1; subset < 1U << (order_.size() - 1); ++subset) {
        std::vector<std::uint32_t> chosen;
        std::ranges::fill(left_, 0);
        for (std::size_t i = 0; i < order_.size(); ++i) {
          if ((subset >> i & 1) != 0) addTo(left_, chosen.emplace_back(order_[i]));
        }
        consider(feature, info, chosen, best);
      }
      return;
    }
    if (info.categories > 0) {
      // With two classes, the best split is a prefix in the order of one class's share.
      sortBins(order_, [&](std::uint32_t bin) {
        const Words cell = classesOf(cellAt(bin));
        return classes_ == 2 ? static_cast<double>(cell[1]) / weightOf(cell)
                             : impurityOf(cell, entropy_);
      });
    }
    std::ranges::fill(left_, 0);
    for (std::size_t length = 1; length < order_.size(); ++length) {
      addTo(left_, order_[length - 1]);
      consider(feature, info, {order_.data(), length}, best);
    }
  }

 private:
  Words classesOf(Words cell) const { return cell.first(classes_); }
  std::int64_t rowsIn(Words cell) const {
    return data_.weighted ? cell.back()
                          : std::accumulate(cell.begin(), cell.end(), std::int64_t{0});
  }

  void consider(int feature, const FeatureBins& info, std::span<const std::uint32_t> chosen,
                Split& best) const {
    // Sides with the same shares gain nothing, whatever rounding says.
    constexpr double kRounding = 1e-14;
    std::ranges::transform(total_, left_, right_.begin(), std::minus());
    if (std::min(rowsIn(left_), rowsIn(right_)) < rules_.minInstancesPerNode) return;
    const double leftImpurity = impurityOf(classesOf(left_), entropy_);
    const double rightImpurity = impurityOf(classesOf(right_), entropy_);
    const double gain = impurity_ - (weightOf(classesOf(left_)) * leftImpurity +
                                     weightOf(classesOf(right_)) * rightImpurity) /
                                        weightOf(classesOf(total_));
    if (gain <= best.gain || gain < std::max(rules_.minInfoGain, kRounding)) return;
    best = makeSplit(feature, info, gain, chosen, rowsIn(left_), rowsIn(right_), rules_);
    best.leftCanSplit = best.leftCanSplit && leftImpurity > 0;
    best.rightCanSplit = best.rightCanSplit && rightImpurity > 0;
  }

  const BinnedRows& data_;
  std::size_t classes_;
  bool entropy_;
  TreeRules rules_;
  Buffer<std::uint16_t> labels_;
  Buffer<std::int64_t> weights_;
  // Scratch for `improve`.
  mutable Buffer<std::uint32_t> order_;
  mutable std::vector<std::int64_t> total_, left_, right_;
  mutable double impurity_ = 0;
};

}  // namespace

GrownTree fitClassTree(const BinnedRows& data, std::size_t classes, bool entropy,
                       const Sample& sample, const TreeRules& rules) {
  const FixedPoint fixed(data.weighted ? rangeOf(data, data.weights).greatest : 1, sample.total);
  const ClassCriterion criterion(data, classes, entropy, fixed, rules);
  GrownTree tree = growTree(data, criterion, sample.rows, rules.growth);
  const auto sums =
      sumOverNodes(data, tree, classes, [&](std::span<const RowIndex> rows, std::int64_t* words) {
        criterion.addClasses(rows, words);
      });
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    TreeNode& node = tree.nodes[index];
    const Words words(&sums[index * classes], classes);
    const double weight = weightOf(words);
    node.weight = weight * (data.weighted ? fixed.unit() : 1);
    node.impurity = impurityOf(words, entropy);
    node.prediction = static_cast<double>(std::ranges::max_element(words) - words.begin());
    for (const std::int64_t part : words)
      node.classShares.push_back(weight > 0 ? static_cast<double>(part) / weight
                                            : 1 / static_cast<double>(classes));
  }
  return tree;
}

}  // namespace iskra::ml
