#pragma once

#include "iskra/detail/rdd/shuffle.hpp"
#include "iskra/detail/rdd/sort_order.hpp"

/// The short cut of a sort whose input is in order already.
namespace iskra::detail {

/// What one pass shows of a partition's order.
template <typename K>
struct KeySpan {
  bool sorted = true;
  std::optional<K> first;
  std::optional<K> last;

  /// Passes `rows` on unchanged, and compares keys only until two are out of order.
  template <typename T, typename KeyOf>
  Stream<T> watch(Stream<T> rows, const KeyOf& keyOf, const SortOrder<K>& order) {
    const auto before = [&](const T& a, const T& b) { return order.before(keyOf(a), keyOf(b)); };
    while (const Batch<T> batch = rows.next()) {
      if (!first) first = last = keyOf(batch.front());
      sorted = sorted && !order.before(keyOf(batch.front()), *last) &&
               std::is_sorted(batch.begin(), batch.end(), before);
      if (sorted) last = keyOf(batch.back());
      co_yield batch;
    }
  }

  static auto fields(auto& self) { return std::tie(self.sorted, self.first, self.last); }
};

/// For each partition, the one where its first key first appears; nothing if they are out of order.
template <typename K>
std::optional<std::vector<int>> homesOfFirstKeys(const std::vector<KeySpan<K>>& spans,
                                                 const SortOrder<K>& order) {
  std::vector<int> homes;
  const K* last = nullptr;
  int homeOfLast = 0;
  for (const KeySpan<K>& span : spans) {
    const auto partition = static_cast<int>(homes.size());
    homes.push_back(partition);
    if (!span.first) continue;
    if (!span.sorted || (last && order.before(*span.first, *last))) return std::nullopt;
    if (last && !order.before(*last, *span.first)) homes.back() = homeOfLast;
    homeOfLast = order.before(*span.first, *span.last) ? partition : homes.back();
    last = &*span.last;
  }
  return homes;
}

template <typename T>
Stream<T> skipThenAppend(Stream<T> rows, std::size_t skipped, const Bucket& appended) {
  while (const Batch<T> batch = rows.next()) {
    const std::size_t start = std::min(skipped, batch.size());
    skipped -= start;
    co_yield batch.slice(start, batch.size());
  }
  Stream<T> more = appended.read<T>();
  while (const Batch<T> batch = more.next()) co_yield batch;
}

/// Collective. Equal keys belong in one partition, so rows move only where a key straddles two.
template <typename T, typename K, typename KeyOf>
Plan planPresorted(Node& stage, const std::vector<int>& homes, const KeyOf& keyOf,
                   const SortOrder<K>& order) {
  Node& source = stage.parent();
  std::vector<std::size_t> moved(homes.size());
  const auto feed = [&](int partition, AnyStream input, Scatter& scatter) {
    const auto index = static_cast<std::size_t>(partition);
    if (homes[index] == partition) return;
    Stream<T> rows(std::move(input));
    std::optional<K> first;
    while (const Batch<T> batch = rows.next()) {
      if (!first) first = keyOf(batch.front());
      const auto end = std::ranges::partition_point(
          batch, [&](const T& row) { return !order.before(*first, keyOf(row)); });
      scatter.add<T>(std::span(batch.begin(), end),
                     [&](std::size_t) { return static_cast<std::size_t>(homes[index]); });
      moved[index] += static_cast<std::size_t>(end - batch.begin());
      if (end != batch.end()) return;
    }
  };
  BucketsPtr arrived;
  stage.job().lookAhead([&] {
    arrived = shuffle(stage, source, source.layout(), 1, feed);
    return false;
  });
  return {source.plan().layout, [&source, moved, arrived](int partition) {
            const auto index = static_cast<std::size_t>(partition);
            return skipThenAppend(Stream<T>(source.read(partition)), moved[index],
                                  (*arrived)[index]);
          }};
}

}  // namespace iskra::detail
