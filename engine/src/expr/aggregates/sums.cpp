#include <cmath>

#include "column/decimals.hpp"
#include "column/text_reader.hpp"
#include "expr/aggregates/states.hpp"
#include "expr/registry.hpp"
#include "iskra/detail/base/moments.hpp"
#include "iskra/detail/rdd/actions.hpp"

// Counts, sums, means and variances. All are exact until their result is rounded.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;
using std::int64_t;
using std::uint64_t;

struct Count {
  using Input = void;
  int64_t count = 0;

  void add() { ++count; }
  void addAll(std::nullptr_t, int64_t present) { count += present; }
  void merge(const Count& later) { count += later.count; }
  void finish(ColumnBuilder& out, const AggregateTypes&) const { out.addInteger(count); }
};

/// Adds the sum `high` * 2^128 + `low` of `count` values, or with `isMean` their mean.
void finishWhole(ColumnBuilder& out, const AggregateTypes& types, bool isMean, int64_t high,
                 UInt128 low, int64_t count) {
  if (count == 0) return out.addNull();
  if (types.result != kDecimal) {
    const auto sum = static_cast<Int128>(low);
    if (sum != static_cast<int64_t>(sum))
      fail("a sum of integers does not fit in 64 bits; cast the column to double");
    return out.addInteger(static_cast<int64_t>(sum));
  }
  const auto value = decimalMean(high, low, types.input.scale(), isMean ? count : 1, types.result);
  if (!value)
    fail("a {} does not fit the type {}; cast the column to double", isMean ? "mean" : "sum",
         typeName(types.result));
  out.addUnscaled(*value);
}

/// Only the total has to fit, so the sum has a word more than its terms.
template <bool Mean>
struct IntegerSum {
  using Input = int64_t;
  uint64_t low = 0;
  int64_t high = 0;
  int64_t count = 0;

  void add(int64_t value) { addMany(value, 1); }
  void addMany(Int128 sum, int64_t terms) {
    merge({static_cast<uint64_t>(sum), static_cast<int64_t>(sum >> 64), terms});
  }
  void addAll(std::span<const int64_t> values, int64_t present) {
    addMany(sumBatch(values), present);
  }
  void merge(const IntegerSum& later) {
    low += later.low;
    high += later.high + (low < later.low ? 1 : 0);
    count += later.count;
  }
  void finish(ColumnBuilder& out, const AggregateTypes& types) const {
    finishWhole(out, types, Mean, high >> 63, static_cast<UInt128>(high) << 64 | low, count);
  }
};

/// The same for decimals of over 18 digits.
template <bool Mean>
struct WideSum {
  using Input = Int128;
  std::array<uint64_t, 2> words{};
  int64_t high = 0;
  int64_t count = 0;

  UInt128 low() const { return std::bit_cast<UInt128>(words); }
  void add(Int128 value) { addMany(value, 1); }
  void addMany(Int128 sum, int64_t terms) {
    merge({std::bit_cast<decltype(words)>(sum), sum < 0 ? -1 : 0, terms});
  }
  void addAll(std::span<const int64_t> values, int64_t present) {
    addMany(sumBatch(values), present);
  }
  void addAll(std::span<const Int128> values, int64_t present) {
    for (const Int128 value : values) addMany(value, 0);
    count += present;
  }
  void merge(const WideSum& later) {
    words = std::bit_cast<decltype(words)>(low() + later.low());
    high += later.high + (low() < later.low() ? 1 : 0);
    count += later.count;
  }
  void finish(ColumnBuilder& out, const AggregateTypes& types) const {
    finishWhole(out, types, Mean, high, low(), count);
  }
};

/// With few groups, adds up each batch in plain words first.
template <typename State>
class WholeSumAggregator final : public WordAggregator<State> {
 public:
  using WordAggregator<State>::WordAggregator;

