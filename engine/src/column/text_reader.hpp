#pragma once

#include "iskra/column/column_data.hpp"

namespace iskra::detail {

/// `ColumnData::text` for a hot loop, which can keep a copy of this in registers.
class TextReader {
 public:
  explicit TextReader(const ColumnData& column) : TextReader(column.strings()) {}

  std::string_view operator[](std::size_t row) const {
    const std::size_t index = codes_ != nullptr ? codes_[row] : row;
    return {chars_ + offsets_[index], offsets_[index + 1] - offsets_[index]};
  }
  /// How far memory can be read.
  const char* limit() const { return limit_; }

 private:
  explicit TextReader(const Strings& strings)
      : chars_(strings.texts->all().data()),
        limit_(strings.texts->limit()),
        offsets_(strings.texts->offsets().data()),
        codes_(strings.codes.empty() ? nullptr : strings.codes.data()) {}

  const char* chars_;
  const char* limit_;
  const std::size_t* offsets_;
  const std::uint32_t* codes_;
};

}  // namespace iskra::detail
