#pragma once

#include "iskra/detail/rdd/join.hpp"
#include "iskra/detail/rdd/transformations.hpp"

/// The transformations of an RDD of pairs.
namespace iskra {

template <typename T>
Rdd<typename Rdd<T>::Key> Rdd<T>::keys() const {
  return mapRows<Key>("keys", {}, [](Batch<T> batch, std::size_t i, std::int64_t) {
    if constexpr (detail::isPair<T>()) {
      return batch.disposable() ? batch.take(i).first : Key(batch[i].first);
    } else {
      return Key();
    }
  });
}

template <typename T>
Rdd<typename Rdd<T>::Value> Rdd<T>::values() const {
  return mapRows<Value>("values", {}, [](Batch<T> batch, std::size_t i, std::int64_t) {
    if constexpr (detail::isPair<T>()) {
      return batch.disposable() ? batch.take(i).second : Value(batch[i].second);
    } else {
      return Value();
    }
  });
}

template <typename T>
template <typename F>
auto Rdd<T>::mapValues(F f) const {
  if constexpr (detail::isPair<T>() && detail::returnsValue<F, Value>()) {
    using Pair = std::pair<Key, detail::ElementFrom<F, Value>>;
    return mapRows<Pair>("mapValues", {.keepsKeys = true},
                         [f = std::move(f)](Batch<T> batch, std::size_t i, std::int64_t) {
                           return Pair(batch[i].first, std::invoke(f, batch[i].second));
                         });
  }
}

template <typename T>
template <typename F>
auto Rdd<T>::flatMapValues(F f) const {
  if constexpr (detail::isPair<T>() && detail::returnsElements<F, Value>()) {
    using U = typename detail::Elements<detail::ResultOf<F, Value>>::Type;
    using Pair = std::pair<Key, U>;
    return mapStream(
        "flatMapValues", {.keepsKeys = true}, [f = std::move(f)](Stream<T> rows, Place) {
          return detail::flatMapRows<Pair>(
              std::move(rows),
              [&f](const T& row) -> decltype(auto) { return std::invoke(f, row.second); },
              [](const T& row, U&& value) { return Pair(row.first, std::move(value)); });
        });
  }
}

template <typename T>
Rdd<T> Rdd<T>::sampleByKey(bool withReplacement, const std::map<Key, double>& fractions,
                           Seed seed) const {
  if constexpr (detail::isPair<T>()) {
    std::map<Key, SampleRate> rates;
    for (const auto& [key, fraction] : fractions)
      rates.emplace(key, SampleRate(withReplacement, fraction));
    const auto rateOf = [rates = std::move(rates)](const T& row) -> const SampleRate& {
      const auto found = rates.find(row.first);
      if (found == rates.end()) fail("sampleByKey: a key has no fraction; give one for every key");
      return found->second;
    };
    return detail::sampleWith(*this, "sampleByKey", withReplacement, node_->job().seedFor(seed),
                              rateOf);
  }
  return *this;
}

template <typename T>
Rdd<T> Rdd<T>::partitionBy(int numPartitions) const {
  if constexpr (detail::keyed<T>()) {
    const auto planner = [=](detail::Node& node) {
      return detail::planPartitionBy<T>(node, numPartitions);
    };
    return derive<T>("partitionBy", {}, planner,
                     detail::checkPartitions("partitionBy", numPartitions, 1));
  }
  return *this;
}

template <typename T>
template <typename F>
Rdd<T> Rdd<T>::partitionBy(int numPartitions, F partitionOf) const {
  if constexpr (detail::keyed<T>() && detail::returnsValue<F, Key>()) {
    const auto planner = [=](detail::Node& node) {
      const auto target = [&](const T& row) {
        const Int128 remainder = Int128{partitionOf(row.first)} % numPartitions;
        return static_cast<std::size_t>(remainder < 0 ? remainder + numPartitions : remainder);
      };
      return detail::moveRows<T>(node, node.parent(),
                                 detail::Layout::even(node.job(), numPartitions),
                                 [&](int) { return target; });
    };
    return derive<T>("partitionBy", {}, planner,
                     detail::checkPartitions("partitionBy", numPartitions, 1));
  }
  return *this;
}

template <typename T>
template <typename C, bool Exact, typename Create, typename MergeValue, typename MergeCombiners>
Rdd<std::pair<typename Rdd<T>::Key, C>> Rdd<T>::combine(std::string name, Create create,
                                                        MergeValue mergeValue,
                                                        MergeCombiners mergeCombiners,
                                                        int numPartitions) const {
  detail::Node::Planner planner;
  if constexpr (detail::isPair<T>()) {
    if constexpr (detail::keyed<std::pair<Key, C>>() && detail::merges<MergeValue, C, Value>() &&
                  detail::merges<MergeCombiners, C, C>()) {
      planner = detail::combinePlanner<Key, Value, C, Exact>(create, mergeValue, mergeCombiners,
                                                             numPartitions);
    }
  }
  return derive<std::pair<Key, C>>(std::move(name), {}, std::move(planner), numPartitions);
}

template <typename T>
template <typename Create, typename MergeValue, typename MergeCombiners>
auto Rdd<T>::combineByKey(Create create, MergeValue mergeValue, MergeCombiners mergeCombiners,
                          int numPartitions) const {
  if constexpr (detail::isPair<T>() && detail::returnsValue<Create, Value>()) {
    return combine<detail::ResultOf<Create, Value>>("combineByKey", create, mergeValue,
                                                    mergeCombiners, numPartitions);
  }
}

template <typename T>
template <typename F>
Rdd<T> Rdd<T>::reduceByKey(F merge, int numPartitions) const {
  return Rdd(combine<Value, detail::kExactMerge<Value, F>>("reduceByKey", std::identity(), merge,
                                                           merge, numPartitions)
                 .node_);
}

template <typename T>
template <typename F>
Rdd<T> Rdd<T>::foldByKey(Value zero, F merge, int numPartitions) const {
  return Rdd(aggregateByKey(std::move(zero), merge, merge, numPartitions).node_);
}

template <typename T>
template <typename U, typename SeqOp, typename CombOp>
Rdd<std::pair<typename Rdd<T>::Key, U>> Rdd<T>::aggregateByKey(U zero, SeqOp seqOp, CombOp combOp,
                                                               int numPartitions) const {
  const auto create = [zero = std::move(zero), seqOp](const auto& value) {
    U result = zero;
    detail::mergeInto(result, seqOp, value);
    return result;
  };
  return combine<U>("aggregateByKey", create, seqOp, combOp, numPartitions);
}

template <typename T>
auto Rdd<T>::groupByKey(int numPartitions) const -> Rdd<std::pair<Key, std::vector<Value>>> {
  detail::Node::Planner planner;
  if constexpr (detail::keyed<T>()) planner = detail::groupPlanner<Key, Value>(numPartitions);
  return derive<std::pair<Key, std::vector<Value>>>("groupByKey", {}, std::move(planner),
                                                    numPartitions);
}

template <typename T>
template <typename W>
auto Rdd<T>::cogroup(const Rdd<std::pair<Key, W>>& other, int numPartitions) const {
  if constexpr (detail::keyed<T>() && detail::travels<W>()) {
    return derive<std::pair<Key, detail::Groups<Value, W>>>(
        "cogroup", {other.node_}, detail::cogroupPlanner<Key, Value, W>(numPartitions),
        numPartitions);
  }
}

template <typename T>
template <typename Rule, typename W>
auto Rdd<T>::joinWith(std::string name, const Rdd<std::pair<Key, W>>& other,
                      int numPartitions) const {
  detail::Node::Planner planner;
  if constexpr (detail::keyed<T>() && detail::travels<W>()) {
    planner = detail::joinPlanner<Rule, Key, Value, W>(numPartitions);
  }
  return derive<typename Rule::Row>(std::move(name), {other.node_}, std::move(planner),
                                    numPartitions);
}

template <typename T>
template <typename W>
auto Rdd<T>::join(const Rdd<std::pair<Key, W>>& other, int numPartitions) const {
  return joinWith<detail::PairJoin<Key, Value, W, false, false>>("join", other, numPartitions);
}

template <typename T>
template <typename W>
auto Rdd<T>::leftOuterJoin(const Rdd<std::pair<Key, W>>& other, int numPartitions) const {
  return joinWith<detail::PairJoin<Key, Value, W, true, false>>("leftOuterJoin", other,
                                                                numPartitions);
}

template <typename T>
template <typename W>
auto Rdd<T>::rightOuterJoin(const Rdd<std::pair<Key, W>>& other, int numPartitions) const {
  return joinWith<detail::PairJoin<Key, Value, W, false, true>>("rightOuterJoin", other,
                                                                numPartitions);
}

template <typename T>
template <typename W>
auto Rdd<T>::fullOuterJoin(const Rdd<std::pair<Key, W>>& other, int numPartitions) const {
  return joinWith<detail::PairJoin<Key, Value, W, true, true>>("fullOuterJoin", other,
                                                               numPartitions);
}

template <typename T>
template <typename W>
Rdd<T> Rdd<T>::subtractByKey(const Rdd<std::pair<Key, W>>& other, int numPartitions) const {
  const auto otherKeys = other.mapValues([](const W&) { return std::monostate(); });
  return joinWith<detail::AntiJoin<Key, Value>>("subtractByKey", otherKeys, numPartitions);
}

template <typename T>
Rdd<T> Rdd<T>::sortByKey(bool ascending, int numPartitions) const {
  if constexpr (detail::isPair<T>()) {
    return sortBy([](const T& row) -> const Key& { return row.first; }, ascending, numPartitions);
  }
  return *this;
}

}  // namespace iskra
