#include "base/long_accumulator.hpp"

#include <bit>
#include <cmath>

namespace iskra::detail {
namespace {

constexpr int kDigitBits = 32;
constexpr std::int64_t kDigitMask = 0xffffffff;

}  // namespace

std::int64_t* LongAccumulator::digitsAt(int place, std::size_t count) {
  constexpr std::size_t kUsualDigits = 16;
  if (digits_.empty()) first_ = place;
  const std::size_t size = digits_.size();
  const auto before = static_cast<std::size_t>(std::max(0, first_ - place));
  first_ = std::min(first_, place);
  const auto start = static_cast<std::size_t>(place - first_);
  if (const std::size_t wanted = std::max(before + size, start + count); wanted > size) {
    digits_.reserve(kUsualDigits);
    digits_.generate(wanted - size, [](std::size_t) { return 0; });
    std::rotate(digits_.begin(), digits_.end() - before, digits_.end());
  }
  return digits_.data() + start;
}

void LongAccumulator::countTerms(int count) {
  constexpr int kMostTerms = 1 << 28;
  terms_ += count;
  if (terms_ > kMostTerms) carry();
}

// Leaves each digit within 2^31 of zero, so the leading one has the sign of the number.
void LongAccumulator::carry() {
  std::int64_t carried = 0;
  for (std::int64_t& digit : digits_) {
    carried += digit;
    digit = static_cast<std::int32_t>(carried);
    carried = (carried - digit) >> kDigitBits;
  }
  if (carried != 0) digits_.emplace(carried);
  while (!digits_.empty() && digits_.back() == 0) digits_.truncate(digits_.size() - 1);
  terms_ = 1;
}

void LongAccumulator::add(double term) {
  if (term == 0) return;
  constexpr std::int64_t kImplicitOne = std::int64_t{1} << 52;
  const auto bits = std::bit_cast<std::int64_t>(term);
  const auto biased = static_cast<int>((bits >> 52) & 0x7ff);
  const std::int64_t size = (bits & (kImplicitOne - 1)) | (biased > 0 ? kImplicitOne : 0);
  const int exponent = std::max(biased, 1) - 1075;
  const __int128_t shifted = __int128_t{bits < 0 ? -size : size} << (exponent & (kDigitBits - 1));
  std::int64_t* const digit = digitsAt(exponent >> 5, 3);
  digit[0] += static_cast<std::int64_t>(shifted & kDigitMask);
  digit[1] += static_cast<std::int64_t>((shifted >> kDigitBits) & kDigitMask);
  digit[2] += static_cast<std::int64_t>(shifted >> (2 * kDigitBits));
  countTerms(1);
}

void LongAccumulator::add(const LongAccumulator& other) {
  if (other.digits_.empty()) return;
  std::int64_t* digit = digitsAt(other.first_, other.digits_.size());
  for (const std::int64_t more : other.digits_) *digit++ += more;
  countTerms(other.terms_);
}

void LongAccumulator::addProduct(LongAccumulator a, LongAccumulator b, int sign) {
  a.carry();
  b.carry();
  if (a.digits_.empty() || b.digits_.empty()) return;
  std::int64_t* const digit = digitsAt(a.first_ + b.first_, a.digits_.size() + b.digits_.size());
  for (std::size_t i = 0; i < a.digits_.size(); ++i) {
    for (std::size_t j = 0; j < b.digits_.size(); ++j) {
      const std::int64_t product = sign * a.digits_[i] * b.digits_[j];
      digit[i + j] += product & kDigitMask;
      digit[i + j + 1] += product >> kDigitBits;
    }
  }
  countTerms(2 * static_cast<int>(a.digits_.size()));
}

LongAccumulator::Scaled LongAccumulator::rounded() const {
  LongAccumulator number = *this;
  number.carry();
  std::size_t left = number.digits_.size();
  const int place = first_ + static_cast<int>(left) - 3;
  __int128_t leading = 0;
  for (int i = 0; i < 3; ++i)
    leading = (leading << kDigitBits) + (left > 0 ? number.digits_[--left] : 0);
  // One more bit stands for all the digits left out, so that a near tie rounds the right way.
  while (left > 0 && number.digits_[left - 1] == 0) --left;
  const int beyond = left == 0 ? 0 : number.digits_[left - 1] > 0 ? 1 : -1;
  return {static_cast<double>(2 * leading + beyond), place * kDigitBits - 1};
}

double LongAccumulator::toDouble() const {
  const auto [fraction, exponent] = rounded();
  return std::ldexp(fraction, exponent);
}

}  // namespace iskra::detail
