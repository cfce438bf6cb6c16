#include "iskra/rdd/statistics.hpp"

#include <cmath>

#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/rdd/gather.hpp"

namespace iskra {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

StatCounter statsWhere(detail::Node& numbers, bool skipNan) {
  const auto summarize = [skipNan](Stream<double> rows) {
    const auto isNumber = [](double value) { return !std::isnan(value); };
    StatCounter counter;
    Stream<double> kept = skipNan ? detail::filterRows(std::move(rows), isNumber) : std::move(rows);
    while (const Batch<double> batch = kept.next()) counter.add(batch);
    return counter;
  };
  return detail::summarizeAndMerge<StatCounter, double>(
      numbers, "stats", summarize, [](StatCounter& a, const StatCounter& b) { a.merge(b); });
}

}  // namespace

void StatCounter::widen(double least, double greatest) {
  min_ = std::isnan(greatest) ? kNan : std::min(min_, least);
  max_ = std::isnan(greatest) ? kNan : std::max(max_, greatest);
}

void StatCounter::add(std::span<const double> values, std::span<const double> weights) {
  if (values.empty()) return;
  count_ += std::ssize(values);
  moments_.add(values, weights);
  const auto [least, greatest] = simd::minAndMax(values);
  widen(least, greatest);
}

void StatCounter::add(double value, double weight) {
  ++count_;
  moments_.add(value, weight);
  widen(value, value);
}

void StatCounter::merge(const StatCounter& other) {
  if (other.count_ == 0) return;
  count_ += other.count_;
  moments_.merge(other.moments_);
  widen(other.min_, other.max_);
}

double StatCounter::sampleVariance() const {
  return weight() > 1 ? moments_.squaredDeviations(weight() - 1) : kNan;
}

namespace detail {

double sumOf(Node& numbers) {
  const auto summarize = [](Stream<double> rows) {
    ExactSum sum;
    while (const Batch<double> batch = rows.next()) sum.add(batch);
    return sum;
  };
  return summarizeAndMerge<ExactSum, double>(numbers, "sum", summarize,
                                             [](ExactSum& a, const ExactSum& b) { a.add(b); })
      .toDouble();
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
