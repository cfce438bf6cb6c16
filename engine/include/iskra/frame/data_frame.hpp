#pragma once

#include "iskra/formats/csv_options.hpp"
#include "iskra/frame/column.hpp"
#include "iskra/iskra.hpp"

namespace iskra {

class GroupedData;
namespace plan {
struct Table;
}

/// What `describe` says of a column. For text, mean and spread cover the cells that are numbers.
struct ColumnSummary {
  std::string name;
  DataType type{};
  std::int64_t count = 0;
  std::int64_t nulls = 0;
  Value mean{};
  Value stddev{};
  Value min{};
  Value max{};
};

struct DropNaOptions {
  /// Drop a row only if all its cells are missing, and not if any is.
  bool all = false;
  /// Keep a row that has at least this many cells.
  std::optional<int> thresh{};
  Names subset{};
};

/// A lazy table: a plan, with a schema. Names and types are checked at once. Actions, which are
/// collective, optimise the plan and compute only the columns that they need.
class DataFrame {
 public:
  DataFrame(const Context& context, plan::Table table);

  const Schema& schema() const;
  Names columns() const { return schema().names(); }
  const Context& context() const;
  /// This table's own column, which it stays through any join.
  Column operator[](const std::string& name) const;

  // Transformations.

  /// With aggregates, gives one row.
  DataFrame select(const std::vector<Column>& columns) const;
  DataFrame select(std::initializer_list<Column> columns) const {
    return select(std::vector(columns));
  }
  DataFrame select(const Names& names) const {
    return select(std::vector<Column>(names.begin(), names.end()));
  }
  template <std::convertible_to<Column>... More>
  DataFrame select(const Column& first, const More&... more) const {
    return select(std::vector<Column>{first, Column(more)...});
  }
  /// Lets "name.column" mean this table's columns, as both sides of a join with itself need.
  DataFrame alias(const std::string& name) const;
  /// Replaces the column of that name, or adds it at the end.
  DataFrame withColumn(const std::string& name, const Column& column) const;
  /// The same for several, each under its own name. One may use a new column before it.
  DataFrame withColumns(const std::vector<Column>& columns) const;
  /// Adds each row's position, from 0.
  DataFrame withRowNumber(const std::string& name) const;
  /// Unlike Spark's, these two throw `Error` for an unknown column.
  DataFrame withColumnRenamed(const std::string& from, const std::string& to) const;
  DataFrame drop(const Names& names) const;
  DataFrame drop(std::initializer_list<std::string> names) const { return drop(Names(names)); }
  DataFrame drop(const std::string& name) const { return drop({name}); }

  /// Drops the column that `table["name"]` means, where a join has left two of that name.
  template <std::same_as<Column> C>
  DataFrame drop(const C& column) const {
    return dropColumn(column);
  }

  /// Keeps the rows where `condition` is true, and not those where it is null. Like `orderBy`, it
  /// may use a column that an earlier `select` dropped.
  DataFrame filter(const Column& condition) const;
  DataFrame where(const Column& condition) const { return filter(condition); }

  /// In the columns of `subset`, or all, whose type suits the values.
  DataFrame replace(const std::vector<std::pair<Value, Value>>& changes,
                    const Names& subset = {}) const;
  /// To these two, NaN is missing as well as null.
  DataFrame dropna(const DropNaOptions& options = {}) const;
  DataFrame fillna(const Value& value, const Names& subset = {}) const;
  DataFrame fillna(const std::map<std::string, Value>& values) const;
  DataFrame fillna(std::initializer_list<std::pair<const std::string, Value>> values) const {
    return fillna(std::map(values));
  }

  DataFrame distinct() const;
  /// Keeps the first of the rows that agree in `subset`.
  DataFrame dropDuplicates(const Names& subset = {}) const;
  /// Stable.
  DataFrame orderBy(const std::vector<Column>& keys) const;
  DataFrame orderBy(std::initializer_list<Column> keys) const { return orderBy(std::vector(keys)); }
  template <std::convertible_to<Column>... More>
  DataFrame orderBy(const Column& first, const More&... more) const {
    return orderBy(std::vector<Column>{first, Column(more)...});
  }
  DataFrame limit(std::int64_t count) const;
  /// By position, as Spark's `union`.
  DataFrame unionWith(const DataFrame& other) const;
  /// Throws `Error` unless both have the same names.
  DataFrame unionByName(const DataFrame& other) const;

