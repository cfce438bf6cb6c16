#include "iskra/detail/base/moments.hpp"

#include <array>
#include <optional>

#include "base/block_sums.hpp"
#include "base/long_accumulator.hpp"
#include "iskra/detail/base/vectorized.hpp"

namespace iskra {
namespace {
using detail::LongAccumulator;
using detail::twoSum;

detail::TwoDoubles twoProduct(double a, double b) { return {a * b, std::fma(a, b, -(a * b))}; }

/// Two doubles that add up to weight * value, then four for weight * value^2.
std::array<double, 6> weightedTerms(double value, double weight) {
  const auto [high, low] = twoProduct(weight, value);
  const auto upper = twoProduct(high, value);
  const auto lower = twoProduct(low, value);
  return {high, low, upper.high, upper.low, lower.high, lower.low};
}

/// `count * (squares + errors) - sum^2` rounded, if twice a double's digits are enough to tell.
std::optional<double> quickSpread(double count, const ExactSum& sum, const ExactSum& squares,
                                  const ExactSum& errors) {
  if (sum.hasRest() || squares.hasRest() || errors.hasRest()) return std::nullopt;
  const auto first = twoSum(sum.head().high, sum.head().low);
  const auto second = twoSum(squares.head().high, squares.head().low);
  const auto left = twoProduct(count, second.high);
  const auto right = twoProduct(first.high, first.high);
  const auto [high, carried] = twoSum(left.high, -right.high);
  const double low = carried + (left.low - right.low) - 2 * first.high * first.low +
                     count * (second.low + (errors.head().high + errors.head().low));
  const double doubt = left.high * 0x1p-98;
  if (high + (low - doubt) != high + (low + doubt)) return std::nullopt;
  return high + low;
}

}  // namespace

void Moments::addExtremeSquare(double value) {
  if (!std::isfinite(value)) return squares_.add(value * value);
  LongAccumulator root;
  root.add(value);
  squares_.rest().addProduct(root, root);
}

void Moments::add(double value, double weight) {
  if (weight == 1) return add(value);
  weights_.add(weight);
  const std::array terms = weightedTerms(value, weight);
  for (std::size_t i = 0; i < terms.size(); ++i)
    (i < 2 ? sum_ : i == 2 ? squares_ : squareErrors_).add(terms[i]);
}

void Moments::add(std::span<const double> values) {
  count_ += std::ssize(values);
  detail::addInBlocks(values, sum_, &squares_, [this](std::span<const double> some) {
    for (const double value : some) {
      sum_.add(value);
      addSquare(value);
    }
  });
}

void Moments::add(std::span<const double> values, std::span<const double> weights) {
  if (!simd::any(weights.size(), [all = weights.data()](std::size_t i) { return all[i] != 1; }))
    return add(values);
  weights_.add(weights);
  constexpr std::size_t kRun = 1024;
  Buffer<double> terms(6 * kRun);
  for (std::size_t start = 0; start < values.size(); start += kRun) {
    const std::size_t size = std::min(kRun, values.size() - start);
    simd::fold(size, 0, [out = terms.data(), x = &values[start], w = &weights[start]](int, auto i) {
      const std::array some = weightedTerms(x[i], w[i]);
#pragma GCC unroll 6
      for (std::size_t k = 0; k < some.size(); ++k) out[k * kRun + i] = some[k];
      return 0;
    });
    for (std::size_t k = 0; k < 6; ++k)
      (k < 2 ? sum_ : squares_).add(std::span(terms).subspan(k * kRun, size));
  }
}

void Moments::merge(const Moments& other) {
  count_ += other.count_;
  sum_.add(other.sum_);
  squares_.add(other.squares_);
  squareErrors_.add(other.squareErrors_);
  weights_.add(other.weights_);
}

double Moments::weight() const {
  ExactSum all = weights_;
  all.add(count_);
  return all.toDouble();
}

// The spread is the weight times the sum of squared deviations. It is rounded once.
double Moments::squaredDeviations(double divisor) const {
  if (const auto count = static_cast<double>(count_); weights_.toDouble() == 0) {
    if (const auto spread = quickSpread(count, sum_, squares_, squareErrors_))
      return *spread / (count * divisor);
  }
  for (const ExactSum* part : {&sum_, &squares_, &squareErrors_, &weights_}) {
    if (!std::isfinite(part->head().high)) return std::nan("");
  }
  LongAccumulator weights = weights_.whole();
  weights.add(static_cast<double>(count_));
  LongAccumulator squares = squares_.whole();
  squares.add(squareErrors_.whole());
  LongAccumulator spread;
  spread.addProduct(weights, std::move(squares));
  spread.addProduct(sum_.whole(), sum_.whole(), -1);
  const auto above = spread.rounded();
  const auto below = weights.rounded();
  int scale = 0;
  const double fraction = std::frexp(divisor, &scale);
  // Weighted terms that underflow are not exact, and may leave less than nothing.
  return std::ldexp(std::max(above.fraction, 0.0) / (below.fraction * fraction),
                    above.exponent - below.exponent - scale);
}

}  // namespace iskra
