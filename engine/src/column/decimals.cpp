#include "column/decimals.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>

namespace iskra {
namespace detail {
namespace {

/// Holds any two decimals' product, at any scale that an operation brings it to.
using Big = boost::multiprecision::int512_t;

Big bigPower(int exponent) {
  constexpr int kMost = DataType::kMaxPrecision;
  return exponent > kMost ? bigPower(exponent - kMost) * powerOfTen(kMost)
                          : Big(powerOfTen(exponent));
}

template <typename T>
T divideRounding(const T& dividend, const T& divisor) {
  T quotient = dividend / divisor;
  const T rest = dividend - quotient * divisor;
  const T size = rest < 0 ? -rest : rest;
  if (size < (divisor < 0 ? -divisor : divisor) - size) return quotient;
  return (dividend < 0) == (divisor < 0) ? quotient + 1 : quotient - 1;
}

/// `dividend` over `divisor`, which is a number at `scale`.
std::optional<Int128> quotientAs(Big dividend, Big divisor, int scale, const DataType& type) {
  (type.scale() >= scale ? dividend : divisor) *= bigPower(std::abs(type.scale() - scale));
  const Big result = divisor == 1 ? dividend : divideRounding(dividend, divisor);
  if (abs(result) >= powerOfTen(type.precision())) return std::nullopt;
  return result.convert_to<Int128>();
}

Big atScale(const Decimal& number, int scale) {
  return Big(number.unscaled()) * powerOfTen(scale - number.scale());
}

std::optional<Int128> ifItFits(Int128 value, const DataType& type) {
  return fitsDigits(value, type.precision()) ? std::optional(value) : std::nullopt;
}

/// A number as it is written: `digits` over ten to the power of `scale`.
struct Written {
  bool isNegative = false;
  /// Without leading zeros.
  std::string digits;
  std::int64_t scale = 0;
};

std::optional<Written> readDigits(std::string_view text) {
  const auto skipSign = [&] {
    const bool isNegative = text.starts_with('-');
    if (isNegative || text.starts_with('+')) text.remove_prefix(1);
    return isNegative;
  };
  const auto takeDigits = [&] {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
  };
  Written number{skipSign(), std::string(takeDigits())};
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const std::string_view fraction = takeDigits();
    number.digits += fraction;
    number.scale = std::ssize(fraction);
  }
  if (number.digits.empty()) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool isNegative = skipSign();
    const std::string_view digits = takeDigits();
    int exponent = 0;
    if (std::from_chars(digits.begin(), digits.end(), exponent).ec != std::errc())
      return std::nullopt;
    number.scale += isNegative ? exponent : -exponent;
  }
  return text.empty() ? std::optional(std::move(number)) : std::nullopt;
}

}  // namespace

Int128 powerOfTen(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, DataType::kMaxPrecision + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  return kPowers.at(static_cast<std::size_t>(exponent));
}

std::optional<Int128> rescale(const Decimal& number, const DataType& type) {
  const int shift = type.scale() - number.scale();
  if (shift < 0) return ifItFits(divideRounding(number.unscaled(), powerOfTen(-shift)), type);
  Int128 result = 0;
  if (__builtin_mul_overflow(number.unscaled(), powerOfTen(shift), &result)) return std::nullopt;
  return ifItFits(result, type);
}

std::optional<Int128> addDecimals(const Decimal& a, const Decimal& b, const DataType& type) {
  const int scale = std::max(a.scale(), b.scale());
  if (Int128 sum = 0; a.scale() == b.scale() && scale == type.scale() &&
                      !__builtin_add_overflow(a.unscaled(), b.unscaled(), &sum))
    return ifItFits(sum, type);
  return quotientAs(atScale(a, scale) + atScale(b, scale), 1, scale, type);
}

std::optional<Int128> multiplyDecimals(const Decimal& a, const Decimal& b, const DataType& type) {
  const int scale = a.scale() + b.scale();
  if (Int128 product = 0;
      scale == type.scale() && !__builtin_mul_overflow(a.unscaled(), b.unscaled(), &product))
    return ifItFits(product, type);
  return quotientAs(Big(a.unscaled()) * b.unscaled(), 1, scale, type);
}