  void add(RowNumbers groups, const ColumnPtr& values) override {
    // One word holds a count and, above it, a sum.
    constexpr int kCountBits = 11;
    constexpr std::size_t kLanes = 4;
    const std::size_t size = this->states_.size();
    if (groups.size() > kFrameBatchRows || 8 * kLanes * size > groups.size() ||
        values->hasNulls() || !values->is<Buffer<int64_t>>() ||
        magnitudeBits(values->integers()) >= 63 - 2 * kCountBits)
      return WordAggregator<State>::add(groups, values);
    // Neighbouring rows of one group would wait for each other's stores, so they take turns.
    Buffer<int64_t> partial(kLanes * size, 0);
    const auto addRow = [sums = partial.data(), at = groups.data(),
                         all = values->integers().data()](std::size_t row, std::size_t lane) {
      sums[at[row] * kLanes + lane] += all[row] * (1 << kCountBits) + 1;
    };
    std::size_t row = 0;
    for (; row + kLanes <= groups.size(); row += kLanes) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) addRow(row + lane, lane);
    }
    for (; row < groups.size(); ++row) addRow(row, 0);
    for (std::size_t i = 0; i < partial.size(); ++i)
      this->states_[i / kLanes].addMany(partial[i] >> kCountBits,
                                        partial[i] & ((1 << kCountBits) - 1));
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
  void finish(ColumnBuilder& out, const AggregateTypes&) const {
    count == 0 ? out.addNull()
               : out.addDouble(Mean ? sum.dividedBy(static_cast<double>(count)) : sum.toDouble());
  }
  static auto fields(auto& self) { return std::tie(self.count, self.sum); }
};

template <bool Root>
struct Variance {
  using Input = double;
  Moments moments;

  static auto fields(auto& self) { return Moments::unweightedFields(self.moments); }
  void add(double value) { moments.add(value); }
  void addAll(std::span<const double> values, int64_t present) {
    moments.add(values);
    std::get<0>(fields(*this)) -= std::ssize(values) - present;
  }
  void finish(ColumnBuilder& out, const AggregateTypes&) const {
    const auto count = static_cast<double>(std::get<0>(fields(*this)));
    if (count < 2) return out.addNull();
    const double variance = moments.squaredDeviations(count - 1);
    out.addDouble(Root ? std::sqrt(variance) : variance);
  }
};

/// For a state whose `fields` are a count and some exact sums. It travels as the count, the head of
/// each sum, and a text with their rests if they have any.
template <typename State>
class ExactSumAggregator final : public StateAggregator<State> {
 public:
  using StateAggregator<State>::StateAggregator;

  std::vector<DataType> stateTypes() const override {
    std::vector<DataType> types(2 * kSums + 2, kDouble);
    types.front() = kInteger;
    types.back() = kString;
    return types;
  }

