#pragma once

#include "iskra/column/value.hpp"

/// The arithmetic of decimals, on their unscaled integers. Halves round away from zero.
namespace iskra::detail {

/// The most digits that always fit in 64 bits.
inline constexpr int kNarrowDigits = 18;

/// Up to 38.
Int128 powerOfTen(int exponent);
inline bool fitsDigits(Int128 value, int precision) {
  const Int128 limit = powerOfTen(precision);
  return value < limit && value > -limit;
}

// Each of these gives a value at the scale of `type`, or nothing if it has too many digits.
std::optional<Int128> rescale(const Decimal& number, const DataType& type);
std::optional<Int128> addDecimals(const Decimal& a, const Decimal& b, const DataType& type);
std::optional<Int128> multiplyDecimals(const Decimal& a, const Decimal& b, const DataType& type);
/// For these two, `b` is not zero.
std::optional<Int128> divideDecimals(const Decimal& a, const Decimal& b, const DataType& type);
std::optional<Int128> decimalRemainder(const Decimal& a, const Decimal& b, const DataType& type);
/// Of `high` times 2^128 plus `low`, at `scale`, over `count`.
std::optional<Int128> decimalMean(std::int64_t high, UInt128 low, int scale, std::int64_t count,
                                  const DataType& type);
/// Also nothing if `text` is no number.
std::optional<Int128> parseDecimal(std::string_view text, const DataType& type);

std::string decimalText(const Decimal& number);

}  // namespace iskra::detail
