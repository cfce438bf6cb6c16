#pragma once

#include "formats/csv/survey.hpp"

/// Guesses about a file's last row.
namespace iskra::io::csv {

/// The offset of the last row of the reader's chunk, if it has a label and numbers that could be
/// the sums of their columns. Quick, since it is asked of every chunk.
std::optional<std::uint64_t> findPossibleTotal(const RowReader& reader, const Dialect& dialect);

/// Collective: adds up the columns of the files whose last row may be a total, and ends a file
/// before that row if it is one. Returns whether any file now ends sooner.
bool dropTotals(const Context& context, Table& table, const Survey& survey, Names& notes,
                Names& warnings);

}  // namespace iskra::io::csv
