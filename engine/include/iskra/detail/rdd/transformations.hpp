#pragma once

#include "iskra/detail/rdd/movement.hpp"
#include "iskra/detail/rdd/sort.hpp"
#include "iskra/rdd/rdd.hpp"

/// The transformations of an RDD of any type.
namespace iskra {

namespace detail {

/// The share of the draws that each part of a random split takes.
std::vector<SampleRate> splitRates(const std::vector<double>& weights);

template <typename T>
Stream<std::vector<T>> glomRows(Stream<T> rows, const Store& store) {
  std::vector<T> all;
  Meter<T> meter;
  while (const Batch<T> batch = rows.next()) {
    meter.add(batch);
    if (meter.bytes() > store.workingLimit()) {
      Store::failToFit("a whole partition", store.workingLimit(),
                       "repartition first, or iterate over it as a Stream");
    }
    for (std::size_t i = 0; i < batch.size(); ++i) all.push_back(batch.take(i));
  }
  co_yield Batch<std::vector<T>>({&all, 1}, true);
}

template <typename T, typename F>
Rdd<T> sampleWith(const Rdd<T>& rdd, std::string name, bool withReplacement, std::uint64_t seed,
                  F rateOf) {
  const Traits traits{.needsPositions = true, .keepsKeys = true, .arguments = seed};
  return rdd.mapStream(std::move(name), traits, [=](Stream<T> rows, Place place) {
    return sampleRows(std::move(rows), withReplacement, RowRandom(seed, place.firstRow),
                      std::cref(rateOf));
  });
}

template <typename T>
Rdd<T> sampleAt(const Rdd<T>& rdd, std::string name, bool withReplacement, std::uint64_t seed,
                const SampleRate& rate) {
  return sampleWith(rdd, std::move(name), withReplacement, seed,
                    [rate](const T&) -> const SampleRate& { return rate; });
}

}  // namespace detail

template <typename T>
template <typename F>
auto Rdd<T>::mapStream(std::string name, Traits traits, F f) const {
  using U = typename std::invoke_result_t<const F&, Stream<T>, Place>::value_type;
  return Rdd<U>(detail::narrowNode(node_, std::move(name), traits,
                                   [f = std::move(f)](AnyStream rows, Place place) -> AnyStream {
                                     return f(Stream<T>(std::move(rows)), place);
                                   }));
}

template <typename T>
template <typename U, typename Make>
Rdd<U> Rdd<T>::mapRows(std::string name, Traits traits, Make make) const {
  traits.keepsSizes = true;
  return mapStream(std::move(name), traits, [make = std::move(make)](Stream<T> rows, Place place) {
    return detail::mapRows<U>(std::move(rows), std::cref(make), place.firstRow);
  });
}

template <typename T>
template <typename U>
Rdd<U> Rdd<T>::derive(std::string name, std::vector<detail::NodePtr> others,
                      detail::Node::Planner planner, int numPartitions) const {
  detail::checkPartitions(name, numPartitions);
  others.insert(others.begin(), node_);
  return Rdd<U>(std::make_shared<detail::Node>(std::move(others), std::move(name),
                                               std::move(planner),
                                               static_cast<std::uint64_t>(numPartitions)));
}

template <typename T>
template <typename F>
auto Rdd<T>::map(F f) const {
  if constexpr (detail::returnsValue<F, T>()) {
    return mapRows<detail::ElementFrom<F, T>>(
        "map", {}, [f = std::move(f)](Batch<T> batch, std::size_t i, std::int64_t) {
          return std::invoke(f, batch[i]);
        });
  }
}

template <typename T>
template <typename F>
Rdd<T> Rdd<T>::filter(F keep) const {
  if constexpr (detail::returnsBool<F, T>()) {
    return mapStream("filter", {.keepsKeys = true},
                     [keep = std::move(keep)](Stream<T> rows, Place) {
                       return detail::filterRows(std::move(rows), std::cref(keep));
                     });
  }
  return *this;
}

template <typename T>
template <typename F>
auto Rdd<T>::flatMap(F f) const {
  if constexpr (detail::returnsElements<F, T>()) {
    using U = typename detail::Elements<detail::ResultOf<F, T>>::Type;
    return mapStream("flatMap", {}, [f = std::move(f)](Stream<T> rows, Place) {
      return detail::flatMapRows<U>(std::move(rows), std::cref(f));
    });
  }
}

template <typename T>
template <typename F>
auto Rdd<T>::mapPartitionsWithIndex(F f) const {
  if constexpr (std::is_invocable_v<const F&, int, Stream<T>&>) {
    using Result = std::remove_cvref_t<std::invoke_result_t<const F&, int, Stream<T>&>>;
    using U = typename detail::Elements<Result>::Type;
    return mapStream("mapPartitions", {}, [f = std::move(f)](Stream<T> rows, Place place) {
      return detail::wholePartition<U>(
          std::move(rows), [&f, place](Stream<T>& input) { return f(place.partition, input); });
    });
  } else if constexpr (detail::callable<F, int, std::vector<T>>()) {
    return glom().mapPartitionsWithIndex(
        [f = std::move(f)](int partition, Stream<std::vector<T>>& whole) {
          return f(partition, whole.next().take(0));
        });
  }
}

template <typename T>
template <typename F>
auto Rdd<T>::mapPartitions(F f) const {
  using Rows =
      std::conditional_t<std::is_invocable_v<const F&, Stream<T>&>, Stream<T>&, std::vector<T>>;
  if constexpr (std::is_reference_v<Rows>) {
    return mapPartitionsWithIndex([f = std::move(f)](int, Rows rows) { return f(rows); });
  } else if constexpr (detail::returnsElements<F, Rows>()) {
    return mapPartitionsWithIndex(
        [f = std::move(f)](int, Rows rows) { return f(std::move(rows)); });
  }
}

template <typename T>
Rdd<std::vector<T>> Rdd<T>::glom() const {
  return mapStream("glom", {}, [&store = node_->job().store()](Stream<T> rows, Place) {
    return detail::glomRows(std::move(rows), store);
  });
}

template <typename T>
template <typename F>
auto Rdd<T>::keyBy(F keyOf) const {
  if constexpr (detail::returnsValue<F, T>()) {
    using K = detail::ElementFrom<F, T>;
    return mapRows<std::pair<K, T>>(
        "keyBy", {}, [keyOf = std::move(keyOf)](Batch<T> batch, std::size_t i, std::int64_t) {
          K key = std::invoke(keyOf, batch[i]);
          return std::pair<K, T>(std::move(key), batch.take(i));
        });
  }
}

template <typename T>
Rdd<std::pair<T, std::int64_t>> Rdd<T>::zipWithIndex() const {
  using Pair = std::pair<T, std::int64_t>;
  return mapRows<Pair>(
      "zipWithIndex", {.needsPositions = true},
      [](Batch<T> batch, std::size_t i, std::int64_t index) { return Pair(batch.take(i), index); });
}

template <typename T>
template <typename U>
Rdd<std::pair<T, U>> Rdd<T>::zip(const Rdd<U>& other) const {
  detail::Node::Planner planner;
  if constexpr (detail::travels<U>())
    planner = [](auto& node) { return detail::planZip<T, U>(node); };
  return derive<std::pair<T, U>>("zip", {other.node_}, std::move(planner));
}

template <typename T>
Rdd<T> Rdd<T>::sample(bool withReplacement, double fraction, Seed seed) const {
  const SampleRate rate(withReplacement, fraction);
  return detail::sampleAt(*this, fmt::format("sample({}, {})", withReplacement, fraction),
                          withReplacement, node_->job().seedFor(seed), rate);
}

template <typename T>
std::vector<Rdd<T>> Rdd<T>::randomSplit(const std::vector<double>& weights, Seed given) const {
  const std::vector<SampleRate> rates = detail::splitRates(weights);
  const std::uint64_t seed = node_->job().seedFor(given);
  std::vector<Rdd> parts;
  parts.reserve(rates.size());
  for (const SampleRate& rate : rates) {
    parts.push_back(
        detail::sampleAt(*this, fmt::format("randomSplit[{}]", parts.size()), false, seed, rate));
  }
  return parts;
}

template <typename T>
Rdd<T> Rdd<T>::unionWith(const Rdd& other) const {
  return Rdd(detail::unionNode({node_, other.node_}));
}

template <typename T>
Rdd<std::pair<T, std::monostate>> Rdd<T>::asKeys() const {
  using Pair = std::pair<T, std::monostate>;
  return mapRows<Pair>("keyBy", {}, [](Batch<T> batch, std::size_t i, std::int64_t) {
    return Pair(batch.take(i), {});
  });
}

template <typename T>
Rdd<T> Rdd<T>::distinct(int numPartitions) const {
  constexpr auto kIgnore = [](std::monostate&, std::monostate) {};
  return asKeys()
      .template combine<std::monostate, true>("distinct", std::identity(), kIgnore, kIgnore,
                                              numPartitions)
      .keys();
}

template <typename T>
Rdd<T> Rdd<T>::intersection(const Rdd& other, int numPartitions) const {
  return distinct(numPartitions)
      .asKeys()
      .join(other.distinct(numPartitions).asKeys(), numPartitions)
      .keys();
}

template <typename T>
Rdd<T> Rdd<T>::subtract(const Rdd& other, int numPartitions) const {
  return asKeys().subtractByKey(other.asKeys(), numPartitions).keys();
}

template <typename T>
template <typename U>
Rdd<std::pair<T, U>> Rdd<T>::cartesian(const Rdd<U>& other) const {
  detail::Node::Planner planner;
  if constexpr (detail::travels<U>()) {
    planner = [](auto& node) { return detail::planCartesian<T, U>(node); };
  }
  return derive<std::pair<T, U>>("cartesian", {other.node_}, std::move(planner));
}

template <typename T>
Rdd<T> Rdd<T>::coalesce(int numPartitions, bool shuffle) const {
  if (shuffle) return repartition(numPartitions);
  if constexpr (detail::travels<T>()) {
    const auto planner = [=](detail::Node& node) {
      return detail::planCoalesce<T>(node, numPartitions);
    };
    return derive<T>("coalesce", {}, planner,
                     detail::checkPartitions("coalesce", numPartitions, 1));
  }
  return *this;
}

template <typename T>
Rdd<T> Rdd<T>::repartition(int numPartitions) const {
  if constexpr (detail::travels<T>()) {
    const auto planner = [=](detail::Node& node) {
      return detail::planRepartition<T>(node, numPartitions);
    };
    return derive<T>("repartition", {}, planner,
                     detail::checkPartitions("repartition", numPartitions, 1));
  }
  return *this;
}

template <typename T>
template <typename F>
auto Rdd<T>::groupBy(F keyOf, int numPartitions) const {
  if constexpr (detail::returnsValue<F, T>()) {
    return keyBy(std::move(keyOf)).groupByKey(numPartitions);
  }
}

template <typename T>
template <typename F>
Rdd<T> Rdd<T>::sortBy(F keyOf, bool ascending, int numPartitions) const {
  if constexpr (detail::returnsValue<F, T>()) {
    using K = detail::ResultOf<F, T>;
    if constexpr (!detail::Scalar<K> &&
                  !std::is_reference_v<std::invoke_result_t<const F&, const T&>>) {
      // Such a key is costly to make, so it is made once and travels with its row.
      return keyBy(std::move(keyOf)).sortByKey(ascending, numPartitions).values();
    } else if constexpr (detail::ordered<K>() && detail::travels<T, K>()) {
      const auto key = [keyOf](const T& row) -> decltype(auto) { return std::invoke(keyOf, row); };
      const auto planner = [sorter = detail::Sorter<T, decltype(key)>(key, ascending),
                            numPartitions](detail::Node& node) {
        return sorter.plan(node, numPartitions);
      };
      return derive<T>(ascending ? "sort" : "descending sort", {}, planner, numPartitions);
    }
  }
  return *this;
}

template <typename T>
Rdd<T> Rdd<T>::cache() const {
  if (!isCached()) node_->setCache(std::make_unique<detail::TypedCache<T>>(node_->job()));
  return *this;
}

template <typename T>
Rdd<T> Rdd<T>::unpersist() const {
  node_->setCache(nullptr);
  return *this;
}

}  // namespace iskra
