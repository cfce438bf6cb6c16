#pragma once

#include "exec/join/key_bitmap.hpp"
#include "exec/relation.hpp"

namespace iskra::exec {

/// The values of one key on the small side of a join. A scan beneath the other side drops the rows
/// that have none of them. It lets some through if it holds hashes, as a Bloom filter does.
class KeyFilter {
 public:
  void add(const ColumnPtr& keys);
  /// Call this after the last `add`. Gives about how many of the values differ.
  std::size_t build();
  /// Takes out of `rows` those whose key it lacks.
  void narrow(const ColumnPtr& keys, Mask& rows) const;

 private:
  /// A word that a hashed filter has in place of `word`.
  std::uint64_t hashed(std::uint64_t word) const { return mixBits(word) >> hashShift_; }

  std::vector<ColumnPtr> added_;
  std::optional<KeyBitmap> bitmap_;
  /// 0 if it holds the words themselves.
  int hashShift_ = 0;
};

struct ColumnFilter {
  ColumnId column;
  std::shared_ptr<KeyFilter> keys;
};
using KeyFilters = std::vector<ColumnFilter>;

}  // namespace iskra::exec
