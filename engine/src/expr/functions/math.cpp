#include <cmath>

#include "column/decimals.hpp"
#include "expr/functions/kernels.hpp"
#include "expr/registry.hpp"

namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;
using std::int64_t;

/// As Java converts: NaN is 0, and what is too large is the nearest integer.
int64_t saturated(double whole) {
  return std::isnan(whole) ? 0
         : whole >= 0x1p63 ? INT64_MAX
                           : static_cast<int64_t>(std::max(whole, -0x1p63));
}

Overload toWhole(bool upwards) {
  return [upwards](const Arguments& arguments) -> std::optional<Signature> {
    if (arguments.size() != 1) return std::nullopt;
    const DataType& type = arguments.type(0);
    if (isIntegral(type))
      return Signature{{kInteger}, kInteger, [](Inputs in, const RecordBatch&) { return in[0]; }};
    if (type == kDecimal) {
      const DataType result =
          type.scale() == 0 ? type : DataType::decimal(type.precision() - type.scale() + 1, 0);
      return Signature{{type},
                       result,
                       [=, unit = powerOfTen(type.scale())](Inputs in, const RecordBatch& batch) {
                         Buffer<Int128> values;
                         values.generate(batch.rows, [&](std::size_t row) {
                           const Int128 value = in[0]->whole(row);
                           return value / unit +
                                  (upwards ? int{value % unit > 0} : -int{value % unit < 0});
                         });
                         return makeColumn(result, std::move(values), in[0]->validity);
                       }};
    }
    return Signature{
        {kDouble}, kInteger, [upwards](Inputs in, const RecordBatch& batch) {
          const double* const all = in[0]->doubles().data();
          const auto whole = [=](std::size_t row) {
            return upwards ? std::ceil(all[row]) : std::floor(all[row]);
          };
          if (simd::any(batch.rows,
                        [all](std::size_t row) { return !(std::abs(all[row]) < 0x1p50); }))
            return mapAllRows(kInteger, batch.rows, in[0]->validity,
                              [=](std::size_t row) { return saturated(whole(row)); });
          return mapAllRows(kInteger, batch.rows, in[0]->validity,
                            [=](std::size_t row) { return simd::smallToInteger(whole(row)); });
        }};
  };
}

// Like Spark, this rounds the number as it is printed, so 2.675 goes up.
template <bool Fraction>
ColumnPtr roundDoubles(const DataType& type, const ColumnData& column, double scale) {
  const Widened<double> values(column);
  return mapAllRows(
      type, column.size, column.validity, [scale, all = values.data()](std::size_t row) {
        const double value = all[row];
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
      });
}

ColumnPtr roundReals(const ColumnPtr& column, int places) {
  constexpr int kMostPlaces = 308;
  if (places >= -kMostPlaces && places <= kMostPlaces) {
    return (places >= 0
                ? roundDoubles<true>
                : roundDoubles<false>)(column->type, *column, std::pow(10.0, std::abs(places)));
  }
  return mapAllRows(column->type, column->size, column->validity, [&](std::size_t row) {
    const double value = column->real(row);
    return places < 0 && std::isfinite(value) ? 0 : value + 0.0;
  });
}

ColumnPtr roundExactly(const ColumnData& column, int places, const DataType& result) {
  const int dropped = std::max(0, column.type.scale() - places);
  const bool isZero = dropped > DataType::kMaxPrecision;
  const DataType whole = DataType::decimal(DataType::kMaxPrecision, 0);
  Buffer<Int128> values(column.size, 0);
  for (std::size_t row = 0; row < column.size && !isZero; ++row) {
    const Int128 kept = *rescale({column.whole(row), dropped}, whole);
    const bool overflows =
        __builtin_mul_overflow(kept, powerOfTen(std::max(0, -places)), &values[row]);
    const auto [least, greatest] = limitsOf(result);
    if (overflows || (result == kDecimal ? !fitsDigits(values[row], result.precision())
                                         : values[row] < least || values[row] > greatest))
      throw RowError(row,
                     fmt::format("overflows the type {}; cast it to double", typeName(result)));
  }
  return makeColumn(result, std::move(values), column.validity);
}