  /// On equal columns, which come first in the result, once. Null keys match nothing. `how` is
  /// "inner", "left", "right", "full", "semi" or "anti". A right column whose name is taken gets
  /// "_right" after it.
  DataFrame join(const DataFrame& other, const Names& on, std::string_view how = "inner") const;
  /// On any condition, such as `left["id"] == right["owner"] && left["at"] < right["until"]`. The
  /// result has all columns of both, under their own names.
  template <std::derived_from<Column> C>
  DataFrame join(const DataFrame& other, const C& condition, std::string_view how = "inner") const {
    return joinOn(other, condition, how);
  }
  /// Every pair of rows.
  DataFrame crossJoin(const DataFrame& other) const;

  GroupedData groupBy(const std::vector<Column>& keys) const;
  GroupedData groupBy(std::initializer_list<Column> keys) const;
  template <std::convertible_to<Column>... More>
  GroupedData groupBy(const Column& first, const More&... more) const;
  DataFrame agg(const std::vector<Column>& aggregates) const;

  /// As for an `Rdd`: these depend on `seed` and row positions alone.
  DataFrame sample(bool withReplacement, double fraction, Seed seed = {}) const;
  std::vector<DataFrame> randomSplit(const std::vector<double>& weights, Seed seed = {}) const;

  /// Keeps all columns.
  DataFrame cache() const;
  DataFrame unpersist() const;
  /// Collective: as `Rdd::checkpoint`, with all columns.
  DataFrame checkpoint() const;

  // Actions.

  std::int64_t count() const;
  bool isEmpty() const { return select(Names()).take(1).empty(); }
  std::vector<Row> collect() const;
  std::vector<Row> take(std::int64_t count) const;
  Row first() const;

  /// These print on rank 0. Cells longer than `truncate` characters are cut, unless it is 0.
  void show(std::int64_t rows = 20, std::size_t truncate = 20) const;
  void printSchema() const;
  std::string showString(std::int64_t rows = 20, std::size_t truncate = 20) const;
  std::string schemaString() const;
  /// Prints the optimised plan on rank 0: a line for each operator, with its estimated rows. With
  /// `analyze` it runs the plan, and gives each operator's real rows and its own time.
  void explain(bool analyze = false) const;
  std::string explainString(bool analyze = false) const;

  /// Spark's table of strings, for the numeric and text columns or those named.
  DataFrame describe(const Names& names = {}) const;
  /// The same figures, typed, for every column.
  std::vector<ColumnSummary> summarize() const;
  /// Always exact, so `relativeError` is only checked. Skips null and NaN; empty if nothing is
  /// left.
  std::vector<double> approxQuantile(const std::string& name,
                                     const std::vector<double>& probabilities,
                                     double relativeError = 0) const;

  /// Writes a folder with one file a partition, which appears complete or not at all.
  void writeCsv(const std::string& folder, const CsvWriteOptions& options = {}) const;

  // To an RDD.

  Rdd<Row> rdd() const;
  /// One type for each column; a null is an `Error` unless its type is optional.
  template <typename... Types>
  Rdd<std::tuple<Types...>> rdd() const;
  /// All columns. The rows come in the same order and partitions each time.
  Rdd<RecordBatch> batches() const;
  /// Collective the first time: the position of each of those partitions' first row, then the
  /// total.
  std::vector<std::int64_t> offsets() const;

  const plan::Table& table() const;

 private:
  struct State;

  DataFrame dropColumn(const Column& column) const;
  DataFrame joinOn(const DataFrame& other, const Column& condition, std::string_view how) const;
  /// The columns widened to `types`, with null an error where it is not `nullable`.
  DataFrame conform(const std::vector<DataType>& types, const std::vector<bool>& nullable) const;

