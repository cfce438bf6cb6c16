#pragma once

#include "iskra/frame/data_frame.hpp"
#include "plan/builders.hpp"

/// What the files of `DataFrame`'s methods share.
namespace iskra::detail {

inline expr::Exprs exprsOf(const std::vector<Column>& columns) {
  expr::Exprs exprs(columns.size());
  std::ranges::transform(columns, exprs.begin(), &Column::expr);
  return exprs;
}

/// The column at a position, whatever other columns are named.
inline Column columnAt(const DataFrame& data, std::size_t index) {
  return Column(data.table().columns[index].value);
}

/// The named columns' positions, or all if there are no names.
inline std::vector<std::size_t> indicesOf(const DataFrame& data, const Names& names) {
  std::vector<std::size_t> indices(names.empty() ? data.table().columns.size() : names.size());
  for (std::size_t i = 0; i < indices.size(); ++i)
    indices[i] = names.empty() ? i : data.table().indexOf(names[i]);
  return indices;
}

}  // namespace iskra::detail
