#pragma once

#include "formats/csv/guess/sample.hpp"

/// Guesses about the rows at the top of a table.
namespace iskra::io::csv {

enum class Verdict { kHeader, kData, kUnclear };

/// What `first` is, by how its cells fit the columns of the rows below it.
Verdict judge(const SampleRow& first, SampleRows below);

/// The most usual number of cells.
std::size_t usualWidth(SampleRows rows);

/// How many rows at the top are titles, or name groups of columns.
std::size_t countTitles(SampleRows rows);

/// Whether `row` gives the units of the numeric columns below it.
bool givesUnits(const SampleRow& row, SampleRows below);

/// Whether each row starts with a name of its own, for which the header has no cell, as R writes.
bool hasRowNames(const SampleRow& header, SampleRows below, char delimiter);

}  // namespace iskra::io::csv
