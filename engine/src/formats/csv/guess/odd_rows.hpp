#pragma once

#include "formats/csv/survey.hpp"

namespace iskra::io::csv {

/// Judges the rows that are short, empty, or of several lines. Throws `Error` for one that may not
/// mean what it would be read as, and adds what becomes of the others to `notes`. `given` is
/// `kNull` for each column whose type the user left open.
void judgeOddRows(const Table& table, const Survey& survey, const std::vector<DataType>& given,
                  Names& notes);

}  // namespace iskra::io::csv
