#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace iskra {

/// A sum without rounding, so the order of its terms cannot matter. It is a fixed-point number wide
/// enough for every double, in digits that several ranks can add as integers.
class ExactSum {
 public:
  void add(double term);
  void add(std::int64_t term);
  void add(const ExactSum& other);

  /// The digits, with room to add those of 2^30 other sums element by element.
  std::span<std::int64_t> digits();

  /// The nearest double.
  double toDouble() const;

  /// For a sum of integers. Throws `Error` if it does not fit.
  std::int64_t toInteger() const;

 private:
  static constexpr int kDigitBits = 32;
  static constexpr int kUnitsDigit = 34;
  static constexpr int kDigits = 70;
  enum Special { kNan = kDigits, kPlusInfinity, kMinusInfinity, kSlots };

  void addScaled(std::int64_t mantissa, int exponent);
  void carry();

  std::array<std::int64_t, kSlots> slots_{};
  int termsSinceCarry_ = 0;
};

}  // namespace iskra
