#pragma once

#include "iskra/frame/cells.hpp"
#include "iskra/iskra.hpp"

namespace iskra {

class GroupedData;
using Names = std::vector<std::string>;

/// What `describe` says of a column. For text, mean and spread cover the cells that are numbers.
struct ColumnSummary {
  std::string name;
  DataType type = DataType::kNull;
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

struct CsvWriteOptions {
  bool header = true;
  char delimiter = ',';
  /// Written for null. Set it, here and when reading, to tell an empty string from null.
  std::string nullValue{};
  bool overwrite = false;
  Compression compression = Compression::kNone;
};

/// A lazy table: an RDD of column batches, with a schema. Names and types are checked at once, and
/// rows are computed by actions, which are collective. An action computes only the columns it
/// needs.
class DataFrame {
 public:
  /// A flag for each column.
  using Needed = std::vector<bool>;
  /// Local: the batches, with at least the needed columns. Their rows must not depend on which.
  using Source = std::function<Rdd<RecordBatch>(const Needed&)>;

  DataFrame(const Context& context, Schema schema, Source source);

  const Schema& schema() const;
  Names columns() const { return schema().names(); }
  const Context& context() const;
  Column operator[](const std::string& name) const { return col(schema().field(name).name); }

  // Transformations.

  /// With aggregates, gives one row.
  DataFrame select(const std::vector<Column>& columns) const;
  DataFrame select(std::initializer_list<Column> columns) const {
    return select(std::vector(columns));
  }
  DataFrame select(const Names& names) const {
    return select(std::vector<Column>(names.begin(), names.end()));
  }
  /// Replaces the column of that name, or adds it at the end.
  DataFrame withColumn(const std::string& name, const Column& column) const;
  /// The same for several, each under its own name.
  DataFrame withColumns(const std::vector<Column>& columns) const;
  /// Adds each row's position, from 0.
  DataFrame withRowNumber(const std::string& name) const;
  /// Unlike Spark's, these two throw `Error` for an unknown column.
  DataFrame withColumnRenamed(const std::string& from, const std::string& to) const;
  DataFrame drop(const Names& names) const;
  DataFrame drop(std::initializer_list<std::string> names) const { return drop(Names(names)); }
  DataFrame drop(const std::string& name) const { return drop({name}); }

  /// Keeps the rows where `condition` is true, and not those where it is null.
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
  DataFrame orderBy(const Column& key) const { return orderBy({key}); }
  DataFrame limit(std::int64_t count) const;
  /// By position, as Spark's `union`.
  DataFrame unionWith(const DataFrame& other) const;
  DataFrame unionByName(const DataFrame& other) const { return unionWith(other.select(columns())); }

  /// On equal columns, which come first in the result, once. Null keys match nothing. `how` is
  /// "inner", "left", "right", "full", "semi" or "anti". A right column whose name is taken gets
  /// "_right" after it. All columns are shuffled, so `select` first.
  DataFrame join(const DataFrame& other, const Names& on, std::string_view how = "inner") const;

  GroupedData groupBy(const std::vector<Column>& keys) const;
  GroupedData groupBy(std::initializer_list<Column> keys) const;
  GroupedData groupBy(const Column& key) const;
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
  Rdd<RecordBatch> batches() const { return batches(Needed(schema().size(), true)); }
  Rdd<RecordBatch> batches(const Needed& needed) const;
  /// Collective the first time: the position of each partition's first row, then the total.
  const std::vector<std::int64_t>& offsets() const;

 private:
  struct State;

  /// `start(count)` is a cheaper frame that starts with the same `count` rows.
  DataFrame withShortCut(std::function<DataFrame(std::int64_t)> start) const;
  DataFrame startingWith(std::int64_t count) const;
  DataFrame project(Schema schema, std::vector<Bound> outputs) const;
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

template <typename T, typename Add>
DataFrame frameOf(const Rdd<T>& rows, const Schema& schema, Add add) {
  auto batches = rows.mapStream("toDataFrame", {}, [schema, add](Stream<T> partition, Place) {
    return toBatches(std::move(partition), schema, add);
  });
  return {rows.context(), schema, [batches](const DataFrame::Needed&) { return batches; }};
}

/// The RDD of `make(batch, row)` for every row.
template <typename Make>
auto mapFrameRows(const Rdd<RecordBatch>& batches, Make make) {
  return batches.flatMap([make](const RecordBatch& batch) {
    return std::views::iota(std::size_t{0}, batch.rows) |
           std::views::transform([&](std::size_t row) { return make(batch, row); });
  });
}

Schema schemaOf(const Names& names, const std::vector<DataType>& types);

}  // namespace detail

/// Local: from an RDD of pairs or tuples.
template <detail::Tuple T>
DataFrame createDataFrame(const Rdd<T>& rows, const Names& names) {
  const auto types = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::vector{detail::typeOf<std::tuple_element_t<I, T>>()...};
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
      conform({detail::typeOf<Types>()...}, {detail::kIsA<Types, std::optional>...});
  return detail::mapFrameRows(typed.batches(), [](const RecordBatch& batch, std::size_t row) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<Types...>(detail::readCell<Types>(batch[I], row)...);
    }(std::index_sequence_for<Types...>());
  });
}

}  // namespace iskra
