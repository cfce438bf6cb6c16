#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "iskra/base/bytes.hpp"

namespace iskra {

template <typename T>
struct Codec;

namespace detail {

class LongAccumulator;

/// A rounded result, and what the rounding left out.
struct TwoDoubles {
  double high = 0;
  double low = 0;
};

inline TwoDoubles twoSum(double a, double b) {
  const double sum = a + b;
  const double added = sum - a;
  return {sum, (a - (sum - added)) + (b - added)};
}

}  // namespace detail

/// A sum without rounding, so neither the order nor the grouping of its terms can matter. Two
/// doubles hold nearly every sum; what they cannot hold goes to the heap.
class ExactSum {
 public:
  ExactSum() = default;
  ExactSum(const ExactSum& other) { add(other); }
  ExactSum(ExactSum&&) noexcept = default;
  ExactSum& operator=(ExactSum other) noexcept {
    head_ = other.head_;
    rest_ = std::move(other.rest_);
    return *this;
  }

  void add(double term) {
    const auto [high, carried] = detail::twoSum(head_.high, term);
    const auto [low, lost] = detail::twoSum(head_.low, carried);
    if (lost != 0) [[unlikely]] {
      return restartWith(term);
    }
    head_ = {high, low};
  }
  void add(std::int64_t term);
  void add(std::span<const double> terms);
  void add(const ExactSum& other) {
    add(other.head_.high);
    if (other.head_.low != 0) add(other.head_.low);
    if (other.rest_) addRest(*other.rest_);
  }

  /// The nearest double.
  double toDouble() const { return rest_ ? rounded().high : head_.high + head_.low; }
  /// Closer than `toDouble() / divisor`: the mean of equal values is that value.
  double dividedBy(double divisor) const;
  /// For a sum of integers. Throws `Error` if it does not fit.
  std::int64_t toInteger() const;

  /// The sum is these two numbers, and the rest if there is one.
  const detail::TwoDoubles& head() const { return head_; }
  bool hasRest() const { return rest_ != nullptr; }
  void writeRest(Writer& out) const;
  /// Adds what `writeRest` wrote.
  void addRest(Reader& in);
  std::size_t heapBytes() const;

 private:
  friend class Moments;

  struct Deleter {
    void operator()(detail::LongAccumulator* rest) const;
  };

  void restartWith(double term);
  detail::LongAccumulator& rest();
  void addRest(const detail::LongAccumulator& more);
  /// For a finite sum.
  detail::LongAccumulator whole() const;
  /// The nearest double, and the nearest to what remains.
  detail::TwoDoubles rounded() const;

  /// Once a term is infinite or NaN, `high` is the sum of such terms alone.
  detail::TwoDoubles head_;
  std::unique_ptr<detail::LongAccumulator, Deleter> rest_;
};

template <>
struct Codec<ExactSum> {
  static constexpr bool kEncodable = true;
  static constexpr bool kRaw = false;
  static constexpr bool kOpaque = false;

  static void write(Writer& out, const ExactSum& sum);
  static void read(Reader& in, ExactSum& sum);
  static std::string name() { return "ExactSum"; }
  static std::size_t heapBytes(const ExactSum& sum) { return sum.heapBytes(); }
};

}  // namespace iskra
