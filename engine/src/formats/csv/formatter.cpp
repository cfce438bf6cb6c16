#include "formats/csv/formatter.hpp"

#include "base/text/scalars.hpp"
#include "column/text_reader.hpp"
#include "iskra/detail/base/vectorized.hpp"

namespace iskra::detail {
namespace {

/// A reader would trim it, or take it for null.
bool looksEmptyOrPadded(std::string_view text) {
  return text.empty() || (io::mayHaveSpaces(text) && io::trimSpaces(text).size() != text.size());
}

void appendQuoted(std::string_view text, Texts& out) {
  out.append(2 * text.size() + 2, [&](char* room) {
    *room++ = '"';
    for (const char next : text) {
      *room++ = next;
      if (next == '"') *room++ = '"';
    }
    *room++ = '"';
    return room;
  });
}

}  // namespace

bool CsvFormatter::hasSpecialCharacter(std::string_view text) const {
  const auto addMatches = [all = text.data(), marks = special_](std::uint8_t found, std::size_t i) {
    for (const char mark : marks) found |= static_cast<std::uint8_t>(all[i] == mark);
    return found;
  };
  return simd::fold(text.size(), std::uint8_t{0}, addMatches) != 0;
}

ColumnPtr CsvFormatter::cellsOf(const ColumnPtr& column) const {
  ColumnPtr texts = toTexts(column, TextStyle::kShow);
  const bool mayNeedQuotes = !(isNumeric(column->type) || column->type == DataType::kBoolean) ||
                             options_.delimiter == '.' || options_.delimiter == '-';
  const bool hasSpecial = mayNeedQuotes && hasSpecialCharacter(texts->strings().texts->all());
  const auto needsQuotes = [&](std::string_view text) {
    return mayNeedQuotes && (looksEmptyOrPadded(text) || text == options_.nullValue ||
                             (hasSpecial && hasSpecialCharacter(text)));
  };
  bool isAsItIs = !hasSpecial && (!texts->hasNulls() || options_.nullValue.empty());
  for (std::size_t row = 0; mayNeedQuotes && isAsItIs && row < texts->size; ++row)
    isAsItIs = texts->isNull(row) || !needsQuotes(texts->text(row));
  if (isAsItIs) return texts;
  Texts cells;
  cells.reserve(texts->size, texts->strings().texts->bytes());
  for (std::size_t row = 0; row < texts->size; ++row, cells.end()) {
    const std::string_view text = texts->text(row);
    texts->isNull(row)  ? cells.append(options_.nullValue)
    : needsQuotes(text) ? appendQuoted(text, cells)
                        : cells.append(text, texts->strings().texts->limit());
  }
  return textColumn(std::move(cells));
}

Bytes CsvFormatter::header(const Names& names) const {
  if (!options_.header) return {};
  RecordBatch row{1};
  for (const std::string& name : names)
    row.columns.push_back(constantColumn(name, DataType::kString, 1));
  return rows(row);
}

Bytes CsvFormatter::rows(const RecordBatch& batch) const {
  std::vector<ColumnPtr> columns(batch.columns.size());
  std::ranges::transform(batch.columns, columns.begin(),
                         [&](const ColumnPtr& column) { return cellsOf(column); });
  std::size_t most = (columns.size() + 2) * batch.rows + Texts::kSlack;
  std::vector<TextReader> readers;
  for (const ColumnPtr& column : columns) {
    readers.emplace_back(*column);
    most += valueBytes(*column);
  }
  Bytes text(most);
  auto* out = reinterpret_cast<char*>(text.data());
  const char delimiter = options_.delimiter;
  for (std::size_t row = 0; row < batch.rows && !columns.empty(); ++row) {
    char* const start = out;
    for (const TextReader& cells : readers) {
      out = Texts::copy(cells[row], cells.limit(), out);
      *out++ = delimiter;
    }
    // A row of bare delimiters would be skipped as blank.
    if (std::cmp_equal(out - start, columns.size()))
      out = std::fill_n(std::fill_n(start, 2, '"'), columns.size(), delimiter);
    out[-1] = '\n';
  }
  text.truncate(static_cast<std::size_t>(out - reinterpret_cast<char*>(text.data())));
  return text;
}

}  // namespace iskra::detail
