#pragma once

#include "iskra/column/column_data.hpp"

namespace iskra::detail {

class Grouper;

/// Finds a column's values among some constants. Any number of threads may use one.
class Lookup {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  /// Of equal constants the first counts. Null is a value like any other.
  explicit Lookup(const ColumnPtr& constants);
  /// Each of `values` must be of `type`.
  Lookup(const std::vector<Value>& values, const DataType& type);

  /// For each row, the position of its value among the constants, or `kAbsent`.
  Buffer<std::uint32_t> find(const ColumnPtr& column) const;

 private:
  std::shared_ptr<Grouper> distinct_;
  Buffer<std::uint32_t> positions_;
};

}  // namespace iskra::detail
