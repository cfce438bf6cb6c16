#pragma once

#include <ranges>

#include "iskra/base/error.hpp"
#include "iskra/base/random.hpp"
#include "iskra/rdd/stream.hpp"

/// Steps within a partition. Loops over elements live in plain functions, because a coroutine keeps
/// its variables in memory.
namespace iskra::detail {

/// One output for each input: `make(batch, i, position)`.
template <typename U, typename T, typename Make>
Stream<U> mapRows(Stream<T> input, Make make, std::int64_t position = 0) {
  BatchBuilder<U> out;
  while (const Batch<T> batch = input.next()) {
    for (std::size_t done = 0; done < batch.size(); out.clear()) {
      const std::size_t made =
          out.generate(batch.size() - done, [&make, batch, done, position](std::size_t i) {
            return make(batch, done + i, position + static_cast<std::int64_t>(i));
          });
      done += made;
      position += static_cast<std::int64_t>(made);
      co_yield out.batch();
    }
  }
}

// Positions first and elements second, so that an unpredictable test costs no branch.
template <typename T, typename Keep>
Batch<T> select(Batch<T> batch, Keep& keep, Buffer<std::uint32_t>& positions, Buffer<T>& kept) {
  positions.resize(batch.size());
  std::size_t count = 0;
  if constexpr (std::is_trivially_destructible_v<T> && std::is_default_constructible_v<T> &&
                std::is_copy_assignable_v<T> && sizeof(T) <= 16) {
    // Such an element is as cheap to write as its position.
    kept.resize(std::max(kept.size(), batch.size()));
    T* const out = kept.data();
#pragma GCC unroll 4
    for (const T& row : batch) {
      const bool keeps = static_cast<bool>(keep(row));
      out[count] = row;
      count += keeps ? 1 : 0;
    }
    return Batch<T>({out, count}, true);
  }
  for (std::uint32_t i = 0; i < batch.size(); ++i) {
    positions[count] = i;
    count += keep(batch[i]) ? 1 : 0;
  }
  if (count == batch.size()) return batch;
  kept.clear();
  kept.generate(count, [&](std::size_t i) { return batch.take(positions[i]); });
  return Batch<T>(kept, true);
}

template <typename T, typename Keep>
Stream<T> filterRows(Stream<T> input, Keep keep) {
  Buffer<std::uint32_t> positions;
  Buffer<T> kept;
  while (const Batch<T> batch = input.next()) co_yield select(batch, keep, positions, kept);
}

/// Lets an optional stand for none or one element.
template <typename R>
auto& elementsOf(R& result, [[maybe_unused]] auto& holder) {
  if constexpr (kIsA<std::remove_const_t<R>, std::optional>) {
    return holder = {result ? &*result : nullptr, result ? 1U : 0U};
  } else {
    return result;
  }
}

template <typename R>
struct Elements {
  using Type = std::ranges::range_value_t<R>;
};
template <typename U>
struct Elements<std::optional<U>> {
  using Type = U;
};
template <typename R>
  requires requires { typename R::mapped_type; }
struct Elements<R> : ElementOf<R> {};

template <typename R>
concept Iterable = kIsA<R, std::optional> || std::ranges::input_range<R>;

/// Every element of `expand(row)`, however many there are. With `wrap`, it becomes `wrap(row,
/// element)`.
template <typename U, typename T, typename Expand, typename Wrap = std::nullptr_t>
Stream<U> flatMapRows(Stream<T> input, Expand expand, Wrap wrap = {}) {
  using Result = std::invoke_result_t<Expand, const T&>;
  using Element = typename Elements<std::remove_cvref_t<Result>>::Type;
  // A view or a reference points into something that is not ours to take apart.
  constexpr bool kOwned = kIsA<Result, std::vector> || kIsArray<Result>;
  const auto take = [](auto& next) {
    if constexpr (kOwned) {
      return Element(std::ranges::iter_move(next));
    } else {
      return Element(*next);
    }
  };
  BatchBuilder<U> out;
  std::span<const Element> holder;
  for (const T& row : input) {
    Result result = expand(row);
    auto& elements = elementsOf(result, holder);
    auto next = std::ranges::begin(elements);
    for (const auto end = std::ranges::end(elements); next != end; ++next) {
      if constexpr (std::is_null_pointer_v<Wrap>) {
        out.construct([&] { return take(next); });
      } else {
        out.construct([&] { return wrap(row, take(next)); });
      }
      if (!out.full()) continue;
      co_yield out.batch();
      out.clear();
    }
  }
  co_yield out.batch();
}

/// The elements of `transform(input)`.
template <typename U, typename T, typename Transform>
Stream<U> wholePartition(Stream<T> input, Transform transform) {
  Stream<U> output = flatMapRows<U>(generateRows<bool>(1, [](std::size_t) { return true; }),
                                    [&](bool) { return transform(input); });
  while (const Batch<U> batch = output.next()) co_yield batch;
}

/// Repeats each row as often as `rateOf(row)` says for the row's draw.
template <typename T, typename RateOf>
Stream<T> sampleRows(Stream<T> input, bool withReplacement, RowRandom random, RateOf rateOf) {
  const auto copies = [random, rateOf](const T& row) mutable {
    return rateOf(row).copies(random.next());
  };
  if (!withReplacement) return filterRows(std::move(input), copies);
  return flatMapRows<T>(
      std::move(input),
      [copies = copies](const T& row) mutable {
        return std::views::iota(std::size_t{0}, copies(row));
      },
      [](const T& row, std::size_t) { return row; });
}

/// Pairs two streams of the same length.
template <typename T, typename U>
Stream<std::pair<T, U>> zipRows(Stream<T> left, Stream<U> right) {
  BatchBuilder<std::pair<T, U>> out;
  Batch<T> a = left.next();
  Batch<U> b = right.next();
  for (; a && b; out.clear()) {
    const std::size_t made = out.generate(std::min(a.size(), b.size()), [a, b](std::size_t i) {
      return std::pair<T, U>(a.take(i), b.take(i));
    });
    co_yield out.batch();
    a = made < a.size() ? a.slice(made, a.size()) : left.next();
    b = made < b.size() ? b.slice(made, b.size()) : right.next();
  }
  if (a || b) fail("zip: an RDD's length changed between passes; its functions must be pure");
}

}  // namespace iskra::detail
