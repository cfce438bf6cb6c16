#pragma once

#include "iskra/detail/rdd/hash_shuffle.hpp"
#include "iskra/detail/rdd/narrow.hpp"

/// Steps that move rows between partitions without looking at keys.
namespace iskra::detail {

/// Collective: partition p of the result is the rows for which `targetsFor(source partition)`
/// returned p, in their original order.
template <typename T, typename TargetsFor>
Plan moveRows(Node& stage, Node& source, LayoutPtr layout, const TargetsFor& targetsFor) {
  const BucketsPtr buckets =
      shuffle(stage, source, *layout, 1, [&](int partition, AnyStream rows, Scatter& scatter) {
        scatterRows(Stream<T>(std::move(rows)), scatter, targetsFor(partition));
      });
  const auto bucket = [buckets](int partition) -> const Bucket& {
    return (*buckets)[static_cast<std::size_t>(partition)];
  };
  return {.layout = std::move(layout),
          .read = [bucket](int partition) { return bucket(partition).template read<T>(); },
          .count = [bucket](int partition) { return std::int64_t(bucket(partition).rows); },
          .ownsRows = true};
}

/// Deals rows out like cards.
template <typename T>
Plan planRepartition(Node& stage, int partitions) {
  return moveRows<T>(stage, stage.parent(), Layout::even(stage.job(), partitions), [&](int source) {
    return [next = source % partitions, partitions](const T&) mutable {
      return static_cast<std::size_t>(std::exchange(next, next + 1 < partitions ? next + 1 : 0));
    };
  });
}

template <typename T>
Stream<T> concatenate(Node& source, int first, int end) {
  for (int partition = first; partition < end; ++partition) {
    Stream<T> rows(source.read(partition));
    while (const Batch<T> batch = rows.next()) co_yield batch;
  }
}

/// Joins neighbouring partitions, and moves rows only if some neighbours are on different ranks.
template <typename T>
Plan planCoalesce(Node& stage, int requested) {
  Node& source = stage.parent();
  const std::int64_t before = source.layout().size();
  const std::int64_t after = std::min<std::int64_t>(requested, before);
  LayoutPtr layout = Layout::even(stage.job(), static_cast<int>(after));
  const auto targetOf = [=](int partition) { return static_cast<int>(partition * after / before); };
  for (int partition = 0; partition < before; ++partition) {
    if (source.layout().owner(partition) == layout->owner(targetOf(partition))) continue;
    return moveRows<T>(stage, source, layout, [&](int from) {
      return [target = static_cast<std::size_t>(targetOf(from))](const T&) { return target; };
    });
  }
  const auto firstOf = [=](int target) {
    return static_cast<int>((target * before + after - 1) / after);
  };
  return {layout, [&source, firstOf](int target) {
            return concatenate<T>(source, firstOf(target), firstOf(target + 1));
          }};
}

/// The result has the left side's partitions; the right side moves if its own differ.
template <typename T, typename U>
Plan planZip(Node& stage) {
  Node& left = stage.parent(0);
  Node& right = stage.parent(1);
  const std::vector<std::int64_t>& offsets = left.offsets();
  if (offsets.back() != right.offsets().back()) {
    fail("zip: the RDDs have {} and {} elements; they must be equally long", offsets.back(),
         right.offsets().back());
  }
  std::function<AnyStream(int)> readRight = [&right](int partition) {
    return right.read(partition);
  };
  if (offsets != right.offsets() || left.layout().owners() != right.layout().owners()) {
    readRight = moveRows<U>(stage, right, left.plan().layout, [&](int source) {
                  return [position = right.offsets()[static_cast<std::size_t>(source)],
                          target = std::size_t{0}, &offsets](const U&) mutable {
                    while (target + 2 < offsets.size() && offsets[target + 1] <= position) ++target;
                    ++position;
                    return target;
                  };
                }).read;
  }
  return {.layout = left.plan().layout,
          .read =
              [&left, readRight](int partition) {
                return zipRows(Stream<T>(left.read(partition)), Stream<U>(readRight(partition)));
              },
          .parentSizes = true};
}

/// Every rank gets the right side, which spills like any shuffle's output.
template <typename T, typename U>
Plan planCartesian(Node& stage) {
  const BucketsPtr right =
      replicate(stage, stage.parent(1), [](int, AnyStream rows, Scatter& scatter) {
        scatterRows(Stream<U>(std::move(rows)), scatter, [](const U&) { return std::size_t{0}; });
      });
  Node& left = stage.parent(0);
  return {left.plan().layout, [&left, right](int partition) {
            const auto pairWith = [&](auto others) {
              return flatMapRows<std::pair<T, U>>(
                  Stream<T>(left.read(partition)), std::move(others),
                  [](const T& a, U b) { return std::pair<T, U>(a, std::move(b)); });
            };
            const Bucket& all = (*right)[0];
            if (all.bytes > kBatchBytes)
              return pairWith([&all](const T&) { return all.read<U>(); });
            return pairWith(
                [few = drain(all.read<U>())](const T&) -> const std::vector<U>& { return few; });
          }};
}

/// Collective: groups rows by the hash of their key, unless they already are.
template <typename T>
Plan planPartitionBy(Node& stage, int partitions) {
  Node& source = stage.parent();
  if (source.plan().hashPartitioned && source.layout().size() == partitions) {
    return {.layout = source.plan().layout,
            .read = [&source](int partition) { return source.read(partition); },
            .hashPartitioned = true,
            .parentSizes = true};
  }
  Plan plan = moveRows<T>(stage, source, Layout::even(stage.job(), partitions), [&](int) {
    return [router = Router{1, static_cast<std::uint64_t>(partitions)}](const T& row) {
      return router(hashKey(row.first));
    };
  });
  plan.hashPartitioned = true;
  return plan;
}

}  // namespace iskra::detail