  std::shared_ptr<State> state_;
};

class GroupedData {
 public:
  GroupedData(DataFrame data, std::vector<Column> keys)
      : data_(std::move(data)), keys_(std::move(keys)) {}

  /// The keys, then the aggregates. Null is a key like any other.
  DataFrame agg(const std::vector<Column>& aggregates) const;
  DataFrame count() const;
  /// Of the named columns, or of all numeric ones.
  DataFrame sum(const Names& names = {}) const;
  DataFrame avg(const Names& names = {}) const;
  DataFrame min(const Names& names = {}) const;
  DataFrame max(const Names& names = {}) const;

 private:
  DataFrame ofEach(Column (*aggregate)(const Column&), Names names) const;

  DataFrame data_;
  std::vector<Column> keys_;
};

template <std::convertible_to<Column>... More>
GroupedData DataFrame::groupBy(const Column& first, const More&... more) const {
  return groupBy(std::vector<Column>{first, Column(more)...});
}

/// Local. Throws `Error` at a row that does not fit the schema.
DataFrame createDataFrame(const Rdd<Row>& rows, const Schema& schema);
/// Local. Types come from the values.
DataFrame createDataFrame(const Context& context, const std::vector<Row>& rows, const Names& names);

namespace detail {

/// Collects rows into batches by calling `add(builders, row)`.
template <typename T, typename Add>
Stream<RecordBatch> toBatches(Stream<T> rows, const Schema& schema, Add add) {
  constexpr std::size_t kMostBytes = 4 * kBatchBytes;
  std::vector<ColumnBuilder> builders;
  for (const Field& field : schema) builders.emplace_back(field.type);
  for (auto row = rows.begin(); row != rows.end();) {
    RecordBatch batch;
    for (Meter<T> meter;
         row != rows.end() && batch.rows < kFrameBatchRows && meter.bytes() < kMostBytes; ++row) {
      add(builders, *row);
      meter.add(*row);
      ++batch.rows;
    }
    for (ColumnBuilder& builder : builders) batch.columns.push_back(builder.finish());
    co_yield Batch<RecordBatch>({&batch, 1}, true);
  }
}

/// `rows`, if it is given, has an element for each row of `batches`, and may be quicker to count.
DataFrame frameOfBatches(const Rdd<RecordBatch>& batches, const Schema& schema,
                         NodePtr rows = nullptr);

template <typename T, typename Add>
DataFrame frameOf(const Rdd<T>& rows, const Schema& schema, Add add) {
  auto batches = rows.mapStream("toDataFrame", {}, [schema, add](Stream<T> partition, Place) {
    return toBatches(std::move(partition), schema, add);
  });
  return frameOfBatches(batches, schema, rows.node());
}

/// The RDD of `make(batch, row)` for every row.
template <typename Make>
auto mapFrameRows(const Rdd<RecordBatch>& batches, Make make) {
  return batches.flatMap([make](const RecordBatch& batch) {
    return std::views::iota(std::size_t{0}, batch.rows) |
           std::views::transform([&](std::size_t row) { return make(batch, row); });
  });
}

}  // namespace detail

/// Local: from an RDD of pairs or tuples.
template <detail::Tuple T>
DataFrame createDataFrame(const Rdd<T>& rows, const Names& names) {
  const auto types = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::vector{DataType(detail::kindOf<std::tuple_element_t<I, T>>())...};
  }(std::make_index_sequence<std::tuple_size_v<T>>());
  return detail::frameOf(
      rows, detail::schemaOf(names, types), [](std::vector<ColumnBuilder>& builders, const T& row) {
        std::apply([next = builders.begin()](
                       const auto&... cells) mutable { (detail::addCell(*next++, cells), ...); },
                   row);
      });
}

template <typename... Types>
Rdd<std::tuple<Types...>> DataFrame::rdd() const {
  const DataFrame typed =
      conform({DataType(detail::kindOf<Types>())...}, {detail::kIsA<Types, std::optional>...});
  return detail::mapFrameRows(typed.batches(), [](const RecordBatch& batch, std::size_t row) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<Types...>(detail::readCell<Types>(batch[I], row)...);
    }(std::index_sequence_for<Types...>());
  });
}

}  // namespace iskra
