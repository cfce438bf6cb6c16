#include "learners/tree/grower.hpp"

#include "iskra/detail/base/key.hpp"
#include "learners/tree/kernels.hpp"

// Nodes are handled in groups of bounded memory. Each rank builds a group's histograms over its own
// rows, receives the sums for its share of the features, and searches only those.
namespace iskra::ml {
namespace {

constexpr std::size_t kGroupBytes = std::size_t{2} << 20;

struct Open {
  std::size_t node;
  /// The node's histogram over all rows, for this rank's features.
  std::int64_t* histogram;
};

class Grower {
 public:
  Grower(const BinnedRows& data, const Criterion& criterion, Buffer<RowIndex> rows,
         const Growth& growth)
      : data_(data),
        criterion_(criterion),
        job_(data.context.job()),
        growth_(growth),
        width_(criterion.width()),
        rows_(std::move(rows)),
        spare_(rows_.size()),
        allWords_(data.offsets.back() * width_) {
    for (int rank = 0; rank <= job_.ranks(); ++rank) {
      const auto cut = detail::cutPoint(data.offsets.back(), rank, job_.ranks());
      firstFeatures_.push_back(static_cast<std::size_t>(
          std::ranges::lower_bound(data.offsets, cut) - data.offsets.begin()));
    }
    shareWords_ = wordsOf(static_cast<std::size_t>(job_.rank()));
  }

  GrownTree grow() && {
    nodes_.emplace_back();
    splits_.emplace_back();
    paths_.push_back(1);
    rowsOfNode_.emplace_back(rows_);
    if (growth_.maxDepth > 0) {
      Buffer<std::int64_t> histogram = histogramsOf({0});
      const Open root{0, histogram.data()};
      growGroup({&root, 1}, 0);
    }
    return inLevelOrder();
  }

 private:
  /// Where a rank's features start in a histogram.
  std::size_t firstWordOf(std::size_t rank) const {
    return data_.offsets[firstFeatures_[rank]] * width_;
  }
  std::size_t wordsOf(std::size_t rank) const { return firstWordOf(rank + 1) - firstWordOf(rank); }

  void accumulate(std::size_t node, std::int64_t* histogram) const {
    std::fill_n(histogram, allWords_, 0);
    if (!data_.sparse) return criterion_.accumulate(rowsOfNode_[node], histogram);
    data_.sparse->accumulate(
        rowsOfNode_[node], width_,
        [&](RowIndex row, std::int64_t* words) { criterion_.addRow(row, words); }, histogram);
  }

  Buffer<std::int64_t> histogramsOf(const std::vector<std::size_t>& nodes) {
    const auto ranks = static_cast<std::size_t>(job_.ranks());
    Buffer<std::int64_t> local(nodes.size() * allWords_);
    // What goes to one rank must lie together.
    const bool inPlace = ranks == 1 || nodes.size() == 1;
    Buffer<std::int64_t> scratch(inPlace ? 0 : allWords_);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      accumulate(nodes[i], inPlace ? local.data() + i * allWords_ : scratch.data());
      for (std::size_t rank = 0; !inPlace && rank < ranks; ++rank) {
        std::copy_n(scratch.data() + firstWordOf(rank), wordsOf(rank),
                    local.data() + firstWordOf(rank) * nodes.size() + i * wordsOf(rank));
      }
    }
    if (ranks == 1) return local;
    std::vector<std::size_t> sizes(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) sizes[rank] = wordsOf(rank) * nodes.size();
    Buffer<std::int64_t> share(shareWords_ * nodes.size());
    job_.comm().sumShares({"tree histograms"}, local, sizes, share);
    return share;
  }

  /// Empty if all may be used. The choice depends on the node's place in the tree alone.
  Buffer<bool> featuresOf(std::size_t node) const {
    const std::size_t count = data_.features.size();
    if (growth_.featuresPerNode == 0 || growth_.featuresPerNode >= count) return {};
    Buffer<bool> usable(count, false);
    // Floyd's way of drawing without replacement.
    std::uint64_t state = combineHashes(growth_.seed, paths_[node]);
    for (std::size_t last = count - growth_.featuresPerNode; last < count; ++last) {
      const std::size_t drawn = scaleHash(state = combineHashes(state, last), last + 1);
      usable[usable[drawn] ? last : drawn] = true;
    }
    return usable;
  }

  std::vector<Split> bestSplits(std::span<const Open> group) const {
    const auto rank = static_cast<std::size_t>(job_.rank());
    const std::size_t first = firstFeatures_[rank];
    std::vector<Split> own;
    for (const Open& open : group) {
      Split& best = own.emplace_back();
      const Buffer<bool> usable = featuresOf(open.node);
      for (std::size_t feature = first; feature < firstFeatures_[rank + 1]; ++feature) {
        if (!usable.empty() && !usable[feature]) continue;
        const std::size_t offset = (data_.offsets[feature] - data_.offsets[first]) * width_;
        criterion_.improve(static_cast<int>(feature), open.histogram + offset, best);
      }
    }
    // Ranks hold ascending features, so of equal gains the lowest feature wins.
    return job_.mergeOverRanks({"tree splits"}, std::move(own),
                               [](std::vector<Split>& best, std::vector<Split> offers) {
                                 for (std::size_t i = 0; i < best.size(); ++i) {
                                   if (offers[i].gain > best[i].gain)
                                     best[i] = std::move(offers[i]);
                                 }
                               });
  }

