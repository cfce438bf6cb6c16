#pragma once

#include <tuple>

#include "iskra/detail/base/exact_sum.hpp"

namespace iskra {

/// The weight, mean and spread of some numbers. They come from exact sums of the numbers and their
/// squares, so they are the same in any order and grouping, and accurate at any distance from zero.
class Moments {
 public:
  void add(double value) {
    ++count_;
    sum_.add(value);
    addSquare(value);
  }
  void add(double value, double weight);
  void add(std::span<const double> values);
  void add(std::span<const double> values, std::span<const double> weights);
  void merge(const Moments& other);

  /// The number of values, if each weighs one.
  double weight() const;
  double sum() const { return sum_.toDouble(); }
  double mean() const { return sum_.dividedBy(weight()); }
  /// The weighted sum of squared distances from the mean, over `divisor`. NaN without values, or
  /// if one is not finite.
  double squaredDeviations(double divisor = 1) const;

  /// All that there is while each value weighs one.
  static auto unweightedFields(auto& self) {
    return std::tie(self.count_, self.sum_, self.squares_, self.squareErrors_);
  }
  static auto fields(auto& self) {
    return std::tuple_cat(unweightedFields(self), std::tie(self.weights_));
  }

 private:
  void addSquare(double value) {
    if (const double size = std::abs(value); !(size < 0x1p400) || (size < 0x1p-400 && size > 0))
        [[unlikely]] {
      return addExtremeSquare(value);
    }
    // Halves of the value multiply exactly. Where `std::fma` is a call, this is the faster way.
    const double scaled = value * (0x1p27 + 1);
    const double high = scaled - (scaled - value);
    const double low = value - high;
    const double square = value * value;
    squares_.add(square);
    squareErrors_.add(((high * high - square) + 2 * high * low) + low * low);
  }
  /// For a square that would lose digits to overflow or underflow.
  void addExtremeSquare(double value);

  /// Of the values that weigh one.
  std::int64_t count_ = 0;
  ExactSum sum_;
  /// A square has twice the digits of a double. In two sums, they seldom need the heap.
  ExactSum squares_;
  ExactSum squareErrors_;
  /// Of the other values.
  ExactSum weights_;
};

}  // namespace iskra
