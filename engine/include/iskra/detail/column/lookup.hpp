#pragma once

#include "iskra/frame/column.hpp"

namespace iskra::detail {

class Grouper;

/// Finds a column's values among some constants.
class Lookup {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  /// Each of `values` must convert to `type`. Of equal ones the first counts.
  Lookup(const std::vector<Value>& values, DataType type);

  /// For each row, the position of its value among the constants, or `kAbsent`.
  Buffer<std::uint32_t> find(const ColumnPtr& column) const;

 private:
  std::shared_ptr<Grouper> distinct_;
  Buffer<std::uint32_t> positions_;
};

}  // namespace iskra::detail
