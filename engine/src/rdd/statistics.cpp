#include "iskra/rdd/statistics.hpp"

#include <cmath>

#include "iskra/base/simd.hpp"
#include "iskra/rdd/gather.hpp"

namespace iskra {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Several sums run side by side, since each addition would otherwise wait for the last. They are
/// two vectors, because one of that width would not stay in AVX2's registers.
constexpr std::size_t kLanes = 8;
constexpr std::size_t kHalf = kLanes / 2;
using Lanes [[gnu::vector_size(kHalf * sizeof(double))]] = double;

struct LaneSums {
  Lanes first;
  Lanes second;
};

/// Folds `step(first, second, vector)` over the whole vectors in `values`, and gives each lane's
/// two sums.
template <typename Step>
std::array<std::pair<double, double>, kLanes> foldLanes(std::span<const double> values, Step step) {
  struct alignas(sizeof(LaneSums)) Halves {
    LaneSums low;
    LaneSums high;
  };
  const Halves sums = simd::fold(values.size() / kLanes, Halves{},
                                 [all = values.data(), step](Halves some, std::size_t i) {
                                   const auto addTo = [&](LaneSums& half, std::size_t offset) {
                                     Lanes next;
                                     std::memcpy(&next, all + i * kLanes + offset, sizeof next);
                                     step(half.first, half.second, next);
                                   };
                                   addTo(some.low, 0);
                                   addTo(some.high, kHalf);
                                   return some;
                                 });
  std::array<std::pair<double, double>, kLanes> lanes;
  for (std::size_t lane = 0; lane < kHalf; ++lane) {
    lanes[lane] = {sums.low.first[lane], sums.low.second[lane]};
    lanes[kHalf + lane] = {sums.high.first[lane], sums.high.second[lane]};
  }
  return lanes;
}

/// The sums of the values' differences from `pivot`, and of their squares.
std::pair<double, double> deviations(std::span<const double> values, double pivot) {
  const auto add = [pivot](auto& gaps, auto& squares, const auto& x) {
    gaps += x - pivot;
    squares += (x - pivot) * (x - pivot);
  };
  std::pair<double, double> sums;
  for (const auto& [gaps, squares] : foldLanes(values, add))
    sums = {sums.first + gaps, sums.second + squares};
  for (const double value : values.last(values.size() % kLanes))
    add(sums.first, sums.second, value);
  return sums;
}

/// Passes on runs of a fixed length, so that rounding does not depend on where batches end.
template <typename Use>
void forEachRun(Stream<double> numbers, const Use& use) {
  constexpr std::size_t kRun = 512;
  Buffer<double> pending;
  while (Batch<double> batch = numbers.next()) {
    while (batch) {
      const Batch<double> part = batch.slice(0, kRun - pending.size());
      batch = batch.slice(part.size(), batch.size());
      if (part.size() == kRun) {
        use(part);
        continue;
      }
      pending.append(part);
      if (pending.size() < kRun) continue;
      use(pending);
      pending.clear();
    }
  }
  use(pending);
}

StatCounter statsWhere(detail::Node& numbers, bool skipNan) {
  const auto summarize = [skipNan](Stream<double> rows) {
    const auto isNumber = [](double value) { return !std::isnan(value); };
    StatCounter counter;
    forEachRun(skipNan ? detail::filterRows(std::move(rows), isNumber) : std::move(rows),
               [&](std::span<const double> run) { counter.add(run); });
    return counter;
  };
  return detail::summarizeAndMerge<StatCounter, double>(
      numbers, "stats", summarize, [](StatCounter& a, const StatCounter& b) { a.merge(b); });
}

}  // namespace

WideSum wideSumOf(std::span<const double> values) {
  const std::array lanes = foldLanes(
      values, [](Lanes& sum, Lanes& error, const Lanes& x) { WideSum::addTo(sum, error, x); });
  WideSum total;
  for (const auto& [sum, error] : lanes) total.add({sum, error});
  for (const double value : values.last(values.size() % kLanes)) total.add(value);
  return total;
}

double WideSum::value(double divisor) const {
  const double quotient = sum / divisor;
  if (!std::isfinite(quotient)) return quotient;
  return quotient + (std::fma(-quotient, divisor, sum) + error) / divisor;
}

