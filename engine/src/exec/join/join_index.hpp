#pragma once

#include "exec/join/join_rule.hpp"

namespace iskra::exec {

/// The rows of a table that may match those of a batch.
struct Candidates {
  /// Of the batch, in order: those that have any.
  Buffer<std::uint32_t> rows;
  /// Each has the rows at `first` to `end` in the index's `order`. If `end` is empty, it has one.
  Buffer<std::uint32_t> first;
  Buffer<std::uint32_t> end;
};

/// What is known of a join's table before it is built. It changes no result.
struct JoinSizes {
  /// Of its rows, as they travelled.
  std::size_t bytes = 0;
  /// A guess at the rows that will be looked up.
  double probes = 0;
};

/// Finds the candidates among the rows of one side of a join, for those of the other.
class JoinIndex {
 public:
  /// By keys if the rule has any, or else by its inequalities.
  static std::unique_ptr<JoinIndex> make(const JoinRule& rule, std::size_t side,
                                         const JoinSizes& sizes);
  virtual ~JoinIndex() = default;

  virtual void add(const RecordBatch& batch) = 0;
  /// Call this after the last `add`.
  virtual void seal() = 0;
  virtual Candidates find(const RecordBatch& batch) const = 0;

  /// Whether candidates have equal keys, and not only equal hashes of them.
  virtual bool comparesKeys() const { return true; }

  /// Numbers of rows. If it is empty, each position is its own row.
  const Buffer<std::uint32_t>& order() const { return order_; }

 protected:
  Buffer<std::uint32_t> order_;
};

}  // namespace iskra::exec
