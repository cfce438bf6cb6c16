#pragma once

#include "iskra/column/column_data.hpp"

namespace iskra {

/// Makes a column a value at a time. Each `add` must suit its type.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(DataType type);

  std::size_t size() const { return size_; }

  /// Also for booleans, dates, times and intervals.
  void addInteger(std::int64_t value) {
    integers_.emplace(value);
    ++size_;
  }
  void addDouble(double value) {
    doubles_.emplace(value);
    ++size_;
  }
  void addUnscaled(Int128 decimal) {
    decimals_.emplace(decimal);
    ++size_;
  }
  void addText(std::string_view value) {
    texts_.add(value);
    ++size_;
  }

  /// Vectors are added a slot at a time, in order, and then ended.
  void addSlot(std::size_t slot, double value) {
    vectors_.indices.emplace(static_cast<int>(slot));
    vectors_.values.emplace(value);
  }
  /// Throws `Error` if `width` differs from that of earlier vectors.
  void endVector(std::size_t width);

  /// A list's elements go to child 0, and a struct's fields each to their own. Then it is ended.
  ColumnBuilder& child(std::size_t index) { return children_[index]; }
  void endNested();

  void addNull();
  /// Throws `Error` if `value` is of another type, or does not fit.
  void add(const Value& value);
  void addFrom(const ColumnData& source, std::size_t row);
  void addFrom(const ColumnData& source, RowNumbers rows);

  /// Leaves the builder empty. Throws `Error` for an integer that is too large for the type.
  ColumnPtr finish();

 private:
  void addNested(const Value& value);
  ColumnPtr finishVectors(Mask validity);

  DataType type_;
  std::size_t size_ = 0;
  Buffer<std::size_t> nullRows_;
  // Those that the type needs.
  Buffer<std::int64_t> integers_;
  Buffer<double> doubles_;
  Buffer<Int128> decimals_;
  Texts texts_;
  VectorRows vectors_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace iskra
