#include "formats/csv/cells.hpp"
#include "base/text/scalars.hpp"
#include "column/decimals.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra::detail {
namespace {

using enum DataType::Kind;
using io::csv::Cell;
using io::csv::Cells;
using io::csv::ColumnReading;
using io::csv::isOneOf;

/// A column of fixed width, while it is read. It has the one buffer that its type needs.
struct Values {
  std::size_t size = 0;
  Buffer<std::int64_t> integers{};
  Buffer<double> doubles{};
  Buffer<Int128> decimals{};
  Mask validity{};

  void setNull(std::size_t row) { detail::setNull(validity, size, row); }
};

/// Exactly, so not by way of a double.
std::optional<Int128> decimalOf(std::string_view text, const ColumnReading& how) {
  if (const auto plain = how.decimal == '.' ? parseDecimal(text, how.type) : std::nullopt)
    return plain;
  const auto number = io::parseNumber(text, how.decimal, true);
  if (!number || !std::isfinite(number->value)) return std::nullopt;
  std::string digits = number->value < 0 ? "-" : "";
  const std::size_t exponent = std::min(text.find_first_of("eE"), text.size());
  for (const char letter : text.substr(0, exponent)) {
    if (letter == how.decimal || (letter >= '0' && letter <= '9'))
      digits += letter == how.decimal ? '.' : letter;
  }
  return parseDecimal(digits.append(number->isPercent ? "e-2" : text.substr(exponent)), how.type);
}

io::csv::Fault wrongType(std::size_t row, std::string_view text, const DataType& type) {
  return {static_cast<std::int64_t>(row), std::nullopt,
          fmt::format("{} is not of type {}; correct it", inQuotes(text), typeName(type)),
          io::csv::Fault::Remedy::kType};
}

/// Tables that went through floating point write whole numbers as "3.0".
std::optional<std::int64_t> wholeOf(double value) {
  const bool isWhole = std::abs(value) < 0x1p53 && value == std::trunc(value);
  return isWhole ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
}

/// The fast path for booleans, dates and times.
bool convertPlain(std::string_view text, const ColumnReading& how, std::size_t row,
                  Values& column) {
  if (how.type == kBoolean) {
    const auto value = io::parseBoolean(text);
    if (value) column.integers[row] = std::int64_t{*value};
    return value.has_value();
  }
  const auto moment =
      isNumeric(how.type) ? std::nullopt : io::parseFixedMoment(text, how.dates.dayFirst);
  if (moment) column.integers[row] = how.type == kDate ? moment->days : moment->micros;
  return moment.has_value();
}

/// For the cells that no fast path took. False if the text is not of the column's type.
bool convertText(std::string_view text, const ColumnReading& how, std::size_t row, Values& column) {
  if (how.type == kBoolean) {
    const auto value =
        text == "0" || text == "1" ? std::optional(text == "1") : io::parseBoolean(text);
    column.integers[row] = value == true ? 1 : 0;
    return value.has_value();
  }
  if (!isNumeric(how.type)) {
    const auto moment =
        io::parseMoment(text, how.dates.dayFirst.value_or(false), how.dates.firstYear);
    if (moment) column.integers[row] = how.type == kDate ? moment->days : moment->micros;
    return moment.has_value();
  }
  if (how.type == kDecimal) {
    const auto value = decimalOf(text, how);
    column.decimals[row] = value.value_or(0);
    return value.has_value();
  }
  const auto number = io::parseNumber(text, how.decimal, true);
  if (!number) return false;
  if (isFloating(how.type)) {
    column.doubles[row] = number->value;
    return true;
  }
  const auto whole = number->integer ? number->integer : wholeOf(number->value);
  column.integers[row] = whole.value_or(0);
  if (std::isnan(number->value)) column.setNull(row);
  return whole || std::isnan(number->value);
}

/// Finishes what `readDecimals` has left of `column`.
void convertRest(const io::csv::Decimals& read, const ColumnReading& how, Values& column) {
  constexpr unsigned kDone = io::csv::kWhole | io::csv::kFraction;
  if ((read.found & ~kDone) == 0) return;
  const Cells cells = read.cells;
  const std::uint8_t* const shapes = read.shapes.data();
  const bool hasNullTexts = !how.nulls.empty();
  std::string unescaped;
  // The last text that meant null.
  std::string marker;
  for (std::size_t row = 0; row < cells.size; ++row) {
    if ((shapes[row] & kDone) != 0) continue;
    if (shapes[row] == io::csv::kEmpty) {
      column.setNull(row);
      continue;
    }
    const std::string_view bare = cells.bare(row);
    if ((!marker.empty() && sameText(bare, marker)) || (hasNullTexts && isOneOf(bare, how.nulls))) {
      column.setNull(row);
      continue;
    }
    if (convertPlain(bare, how, row, column)) continue;
    const std::string_view text =
        io::trimSpaces(Cell(cells.raw(row), unescaped, cells.quoting).text);
    const bool isGivenNull = isOneOf(text, how.nulls);
    if (!isGivenNull && convertText(text, how, row, column)) continue;
    if (!text.empty() && !isGivenNull && !io::isMissingMarker(text)) {
      throw wrongType(row, text, how.type);
    }
    marker = text;
    column.setNull(row);
  }
}

/// A number that means null does so in any spelling: "-999.0" as well as "-999".
void dropNullNumbers(const ColumnReading& how, Values& column) {
  for (const std::string& text : how.nulls) {
    auto number = io::parseNumber(text, how.decimal);
    if (!number) number = io::parseNumber(text);
    if (!number) continue;
    const auto exact = how.type == kDecimal ? decimalOf(text, how) : std::nullopt;
    const auto whole = number->integer ? number->integer : wholeOf(number->value);
    for (std::size_t row = 0; row < column.size; ++row) {
      if (isFloating(how.type)   ? column.doubles[row] == number->value
          : how.type == kDecimal ? column.decimals[row] == exact
                                 : column.integers[row] == whole)
        column.setNull(row);
    }
  }
}

/// Gives up, returning false, once too many of the cells are different for a dictionary to pay.
bool findDistinct(const Cells cells, Buffer<std::uint32_t>& codes,
                  Buffer<std::uint32_t>& firstRows) {
  constexpr std::size_t kTrialRows = 256;
  constexpr std::size_t kLongText = 100;
  KeyIndex index;
  index.clear(kTrialRows);
  Buffer<std::string_view> distinct;
  codes.resize(cells.size);
  // Some hashes at a time, since each takes long.
  std::array<std::uint64_t, 32> hashes{};
  for (std::uint32_t row = 0; row < cells.size; ++row) {
    for (std::size_t i = 0;
         row % hashes.size() == 0 && i < std::min(hashes.size(), cells.size - row); ++i)
      hashes[i] = hashText(cells.raw(row + i));
    const std::string_view raw = cells.raw(row);
    const std::uint64_t hash = hashes[row % hashes.size()];
    codes[row] =
        index.view().find(hash, [&](std::uint32_t code) { return sameText(distinct[code], raw); });
    if (codes[row] != KeyIndex::kAbsent) continue;
    // Long texts that have never come again are prose.
    if (distinct.size() == row && row + 1 >= hashes.size() && raw.size() > kLongText) return false;
    if (distinct.size() > std::min(cells.size / 2, kTrialRows * 3 / 4 + row / 8)) return false;
    codes[row] = index.add(hash);
    distinct.emplace(raw);
    firstRows.emplace(row);
  }
  return true;
}

ColumnPtr convertStrings(const Cells cells, const ColumnReading& how) {
  Strings column;
  Mask validity;
  Buffer<std::uint32_t> firstRows;
  const bool coded = findDistinct(cells, column.codes, firstRows);
  if (!coded) column.codes = {};
  const std::size_t count = coded ? firstRows.size() : cells.size;
  const auto rawAt = [&](std::size_t i) { return cells.raw(coded ? firstRows[i] : i); };

  std::size_t bytes = Texts::kSlack;
  for (std::size_t i = 0; i < count; ++i) bytes += rawAt(i).size();
  Texts texts;
  texts.reserve(count, bytes);
  Buffer<bool> isNull(count, false);
  bool anyNull = false;
  const bool keepsPadding = how.keepsPadding;
  const bool hasNullTexts = !how.nulls.empty();
  std::string unescaped;
  for (std::size_t i = 0; i < count; ++i) {
    Cell cell(rawAt(i), unescaped, cells.quoting, cells.mayHaveInnerQuotes);
    if (keepsPadding && !cell.quoted) cell.text = rawAt(i);
    if (cell.text.empty() ? !cell.quoted || !how.keepsQuotedEmpty
                          : hasNullTexts && !cell.quoted && isOneOf(cell.text, how.nulls)) {
      anyNull = isNull[i] = true;
      texts.add({});
    } else {
      texts.add(cell.text,
                cell.text.end() + (cell.text.data() == unescaped.data() ? 0 : Texts::kSlack));
    }
  }
  for (std::size_t row = 0; anyNull && row < cells.size; ++row) {
    if (isNull[coded ? column.codes[row] : row]) setNull(validity, cells.size, row);
  }
  column.texts = std::make_shared<const Texts>(std::move(texts));
  return share({how.type, cells.size, std::move(column), std::move(validity)});
}

bool isText(const DataType& type) { return domainOf(type) == Domain::kText; }
/// `readDecimals` takes its cells first.
bool isBinaryNumber(const DataType& type) { return isIntegral(type) || isFloating(type); }

ColumnPtr finish(Values column, const DataType& type) {
  if (type == kDecimal)
    return makeColumn(type, std::move(column.decimals), std::move(column.validity));
  if (isFloating(type))
    return makeColumn(type, std::move(column.doubles), std::move(column.validity));
  if (const auto row = firstOutOfRange(type, column.integers, column.validity))
    throw wrongType(*row, std::to_string(column.integers[*row]), type);
  return makeColumn(type, std::move(column.integers), std::move(column.validity));
}

}  // namespace

