#pragma once

#include "iskra/mllib/tree/tree.hpp"
#include "learners/tree/binned_rows.hpp"

namespace iskra::ml {

/// The best way found so far to split a node.
struct Split {
  int feature = -1;
  double gain = 0;
  /// Bins up to this one go left, unless there are `leftCategories`.
  std::uint32_t lastLeftBin = 0;
  std::vector<int> leftCategories{};
  bool missingLeft = false;
  /// The sizes of the two sides, over all ranks, in any unit.
  double leftSize = 0;
  double rightSize = 0;
  bool leftCanSplit = false;
  bool rightCanSplit = false;

  static auto fields(auto& self) {
    return std::tie(self.feature, self.gain, self.lastLeftBin, self.leftCategories,
                    self.missingLeft, self.leftSize, self.rightSize, self.leftCanSplit,
                    self.rightCanSplit);
  }
};

/// What a tree is fitted to. Histograms hold integers, so their sums cannot depend on how rows are
/// spread over ranks, and a child's can be had by subtraction.
class Criterion {
 public:
  virtual ~Criterion() = default;

  /// The number of words in each bin.
  virtual std::size_t width() const = 0;

  /// Adds this rank's dense `rows` to a histogram of all features.
  virtual void accumulate(std::span<const RowIndex> rows, std::int64_t* histogram) const = 0;

  /// Adds one row to the words of one bin. Sparse rows are added in this way, and their histograms
  /// have each bin's words together.
  virtual void addRow(RowIndex row, std::int64_t* words) const = 0;

  /// Replaces `best` if this feature has a split that gains strictly more.
  virtual void improve(int feature, const std::int64_t* bins, Split& best) const = 0;
};

/// Some of this rank's rows, arranged so that each node's are together, and in order within a leaf.
struct RowsByNode {
  Buffer<RowIndex> all;
  std::vector<std::span<RowIndex>> ofNode;
};

struct TreeShape {
  /// Level by level.
  std::vector<TreeNode> nodes;
  std::vector<Split> splits;

  static auto fields(auto& self) { return std::tie(self.nodes, self.splits); }
};

/// A tree with the rows that it was grown on. The grower leaves the values of its nodes unset.
struct GrownTree : TreeShape {
  RowsByNode rows;
};

struct Growth {
  int maxDepth = 0;
  /// How many features each node may choose from, at random; 0 for all.
  std::size_t featuresPerNode = 0;
  std::uint64_t seed = 0;
};

/// Local: sends other rows down a tree.
RowsByNode routeRows(const BinnedRows& data, const TreeShape& tree, Buffer<RowIndex> rows);

/// Collective: grows one tree on this rank's `rows`, which ascend and may repeat.
GrownTree growTree(const BinnedRows& data, const Criterion& criterion, Buffer<RowIndex> rows,
                   const Growth& growth);

}  // namespace iskra::ml