void StatCounter::add(std::span<const double> values) {
  if (values.empty()) return;
  const auto size = static_cast<double>(values.size());
  StatCounter run;
  run.count_ = std::ssize(values);
  run.sum_ = wideSumOf(values);
  // So close to the mean, the correction cancels no digits.
  run.pivot_ = run.sum_.value(size);
  const auto [gaps, squares] = deviations(values, run.pivot_);
  run.offset_ = gaps / size;
  run.squares_ = std::max(squares - gaps * run.offset_, 0.0);
  std::tie(run.min_, run.max_) = simd::minAndMax(values);
  if (std::isnan(run.max_)) run.min_ = kNan;
  merge(run);
}

void StatCounter::merge(const StatCounter& other) {
  if (other.count_ == 0) return;
  if (count_ == 0) {
    *this = other;
    return;
  }
  const double share =
      static_cast<double>(other.count_) / static_cast<double>(count_ + other.count_);
  const double gap = (other.pivot_ - pivot_) + (other.offset_ - offset_);
  squares_ += other.squares_ + gap * gap * static_cast<double>(count_) * share;
  offset_ += gap * share;
  count_ += other.count_;
  sum_.add(other.sum_);
  min_ = std::isnan(other.min_) ? kNan : std::min(min_, other.min_);
  max_ = std::isnan(other.max_) ? kNan : std::max(max_, other.max_);
}

double StatCounter::variance() const { return squares_ / static_cast<double>(count_); }
double StatCounter::stdev() const { return std::sqrt(variance()); }
double StatCounter::sampleVariance() const {
  return count_ > 1 ? squares_ / static_cast<double>(count_ - 1) : kNan;
}
double StatCounter::sampleStdev() const { return std::sqrt(sampleVariance()); }

namespace detail {

double sumOf(Node& numbers) {
  const auto summarize = [](Stream<double> rows) {
    WideSum sum;
    forEachRun(std::move(rows), [&](std::span<const double> run) { sum.add(wideSumOf(run)); });
    return sum;
  };
  return summarizeAndMerge<WideSum, double>(numbers, "sum", summarize,
                                            [](WideSum& a, const WideSum& b) { a.add(b); })
      .value();
}

StatCounter statsOf(Node& numbers) { return statsWhere(numbers, false); }

Histogram histogramOf(Node& numbers, int buckets) {
  constexpr int kMostBuckets = 1 << 24;
  if (buckets < 1 || buckets > kMostBuckets) {
    fail("histogram: buckets is {}; it must be from 1 to {}", buckets, kMostBuckets);
  }
  StatCounter range;
  numbers.job().lookAhead([&] {
    range = statsWhere(numbers, true);
    return false;
  });
  const double width = range.max() - range.min();
  if (!std::isfinite(width)) {
    fail("histogram: the RDD {}; give the buckets' edges instead of their number",
         range.count() == 0 ? "has no numbers" : "has an infinite range");
  }
  Histogram histogram;
  for (int i = 0; i < (width > 0 ? buckets : 1); ++i) {
    histogram.edges.push_back(std::min(range.max(), range.min() + i * (width / buckets)));
  }
  histogram.edges.push_back(range.max());
  histogram.counts = histogramOf(numbers, histogram.edges);
  return histogram;
}

std::vector<std::int64_t> histogramOf(Node& numbers, const std::vector<double>& edges) {
  const auto outOfOrder = [](double a, double b) { return !(a <= b); };
  if (edges.size() < 2 || std::ranges::adjacent_find(edges, outOfOrder) != edges.end()) {
    fail("histogram: give at least two edges, in ascending order");
  }
  // With each inner and lower edge one step lower, "bounds below x" is x's bucket plus one.
  Buffer<std::uint64_t> words;
  words.generate(edges.size(), [&](std::size_t i) {
    return orderedWord(edges[i]) - (i + 1 < edges.size() ? 1 : 0);
  });
  const simd::BoundSearch search(words);
  Buffer<std::uint32_t> slots;
  std::vector<std::int64_t> counts(edges.size() + 1);
  numbers.scan("histogram", [&](int, AnyStream partition) {
    Stream<double> rows(std::move(partition));
    while (const Batch<double> batch = rows.next()) {
      slots.resize(batch.size());
      search.countBelow(batch, slots.data());
      for (const std::uint32_t slot : slots) ++counts[slot];
    }
  });
  numbers.job().comm().sumInPlace(numbers.call("histogram"), counts);
  return {counts.begin() + 1, counts.end() - 1};
}

}  // namespace detail
}  // namespace iskra
