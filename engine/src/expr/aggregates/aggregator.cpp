#include "frame/aggregators.hpp"

#include "frame/grouper.hpp"
#include "frame/kernels.hpp"
#include "iskra/detail/base/moments.hpp"
#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/rdd/actions.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra {
namespace detail {
namespace {

using std::int64_t;

// Each state has `add` for a value, and `result`. It is either a few words, with `merge` for a
// later state, or the `fields` of a count and some exact sums. Some have `addAll` for many values,
// some of which may be the zeros of null rows, or `addColumn`.

struct Count {
  using Input = void;
  int64_t count = 0;

  void merge(const Count& later) { count += later.count; }
  int64_t result() const { return count; }
};

struct IntegerSum {
  using Input = int64_t;
  /// Only the total has to fit, so the sum has a second word.
  std::uint64_t low = 0;
  int64_t high = 0;
  int64_t count = 0;

  void add(int64_t value) { merge({static_cast<std::uint64_t>(value), value >> 63, 1}); }
  void addAll(std::span<const int64_t> values, int64_t present) {
    const Int128 sum = sumBatch(values);
    merge({static_cast<std::uint64_t>(sum), static_cast<int64_t>(sum >> 64), present});
  }
  void merge(const IntegerSum& later) {
    low += later.low;
    high += later.high + (low < later.low ? 1 : 0);
    count += later.count;
  }
  std::optional<int64_t> result() const {
    if (high != static_cast<int64_t>(low) >> 63)
      fail("a sum of integers does not fit in 64 bits; cast the column to double");
    return count > 0 ? std::optional(static_cast<int64_t>(low)) : std::nullopt;
  }
};

template <bool Mean>
struct DoubleSum {
  using Input = double;
  int64_t count = 0;
  ExactSum sum;

  void add(double value) {
    sum.add(value);
    ++count;
  }
  void addAll(std::span<const double> values, int64_t present) {
    sum.add(values);
    count += present;
  }
  std::optional<double> result() const {
    if (count == 0) return std::nullopt;
    return Mean ? sum.dividedBy(static_cast<double>(count)) : sum.toDouble();
  }
  static auto fields(auto& self) { return std::tie(self.count, self.sum); }
};

struct Variance {
  using Input = double;
  Moments moments;

  static auto fields(auto& self) { return Moments::unweightedFields(self.moments); }
  void add(double value) { moments.add(value); }
  void addAll(std::span<const double> values, int64_t present) {
    moments.add(values);
    std::get<0>(fields(*this)) -= std::ssize(values) - present;
  }
  std::optional<double> result() const {
    const auto count = static_cast<double>(std::get<0>(fields(*this)));
    return count > 1 ? std::optional(moments.squaredDeviations(count - 1)) : std::nullopt;
  }
};

template <typename T, int Sign>
struct Extreme {
  using Input = T;
  T best = 0;
  int64_t seen = 0;

  void add(T value) { merge({value, 1}); }
  void addColumn(const ColumnData& column) {
    const Buffer<T>& values = valuesOf<T>(column);
    std::size_t some = 0;
    while (some < column.size && column.isNull(some)) ++some;
    if (some == column.size) return;
    // Where the zeros of null rows might win, a value that is there anyway takes their place.
    Buffer<T> filled;
    if (column.hasNulls() && Sign * compareKeys(values[some], T{0}) < 0) {
      filled = values;
      forEachRow(column.nulls, [&](std::size_t row) { filled[row] = values[some]; });
    }
    const auto [least, greatest] = simd::minAndMax(filled.empty() ? values : filled);
    add(Sign > 0 ? greatest : least);
  }
  void merge(const Extreme& later) {
    if (later.seen != 0 && (seen == 0 || Sign * compareKeys(later.best, best) > 0)) *this = later;
  }
  std::optional<T> result() const { return seen != 0 ? std::optional(best) : std::nullopt; }
};

template <typename State>
class StateAggregator : public Aggregator {
 public:
  explicit StateAggregator(DataType result) : result_(result) {}

  DataType resultType() const override { return result_; }
  void resize(std::size_t groups) override { states_.resize(groups); }

