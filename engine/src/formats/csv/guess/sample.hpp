#pragma once

#include "formats/csv/guess/cell_kind.hpp"
#include "formats/csv/table.hpp"

namespace iskra::io::csv {

/// Besides the comma.
inline constexpr std::string_view kOtherDelimiters = "|;\t";

/// The start of a line.
struct Position {
  std::uint64_t offset = 0;
  std::int64_t line = 1;
};

struct SampleRow {
  /// Without padding or quotes.
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  std::string firstRaw;
  Position start;
  Position end{};

  std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(kinds, CellKind::kEmpty));
  }
  bool hasTyped() const { return std::ranges::any_of(kinds, isTyped); }
  /// Empty past the row's end.
  CellKind kind(std::size_t column) const {
    return column < kinds.size() ? kinds[column] : CellKind::kEmpty;
  }
};
using SampleRows = std::span<const SampleRow>;

/// The first rows of a file that are not blank, as one syntax cuts them.
struct Sample {
  Sample(const Table& table, const InputFile& file, Position start, Syntax syntax);

  Syntax syntax;
  std::vector<SampleRow> rows;
  /// Fences, and lines that start as comments do.
  std::vector<SampleRow> marked;
  std::optional<Fault> fault;
  bool mayEscapeQuotes = false;
  /// Those of `kOtherDelimiters` that are worth a try.
  std::string others;
};

/// How many cells of each kind one column of some rows has.
class ColumnKinds {
 public:
  ColumnKinds(SampleRows rows, std::size_t column);

  int operator[](CellKind kind) const { return counts_.at(static_cast<std::size_t>(kind)); }
  int numbers() const { return (*this)[CellKind::kNumber] + (*this)[CellKind::kYear]; }
  int typed() const { return numbers() + (*this)[CellKind::kDate] + (*this)[CellKind::kBoolean]; }
  /// It holds numbers, dates or booleans, but for a unit, a total or a slip.
  bool isTyped() const {
    const int texts = (*this)[CellKind::kText];
    return typed() > 0 && (texts <= std::min(2, typed()) || 10 * texts <= typed());
  }

 private:
  std::array<int, static_cast<std::size_t>(CellKind::kBoolean) + 1> counts_{};
};

}  // namespace iskra::io::csv
