#pragma once

#include "iskra/mllib/linalg/instances.hpp"

namespace iskra::ml {

/// Gathers rows into blocks. Where a block ends depends on its rows alone, and so do its sums.
class BlockBuilder {
 public:
  BlockBuilder(int features, bool forceDense);

  /// `features` must have the right size. The block's first row decides whether it is sparse.
  void add(std::int64_t position, double label, double weight, const Vector& features);

  bool empty() const { return block_.rows == 0; }
  bool full() const { return block_.rows == capacity_ || block_.indices.size() >= kSparseValues; }

  /// Pads the block and lends it out. Call `clear` before the next `add`.
  Batch<InstanceBlock> finish();
  void clear() {
    block_.rows = 0;
    block_.indices.clear();
  }

 private:
  static constexpr std::size_t kSparseValues = 16384;

  void start(std::int64_t position, bool sparse);

  std::size_t features_;
  bool forceDense_;
  std::size_t capacity_ = 1;
  InstanceBlock block_;
};

}  // namespace iskra::ml