std::vector<ColumnPtr> convertCells(std::span<const CellsToConvert> columns) {
  std::vector<Values> fixed(columns.size());
  std::vector<io::csv::Decimals> numbers;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [cells, how] = columns[i];
    if (isText(how.type)) continue;
    Values& column = fixed[i] = {cells.size};
    isFloating(how.type)   ? column.doubles.resize(cells.size)
    : how.type == kDecimal ? column.decimals.resize(cells.size)
                           : column.integers.resize(cells.size);
    if (isBinaryNumber(how.type))
      numbers.push_back({cells, how.decimal, column.integers.data(), column.doubles.data()});
  }
  readDecimals(numbers);
  std::vector<ColumnPtr> converted;
  std::optional<io::csv::Fault> first;
  auto nextNumbers = numbers.begin();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [cells, how] = columns[i];
    try {
      if (isText(how.type)) {
        converted.push_back(convertStrings(cells, how));
        continue;
      }
      const io::csv::Decimals read =
          isBinaryNumber(how.type) ? std::move(*nextNumbers++)
                                   : io::csv::Decimals{.cells = cells,
                                                       .point = '.',
                                                       .shapes = {cells.size, io::csv::kOther},
                                                       .found = io::csv::kOther};
      convertRest(read, how, fixed[i]);
      if (isNumeric(how.type)) dropNullNumbers(how, fixed[i]);
      converted.push_back(finish(std::move(fixed[i]), how.type));
    } catch (const io::csv::Fault& fault) {
      if (!first || fault.line < first->line) first = {fault.line, i, fault.what, fault.remedy};
    }
  }
  if (first) throw std::move(*first);
  return converted;
}

}  // namespace iskra::detail
