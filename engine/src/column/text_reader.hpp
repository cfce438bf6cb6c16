#pragma once

#include "iskra/frame/column_data.hpp"

namespace iskra::detail {

/// `ColumnData::text` for a hot loop, which can keep a copy of this in registers.
class TextReader {
 public:
  explicit TextReader(const ColumnData& column)
      : chars_(column.texts->all().data()),
        limit_(column.texts->limit()),
        ends_(column.texts->ends().data()),
        codes_(column.codes.empty() ? nullptr : column.codes.data()) {}

  std::string_view operator[](std::size_t row) const {
    const std::size_t index = codes_ != nullptr ? codes_[row] : row;
    const std::size_t start = index > 0 ? ends_[index - 1] : 0;
    return {chars_ + start, ends_[index] - start};
  }

  /// How far memory can be read.
  const char* limit() const { return limit_; }

 private:
  const char* chars_;
  const char* limit_;
  const std::size_t* ends_;
  const std::uint32_t* codes_;
};

}  // namespace iskra::detail