  void add(RowNumbers groups, const ColumnData& values) override {
    if (!values.flags.empty()) return add(groups, withWords(values));
    if constexpr (std::is_same_v<State, Variance>) {
      constexpr std::size_t kShortestRun = 32;
      if (states_.size() * kShortestRun <= groups.size()) return addInRuns(groups, values);
    }
    const bool isLarge = states_.size() > kCachedGroups;
    const auto addRow = [&, states = states_.data(), groups, isLarge](std::size_t row) {
      if (const std::size_t ahead = row + KeyIndex::kAhead; isLarge && ahead < groups.size()) {
        __builtin_prefetch(states + groups[ahead], 1);
        __builtin_prefetch(reinterpret_cast<char*>(states + groups[ahead] + 1) - 1, 1);
      }
      if constexpr (std::is_void_v<typename State::Input>) {
        states[groups[row]].merge({1});
      } else {
        states[groups[row]].add(valuesOf<typename State::Input>(values)[row]);
      }
    };
    if (!values.hasNulls()) {
      for (std::size_t row = 0; row < groups.size(); ++row) addRow(row);
      return;
    }
    forEachRow(presentRows(values), addRow);
  }

  void addAll(const ColumnPtr& column) override {
    using Input = typename State::Input;
    State& state = states_[0];
    const auto present = static_cast<int64_t>(column->size - countRows(column->nulls));
    if constexpr (std::is_void_v<Input>) {
      state.merge({present});
    } else if constexpr (requires { state.addAll({}, present); }) {
      state.addAll(valuesOf<Input>(*column), present);
    } else if constexpr (requires { state.addColumn(*column); }) {
      column->flags.empty() ? state.addColumn(*column) : state.addColumn(withWords(*column));
    } else {
      Aggregator::addAll(column);
    }
  }

  ColumnPtr results(std::size_t first, std::size_t count) override {
    ColumnBuilder column(result_);
    for (const State& state : std::span(states_).subspan(first, count))
      addCell(column, state.result());
    return column.finish();
  }

 protected:
  DataType result_;
  Buffer<State> states_;

 private:
  /// Sets each group's values side by side, since exact squares add up far faster in an array.
  void addInRuns(RowNumbers groups, const ColumnData& values) {
    constexpr std::size_t kRun = 256;
    // Runs that started a power of two apart would share cache sets.
    constexpr std::size_t kStride = kRun + 8;
    Buffer<double> runs(states_.size() * kStride);
    Buffer<std::uint32_t> sizes(states_.size(), 0);
    const auto flush = [&](std::size_t group) {
      const std::uint32_t size = std::exchange(sizes[group], 0);
      // Zeros fill the last vector, and count as those of nulls do.
      const std::size_t padded = (size + 7) / 8 * 8;
      double* const run = &runs[group * kStride];
      std::fill_n(run + size, 8, 0.0);
      states_[group].addAll({run, padded}, size);
    };
    const auto addRow = [&, all = runs.data(), counts = sizes.data(),
                         in = values.doubles.data()](std::size_t row) {
      const std::uint32_t group = groups[row];
      all[group * kStride + counts[group]] = in[row];
      if (++counts[group] == kRun) flush(group);
    };
    if (values.hasNulls()) {
      forEachRow(presentRows(values), addRow);
    } else {
      for (std::size_t row = 0; row < groups.size(); ++row) addRow(row);
    }
    for (std::size_t group = 0; group < states_.size(); ++group) flush(group);
  }
};

/// A state travels as its words.
template <typename State>
class WordAggregator final : public StateAggregator<State> {
 public:
  using StateAggregator<State>::StateAggregator;

  std::vector<DataType> stateTypes() const override {
    return std::vector(kWords, DataType::kInteger);
  }
  std::size_t bytesPerGroup() const override { return sizeof(State); }

  void merge(RowNumbers groups, std::span<const ColumnPtr> states) override {
    std::array<const int64_t*, kWords> columns{};
    for (std::size_t word = 0; word < kWords; ++word) columns[word] = states[word]->integers.data();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      Words words{};
      for (std::size_t word = 0; word < kWords; ++word) words[word] = columns[word][row];
      states_[groups[row]].merge(std::bit_cast<State>(words));
    }
  }

