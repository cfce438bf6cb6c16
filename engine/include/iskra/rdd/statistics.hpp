#pragma once

#include <limits>
#include <vector>

#include "iskra/rdd/node.hpp"

namespace iskra {

/// A sum that keeps its rounding errors, and so has about twice the digits of a double.
struct WideSum {
  double sum = 0;
  double error = 0;

  /// For doubles and for vectors of them.
  template <typename T>
  static void addTo(T& sum, T& error, const T& term) {
    const T next = sum + term;
    const T added = next - sum;
    error += (sum - (next - added)) + (term - added);
    sum = next;
  }
  void add(double term) { addTo(sum, error, term); }
  void add(const WideSum& other) {
    add(other.sum);
    error += other.error;
  }
  /// The sum over `divisor`.
  double value(double divisor = 1) const;

  static auto fields(auto& self) { return std::tie(self.sum, self.error); }
};

WideSum wideSumOf(std::span<const double> values);

/// Count, mean, spread and extremes, accurate also for values far from zero. What is undefined for
/// too few values is NaN, and a NaN value makes all but the count NaN.
class StatCounter {
 public:
  /// Rounding depends on how values are grouped into calls.
  void add(std::span<const double> values);
  void merge(const StatCounter& other);

  std::int64_t count() const { return count_; }
  double sum() const { return sum_.value(); }
  double mean() const { return sum_.value(static_cast<double>(count_)); }
  double min() const { return min_; }
  double max() const { return max_; }
  /// Of the population, as in Spark.
  double variance() const;
  double stdev() const;
  double sampleVariance() const;
  double sampleStdev() const;

  static auto fields(auto& self) {
    return std::tie(self.count_, self.sum_, self.pivot_, self.offset_, self.squares_, self.min_,
                    self.max_);
  }

 private:
  std::int64_t count_ = 0;
  WideSum sum_;
  /// The mean is `pivot_ + offset_`, which keeps its digits beyond those of the values.
  double pivot_ = 0;
  double offset_ = 0;
  double squares_ = 0;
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
