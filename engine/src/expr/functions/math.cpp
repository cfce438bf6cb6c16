#include <cmath>

#include "frame/kernels.hpp"
#include "iskra/detail/base/key.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra::functions {
namespace {

using enum DataType;
using Inputs = std::span<const ColumnPtr>;
using Function = double (*)(double);

/// `f` of every row's doubles, null or not, so it must not fail.
template <typename F, typename... Columns>
Column ofDoubles(std::string_view name, F f, const Columns&... numbers) {
  const auto kernel = [f](Inputs in, const RecordBatch&) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return detail::mapAllRows(
          kDouble, in, [f, values = std::array{in[I]->doubles.data()...}](std::size_t row) {
            return f(values[I][row]...);
          });
    }(std::index_sequence_for<Columns...>());
  };
  return detail::typedFunction(detail::callName(name, {numbers...}), kDouble, {numbers...},
                               std::vector(sizeof...(numbers), kDouble), kernel, false);
}

/// Null at or below `limit`.
Column logarithm(std::string_view name, const Column& number, Function f, double limit = 0) {
  const auto kernel = [=](Inputs in, const RecordBatch& batch) {
    ColumnData result = withNullsOf(kDouble, in);
    result.doubles.generate(batch.rows, [&, values = in[0]->doubles.data()](std::size_t row) {
      if (!(values[row] <= limit)) return f(values[row]);
      result.setNull(row);
      return 0.0;
    });
    return finishColumn(std::move(result));
  };
  return detail::typedFunction(detail::callName(name, {number}), kDouble, {number}, {kDouble},
                               kernel, false);
}

/// One function for integers and another for doubles.
Column byType(std::string_view name, const Column& number, const Column& ifInteger,
              const Column& ifDouble) {
  return {detail::callName(name, {number}), [=](Scope& scope) {
            return (number.bind(scope).type == kInteger ? ifInteger : ifDouble).bind(scope);
          }};
}

// Like Spark, this rounds the number as it is printed, so 2.675 goes up.
template <bool Fraction>
Column roundDoubles(const Column& number, double scale) {
  return ofDoubles(
      "round",
      [scale](double value) {
        const double scaled = std::abs(Fraction ? value * scale : value / scale);
        const auto unscale = [scale](double whole) {
          return Fraction ? whole / scale : whole * scale;
        };
        const double below = std::floor(scaled);
        const double rounded =
            std::copysign(unscale(below + (std::abs(value) >= unscale(below + 0.5) ? 1.0 : 0.0)),
                          value) +
            0.0;
        return scaled < 0x1p52 ? rounded : value;
      },
      number);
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
                ofDoubles(
                    "abs", [](double x) { return std::abs(x); }, number));
}
Column sqrt(const Column& number) {
  return ofDoubles(
      "sqrt", [](double x) { return std::sqrt(x); }, number);
}
Column exp(const Column& number) { return ofDoubles<Function>("exp", std::exp, number); }
Column log(const Column& number) { return logarithm("ln", number, std::log); }
Column log2(const Column& number) { return logarithm("log2", number, std::log2); }
Column log10(const Column& number) { return logarithm("log10", number, std::log10); }
Column log1p(const Column& number) { return logarithm("log1p", number, std::log1p, -1); }
Column sin(const Column& radians) { return ofDoubles<Function>("sin", std::sin, radians); }
Column cos(const Column& radians) { return ofDoubles<Function>("cos", std::cos, radians); }
Column tan(const Column& radians) { return ofDoubles<Function>("tan", std::tan, radians); }
Column signum(const Column& number) {
  return ofDoubles(
      "signum", [](double x) { return x > 0   ? 1
                                      : x < 0 ? -1
                                              : x; }, number);
}
Column pow(const Column& base, const Operand& exponent) {
  return ofDoubles(
      "pow", [](double x, double y) { return std::pow(x, y); }, base, exponent);
}
Column atan2(const Column& y, const Column& x) {
  return ofDoubles(
      "atan2", [](double a, double b) { return std::atan2(a, b); }, y, x);
}
Column floor(const Column& number) {
  return byType("floor", number, number,
                ofDoubles(
                    "floor", [](double x) { return std::floor(x); }, number)
                    .cast(kInteger));
}
Column ceil(const Column& number) {
  return byType("ceil", number, number,
                ofDoubles(
                    "ceil", [](double x) { return std::ceil(x); }, number)
                    .cast(kInteger));
}

Column round(const Column& number, int decimals) {
  const int digits = std::clamp(decimals, -308, 308);
  return byType("round", number,
                udf([digits](std::int64_t x) { return roundInteger(x, digits); }, "round")(number),
                (digits >= 0 ? roundDoubles<true>
                             : roundDoubles<false>)(number, std::pow(10.0, std::abs(digits))))
      .alias(detail::callName("round", {number, lit(decimals)}));
}

Column isnan(const Column& number) {
  return detail::typedFunction(
      detail::callName("isnan", {number}), kBoolean, {number}, {kDouble},
      [](Inputs in, const RecordBatch& batch) {
        return detail::booleanColumn(detail::nanRows(*in[0]), batch.rows);
      },
      false);
}

Column tryDivide(const Column& dividend, const Operand& divisor) {
  return when(divisor != 0, dividend / divisor)
      .alias(detail::callName("try_divide", {dividend, divisor}));
}

}  // namespace iskra::functions
