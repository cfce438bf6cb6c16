#pragma once

#include <limits>
#include <vector>

#include "iskra/detail/base/moments.hpp"
#include "iskra/detail/rdd/node.hpp"

namespace iskra {

/// Count, mean, spread and extremes, the same however the values are ordered and grouped. What is
/// undefined for too few values is NaN, and a NaN value makes all but the count NaN.
class StatCounter {
 public:
  /// Without `weights`, each value weighs one.
  void add(std::span<const double> values, std::span<const double> weights = {});
  void add(double value, double weight);
  void merge(const StatCounter& other);

  std::int64_t count() const { return count_; }
  double weight() const { return moments_.weight(); }
  double sum() const { return moments_.sum(); }
  double mean() const { return moments_.mean(); }
  double min() const { return min_; }
  double max() const { return max_; }
  /// Of the population, as in Spark.
  double variance() const { return moments_.squaredDeviations(weight()); }
  double stdev() const { return std::sqrt(variance()); }
  double sampleVariance() const;
  double sampleStdev() const { return std::sqrt(sampleVariance()); }
  const Moments& moments() const { return moments_; }

  static auto fields(auto& self) {
    return std::tie(self.count_, self.moments_, self.min_, self.max_);
  }

 private:
  void widen(double least, double greatest);

  std::int64_t count_ = 0;
  Moments moments_;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = -std::numeric_limits<double>::infinity();
};

/// Bucket i is [edges[i], edges[i + 1]); the last includes its upper edge.
struct Histogram {
  std::vector<double> edges;
  std::vector<std::int64_t> counts;
};

/// Collective operations on a node of doubles.
namespace detail {

double sumOf(Node& numbers);
StatCounter statsOf(Node& numbers);
Histogram histogramOf(Node& numbers, int buckets);
std::vector<std::int64_t> histogramOf(Node& numbers, const std::vector<double>& edges);

}  // namespace detail
}  // namespace iskra
