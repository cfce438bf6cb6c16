#pragma once

#include "iskra/detail/rdd/pair_transformations.hpp"
#include "iskra/detail/rdd/scans.hpp"

namespace iskra {

namespace detail {

/// Returns `count`. Throws `Error` if it is negative.
std::size_t checkCount(std::string_view action, std::int64_t count);

[[noreturn]] void failEmpty(std::string_view action);

/// The positions that `takeSample` picks from `total` rows, in the order drawn.
std::vector<std::int64_t> drawPositions(std::int64_t total, bool withReplacement, std::size_t count,
                                        std::uint64_t seed);

}  // namespace detail

template <typename T>
bool Rdd<T>::isEmpty() const {
  return map([](const T&) { return std::monostate(); }).take(1).empty();
}

template <typename T>
T Rdd<T>::first() const {
  std::vector<T> rows = take(1);
  if (rows.empty()) detail::failEmpty("first");
  return std::move(rows.front());
}

template <typename T>
std::vector<T> Rdd<T>::take(std::int64_t count) const {
  if constexpr (detail::travels<T>()) {
    return detail::takeRows<T>(*node_, detail::checkCount("take", count));
  }
  return {};
}

template <typename T>
std::vector<T> Rdd<T>::collect() const {
  if constexpr (detail::travels<T>()) {
    return detail::collectRows<T>(*node_, "collect", detail::Audience::kAll);
  }
  return {};
}

template <typename T>
std::vector<T> Rdd<T>::collectToRoot() const {
  if constexpr (detail::travels<T>()) {
    return detail::collectRows<T>(*node_, "collectToRoot", detail::Audience::kRoot);
  }
  return {};
}

template <typename T>
std::vector<T> Rdd<T>::takeSample(bool withReplacement, std::int64_t count, Seed given) const {
  const std::uint64_t seed = node_->job().seedFor(given);
  const std::int64_t total = node_->offsets().back();
  const std::size_t size =
      detail::checkCount("takeSample", withReplacement ? count : std::min(count, total));
  if (size > node_->job().store().resultLimit() / sizeof(T))
    detail::failToGather(*node_, "takeSample");
  const std::vector<std::int64_t> drawn = detail::drawPositions(total, withReplacement, size, seed);
  std::vector<std::int64_t> wanted = drawn;
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  const auto pick = [&wanted](Stream<T> rows, Place place) {
    return detail::rowsAt(std::move(rows), place.firstRow,
                          {std::ranges::lower_bound(wanted, place.firstRow), wanted.end()});
  };
  const std::vector<T> rows =
      mapStream("takeSample", {.needsPositions = true, .arguments = seed}, pick).collect();
  std::vector<T> sample;
  sample.reserve(drawn.size());
  for (const std::int64_t position : drawn) {
    sample.push_back(rows.at(
        static_cast<std::size_t>(std::ranges::lower_bound(wanted, position) - wanted.begin())));
  }
  return sample;
}

template <typename T>
template <typename F>
std::vector<T> Rdd<T>::extremes(std::string_view action, std::int64_t count, F keyOf,
                                bool least) const {
  if constexpr (detail::returnsValue<F, T>()) {
    if constexpr (detail::ordered<detail::ResultOf<F, T>>()) {
      if (detail::checkCount(action, count) == 0) return {};
      const auto before = [&keyOf, least](const T& a, const T& b) {
        if constexpr (std::is_integral_v<detail::ResultOf<F, T>>) {
          const auto flip = least ? std::uint64_t{0} : ~std::uint64_t{0};
          return (orderedWord(std::invoke(keyOf, a)) ^ flip) <
                 (orderedWord(std::invoke(keyOf, b)) ^ flip);
        } else {
          const int order = compareKeys(std::invoke(keyOf, a), std::invoke(keyOf, b));
          return least ? order < 0 : order > 0;
        }
      };
      detail::Leaders<T, decltype(before)> leaders(static_cast<std::size_t>(count), before);
      return reducePartitions(
          action, [&](Stream<T> rows) { return leaders.of(std::move(rows)); }, leaders);
    }
  }
  return {};
}

template <typename T>
template <typename F>
std::vector<T> Rdd<T>::takeOrdered(std::int64_t count, F keyOf) const {
  return extremes("takeOrdered", count, std::move(keyOf), true);
}

template <typename T>
template <typename F>
std::vector<T> Rdd<T>::top(std::int64_t count, F keyOf) const {
  return extremes("top", count, std::move(keyOf), false);
}

template <typename T>
template <typename F>
T Rdd<T>::min(F keyOf) const {
  std::vector<T> rows = extremes("min", 1, std::move(keyOf), true);
  if (rows.empty()) detail::failEmpty("min");
  return std::move(rows.front());
}

template <typename T>
template <typename F>
T Rdd<T>::max(F keyOf) const {
  std::vector<T> rows = extremes("max", 1, std::move(keyOf), false);
  if (rows.empty()) detail::failEmpty("max");
  return std::move(rows.front());
}

template <typename T>
template <typename Summarize, typename Merge>
auto Rdd<T>::reducePartitions(std::string_view action, Summarize summarize, Merge merge) const {
  using U = std::invoke_result_t<const Summarize&, Stream<T>>;
  if constexpr (detail::travels<U>() && detail::merges<Merge, U, U>()) {
    return detail::summarizeAndMerge<U, T>(*node_, action, summarize, merge);
  } else {
    return summarize(Stream<T>());
  }
}

template <typename T>
template <typename F>
T Rdd<T>::reduce(F merge) const {
  std::optional<T> result;
  if constexpr (detail::merges<F, T, T>()) {
    const auto summarize = [&](Stream<T> rows) -> std::optional<T> {
      const Batch<T> batch = rows.next();
      if (!batch) return std::nullopt;
      return detail::foldRows(detail::foldBatch<T, T>(batch[0], batch.subspan(1), merge), rows,
                              merge);
    };
    result = reducePartitions("reduce", summarize, detail::OptionalMerge<T, F>{merge});
  }
  if (!result) detail::failEmpty("reduce");
  return std::move(*result);
}

template <typename T>
template <typename F>
T Rdd<T>::fold(T zero, F merge) const {
  return aggregate(std::move(zero), merge, merge);
}

template <typename T>
template <typename U, typename SeqOp, typename CombOp>
U Rdd<T>::aggregate(U zero, SeqOp seqOp, CombOp combOp) const {
  if constexpr (detail::merges<SeqOp, U, T>() && detail::merges<CombOp, U, U>()) {
    const U total = reducePartitions(
        "aggregate", [&](Stream<T> rows) { return detail::foldRows(zero, rows, seqOp); }, combOp);
    detail::mergeInto(zero, combOp, total);
  }
  return zero;
}

template <typename T>
template <typename U, typename SeqOp, typename CombOp>
U Rdd<T>::treeAggregate(U zero, SeqOp seqOp, CombOp combOp, int depth) const {
  if (depth < 1) fail("treeAggregate: depth is {}; it must be at least 1", depth);
  return aggregate(std::move(zero), std::move(seqOp), std::move(combOp));
}

template <typename T>
detail::NodePtr Rdd<T>::asDoubles() const {
  if constexpr (detail::numeric<T>() && !std::is_same_v<T, double>) {
    return map([](T value) { return static_cast<double>(value); }).node_;
  }
  return node_;
}

template <typename T>
auto Rdd<T>::sum() const {
  if constexpr (std::is_integral_v<T>) {
    using Sum =
        std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == 8, std::uint64_t, std::int64_t>;
    using Halves = std::array<std::uint64_t, 2>;
    // Only the total has to fit, so partial sums are twice as wide.
    const auto summarize = [](Stream<T> rows) {
      Int128 total = 0;
      while (const Batch<T> batch = rows.next()) total += detail::sumBatch<T>(batch);
      return std::bit_cast<Halves>(total);
    };
    const auto total =
        std::bit_cast<Int128>(reducePartitions("sum", summarize, [](Halves a, Halves b) {
          return std::bit_cast<Halves>(std::bit_cast<Int128>(a) + std::bit_cast<Int128>(b));
        }));
    if (total != static_cast<Sum>(total)) {
      fail("sum: the total, about {}, does not fit in 64 bits; map to double first",
           static_cast<double>(total));
    }
    return static_cast<Sum>(total);
  } else {
    return detail::sumOf(*asDoubles());
  }
}

template <typename T>
StatCounter Rdd<T>::stats() const {
  return detail::statsOf(*asDoubles());
}

template <typename T>
double Rdd<T>::mean() const {
  const StatCounter counter = stats();
  if (counter.count() == 0) detail::failEmpty("mean");
  return counter.mean();
}

template <typename T>
Histogram Rdd<T>::histogram(int buckets) const {
  return detail::histogramOf(*asDoubles(), buckets);
}

template <typename T>
std::vector<std::int64_t> Rdd<T>::histogram(const std::vector<double>& edges) const {
  return detail::histogramOf(*asDoubles(), edges);
}

template <typename T>
auto Rdd<T>::collectAsMap() const -> std::map<Key, Value> {
  std::map<Key, Value> map;
  if constexpr (detail::isPair<T>()) {
    for (T& row : collect()) {
      if constexpr (std::is_floating_point_v<Key>) {
        if (std::isnan(row.first))
          fail("a std::map cannot hold the key NaN; filter it out, or use collect");
      }
      map.insert_or_assign(std::move(row.first), std::move(row.second));
    }
  }
  return map;
}

template <typename T>
auto Rdd<T>::countByKey() const -> std::map<Key, std::int64_t> {
  const auto one = [](const Value&) { return std::int64_t{1}; };
  const auto increment = [](std::int64_t count, const Value&) { return count + 1; };
  return combine<std::int64_t, true>("countByKey", one, increment, std::plus(), 0).collectAsMap();
}

template <typename T>
std::map<T, std::int64_t> Rdd<T>::countByValue() const {
  return asKeys().countByKey();
}

template <typename T>
auto Rdd<T>::lookup(const Key& key) const -> std::vector<Value> {
  if constexpr (detail::keyed<T>()) {
    const std::uint64_t hash = hashKey(key);
    const bool anywhere = !node_->plan().hashPartitioned;
    const std::uint64_t home = scaleHash(hash, static_cast<std::uint64_t>(getNumPartitions()));
    const auto matching = [&](Stream<T> rows, Place place) {
      if (!anywhere && std::cmp_not_equal(place.partition, home)) return Stream<T>();
      return detail::rowsWithKey(std::move(rows), key);
    };
    return mapStream("lookup", {.arguments = hash}, matching).values().collect();
  }
  return {};
}

template <typename T>
template <typename F>
void Rdd<T>::foreach (F f) const {
  if constexpr (detail::callable<F, T>()) {
    foreachPartition([&f](Stream<T>& rows) {
      for (const T& row : rows) f(row);
    });
  }
}

template <typename T>
template <typename F>
void Rdd<T>::foreachPartition(F f) const {
  node_->scan("foreach", [&f](int, AnyStream partition) {
    Stream<T> rows(std::move(partition));
    f(rows);
  });
}

}  // namespace iskra