  void appendStates(std::size_t first, std::size_t count,
                    std::vector<ColumnPtr>& columns) override {
    for (std::size_t word = 0; word < kWords; ++word) {
      Buffer<int64_t> values;
      values.generate(count, [states = &states_[first], word](std::size_t i) {
        int64_t value = 0;
        std::memcpy(&value, reinterpret_cast<const std::byte*>(states + i) + word * sizeof value,
                    sizeof value);
        return value;
      });
      columns.push_back(integerColumn(std::move(values)));
    }
  }

 private:
  using StateAggregator<State>::states_;
  static constexpr std::size_t kWords = sizeof(State) / sizeof(int64_t);
  using Words = std::array<int64_t, kWords>;
};

/// A state travels as its count, the head of each sum, and a text with their rests if they have
/// any.
template <typename State>
class SumAggregator final : public StateAggregator<State> {
 public:
  SumAggregator() : StateAggregator<State>(DataType::kDouble) {}

  std::vector<DataType> stateTypes() const override {
    std::vector types(2 * kSums + 2, DataType::kDouble);
    types.front() = DataType::kInteger;
    types.back() = DataType::kString;
    return types;
  }

  std::size_t bytesPerGroup() const override {
    constexpr std::size_t kSamples = 32;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < kSamples && !states_.empty(); ++i) {
      for (const ExactSum* sum : sumsOf(states_[i * states_.size() / kSamples]))
        bytes += sum->heapBytes();
    }
    return sizeof(State) + bytes / kSamples;
  }

  void merge(RowNumbers groups, std::span<const ColumnPtr> states) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      State& state = states_[groups[row]];
      std::get<0>(State::fields(state)) += states[0]->integers[row];
      Reader rests(asBytes(states[2 * kSums + 1]->text(row)));
      const ColumnPtr* head = &states[1];
      for (ExactSum* sum : sumsOf(state)) {
        sum->add((*head++)->doubles[row]);
        sum->add((*head++)->doubles[row]);
        if (rests.remaining() > 0) sum->addRest(rests);
      }
    }
  }

  void appendStates(std::size_t first, std::size_t count,
                    std::vector<ColumnPtr>& columns) override {
    const auto states = std::span(states_).subspan(first, count);
    Buffer<int64_t> counts;
    counts.generate(count, [&](std::size_t i) { return std::get<0>(State::fields(states[i])); });
    columns.push_back(integerColumn(std::move(counts)));
    for (std::size_t sum = 0; sum < kSums; ++sum) {
      for (const auto part : {&TwoDoubles::high, &TwoDoubles::low}) {
        Buffer<double> parts;
        parts.generate(count, [&](std::size_t i) { return sumsOf(states[i])[sum]->head().*part; });
        columns.push_back(doubleColumn(std::move(parts)));
      }
    }
    Texts rests;
    for (const State& state : states) {
      if (const auto sums = sumsOf(state); std::ranges::any_of(sums, &ExactSum::hasRest)) {
        BufferWriter encoded;
        for (const ExactSum* sum : sums) sum->writeRest(encoded);
        rests.append(asText(encoded.view()));
      }
      rests.end();
    }
    columns.push_back(textColumn(std::move(rests)));
  }

 private:
  using StateAggregator<State>::states_;
  static constexpr std::size_t kSums =
      std::tuple_size_v<decltype(State::fields(std::declval<State&>()))> - 1;

  static auto sumsOf(auto& state) {
    return std::apply([](auto&, auto&... sums) { return std::array{&sums...}; },
                      State::fields(state));
  }
};

class TextExtreme final : public Aggregator {
 public:
  explicit TextExtreme(bool greatest) : greatest_(greatest) {}

  DataType resultType() const override { return DataType::kString; }
  std::size_t bytesPerGroup() const override { return 2 * sizeof best_[0]; }
  void resize(std::size_t groups) override { best_.resize(groups); }

  void add(RowNumbers groups, const ColumnData& values) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      std::optional<std::string>& best = best_[groups[row]];
      const std::string_view text = values.text(row);
      if (!values.isNull(row) && (!best || (greatest_ ? text > *best : text < *best))) best = text;
    }
  }

  ColumnPtr results(std::size_t first, std::size_t count) override {
    ColumnBuilder column(DataType::kString);
    for (const auto& best : std::span(best_).subspan(first, count)) addCell(column, best);
    return column.finish();
  }

 private:
  bool greatest_;
  std::vector<std::optional<std::string>> best_;
};