std::optional<Signature> rounding(const Arguments& arguments) {
  if (arguments.size() != 1 && arguments.size() != 2) return std::nullopt;
  const Value* const given = arguments.size() == 2 ? arguments.constant(1) : nullptr;
  if (arguments.size() == 2 && (given == nullptr || given->kind() != kInteger))
    fail("{} needs a constant integer for its number of decimals", printable(arguments.callName()));
  constexpr int64_t kFar = 1000;
  const auto places =
      static_cast<int>(given != nullptr ? std::clamp(given->get<int64_t>(), -kFar, kFar) : 0);
  const DataType type = isNumeric(arguments.type(0)) ? arguments.type(0) : DataType(kDouble);
  DataType result = type;
  if (type == kDecimal) {
    const int scale = std::clamp(places, 0, type.scale());
    const int digits = std::max(type.precision() - type.scale() + 1 + scale, 1 - places);
    result = DataType::decimal(std::min(digits, DataType::kMaxPrecision), scale);
  }
  const auto kernel = [places, result](Inputs in, const RecordBatch&) {
    if (isFloating(result)) return roundReals(in[0], places);
    return isIntegral(result) && places >= 0 ? in[0] : roundExactly(*in[0], places, result);
  };
  std::vector<DataType> parameters{type, kInteger};
  parameters.resize(arguments.size());
  return Signature{.parameters = parameters,
                   .result = result,
                   .kernel = kernel,
                   .isFallible = !isFloating(type),
                   .takesScalars = true};
}

}  // namespace

void addMath(Registry& registry) {
  using Real = std::optional<double>;
  const auto add = [&](const std::string& name, std::string printed, std::string_view description,
                       auto body) {
    registry.add(name, description, body).print = printedWithName(std::move(printed));
  };
  add("sqrt", "SQRT", "The square root.", [](double x) noexcept { return std::sqrt(x); });
  add("exp", "EXP", "e to this power.", [](double x) noexcept { return std::exp(x); });
  add("ln", "ln", "The natural logarithm; null at or below zero.",
      [](double x) noexcept { return x <= 0 ? Real() : std::log(x); });
  add("log2", "LOG2", "The logarithm to base 2; null at or below zero.",
      [](double x) noexcept { return x <= 0 ? Real() : std::log2(x); });
  add("log10", "LOG10", "The logarithm to base 10; null at or below zero.",
      [](double x) noexcept { return x <= 0 ? Real() : std::log10(x); });
  add("log1p", "LOG1P", "The natural logarithm of one more; null at or below -1.",
      [](double x) noexcept { return x <= -1 ? Real() : std::log1p(x); });
  add("power", "POWER", "The base to the power of the exponent.", [](double x, double y) noexcept {
    // C says 1 here, and Java NaN.
    return std::abs(x) == 1 && !std::isfinite(y) ? std::nan("") : std::pow(x, y);
  });
  add("sin", "SIN", "The sine of an angle in radians.",
      [](double x) noexcept { return std::sin(x); });
  add("cos", "COS", "The cosine of an angle in radians.",
      [](double x) noexcept { return std::cos(x); });
  add("tan", "TAN", "The tangent of an angle in radians.",
      [](double x) noexcept { return std::tan(x); });
  add("atan2", "ATAN2", "The angle of the point (x, y), given y first.",
      [](double y, double x) noexcept { return std::atan2(y + 0.0, x + 0.0); });
  add("signum", "SIGNUM", "-1, 0 or 1, by the sign.", [](double x) noexcept {
    return x > 0 ? 1 : x < 0 ? -1 : x;
  });
  registry.addOverload("floor", "The greatest whole number that is not above it.", toWhole(false))
      .print = printedWithName("FLOOR");
  registry.addOverload("ceil", "The least whole number that is not below it.", toWhole(true))
      .print = printedWithName("CEIL");
  registry.addOverload("round", "The number to so many decimals. Halves go away from zero.",
                       rounding);
}

}  // namespace iskra::expr
