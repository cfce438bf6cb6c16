#include "base/text/scalars.hpp"
#include "frame/kernels.hpp"
#include "frame/plans.hpp"
#include "frame/sort_keys.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra {
namespace {

using enum DataType;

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
    const bool lower = !extremes || detail::compareCells(column, least, *extremes, 0) < 0;
    const bool higher = !extremes || detail::compareCells(column, greatest, *extremes, 1) > 0;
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
  const bool coded = !column.codes.empty();
  Buffer<std::optional<std::optional<double>>> known(coded ? column.texts->size() : 1);
  std::array<std::size_t, 2> rows{};
  std::array<std::string_view, 2> range{column.text(0), column.text(0)};
  const Buffer<std::uint64_t> leading = detail::orderedWords(column);
  std::array<std::uint64_t, 2> words{leading[0], leading[0]};
  for (std::size_t row = 0; row < column.size; ++row) {
    auto& number = known[coded ? column.codes[row] : 0];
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
  if (column->size == 0 || column->type == kVector) return;
  if (column->type == kString) return addTexts(*column, numbers, tally);
  if (column->type == kDouble) {
    tally.numbers.add(column->doubles);
    const auto [least, greatest] = simd::minAndMax(column->doubles);
    ColumnData range{.type = kDouble, .size = 2};
    range.doubles.append(std::array{least, greatest});
    return tally.widen(range, 0, 1);
  }
  const ColumnData words = column->type == kBoolean ? detail::withWords(*column) : ColumnData();
  const Buffer<std::int64_t>& values = column->type == kBoolean ? words.integers : column->integers;
  const auto [least, greatest] = simd::minAndMax(values);
  ColumnData range{.type = column->type, .size = 2};
  range.integers.append(std::array{least, greatest});
  tally.widen(range, 0, 1);
  if (column->type != kInteger && column->type != kBoolean) return;
  numbers.resize(values.size());
  simd::fill(numbers.data(), values.size(),
             [all = values.data()](std::size_t row) { return simd::toDouble(all[row]); });
  tally.numbers.add(numbers);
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
  for (const std::size_t index : detail::indicesOf(schema(), names)) {
    const DataType type = schema()[index].type;
    if (!names.empty() || isNumeric(type) || type == kString)
      chosen.push_back(detail::columnAt(schema(), index));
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