/// Unlike the others, this one does not skip nulls.
class First final : public Aggregator {
 public:
  explicit First(DataType type) : type_(type), values_(type) {}

  DataType resultType() const override { return type_; }
  std::size_t bytesPerGroup() const override {
    return sizeof(int64_t) + textBytes_ / std::max<std::size_t>(1, values_.size());
  }

  void resize(std::size_t groups) override {
    if (groups == 0) *this = First(type_);
  }

  void add(RowNumbers groups, const ColumnData& values) override {
    const Buffer<std::uint32_t> rows = firstRowsOf(groups, values_.size());
    values_.addFrom(values, rows);
    if (type_ == DataType::kString || type_ == DataType::kVector)
      textBytes_ += heapBytes(values) / values.size * rows.size();
  }

  ColumnPtr results(std::size_t first, std::size_t count) override {
    if (first == 0) finished_ = values_.finish();
    return count == finished_->size ? finished_ : gather(finished_, rowRange(first, count));
  }

 private:
  DataType type_;
  ColumnBuilder values_;
  ColumnPtr finished_;
  std::size_t textBytes_ = 0;
};

template <typename State>
std::unique_ptr<Aggregator> ofWords(DataType result) {
  return std::make_unique<WordAggregator<State>>(result);
}

template <int Sign>
std::unique_ptr<Aggregator> extreme(DataType type) {
  if (type == DataType::kString) return std::make_unique<TextExtreme>(Sign > 0);
  return type == DataType::kDouble ? ofWords<Extreme<double, Sign>>(type)
                                   : ofWords<Extreme<int64_t, Sign>>(type);
}

}  // namespace

std::unique_ptr<Aggregator> Aggregator::make(Aggregate kind, DataType input,
                                             const std::string& name) {
  using enum DataType;
  if (kind == Aggregate::kCount || kind == Aggregate::kCountDistinct)
    return ofWords<Count>(kInteger);
  if (kind == Aggregate::kFirst) return std::make_unique<First>(input);
  if (input == kVector) fail("{} is of vectors, which have no order or sum", printable(name));
  switch (kind) {
    case Aggregate::kSum:
      if (input == kInteger) return ofWords<IntegerSum>(kInteger);
      return std::make_unique<SumAggregator<DoubleSum<false>>>();
    case Aggregate::kAverage: return std::make_unique<SumAggregator<DoubleSum<true>>>();
    case Aggregate::kMin: return extreme<-1>(input);
    case Aggregate::kMax: return extreme<1>(input);
    default: return std::make_unique<SumAggregator<Variance>>();
  }
}

}  // namespace detail

namespace functions {
namespace {

Column aggregate(Aggregate kind, std::string_view function, const std::vector<Column>& arguments) {
  std::string name = detail::callName(function, arguments);
  if (kind == Aggregate::kCountDistinct) name.insert(function.size() + 1, "DISTINCT ");
  return {name, [=](Scope& scope) { return scope.aggregate(kind, arguments, name); }};
}

}  // namespace

Column count() { return count(lit(1)); }
Column count(const Column& column) {
  return aggregate(Aggregate::kCount, "count",
                   {column.isReference() && column.name() == "*" ? lit(1) : column});
}
Column countDistinct(const Column& column) { return countDistinct({column}); }
Column countDistinct(std::initializer_list<Column> columns) {
  return aggregate(Aggregate::kCountDistinct, "count", columns);
}
Column sum(const Column& column) { return aggregate(Aggregate::kSum, "sum", {column}); }
Column avg(const Column& column) { return aggregate(Aggregate::kAverage, "avg", {column}); }
Column mean(const Column& column) { return avg(column); }
Column min(const Column& column) { return aggregate(Aggregate::kMin, "min", {column}); }
Column max(const Column& column) { return aggregate(Aggregate::kMax, "max", {column}); }
Column variance(const Column& column) {
  return aggregate(Aggregate::kVariance, "variance", {column});
}
Column stddev(const Column& column) {
  return sqrt(variance(column)).alias(detail::callName("stddev", {column}));
}

}  // namespace functions
}  // namespace iskra
