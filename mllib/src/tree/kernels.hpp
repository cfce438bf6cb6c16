#pragma once

#include "tree/grower.hpp"

/// The tree learner's loops over rows.
namespace iskra::ml {

/// For each of `rows` and each feature, adds 1 and `targets[row]` to the two words of the row's
/// bin.
void addCountsAndTargets(const BinnedRows& data, std::span<const RowIndex> rows,
                         const std::int64_t* targets, std::int64_t* histogram);

/// Moves the rows that go left to the front, keeping the order on each side, and returns how many
/// they are. `spare` has room for all of `rows`.
std::size_t partitionRows(const BinnedRows& data, const Split& split, std::span<RowIndex> rows,
                          RowIndex* spare);

}  // namespace iskra::ml
