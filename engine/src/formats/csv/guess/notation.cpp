#include "formats/csv/guess/notation.hpp"

#include <ranges>

namespace iskra::io::csv {
namespace {

/// The first cell of some kind in any column.
struct Evidence {
  void add(const std::optional<Example>& other, std::size_t index) {
    if (other && (!cell || *other < *cell)) std::tie(cell, column) = std::pair(other, index);
  }
  explicit operator bool() const { return cell.has_value(); }

  std::optional<Example> cell;
  std::size_t column = 0;
};

/// What the delimiter suggests for "1,234" or "1.234", if it and the cell agree. Where semicolons
/// separate cells, commas are usually decimal.
std::optional<char> usualMark(char delimiter, bool someHaveComma, bool someHavePoint) {
  if (delimiter == ';') return someHavePoint ? std::nullopt : std::optional(',');
  return delimiter == ',' || !someHaveComma ? std::optional('.') : std::nullopt;
}

/// The first and last year, if years of two digits are of the hundred from `firstYear` on.
std::pair<int, int> spanOf(const Years& years, int firstYear) {
  std::pair span(years.least, years.greatest);
  for (int year = firstYear; year < firstYear + 100; ++year) {
    if (years.hasShort(year % 100))
      span = {std::min(span.first, year), std::max(span.second, year)};
  }
  return span;
}

/// The reading with the shortest span and, of those, the nearest to 2000, or else the earlier.
int guessFirstYear(const Years& years) {
  constexpr int kCentre = 2000;
  const auto cost = [&](int firstYear) {
    const auto [first, last] = spanOf(years, firstYear);
    return std::pair(last - first, std::abs(first + last - 2 * kCentre));
  };
  return std::ranges::min(std::views::iota(kCentre - 200, kCentre + 100), {}, cost);
}

/// How an earlier table wrote the dates of this column, if there is one.
std::optional<CsvNotation::Dates> knownDates(const CsvOptions& options, std::string_view column) {
  if (!options.notation) return std::nullopt;
  for (const auto& [name, dates] : options.notation->dates) {
    if (sameName(name, column)) return dates;
  }
  return CsvNotation::Dates();
}

}  // namespace

std::string locate(const Table& table, const Example& example, std::size_t column) {
  return fmt::format("{}, column {}", table.locate(example.file, example.line),
                     inQuotes(table.names[column]));
}

std::optional<char> guessDecimalMark(const Table& table, const std::vector<Profile>& profiles,
                                     const std::vector<std::size_t>& numeric, Names& notes) {
  const CsvOptions& options = table.options;
  if (options.decimal || numeric.empty()) return options.decimal;
  Evidence point;
  Evidence comma;
  Evidence ambiguous;
  std::string ambiguousTexts;
  const auto addMarks = [&](std::size_t column) {
    point.add(profiles[column].decimals.onlyFirst, column);
    comma.add(profiles[column].decimals.onlySecond, column);
  };
  for (const std::size_t column : numeric) {
    addMarks(column);
    const std::optional<Example>& own = profiles[column].decimals.ambiguous;
    ambiguous.add(own, column);
    if (own) ambiguousTexts += own->text;
  }
  // Columns that are read as text still show how the file writes numbers.
  const bool isOpen = !point && !comma && ambiguous;
  for (std::size_t column = 0; isOpen && column < profiles.size(); ++column) {
    if (profiles[column].isAll(profiles[column].numbers())) addMarks(column);
  }
  const auto ask = [&](const Evidence& at, const std::string& why) {
    fail("{}: {} {}; set {} to '.' or ','", locate(table, *at.cell, at.column),
         inQuotes(at.cell->text), why, options.optionNames.decimal);
  };
  const auto describe = [&](const Evidence& other) {
    return fmt::format("{} on line {}, column {}", inQuotes(other.cell->text), other.cell->line,
                       inQuotes(table.names[other.column]));
  };
  if (point && comma)
    ask(comma, fmt::format("needs a decimal comma, but {} needs a point", describe(point)));

  const std::optional<char> shown = point ? '.' : comma ? std::optional(',') : std::nullopt;
  const std::optional<char> known = options.notation ? options.notation->decimal : std::nullopt;
  if (ambiguous && shown && known && shown != known) {
    ask(ambiguous,
        fmt::format(
            "could mean two numbers: the decimal mark was '{}' in training, but is '{}' in {}",
            *known, *shown, describe(point ? point : comma)));
  }
  if (shown) return shown;
  const char delimiter = table.dialects[ambiguous ? ambiguous.cell->file : 0].syntax.delimiter;
  const bool someHaveComma = ambiguousTexts.find(',') != std::string::npos;
  if (known == '.' && delimiter == ';' && someHaveComma) {
    ask(ambiguous,
        "could mean two numbers: the decimal mark was '.' in training, but is usually ',' between "
        "semicolons");
  }
  if (known) return known;
  if (!ambiguous) return delimiter == ',' ? std::optional('.') : std::nullopt;
  const auto usual =
      usualMark(delimiter, someHaveComma, ambiguousTexts.find('.') != std::string::npos);
  if (!usual) ask(ambiguous, "has a mark that could be a decimal one or set thousands apart");
  if (someHaveComma) {
    notes.push_back(fmt::format(
        "{}: took {} as {}, as files with this delimiter mean it; set {} if that is wrong",
        locate(table, *ambiguous.cell, ambiguous.column), inQuotes(ambiguous.cell->text),
        parseNumber(ambiguous.cell->text, *usual, true).value_or(Number()).value,
        options.optionNames.decimal));
  }
  return usual;
}

DateGuess guessDates(const Table& table, const Profile& profile, std::size_t column) {
  const CsvOptions& options = table.options;
  const std::optional<CsvNotation::Dates> known = knownDates(options, table.names[column]);
  DateGuess guess{known.value_or(CsvNotation::Dates())};

  const auto& [monthFirst, dayFirst, ambiguous] = profile.dayOrders;
  const std::optional<bool> shown = dayFirst     ? true
                                    : monthFirst ? std::optional(false)
                                                 : std::nullopt;
  const auto ask = [&](const Example& cell, const std::string& why) {
    guess.problem = fmt::format("{}: {}; use {} or {}", locate(table, cell, column), why,
                                options.optionNames.dayFirst, options.optionNames.monthFirst);
  };
  if (options.dayFirst) {
    guess.dates.dayFirst = options.dayFirst;
  } else if (monthFirst && dayFirst) {
    guess.problem = fmt::format(
        "{}: {} has the day first, but {} on line {} has the month first; write the dates one way",
        locate(table, *dayFirst, column), inQuotes(dayFirst->text), inQuotes(monthFirst->text),
        monthFirst->line);
  } else if (ambiguous && !shown && !guess.dates.dayFirst) {
    ask(*ambiguous, "day and month cannot be told apart in " + inQuotes(ambiguous->text));
  } else if (ambiguous && shown && guess.dates.dayFirst.value_or(*shown) != *shown) {
    ask(*ambiguous,
        fmt::format("{} could mean two days: in training the {} came first, but not in {}",
                    inQuotes(ambiguous->text), *shown ? "month" : "day",
                    inQuotes((*shown ? dayFirst : monthFirst)->text)));
  } else if (shown) {
    guess.dates.dayFirst = shown;
    guess.remarks.emplace_back(*shown ? "read dates with the day first"
                                      : "read dates with the month first");
  }

  if (profile.counts[Profile::kMoment] == 0) return guess;
  const bool hasShortYears = profile.years.shortOnes != Years().shortOnes;
  if (!known && hasShortYears) guess.dates.firstYear = guessFirstYear(profile.years);
  const auto [first, last] = spanOf(profile.years, guess.dates.firstYear);
  if (hasShortYears)
    guess.remarks.push_back(fmt::format("read years of two digits as from {} to {}", first, last));
  // Later tables may go beyond this one's years on either side.
  if (!known && (!hasShortYears || last - first < 100))
    guess.dates.firstYear = std::max(last - 99, (first + last - 99) / 2);
  return guess;
}

}  // namespace iskra::io::csv
