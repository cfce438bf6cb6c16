#include "iskra/detail/base/exact_sum.hpp"

#include "base/block_sums.hpp"
#include "base/long_accumulator.hpp"
#include "iskra/base/codec.hpp"
#include "iskra/base/error.hpp"

namespace iskra {

using detail::LongAccumulator;

void ExactSum::Deleter::operator()(LongAccumulator* rest) const { delete rest; }

LongAccumulator& ExactSum::rest() {
  if (!rest_) rest_.reset(new LongAccumulator);
  return *rest_;
}

// Emptying the head, rather than passing it by, lets it take the terms that follow.
void ExactSum::restartWith(double term) {
  if (!std::isfinite(head_.high) || !std::isfinite(term)) {
    head_ = {head_.high + term, 0};
    return;
  }
  rest().add(head_.high);
  rest().add(head_.low);
  head_ = {term, 0};
}

void ExactSum::add(std::int64_t term) {
  const std::int64_t low = term & 0xffffffff;
  add(static_cast<double>(low));
  if (low != term) add(static_cast<double>(term - low));
}

void ExactSum::add(std::span<const double> terms) {
  detail::addInBlocks(terms, *this, nullptr, [this](std::span<const double> some) {
    for (const double term : some) add(term);
  });
}

void ExactSum::addRest(const LongAccumulator& more) { rest().add(more); }

void ExactSum::writeRest(Writer& out) const {
  out.writeByte(rest_ ? 1 : 0);
  if (rest_) encode(out, *rest_);
}

void ExactSum::addRest(Reader& in) {
  if (in.readByte() != 0) addRest(decode<LongAccumulator>(in));
}

std::size_t ExactSum::heapBytes() const {
  return rest_ ? sizeof *rest_ + iskra::heapBytes(*rest_) : 0;
}

LongAccumulator ExactSum::whole() const {
  LongAccumulator all = rest_ ? *rest_ : LongAccumulator();
  all.add(head_.high);
  all.add(head_.low);
  return all;
}

detail::TwoDoubles ExactSum::rounded() const {
  if (!rest_ || !std::isfinite(head_.high)) return detail::twoSum(head_.high, head_.low);
  LongAccumulator all = whole();
  const double nearest = all.toDouble();
  if (!std::isfinite(nearest)) return {nearest, 0};
  all.add(-nearest);
  return {nearest, all.toDouble()};
}

double ExactSum::dividedBy(double divisor) const {
  const auto [sum, error] = rounded();
  const double quotient = sum / divisor;
  if (error == 0 || !std::isfinite(quotient)) return quotient;
  return quotient + (std::fma(-quotient, divisor, sum) + error) / divisor;
}

std::int64_t ExactSum::toInteger() const {
  const auto [sum, error] = rounded();
  const __int128_t total = std::abs(sum) <= 0x1p64
                               ? static_cast<__int128_t>(sum) + static_cast<__int128_t>(error)
                               : __int128_t{1} << 64;
  if (total != static_cast<std::int64_t>(total))
    fail("a sum of integers, about {}, does not fit in 64 bits; add doubles instead", sum);
  return static_cast<std::int64_t>(total);
}

void Codec<ExactSum>::write(Writer& out, const ExactSum& sum) {
  encode(out, sum.head().high);
  encode(out, sum.head().low);
  sum.writeRest(out);
}

void Codec<ExactSum>::read(Reader& in, ExactSum& sum) {
  sum = {};
  sum.add(decode<double>(in));
  sum.add(decode<double>(in));
  sum.addRest(in);
}

}  // namespace iskra
