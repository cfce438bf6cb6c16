#include "tree/grower.hpp"

#include "tree/kernels.hpp"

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
  Grower(const BinnedRows& data, const Criterion& criterion, Buffer<RowIndex> rows, int maxDepth)
      : data_(data),
        criterion_(criterion),
        job_(data.context.job()),
        maxDepth_(maxDepth),
        width_(criterion.width()),
        rows_(std::move(rows)),
        spare_(rows_.size()),
        scratch_(data.offsets.back() * width_) {
    for (int rank = 0; rank <= job_.ranks(); ++rank) {
      const auto cut = detail::cutPoint(data.offsets.back(), rank, job_.ranks());
      firstFeatures_.push_back(static_cast<std::size_t>(
          std::ranges::lower_bound(data.offsets, cut) - data.offsets.begin()));
    }
    shareWords_ = wordsOf(static_cast<std::size_t>(job_.rank())).size();
  }

  GrownTree grow() && {
    nodes_.emplace_back();
    rowsOfNode_.emplace_back(rows_);
    if (maxDepth_ > 0) {
      Buffer<std::int64_t> histogram = histogramsOf({0});
      const Open root{0, histogram.data()};
      growGroup({&root, 1}, 0);
    }
    return inLevelOrder();
  }

 private:
  /// The part of `scratch_` that holds a rank's features.
  std::span<const std::int64_t> wordsOf(std::size_t rank) const {
    return {scratch_.data() + data_.offsets[firstFeatures_[rank]] * width_,
            scratch_.data() + data_.offsets[firstFeatures_[rank + 1]] * width_};
  }

  Buffer<std::int64_t> histogramsOf(const std::vector<std::size_t>& nodes) {
    const auto ranks = static_cast<std::size_t>(job_.ranks());
    Buffer<std::int64_t> local(nodes.size() * scratch_.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      std::ranges::fill(scratch_, 0);
      criterion_.accumulate(rowsOfNode_[nodes[i]], scratch_.data());
      for (std::size_t rank = 0; rank < ranks; ++rank) {
        const auto words = wordsOf(rank);
        const auto before = static_cast<std::size_t>(words.data() - scratch_.data());
        std::ranges::copy(words, local.data() + before * nodes.size() + i * words.size());
      }
    }
    if (ranks == 1) return local;
    std::vector<std::size_t> sizes(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank)
      sizes[rank] = wordsOf(rank).size() * nodes.size();
    Buffer<std::int64_t> share(shareWords_ * nodes.size());
    job_.comm().sumShares({"tree histograms"}, local, sizes, share);
    return share;
  }

  std::vector<Split> bestSplits(std::span<const Open> group) const {
    const auto rank = static_cast<std::size_t>(job_.rank());
    const std::size_t first = firstFeatures_[rank];
    BufferWriter own;
    for (const Open& open : group) {
      Split best;
      for (std::size_t feature = first; feature < firstFeatures_[rank + 1]; ++feature) {
        const std::size_t offset = (data_.offsets[feature] - data_.offsets[first]) * width_;
        criterion_.improve(static_cast<int>(feature), open.histogram + offset, best);
      }
      encode(own, best);
    }
    // Ranks hold ascending features, so of equal gains the lowest feature wins.
    std::vector<Split> splits(group.size());
    const Gathered all = job_.comm().allGather({"tree splits"}, own.view());
    for (Reader in(all.bytes); in.remaining() > 0;) {
      for (Split& best : splits) {
        if (auto offer = decode<Split>(in); offer.gain > best.gain) best = std::move(offer);
      }
    }
    return splits;
  }

  /// Gives `node` two children, and returns the index of the left one.
  std::size_t apply(std::size_t node, Split& split) {
    const std::span<RowIndex> rows = rowsOfNode_[node];
    const std::size_t leftRows = partitionRows(data_, split, rows, spare_.data());
    const FeatureBins& bins = data_.features[static_cast<std::size_t>(split.feature)];
    const std::size_t left = nodes_.size();
    nodes_[node] = {
        .feature = split.feature,
        .gain = split.gain,
        .threshold = split.leftCategories.empty() ? bins.thresholds[split.lastLeftBin] : 0,
        .leftCategories = std::move(split.leftCategories),
        .left = static_cast<int>(left)};
    nodes_.resize(left + 2);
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
    std::vector<Split> splits = bestSplits(group);
    for (std::size_t i = 0; i < group.size(); ++i) {
      Split& split = splits[i];
      if (split.feature < 0) continue;
      const std::size_t left = apply(group[i].node, split);
      if (depth + 1 == maxDepth_ || !(split.leftCanSplit || split.rightCanSplit)) continue;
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
        std::max<std::size_t>(1, kGroupBytes / sizeof(std::int64_t) / scratch_.size());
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
      tree.rowsOfNode.emplace_back(rowsOfNode_[order[next]]);
      if (node.isLeaf()) continue;
      const auto left =
          static_cast<std::size_t>(std::exchange(node.left, static_cast<int>(order.size())));
      order.insert(order.end(), {left, left + 1});
    }
    tree.rows = std::move(rows_);
    return tree;
  }

  const BinnedRows& data_;
  const Criterion& criterion_;
  detail::Job& job_;
  int maxDepth_;
  std::size_t width_;
  Buffer<RowIndex> rows_;
  Buffer<RowIndex> spare_;
  Buffer<std::int64_t> scratch_;
  /// Each rank's first feature, then the number of features.
  std::vector<std::size_t> firstFeatures_;
  std::size_t shareWords_ = 0;
  std::vector<TreeNode> nodes_;
  std::vector<std::span<RowIndex>> rowsOfNode_;
};

}  // namespace

GrownTree growTree(const BinnedRows& data, const Criterion& criterion, Buffer<RowIndex> rows,
                   int maxDepth) {
  return Grower(data, criterion, std::move(rows), maxDepth).grow();
}

}  // namespace iskra::ml
