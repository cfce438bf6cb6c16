#include <cmath>

#include "base/text/scalars.hpp"
#include "column/keys/sort_keys.hpp"
#include "expr/casts.hpp"
#include "frame/columns.hpp"
#include "iskra/column/column_builder.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra {
namespace {

using enum DataType::Kind;

/// In the order of a sort, where NaN comes last.
bool isLess(const ColumnData& a, std::size_t i, const ColumnData& b, std::size_t j) {
  if (a.is<Strings>()) return a.text(i) < b.text(j);
  if (!isFloating(a.type)) return a.whole(i) < b.whole(j);
  return !std::isnan(a.real(i)) && !(a.real(i) >= b.real(j));
}

/// One column's figures so far.
struct Tally {
  std::int64_t count = 0;
  std::int64_t nulls = 0;
  StatCounter numbers;
  /// The least and the greatest value, or null.
  ColumnPtr extremes;

  void merge(const Tally& later) {
    count += later.count;
    nulls += later.nulls;
    numbers.merge(later.numbers);
    if (later.extremes) widen(*later.extremes, 0, 1);
  }

  void widen(const ColumnData& column, std::size_t least, std::size_t greatest) {
    const bool lower = !extremes || isLess(column, least, *extremes, 0);
    const bool higher = !extremes || isLess(*extremes, 1, column, greatest);
    if (!lower && !higher) return;
    ColumnBuilder both(column.type);
    lower ? both.addFrom(column, least) : both.addFrom(*extremes, 0);
    higher ? both.addFrom(column, greatest) : both.addFrom(*extremes, 1);
    extremes = both.finish();
  }

  static auto fields(auto& self) {
    return std::tie(self.count, self.nulls, self.numbers, self.extremes);
  }
};

/// A quick way to tell that most texts are no number: of words, only "inf" and "nan" are.
bool mayBeNumber(std::string_view text) {
  if (text.size() < 2) return true;
  const auto [first, second] = std::pair(text[0] | 0x20, text[1] | 0x20);
  if (first >= 'a' && first <= 'z')
    return (first == 'i' && second == 'n') || (first == 'n' && second == 'a');
  const std::size_t space = text.find(' ');
  return space == 0 || space >= text.size() || text.back() <= ' ';
}

void addTexts(const ColumnData& column, Buffer<double>& numbers, Tally& tally) {
  // What holds for a text holds for every row with its code.
  const auto& [texts, codes] = column.strings();
  const bool coded = !codes.empty();
  Buffer<std::optional<std::optional<double>>> known(coded ? texts->size() : 1);
  std::array<std::size_t, 2> rows{};
  std::array<std::string_view, 2> range{column.text(0), column.text(0)};
  const Buffer<std::uint64_t> leading = detail::orderedWords(column);
  std::array<std::uint64_t, 2> words{leading[0], leading[0]};
  for (std::size_t row = 0; row < column.size; ++row) {
    auto& number = known[coded ? codes[row] : 0];
    if (!coded || !number) {
      const std::string_view text = column.text(row);
      // The first eight bytes settle most comparisons.
      const std::uint64_t word = leading[row];
      for (const std::size_t end : {0, 1}) {
        if (end == 0 ? word > words[0] || text >= range[0] : word < words[1] || text <= range[1])
          continue;
        std::tie(range.at(end), words.at(end), rows.at(end)) = std::tuple(text, word, row);
      }
      const auto parsed = mayBeNumber(text) ? io::parseNumber(io::trimSpaces(text)) : std::nullopt;
      number = parsed ? std::optional(parsed->value) : std::nullopt;
    }
    if (*number) numbers.emplace(**number);
  }
  tally.numbers.add(numbers);
  tally.widen(column, rows[0], rows[1]);
}

void addColumn(ColumnPtr column, Buffer<double>& numbers, Tally& tally) {
  const std::size_t rows = column->size;
  column = detail::withoutNulls(column);
  tally.count += static_cast<std::int64_t>(column->size);
  tally.nulls += static_cast<std::int64_t>(rows - column->size);
  numbers.clear();
  const DataType& type = column->type;
  if (column->size == 0 || isNested(type)) return;
  const auto widenBy = [&](const auto& values) {
    auto [least, greatest] = simd::minAndMax(values.span());
    // The search takes -0.0 for 0.0.
    for (auto* end : {&least, &greatest}) {
      if (isFloating(type) && *end == 0) *end = *std::ranges::find(values.span(), *end);
    }
    Buffer<decltype(least)> both;
    both.append(std::array{least, greatest});
    ColumnPtr range = makeColumn(type, std::move(both));
    tally.extremes ? tally.widen(*range, 0, 1) : void(tally.extremes = std::move(range));
  };
  switch (detail::domainOf(type)) {
    case detail::Domain::kText: return addTexts(*column, numbers, tally);
    case detail::Domain::kReal: widenBy(detail::Widened<double>(*column)); break;
    case detail::Domain::kWideDecimal: {
      const detail::Widened<Int128> values(*column);
      const auto [least, greatest] =
          std::minmax_element(values.data(), values.data() + column->size);
      tally.widen(*column, static_cast<std::size_t>(least - values.data()),
                  static_cast<std::size_t>(greatest - values.data()));
      break;
    }
    default: widenBy(detail::Widened<std::int64_t>(*column));
  }
  if (isNumeric(type) || type == kBoolean)
    tally.numbers.add(expr::tryCast(column, kDouble)->doubles());
}

}  // namespace

std::vector<ColumnSummary> DataFrame::summarize() const {
  const auto tallyPartition = [width = schema().size()](Stream<RecordBatch> all) {
    std::vector<Tally> tallies(width);
    Buffer<double> numbers;
    for (const RecordBatch& batch : all) {
      for (std::size_t i = 0; i < width; ++i) addColumn(batch.columns[i], numbers, tallies[i]);
    }
    return tallies;
  };
  const auto merge = [](std::vector<Tally>& tallies, const std::vector<Tally>& later) {
    for (std::size_t i = 0; i < tallies.size(); ++i) tallies[i].merge(later[i]);
  };
  std::vector<ColumnSummary> summaries;
  for (const Tally& tally : batches().reducePartitions("describe", tallyPartition, merge)) {
    const Field& field = schema()[summaries.size()];
    summaries.push_back(
        {.name = field.name,
         .type = field.type,
         .count = tally.count,
         .nulls = tally.nulls,
         .mean = tally.numbers.count() > 0 ? tally.numbers.mean() : Value(),
         .stddev = tally.numbers.count() > 1 ? tally.numbers.sampleStdev() : Value(),
         .min = tally.extremes ? tally.extremes->value(0) : Value(),
         .max = tally.extremes ? tally.extremes->value(1) : Value()});
  }
  return summaries;
}

DataFrame DataFrame::describe(const Names& names) const {
  std::vector<Column> chosen;
  for (const std::size_t index : detail::indicesOf(*this, names)) {
    const DataType& type = schema()[index].type;
    if (!names.empty() || isNumeric(type) || type == kString)
      chosen.push_back(detail::columnAt(*this, index));
  }
  std::vector<Row> rows{{"count"}, {"mean"}, {"stddev"}, {"min"}, {"max"}};
  Schema fields{{"summary", kString}};
  for (const ColumnSummary& column : select(chosen).summarize()) {
    fields.push_back({column.name, kString});
    auto row = rows.begin();
    for (const Value& figure :
         {Value(column.count), column.mean, column.stddev, column.min, column.max}) {
      row++->push_back(figure.isNull() ? figure : figure.toString());
    }
  }
  return createDataFrame(context().parallelize(rows, 1), fields);
}

}  // namespace iskra
