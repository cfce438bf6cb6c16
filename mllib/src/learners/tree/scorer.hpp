#pragma once

#include "iskra/column/column_data.hpp"
#include "iskra/mllib/tree/tree.hpp"

namespace iskra::ml {

/// Trees laid out to score many rows at once, without a branch.
class TreeScorer {
 public:
  /// Each tree adds its leaf's class shares to all `outputs` if it has them; otherwise tree i adds
  /// its prediction to output `i % outputs`. Either is multiplied by the tree's weight.
  TreeScorer(const std::vector<Tree>& trees, const std::vector<double>& weights,
             std::size_t outputs);

  /// `scores` has a column for each output. The vectors must have the trees' number of features.
  void addScores(const ColumnData& vectors, std::span<Buffer<double>> scores) const;

 private:
  /// A row moves on to `left`, or to the next step if its word is above the step's bound. A leaf
  /// leads to itself.
  struct Step {
    std::uint32_t offset;
    std::uint32_t left;
  };
  /// Where a node's categories are in `goesRight_`, and the last of them.
  struct Table {
    std::uint32_t start = 0;
    std::uint32_t last = 0;
  };
  /// One way of reading a feature as words.
  enum class Reading { kMissingRight, kMissingLeft, kCategory };
  struct Walk {
    std::uint32_t root;
    int depth;
    bool categorical;
    std::size_t firstValue;
    std::size_t width;
    std::size_t output;
  };

  Step compile(const TreeNode& node, std::uint32_t root, Table& table);
  void fillTile(const VectorRows& vectors, std::size_t first, std::size_t rows,
                std::uint64_t* tile) const;
  template <bool Categorical>
  void descend(const Walk& walk, const std::uint64_t* tile, std::size_t rows,
               std::uint32_t* leaves) const;

  std::vector<Walk> walks_;
  std::vector<Step> steps_;
  /// Apart from the steps, so that the processor can index both without a shift.
  std::vector<std::uint64_t> bounds_;
  std::vector<Table> tables_;
  std::vector<std::uint8_t> goesRight_;
  std::vector<double> values_;
  /// The tile's columns: only what some node reads.
  std::map<std::pair<std::size_t, Reading>, std::uint32_t> columns_;
};

}  // namespace iskra::ml
