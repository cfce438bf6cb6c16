#pragma once

#include "exec/join/join_index.hpp"
#include "exec/join/row_store.hpp"

namespace iskra::exec {

/// The rows of one side of a join, to look those of the other up in. Results come in the order of
/// the other side's rows.
class JoinTable {
 public:
  /// The rule must outlive it.
  JoinTable(const JoinRule& rule, std::size_t side, const JoinSizes& sizes, Store& store);

  void add(const RecordBatch& batch);
  /// Call this after the last `add`.
  void seal();

  std::size_t size() const { return size_; }
  std::size_t bytesInMemory() const {
    return tested_.rows.bytesInMemory() + outputs_.rows.bytesInMemory();
  }

  /// Whether some of the result depends on which of its own rows have matched.
  bool needsMarks() const {
    return rule_.keepsUnmatched.at(side_) || (rule_.onlyFilters && side_ == 0);
  }

  /// The result for a batch of the other side. It adds the rows that match to `marks`, if given.
  Stream<RecordBatch> probe(const RecordBatch& batch, Mask* marks) const;
  /// Only adds to `marks`.
  void mark(const RecordBatch& batch, Mask& marks) const;
  /// The rest of the result once all rows are probed: what its rows `first` to `end` give.
  Stream<RecordBatch> rest(const Mask& marks, std::size_t first, std::size_t end) const;

 private:
  /// Rows of a batch, each with one of this table's.
  struct Pairs {
    Buffer<std::uint32_t> theirs;
    Buffer<std::uint32_t> ours;
  };
  class Matcher;

  /// Some columns of both sides, and this side's rows of them.
  struct Columns {
    Columns(const std::vector<JoinRule::Slot>& all, const JoinRule& rule, std::size_t side,
            Store& store);

    const std::vector<JoinRule::Slot>& slots;
    /// Of those on each side.
    std::array<Positions, 2> positions;
    RowStore rows;
  };

  /// `batch` is null for rows of this table alone.
  RecordBatch assemble(const Columns& columns, const RecordBatch* batch, RowNumbers theirs,
                       RowNumbers ours) const;
  /// How many pairs make a batch of `columns`. With `repeatsRows`, a row of `batch` can be in
  /// several.
  std::size_t pairsPerBatch(const Columns& columns, const RecordBatch& batch,
                            bool repeatsRows) const;
  /// Stands for this side in a result row that has no match here.
  std::uint32_t nullRow() const { return static_cast<std::uint32_t>(size_); }

  const JoinRule& rule_;
  std::size_t side_;
  std::unique_ptr<JoinIndex> index_;
  const JoinRule::Residual& residual_;
  /// Apart, so that testing a pair never fetches what only the result needs.
  Columns tested_;
  Columns outputs_;
  std::size_t size_ = 0;
};

}  // namespace iskra::exec
