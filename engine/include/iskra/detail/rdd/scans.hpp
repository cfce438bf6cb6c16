#pragma once

#include "iskra/detail/base/vectorized.hpp"
#include "iskra/detail/rdd/combine.hpp"
#include "iskra/detail/rdd/narrow.hpp"

/// What actions do with the rows of one partition.
namespace iskra::detail {

/// Works on a local copy, which the compiler can keep in registers.
template <typename U, typename T, typename SeqOp>
U foldBatch(U result, std::span<const T> rows, const SeqOp& seqOp) {
  if constexpr (std::is_integral_v<U> && std::is_integral_v<T>) {
    return simd::fold(rows.size(), result, [all = rows.data(), &seqOp](U sum, std::size_t i) {
      mergeInto(sum, seqOp, all[i]);
      return sum;
    });
  } else {
    for (const T& row : rows) mergeInto(result, seqOp, row);
    return result;
  }
}

/// The halves of each number are added apart, which cannot overflow within a batch.
template <typename T>
Int128 sumBatch(std::span<const T> rows) {
  using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  struct Halves {
    Wide high;
    Wide low;
  };
  const Halves sum =
      simd::fold(rows.size(), Halves{}, [all = rows.data()](Halves some, std::size_t i) {
        return Halves{some.high + (Wide{all[i]} >> 32), some.low + (Wide{all[i]} & 0xFFFFFFFF)};
      });
  return Int128{sum.high} * (Int128{1} << 32) + sum.low;
}

/// The rows at some ascending `positions`, none of them before `start`.
template <typename T>
Stream<T> rowsAt(Stream<T> rows, std::int64_t start, std::span<const std::int64_t> positions) {
  while (const Batch<T> batch = rows.next()) {
    for (; !positions.empty() && positions[0] < start + std::ssize(batch);
         positions = positions.subspan(1))
      co_yield batch.slice(static_cast<std::size_t>(positions[0] - start), 1);
    start += std::ssize(batch);
  }
}

template <typename K, typename V>
Stream<std::pair<K, V>> rowsWithKey(Stream<std::pair<K, V>> rows, const K& key) {
  Buffer<std::uint32_t> positions;
  Buffer<std::pair<K, V>> kept;
  const auto matches = [key](const std::pair<K, V>& row) { return sameKey(row.first, key); };
  while (const auto batch = rows.next()) {
    // Nearly all batches have none.
    if constexpr (std::is_integral_v<K>) {
      if (!simd::any(batch.size(),
                     [all = batch.data(), matches](std::size_t i) { return matches(all[i]); }))
        continue;
    }
    co_yield select(batch, matches, positions, kept);
  }
}

template <typename U, typename T, typename SeqOp>
U foldRows(U result, Stream<T>& rows, const SeqOp& seqOp) {
  while (const Batch<T> batch = rows.next())
    result = foldBatch<U, T>(std::move(result), batch, seqOp);
  return result;
}

/// The first `count` rows in a stable order, from memory for twice as many.
template <typename T, typename Before>
class Leaders {
 public:
  Leaders(std::size_t count, const Before& before) : count_(count), before_(before) {}

  /// Partitions must come in order. Rows that earlier ones have beaten are left out.
  std::vector<T> of(Stream<T> input) {
    std::vector<T> rows;
    while (const Batch<T> batch = input.next()) {
      if (!hasLeader(batch)) continue;
      for (const T& row : batch) {
        if (bar_ && !before_(row, *bar_)) continue;
        rows.push_back(row);
        if (rows.size() / 2 >= count_) raiseBar(rows);
      }
    }
    raiseBar(rows);
    return rows;
  }

  void operator()(std::vector<T>& rows, const std::vector<T>& later) const {
    rows.insert(rows.end(), later.begin(), later.end());
    trim(rows);
  }

 private:
  bool hasLeader(Batch<T> batch) const {
    if constexpr (std::is_arithmetic_v<T>) {
      if (bar_)
        return simd::any(batch.size(), [rows = batch.data(), bar = *bar_, before = before_](
                                           std::size_t i) { return before(rows[i], bar); });
    }
    return true;
  }

  void raiseBar(std::vector<T>& rows) {
    trim(rows);
    if (rows.size() == count_) bar_.emplace(rows.back());
  }

  void trim(std::vector<T>& rows) const {
    std::stable_sort(rows.begin(), rows.end(), before_);
    if (rows.size() > count_) rows.resize(count_);
  }

  std::size_t count_;
  const Before& before_;
  std::optional<T> bar_;
};

}  // namespace iskra::detail
