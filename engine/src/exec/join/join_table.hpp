#pragma once

#include "frame/grouper.hpp"
#include "iskra/rdd/stream.hpp"

namespace iskra::detail {

/// What a join needs of one of its two sides.
struct JoinSide {
  std::vector<DataType> types;
  /// The positions of the key columns.
  std::vector<std::size_t> keys;
  /// The columns that the result has.
  std::vector<bool> wanted;
  /// Whether the result has the rows that match nothing.
  bool keepsUnmatched = false;

  std::vector<ColumnPtr> keysOf(const RecordBatch& batch) const;
};

struct JoinRule {
  /// The result has the columns of both, in this order.
  std::array<JoinSide, 2> sides;
  /// Gives each left row at most once: if it has a match, or with `keepsUnmatched` if it has none.
  bool onlyFilters = false;
};

/// The rows of one side of a join, to look those of the other up in. A key with a null matches
/// nothing.
class JoinIndex {
 public:
  JoinIndex(const JoinRule& rule, std::size_t side);

  void add(const RecordBatch& batch);
  /// Call this after the last `add`.
  void seal();
  /// Of the rows kept.
  std::size_t bytes() const { return bytes_; }

  /// The result for a batch of the other side. Sets the `matched` flag of the rows that it uses, if
  /// any.
  Stream<RecordBatch> probe(const RecordBatch& batch, Buffer<bool>& matched) const;
  /// Flags for `probe`: none unless this side's unmatched rows are kept.
  Buffer<bool> noneMatched() const;
  Stream<RecordBatch> unmatched(const Buffer<bool>& matched) const;

 private:
  static constexpr std::uint32_t kNone = KeyIndex::kAbsent;

  /// For each row, the first of this table's that matches it.
  Buffer<std::uint32_t> firstMatches(const RecordBatch& batch) const;
  /// `other` is null for rows of this table alone.
  RecordBatch assemble(const RecordBatch* other, RowNumbers otherRows, RowNumbers ownRows) const;

  const JoinRule& rule_;
  std::size_t side_;
  const JoinSide& own_;
  const JoinSide& other_;
  Grouper grouper_;
  std::vector<RecordBatch> batches_;
  std::size_t bytes_ = 0;
  /// If the other side's unmatched rows are kept, a row of nulls comes last.
  RecordBatch rows_;
  /// Each key's rows are chained in their order.
  Buffer<std::uint32_t> first_;
  Buffer<std::uint32_t> last_;
  Buffer<std::uint32_t> next_;
};

}  // namespace iskra::detail
