#pragma once

#include "iskra/column/column_data.hpp"

/// Each cell as bytes of its own, which is how nested values and wide decimals travel in rows.
namespace iskra::detail {

ColumnPtr encodeCells(const ColumnData& column);
ColumnPtr decodeCells(const Texts& encoded, const DataType& type);

}  // namespace iskra::detail
