#pragma once

#include "column/keys/grouper.hpp"
#include "expr/aggregates/aggregator.hpp"
#include "expr/functions/kernels.hpp"

/// Aggregators that keep a small struct for each group. It names its `Input`, and has `add` for a
/// value, `addAll` for many, of which all but `present` are the zeros of null rows, and `finish`,
/// which adds its result to a builder.
namespace iskra::expr {

template <typename State>
class StateAggregator : public Aggregator {
 public:
  explicit StateAggregator(AggregateTypes types) : types_(std::move(types)) {}

  void resize(std::size_t groups) override { states_.resize(groups); }

  void add(RowNumbers groups, const ColumnPtr& values) override {
    withValues(*values, [&](auto all) {
      if (!values->hasNulls()) return addRows(groups, all, groups.size(), std::identity());
      const Buffer<std::uint32_t> rows = detail::rowsOf(values->validity);
      addRows(groups, all, rows.size(), [at = rows.data()](std::size_t i) { return at[i]; });
    });
  }

  void addAll(const ColumnPtr& values) override {
    const auto present = static_cast<std::int64_t>(detail::countPresent(*values));
    if (present == 0) return;
    withValues(*values, [&](auto all) {
      if constexpr (requires { State::picksZero(all); }) {
        // The zeros of null rows must not be taken for values.
        if (values->hasNulls() && State::picksZero(all))
          return addAll(detail::withoutNulls(values));
      }
      states_[0].addAll(all, present);
    });
  }

  ColumnPtr results(std::size_t first, std::size_t count) override {
    ColumnBuilder column(types_.result);
    for (const State& state : std::span(states_).subspan(first, count))
      state.finish(column, types_);
    return column.finish();
  }

 protected:
  AggregateTypes types_;
  Buffer<State> states_;

 private:
  template <typename Values, typename RowAt>
  void addRows(RowNumbers groups, Values values, std::size_t count, RowAt rowAt) {
    State* const states = states_.data();
    const bool isLarge = states_.size() > detail::kCachedGroups;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t row = rowAt(i);
      if (const std::size_t ahead = row + 2 * detail::KeyIndex::kAhead;
          isLarge && ahead < groups.size()) {
        __builtin_prefetch(states + groups[ahead], 1);
        __builtin_prefetch(reinterpret_cast<char*>(states + groups[ahead] + 1) - 1, 1);
      }
      if constexpr (std::is_void_v<typename State::Input>) {
        states[groups[row]].add();
      } else {
        states[groups[row]].add(values[row]);
      }
    }
  }

  template <typename Use>
  static void withValues(const ColumnData& column, const Use& use) {
    using Input = typename State::Input;
    if constexpr (std::is_void_v<Input>) {
      use(nullptr);
    } else if constexpr (std::is_same_v<Input, Int128>) {
      column.is<Buffer<Int128>>() ? use(std::span(column.as<Buffer<Int128>>()))
                                  : use(std::span(column.integers()));
    } else {
      use(detail::Widened<Input>(column).span());
    }
  }
};

/// For a state that is a few words, with `merge` for a later one. It travels as those words.
template <typename State>
class WordAggregator : public StateAggregator<State> {
 public:
  using StateAggregator<State>::StateAggregator;

  std::vector<DataType> stateTypes() const override {
    return std::vector<DataType>(kWords, DataType::kInteger);
  }
  std::size_t bytes() const override { return states_.size() * sizeof(State); }

  void merge(RowNumbers groups, Inputs states) override {
    std::array<const std::int64_t*, kWords> columns{};
    for (std::size_t word = 0; word < kWords; ++word)
      columns[word] = states[word]->integers().data();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      std::array<std::int64_t, kWords> words{};
      for (std::size_t word = 0; word < kWords; ++word) words[word] = columns[word][row];
      states_[groups[row]].merge(std::bit_cast<State>(words));
    }
  }

  void appendStates(std::size_t first, std::size_t count,
                    std::vector<ColumnPtr>& columns) override {
    for (std::size_t word = 0; word < kWords; ++word) {
      Buffer<std::int64_t> values;
      values.generate(count, [states = &states_[first], word](std::size_t i) {
        std::int64_t value = 0;
        std::memcpy(&value, reinterpret_cast<const std::byte*>(states + i) + word * sizeof value,
                    sizeof value);
        return value;
      });
      columns.push_back(integerColumn(std::move(values)));
    }
  }

 protected:
  using StateAggregator<State>::states_;

 private:
  static constexpr std::size_t kWords = sizeof(State) / sizeof(std::int64_t);
};

}  // namespace iskra::expr