std::optional<Int128> divideDecimals(const Decimal& a, const Decimal& b, const DataType& type) {
  return quotientAs(a.unscaled(), b.unscaled(), a.scale() - b.scale(), type);
}

std::optional<Int128> decimalRemainder(const Decimal& a, const Decimal& b, const DataType& type) {
  const int scale = std::max(a.scale(), b.scale());
  return quotientAs(atScale(a, scale) % atScale(b, scale), 1, scale, type);
}

std::optional<Int128> decimalMean(std::int64_t high, UInt128 low, int scale, std::int64_t count,
                                  const DataType& type) {
  const auto sum = static_cast<Int128>(low);
  if (Int128 scaled = 0; high == (sum < 0 ? -1 : 0) &&
                         !__builtin_mul_overflow(sum, powerOfTen(type.scale() - scale), &scaled))
    return ifItFits(divideRounding<Int128>(scaled, count), type);
  return quotientAs(Big(high) * (Big(1) << 128) + low, count, scale, type);
}

std::optional<Int128> parseDecimal(std::string_view text, const DataType& type) {
  const std::optional<Written> number = readDigits(text);
  if (!number) return std::nullopt;
  if (number->digits.empty()) return 0;
  const std::int64_t kept = std::ssize(number->digits) + type.scale() - number->scale;
  if (kept > type.precision()) return std::nullopt;
  const auto digitAt = [&](std::int64_t i) {
    return i >= 0 && i < std::ssize(number->digits) ? number->digits.begin()[i] - '0' : 0;
  };
  Int128 value = 0;
  for (std::int64_t i = 0; i < kept; ++i) value = 10 * value + digitAt(i);
  if (digitAt(kept) >= 5) ++value;
  return ifItFits(number->isNegative ? -value : value, type);
}

std::string decimalText(const Decimal& number) {
  const Int128 value = number.unscaled();
  std::string text = fmt::format("{:0{}}", value < 0 ? -value : value, number.scale() + 1);
  if (number.scale() > 0) text.insert(text.end() - number.scale(), '.');
  return value < 0 ? '-' + text : text;
}

}  // namespace detail

Decimal::Decimal(Int128 unscaled, int scale)
    : words_(std::bit_cast<decltype(words_)>(unscaled)), scale_(scale) {
  constexpr int kMost = DataType::kMaxPrecision;
  if (scale < 0 || scale > kMost || !detail::fitsDigits(unscaled, kMost))
    fail("a decimal has at most {0} digits, and from 0 to {0} of them after the point", kMost);
}

Decimal::Decimal(std::string_view text) {
  constexpr int kMost = DataType::kMaxPrecision;
  const auto written = detail::readDigits(text);
  const auto scale =
      static_cast<int>(written ? std::clamp<std::int64_t>(written->scale, 0, kMost) : 0);
  const auto value = detail::parseDecimal(text, DataType::decimal(kMost, scale));
  if (!value) fail("{} is no decimal of up to {} digits, such as 12.50", inQuotes(text), kMost);
  *this = Decimal(*value, scale);
}

DataType Decimal::type() const {
  int precision = std::max(1, scale_);
  while (!detail::fitsDigits(unscaled(), precision)) ++precision;
  return DataType::decimal(precision, scale_);
}

double Decimal::toDouble() const {
  // Both are exact as doubles, so the quotient rounds once.
  constexpr int kExactDigits = 15;
  constexpr int kExactPowers = 22;
  if (scale_ <= kExactPowers && detail::fitsDigits(unscaled(), kExactDigits))
    return static_cast<double>(unscaled()) / static_cast<double>(detail::powerOfTen(scale_));
  const std::string text = detail::decimalText(*this);
  double value = 0;
  fast_float::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::weak_ordering Decimal::operator<=>(const Decimal& other) const {
  if (scale_ == other.scale_) return unscaled() <=> other.unscaled();
  const int scale = std::max(scale_, other.scale_);
  return detail::atScale(*this, scale).compare(detail::atScale(other, scale)) <=> 0;
}

}  // namespace iskra
