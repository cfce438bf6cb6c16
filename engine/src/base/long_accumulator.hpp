#pragma once

#include <cstdint>
#include <tuple>

#include "iskra/base/buffer.hpp"

namespace iskra::detail {

/// A fixed-point number with as many digits as its terms need.
class LongAccumulator {
 public:
  /// `fraction` times two to the `exponent`, which may be beyond the range of doubles.
  struct Scaled {
    double fraction = 0;
    int exponent = 0;
  };

  /// `term` must be finite.
  void add(double term);
  void add(const LongAccumulator& other);
  /// Adds `sign * a * b`.
  void addProduct(LongAccumulator a, LongAccumulator b, int sign = 1);

  /// Rounded to the nearest number with the digits of a double.
  Scaled rounded() const;
  double toDouble() const;

  static auto fields(auto& self) { return std::tie(self.first_, self.terms_, self.digits_); }

 private:
  /// Makes room for `count` digits from `place` on, and gives the first.
  std::int64_t* digitsAt(int place, std::size_t count);
  void countTerms(int count);
  void carry();

  /// Digit i counts units of 2^(32 * (first_ + i)). It has a sign, and room to put off carrying.
  Buffer<std::int64_t> digits_;
  int first_ = 0;
  /// No digit is larger than this many times 2^32.
  int terms_ = 0;
};

}  // namespace iskra::detail
