#pragma once

#include "iskra/detail/column/masks.hpp"

namespace iskra::expr {

/// Assembles a column from pieces of its own length, each of which gives some of the rows.
class Patchwork {
 public:
  /// Rows outside `wanted` get any value.
  Patchwork(DataType type, std::size_t rows, Mask wanted)
      : type_(std::move(type)), rows_(rows), open_(std::move(wanted)) {}

  /// The rows that no piece has given yet. They stay null.
  const Mask& open() const { return open_; }
  void cover(Mask rows, ColumnPtr piece);
  ColumnPtr finish() const;

 private:
  template <typename T>
  ColumnPtr finishNumbers(Mask validity) const;
  ColumnPtr finishTexts(Mask validity) const;
  ColumnPtr finishByCells() const;

  DataType type_;
  std::size_t rows_;
  Mask open_;
  std::vector<std::pair<Mask, ColumnPtr>> pieces_;
};

}  // namespace iskra::expr
