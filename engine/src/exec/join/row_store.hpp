#pragma once

#include "exec/packed_rows.hpp"
#include "exec/relation.hpp"

namespace iskra::exec {

/// Rows that can be fetched by number. They are columns in memory while they fit, and packed rows
/// in the store past that, which are slower and give the same values.
class RowStore {
 public:
  RowStore(std::vector<DataType> types, Store& store);

  void add(const RecordBatch& batch);
  /// Call this after the last `add`.
  void seal();

  /// Of the values, wherever they are.
  std::size_t bytes() const { return bytes_; }
  std::size_t bytesInMemory() const { return pages_.empty() ? bytes_ : 0; }

  std::vector<ColumnPtr> fetch(RowNumbers rows) const;

 private:
  struct Page {
    Block block;
    /// Of each row, and then the end.
    Buffer<std::size_t> offsets;
  };

  void addPage(const RecordBatch& batch);

  detail::RowFormat format_;
  Store& store_;
  std::size_t bytes_ = 0;
  std::vector<RecordBatch> batches_;
  std::deque<Page> pages_;
  /// Of each page, and then the total.
  std::vector<std::size_t> firstRows_{0};
};

}  // namespace iskra::exec