  /// Gives `node` two children, and returns the index of the left one.
  std::size_t apply(std::size_t node, const Split& split) {
    const std::span<RowIndex> rows = rowsOfNode_[node];
    const std::size_t leftRows = partitionRows(data_, split, rows, spare_.data());
    const FeatureBins& bins = data_.features[static_cast<std::size_t>(split.feature)];
    const std::size_t left = nodes_.size();
    // Past the last threshold, the split is between all values and the missing ones.
    const double threshold = bins.categories > 0 ? 0
                             : split.lastLeftBin < bins.thresholds.size()
                                 ? bins.thresholds[split.lastLeftBin]
                                 : std::numeric_limits<double>::max();
    nodes_[node] = {.feature = split.feature,
                    .gain = split.gain,
                    .threshold = threshold,
                    .leftCategories = split.leftCategories,
                    .left = static_cast<int>(left),
                    .missingLeft = split.missingLeft};
    splits_[node] = split;
    nodes_.resize(left + 2);
    splits_.resize(left + 2);
    paths_.insert(paths_.end(), {2 * paths_[node], 2 * paths_[node] + 1});
    rowsOfNode_.insert(rowsOfNode_.end(), {rows.first(leftRows), rows.subspan(leftRows)});
    return left;
  }

  void growGroup(std::span<const Open> group, int depth) {
    struct Family {
      std::int64_t* parent;
      std::size_t larger;
      bool smallerCanSplit;
      bool largerCanSplit;
    };
    std::vector<Family> families;
    std::vector<std::size_t> smaller;
    const std::vector<Split> splits = bestSplits(group);
    for (std::size_t i = 0; i < group.size(); ++i) {
      const Split& split = splits[i];
      if (split.feature < 0) continue;
      const std::size_t left = apply(group[i].node, split);
      if (depth + 1 == growth_.maxDepth || !(split.leftCanSplit || split.rightCanSplit)) continue;
      const bool leftIsSmaller = split.leftSize <= split.rightSize;
      smaller.push_back(leftIsSmaller ? left : left + 1);
      families.push_back(
          leftIsSmaller
              ? Family{group[i].histogram, left + 1, split.leftCanSplit, split.rightCanSplit}
              : Family{group[i].histogram, left, split.rightCanSplit, split.leftCanSplit});
    }
    if (smaller.empty()) return;

    // The larger child takes over its parent's histogram, less its sibling's.
    Buffer<std::int64_t> histograms = histogramsOf(smaller);
    std::vector<Open> children;
    for (std::size_t i = 0; i < smaller.size(); ++i) {
      std::int64_t* const own = histograms.data() + i * shareWords_;
      const Family& family = families[i];
      if (family.smallerCanSplit) children.push_back({smaller[i], own});
      if (!family.largerCanSplit) continue;
      std::transform(family.parent, family.parent + shareWords_, own, family.parent, std::minus());
      children.push_back({family.larger, family.parent});
    }
    const std::size_t most =
        std::max<std::size_t>(1, kGroupBytes / sizeof(std::int64_t) / allWords_);
    for (std::size_t start = 0; start < children.size(); start += most) {
      growGroup(std::span(children).subspan(start, std::min(most, children.size() - start)),
                depth + 1);
    }
  }

  GrownTree inLevelOrder() {
    GrownTree tree;
    std::vector<std::size_t> order{0};
    for (std::size_t next = 0; next < order.size(); ++next) {
      TreeNode& node = tree.nodes.emplace_back(std::move(nodes_[order[next]]));
      tree.splits.push_back(std::move(splits_[order[next]]));
      tree.rows.ofNode.push_back(rowsOfNode_[order[next]]);
      if (node.isLeaf()) continue;
      const auto left =
          static_cast<std::size_t>(std::exchange(node.left, static_cast<int>(order.size())));
      order.insert(order.end(), {left, left + 1});
    }
    tree.rows.all = std::move(rows_);
    return tree;
  }

  const BinnedRows& data_;
  const Criterion& criterion_;
  detail::Job& job_;
  Growth growth_;
  std::size_t width_;
  Buffer<RowIndex> rows_;
  Buffer<RowIndex> spare_;
  std::size_t allWords_;
  /// Each rank's first feature, then the number of features.
  std::vector<std::size_t> firstFeatures_;
  std::size_t shareWords_ = 0;
  std::vector<TreeNode> nodes_;
  std::vector<Split> splits_;
  /// 1 for the root, and 2n and 2n + 1 for the children of n.
  std::vector<std::uint64_t> paths_;
  std::vector<std::span<RowIndex>> rowsOfNode_;
};

}  // namespace

RowsByNode routeRows(const BinnedRows& data, const TreeShape& tree, Buffer<RowIndex> rows) {
  Buffer<RowIndex> spare(rows.size());
  RowsByNode routed{std::move(rows), {}};
  routed.ofNode.emplace_back(routed.all);
  for (std::size_t node = 0; node < tree.nodes.size(); ++node) {
    if (tree.nodes[node].isLeaf()) continue;
    const std::span<RowIndex> here = routed.ofNode[node];
    const std::size_t left = partitionRows(data, tree.splits[node], here, spare.data());
    routed.ofNode.insert(routed.ofNode.end(), {here.first(left), here.subspan(left)});
  }
  return routed;
}

GrownTree growTree(const BinnedRows& data, const Criterion& criterion, Buffer<RowIndex> rows,
                   const Growth& growth) {
  return Grower(data, criterion, std::move(rows), growth).grow();
}

}  // namespace iskra::ml
