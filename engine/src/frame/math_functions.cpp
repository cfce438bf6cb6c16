#include <cmath>

#include "frame/kernels.hpp"
#include "iskra/base/key.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra::functions {
namespace {

using enum DataType;
using Inputs = std::span<const ColumnPtr>;

/// Null at or below `lowerLimit`.
Column ofDouble(std::string_view name, const Column& number, double (*f)(double),
                double lowerLimit = NAN) {
  return detail::typedFunction(detail::callName(name, {number}), kDouble, {number}, {kDouble},
                               [=](Inputs in, const RecordBatch& batch) {
                                 ColumnData result = detail::withNullsOf(kDouble, in);
                                 result.doubles.generate(batch.rows, [&](std::size_t row) {
                                   return f(in[0]->doubles[row]);
                                 });
                                 for (std::size_t row = 0; row < batch.rows; ++row) {
                                   if (in[0]->doubles[row] <= lowerLimit) result.setNull(row);
                                 }
                                 return detail::finishColumn(std::move(result));
                               });
}

/// One function for integers and another for doubles.
Column byType(std::string_view name, const Column& number, const Column& ifInteger,
              const Column& ifDouble) {
  return {detail::callName(name, {number}), [=](Scope& scope) {
            return (number.bind(scope).type == kInteger ? ifInteger : ifDouble).bind(scope);
          }};
}

// Like Spark, this rounds the number as it is printed, so 2.675 goes up.
double roundDouble(double value, int decimals) {
  const double scale = std::pow(10.0, std::abs(decimals));
  const double scaled = decimals >= 0 ? value * scale : value / scale;
  if (!std::isfinite(scaled) || std::abs(scaled) >= 0x1p52) return value;
  const auto unscale = [&](double whole) {
    return decimals >= 0 ? whole / scale : whole == 0 ? 0 : whole * scale;
  };
  const double below = std::floor(std::abs(scaled));
  return std::copysign(unscale(std::abs(value) >= unscale(below + 0.5) ? below + 1 : below),
                       value) +
         0.0;
}

std::int64_t roundInteger(std::int64_t value, int decimals) {
  constexpr int kMostDigits = 20;
  Int128 unit = 1;
  for (int digit = 0; digit < std::min(-decimals, kMostDigits); ++digit) unit *= 10;
  const Int128 rounded = (value + (value < 0 ? -unit : unit) / 2) / unit * unit;
  if (rounded != static_cast<std::int64_t>(rounded))
    fail("rounding {} overflows 64 bits; cast it to double", value);
  return static_cast<std::int64_t>(rounded);
}

}  // namespace

Column abs(const Column& number) {
  return byType("abs", number, when(number < 0, -number).otherwise(number),
                ofDouble("abs", number, std::fabs));
}
Column sqrt(const Column& number) { return ofDouble("sqrt", number, std::sqrt); }
Column exp(const Column& number) { return ofDouble("exp", number, std::exp); }
Column log(const Column& number) { return ofDouble("ln", number, std::log, 0); }
Column log2(const Column& number) { return ofDouble("log2", number, std::log2, 0); }
Column log10(const Column& number) { return ofDouble("log10", number, std::log10, 0); }
Column log1p(const Column& number) { return ofDouble("log1p", number, std::log1p, -1); }
Column sin(const Column& radians) { return ofDouble("sin", radians, std::sin); }
Column cos(const Column& radians) { return ofDouble("cos", radians, std::cos); }
Column tan(const Column& radians) { return ofDouble("tan", radians, std::tan); }
Column signum(const Column& number) {
  return ofDouble("signum", number, [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
}
Column pow(const Column& base, const Operand& exponent) {
  return udf([](double x, double y) { return std::pow(x, y); }, "pow")(base, exponent);
}
Column atan2(const Column& y, const Column& x) {
  return udf([](double a, double b) { return std::atan2(a, b); }, "atan2")(y, x);
}
Column floor(const Column& number) {
  return byType("floor", number, number, ofDouble("floor", number, std::floor).cast(kInteger));
}
Column ceil(const Column& number) {
  return byType("ceil", number, number, ofDouble("ceil", number, std::ceil).cast(kInteger));
}

Column round(const Column& number, int decimals) {
  const int digits = std::clamp(decimals, -308, 308);
  return byType("round", number,
                udf([digits](std::int64_t x) { return roundInteger(x, digits); }, "round")(number),
                udf([digits](double x) { return roundDouble(x, digits); }, "round")(number))
      .alias(detail::callName("round", {number, lit(decimals)}));
}

Column isnan(const Column& number) {
  return detail::typedFunction(detail::callName("isnan", {number}), kBoolean, {number}, {kDouble},
                               [](Inputs in, const RecordBatch& batch) {
                                 Buffer<std::int64_t> flags;
                                 flags.generate(batch.rows,
                                                [values = in[0]->doubles.data()](std::size_t row) {
                                                  return std::int64_t{std::isnan(values[row])};
                                                });
                                 return integerColumn(std::move(flags), kBoolean);
                               });
}

Column tryDivide(const Column& dividend, const Operand& divisor) {
  return when(divisor != 0, dividend / divisor)
      .alias(detail::callName("try_divide", {dividend, divisor}));
}

}  // namespace iskra::functions
