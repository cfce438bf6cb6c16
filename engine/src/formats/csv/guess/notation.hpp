#pragma once

#include "formats/csv/profile.hpp"
#include "formats/csv/table.hpp"

/// Guesses about how a table writes its numbers and dates.
namespace iskra::io::csv {

/// "FILE, line N, column 'NAME'".
std::string locate(const Table& table, const Example& example, std::size_t column);

/// The table's one decimal mark, or nothing if no cell depends on it and nothing shows it.
/// `numeric` are the columns that will be read as numbers. Throws `Error` if the user has to say.
std::optional<char> guessDecimalMark(const Table& table, const std::vector<Profile>& profiles,
                                     const std::vector<std::size_t>& numeric, Names& notes);

/// How to read one column's dates, or why that cannot be told.
struct DateGuess {
  CsvNotation::Dates dates;
  /// Empty if all is clear.
  std::string problem{};
  Names remarks{};
};
DateGuess guessDates(const Table& table, const Profile& profile, std::size_t column);

}  // namespace iskra::io::csv
