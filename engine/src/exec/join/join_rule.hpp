#pragma once

#include "exec/relation.hpp"
#include "expr/evaluator.hpp"

namespace iskra::exec {

/// What a join's plan means for the batches of its two sides. The left is side 0.
struct JoinRule {
  /// `columns` are those of the sides' batches.
  JoinRule(const PlanPtr& plan, const std::array<Exprs, 2>& columns, bool takesShortCuts);

  /// A column of either side.
  struct Slot {
    std::size_t side;
    std::size_t position;
  };

  /// One condition says that the value on side `lower` is not above that on the other.
  struct Inequality {
    /// Each gives the value for the batches of its side.
    std::array<expr::Evaluator, 2> operands;
    std::size_t lower;
  };

  /// What a pair that an index finds must still pass, if anything, and the columns that it reads.
  struct Residual {
    std::optional<expr::Evaluator> conditions;
    std::vector<Slot> columns;
  };

  std::vector<DataType> keyTypes() const;
  bool hasTextKey() const;
  std::vector<ColumnPtr> keysOf(const RecordBatch& batch, std::size_t side) const {
    return batch.pick(keys.at(side)).columns;
  }
  /// The rows whose keys can match, as a validity: empty for all.
  Mask usableRows(const RecordBatch& batch, std::size_t side) const {
    return validityOf(batch.pick(strict.at(side)).columns);
  }

  std::array<std::vector<DataType>, 2> types;
  std::array<bool, 2> keepsUnmatched;
  bool onlyFilters;
  /// Every condition is a pair of keys.
  bool hasOnlyKeys;
  std::array<Positions, 2> keys;
  /// The keys in which a null matches nothing.
  std::array<Positions, 2> strict;
  /// Only if there are no keys.
  std::vector<Inequality> inequalities;
  /// After an index that compares the keys, and after one that has only their hashes.
  Residual beyondKeys;
  Residual withKeys;
  std::vector<Slot> outputs;
};

}  // namespace iskra::exec
