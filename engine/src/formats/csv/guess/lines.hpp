#pragma once

#include "formats/csv/table.hpp"

/// Guesses about single lines. They go by what the first rows showed, in the `Dialect`.
namespace iskra::io::csv {

/// Whether a line with this first cell is a Markdown fence, or starts as a comment does.
bool isFence(std::string_view raw);
bool startsLikeAComment(std::string_view raw);

/// Whether a line's raw cells are a fence, or start with '#' and do not fit the table.
bool isComment(std::span<const std::string_view> cells, const Dialect& dialect,
               std::span<const std::string> nullValues);

/// The note that says which comments were skipped. Their line is absolute.
std::string noteOnComments(LineCount comments, const CsvOptionNames& option);

/// For a row with line breaks inside quotes: whether each of its lines would fit the table as a row
/// of its own, so that the quotes may be stray ones that paired up.
bool mayBeSeveralRows(std::string_view row, const Dialect& dialect,
                      std::span<const std::string> nullValues);

}  // namespace iskra::io::csv