  std::size_t bytes() const override {
    constexpr std::size_t kSamples = 32;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < kSamples && !states_.empty(); ++i) {
      for (const ExactSum* sum : sumsOf(states_[i * states_.size() / kSamples]))
        bytes += sum->heapBytes();
    }
    return states_.size() * (sizeof(State) + bytes / kSamples);
  }

  void add(RowNumbers groups, const ColumnPtr& values) override {
    constexpr std::size_t kShortestRun = 32;
    kSums > 1 && states_.size() * kShortestRun <= groups.size()
        ? addInRuns(groups, *values)
        : StateAggregator<State>::add(groups, values);
  }

  void merge(RowNumbers groups, Inputs states) override {
    flushRuns();
    const int64_t* const counts = states[0]->integers().data();
    std::array<const double*, 2 * kSums> heads{};
    for (std::size_t i = 0; i < heads.size(); ++i) heads[i] = states[i + 1]->doubles().data();
    const TextReader encoded(*states[2 * kSums + 1]);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      State& state = states_[groups[row]];
      std::get<0>(State::fields(state)) += counts[row];
      Reader rests(asBytes(encoded[row]));
      const double* const* head = heads.data();
      for (ExactSum* sum : sumsOf(state)) {
        sum->add((*head++)[row]);
        sum->add((*head++)[row]);
        if (rests.remaining() > 0) sum->addRest(rests);
      }
    }
  }

  void appendStates(std::size_t first, std::size_t count,
                    std::vector<ColumnPtr>& columns) override {
    flushRuns();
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

  ColumnPtr results(std::size_t first, std::size_t count) override {
    flushRuns();
    return StateAggregator<State>::results(first, count);
  }

 private:
  using StateAggregator<State>::states_;
  static constexpr std::size_t kSums =
      std::tuple_size_v<decltype(State::fields(std::declval<State&>()))> - 1;
  static constexpr std::size_t kRun = 512;
  // Runs that started a power of two apart would share cache sets.
  static constexpr std::size_t kStride = kRun + 8;

  static auto sumsOf(auto& state) {
    return std::apply([](auto&, auto&... sums) { return std::array{&sums...}; },
                      State::fields(state));
  }

  /// Sets each group's values side by side, since exact squares add up far faster in an array.
  void addInRuns(RowNumbers groups, const ColumnData& values) {
    runs_.resize(states_.size() * kStride);
    runSizes_.generate(states_.size() - runSizes_.size(), [](std::size_t) { return 0U; });
    forEachPresent(values.validity, groups.size(),
                   [&, all = runs_.data(), sizes = runSizes_.data(), at = groups.data(),
                    in = values.doubles().data()](std::size_t row) {
                     const std::uint32_t group = at[row];
                     all[group * kStride + sizes[group]] = in[row];
                     if (++sizes[group] == kRun) flushRun(group);
                   });
  }

  void flushRun(std::size_t group) {
    const std::uint32_t size = std::exchange(runSizes_[group], 0);
    // Zeros fill the last vector, and count as those of nulls do.
    double* const run = &runs_[group * kStride];
    std::fill_n(run + size, 8, 0.0);
    states_[group].addAll({run, (size + 7) / 8 * 8}, size);
  }

  void flushRuns() {
    for (std::size_t group = 0; group < runSizes_.size(); ++group) flushRun(group);
    runSizes_.clear();
  }

  Buffer<double> runs_;
  Buffer<std::uint32_t> runSizes_;
};

std::optional<AggregateTypes> asDoubles(const DataType& type) {
  if (!isNumeric(type) && type != kNull && type != kString && type != kTimestamp)
    return std::nullopt;
  return AggregateTypes{kDouble, kDouble};
}

std::optional<AggregateTypes> sumTypes(const DataType& type) {
  if (isIntegral(type) || isInterval(type))
    return AggregateTypes{type, isInterval(type) ? type : DataType(kInteger)};
  if (type != kDecimal) return asDoubles(type);
  return AggregateTypes{
      type,
      DataType::decimal(std::min(type.precision() + 10, DataType::kMaxPrecision), type.scale())};
}

std::optional<AggregateTypes> meanTypes(const DataType& type) {
  if (type != kDecimal) return asDoubles(type);
  constexpr int kMost = DataType::kMaxPrecision;
  return AggregateTypes{type, DataType::decimal(std::min(type.precision() + 4, kMost),
                                                std::min(type.scale() + 4, kMost))};
}

template <typename Made>
std::unique_ptr<Aggregator> make(const AggregateTypes& types) {
  return std::make_unique<Made>(types);
}

template <bool Mean>
std::unique_ptr<Aggregator> makeSum(const AggregateTypes& types) {
  if (types.input == kDouble) return make<ExactSumAggregator<DoubleSum<Mean>>>(types);
  return domainOf(types.input) == Domain::kWideDecimal
             ? make<WholeSumAggregator<WideSum<Mean>>>(types)
             : make<WholeSumAggregator<IntegerSum<Mean>>>(types);
}

}  // namespace

void addSums(Registry& registry) {
  registry.addAggregate({"count", "The number of values that are not null.",
                         [](const DataType& type) {
                           return AggregateTypes{type, kInteger};
                         },
                         make<WordAggregator<Count>>});
  registry.addAggregate({"sum", "The exact sum, rounded once.", sumTypes, makeSum<false>});
  registry.addAggregate({"avg", "The mean.", meanTypes, makeSum<true>});
  registry.addAggregate({"variance", "The variance of the sample.", asDoubles,
                         make<ExactSumAggregator<Variance<false>>>});
  registry.addAggregate({"stddev", "The standard deviation of the sample.", asDoubles,
                         make<ExactSumAggregator<Variance<true>>>});
}

}  // namespace iskra::expr
