#include <cmath>

#include "column/common_type.hpp"
#include "column/decimals.hpp"
#include "expr/functions/kernels.hpp"
#include "expr/registry.hpp"
#include "expr/resolve.hpp"

// As in Spark's ANSI mode, overflow and division by zero are errors.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;
using std::int64_t;

enum class Operation { kAdd, kSubtract, kMultiply, kDivide, kRemainder };
using enum Operation;

[[noreturn]] void failOverflow(std::size_t row, const DataType& type) {
  throw RowError(row, fmt::format("overflows {}; cast an operand to double",
                                  type == kInteger ? "64 bits" : "the type " + typeName(type)));
}

void checkDivisors(Inputs in, std::size_t rows) {
  const ColumnData& divisors = *in[1];
  const auto zerosOf = [&](const auto& values) {
    return rowsWhere(divisors.size,
                     [all = values.data()](std::size_t row) { return all[row] == 0; });
  };
  Mask zeros = isFloating(divisors.type)       ? zerosOf(Widened<double>(divisors))
               : divisors.is<Buffer<Int128>>() ? zerosOf(divisors.as<Buffer<Int128>>())
                                               : zerosOf(Widened<int64_t>(divisors));
  if (!anyRow(zeros)) return;
  if (divisors.size != rows) zeros = allRows(rows);
  if (const Mask validity = validityWithScalars(in, rows); !validity.empty())
    zeros = zeros & validity;
  if (anyRow(zeros))
    throw RowError(rowsOf(zeros)[0],
                   "divides by zero; use tryDivide to get null, or guard it with when");
}

template <typename T, typename Combine>
Buffer<T> combine(std::span<const T> left, std::span<const T> right, Combine operation) {
  Buffer<T> values(std::max(left.size(), right.size()));
  withOperands(left, right, [&](auto a, auto b) {
    simd::fill(values.data(), values.size(),
               [=](std::size_t row) { return operation(a(row), b(row)); });
  });
  return values;
}

/// `use(f)`, with the function object of a sum, difference or product.
template <typename Use>
auto withRingOperation(Operation operation, const Use& use) {
  return operation == kAdd        ? use(std::plus())
         : operation == kSubtract ? use(std::minus())
                                  : use(std::multiplies());
}

/// Modulo 2^64.
Buffer<int64_t> wrapping(Operation operation, std::span<const int64_t> a,
                         std::span<const int64_t> b) {
  return withRingOperation(operation, [&](auto f) {
    return combine(a, b, [f](int64_t x, int64_t y) {
      return static_cast<int64_t>(f(static_cast<std::uint64_t>(x), static_cast<std::uint64_t>(y)));
    });
  });
}

bool cannotWrap(Operation operation, std::span<const int64_t> a, std::span<const int64_t> b) {
  const int left = magnitudeBits(a);
  const int right = magnitudeBits(b);
  return (operation == kMultiply ? left + right : std::max(left, right) + 1) < 63;
}

Buffer<int64_t> remainders(std::span<const int64_t> left, std::span<const int64_t> right) {
  // Doubles divide small integers exactly, and in vectors.
  if (std::max(magnitudeBits(left), magnitudeBits(right)) < 32) {
    return combine(left, right, [](int64_t a, int64_t b) {
      const double x = simd::smallToDouble(a);
      const double y = simd::smallToDouble(b + int64_t{b == 0});
      return simd::smallToInteger(x - y * std::trunc(x / y));
    });
  }
  return combine(left, right, [](int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; });
}

ColumnPtr ofIntegers(Operation operation, const DataType& type, Inputs in, std::size_t rows) {
  const Widened<int64_t> a(*in[0]);
  const Widened<int64_t> b(*in[1]);
  Mask validity = validityWithScalars(in, rows);
  if (operation == kRemainder)
    return makeColumn(type, remainders(a.span(), b.span()), std::move(validity));
  if (!cannotWrap(operation, a.span(), b.span())) {
    forEachPresent(validity, rows, [&](std::size_t row) {
      const Int128 exact = withRingOperation(operation, [&](auto f) {
        return f(Int128{a[rowIn(*in[0], row)]}, b[rowIn(*in[1], row)]);
      });
      if (exact != static_cast<int64_t>(exact)) failOverflow(row, type);
    });
  }
  Buffer<int64_t> values = wrapping(operation, a.span(), b.span());
  if (const auto row = firstOutOfRange(type, values, validity)) failOverflow(*row, type);
  return makeColumn(type, std::move(values), std::move(validity));
}

ColumnPtr ofReals(Operation operation, const DataType& type, Inputs in, std::size_t rows) {
  const Widened<double> a(*in[0]);
  const Widened<double> b(*in[1]);
  const auto with = [&](auto f) { return combine(a.span(), b.span(), f); };
  return makeColumn(type,
                    operation == kDivide ? with(std::divides())
                    : operation == kRemainder
                        ? with([](double x, double y) { return std::fmod(x, y); })
                        : withRingOperation(operation, with),
                    validityWithScalars(in, rows));
}

/// Spark's rules. Past 38 digits, those after the point give way, down to six.
std::pair<DataType, bool> decimalResult(Operation operation, const DataType& a, const DataType& b) {
  const int wholeA = a.precision() - a.scale();
  const int wholeB = b.precision() - b.scale();
  int scale = std::max(a.scale(), b.scale());
  int whole = operation == kRemainder ? std::min(wholeA, wholeB) : std::max(wholeA, wholeB) + 1;
  if (operation == kMultiply)
    std::tie(whole, scale) = std::pair(wholeA + wholeB + 1, a.scale() + b.scale());
  if (operation == kDivide)
    std::tie(whole, scale) =
        std::pair(wholeA + b.scale(), std::max(6, a.scale() + b.precision() + 1));
  constexpr int kMost = DataType::kMaxPrecision;
  if (whole + scale <= kMost) return {DataType::decimal(whole + scale, scale), true};
  return {DataType::decimal(kMost, std::max(kMost - whole, std::min(scale, 6))), false};
}

ColumnPtr ofDecimals(Operation operation, const DataType& type, Inputs in, std::size_t rows) {
  const ColumnData& a = *in[0];
  const ColumnData& b = *in[1];
  Mask validity = validityWithScalars(in, rows);
  const bool keepsScale = operation == kMultiply
                              ? a.type.scale() + b.type.scale() == type.scale()
                              : operation < kMultiply && a.type.scale() == type.scale() &&
                                    b.type.scale() == type.scale();
  if (keepsScale && a.is<Buffer<int64_t>>() && b.is<Buffer<int64_t>>() &&
      (type.precision() <= kNarrowDigits || cannotWrap(operation, a.integers(), b.integers())))
    return makeColumn(type, wrapping(operation, a.integers(), b.integers()), std::move(validity));
  const auto compute = operation == kMultiply    ? multiplyDecimals
                       : operation == kDivide    ? divideDecimals
                       : operation == kRemainder ? decimalRemainder
                                                 : addDecimals;
  Buffer<Int128> values(rows);
  forEachPresent(validity, rows, [&](std::size_t row) {
    const Int128 right = b.whole(rowIn(b, row));
    const auto value = compute({a.whole(rowIn(a, row)), a.type.scale()},
                               {operation == kSubtract ? -right : right, b.type.scale()}, type);
    if (!value) failOverflow(row, type);
    values[row] = *value;
  });
  return makeColumn(type, std::move(values), std::move(validity));
}

std::optional<Signature> signatureFor(Operation operation, const Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  auto type = findCommonType(arguments.type(0), arguments.type(1));
  if (type &&
      (*type == kNull || (operation == kDivide && (*type == kString || arguments.type(0) == kNull ||
                                                   (isNumeric(*type) && *type != kDecimal)))))
    type = kDouble;
  if (!type || !(isNumeric(*type) || (isInterval(*type) && operation < kMultiply)))
    return std::nullopt;
  Signature signature{.parameters = {*type, *type},
                      .result = *type,
                      .isFallible = !isFloating(*type),
                      .takesScalars = true};
  if (*type == kDecimal) {
    signature.parameters = {decimalOperand(arguments, 0), decimalOperand(arguments, 1)};
    const auto [result, isExact] =
        decimalResult(operation, signature.parameters[0], signature.parameters[1]);
    signature.result = result;
    signature.isFallible = !isExact;
    // Terms of one scale add up as integers.
    for (DataType& term : signature.parameters) {
      if (isExact && operation < kMultiply)
        term = DataType::decimal(term.precision() - term.scale() + result.scale(), result.scale());
    }
  }
  if (operation >= kDivide) {
    const Value* const divisor = arguments.constant(1);
    const bool isSafe =
        divisor != nullptr && isNumeric(divisor->kind()) && divisor->as<double>() != 0;
    signature.isFallible = !isSafe || (*type == kDecimal && signature.isFallible);
  }
  const auto compute = *type == kDecimal ? ofDecimals : isFloating(*type) ? ofReals : ofIntegers;
  signature.kernel = [=, result = signature.result](Inputs in, const RecordBatch& batch) {
    if (operation >= kDivide) checkDivisors(in, batch.rows);
    return compute(operation, result, in, batch.rows);
  };
  return signature;
}

/// Each number with its sign changed, or with `onlyNegatives` only those below zero.
Overload signChange(bool onlyNegatives) {
  return [=](const Arguments& arguments) -> std::optional<Signature> {
    if (arguments.size() != 1) return std::nullopt;
    const DataType type = isNumeric(arguments.type(0)) || isInterval(arguments.type(0))
                              ? arguments.type(0)
                              : DataType(kDouble);
    const auto kernel = [=](Inputs in, const RecordBatch& batch) {
      const auto map = [&](const auto& values) {
        return mapAllRows(type, batch.rows, in[0]->validity,
                          [onlyNegatives, all = values.data()](std::size_t row) {
                            if constexpr (std::is_same_v<decltype(all), const double* const> ||
                                          std::is_same_v<decltype(all), const double*>) {
                              return onlyNegatives ? std::abs(all[row]) : -all[row];
                            } else {
                              return onlyNegatives && all[row] > 0 ? all[row] : -all[row];
                            }
                          });
      };
      if (isFloating(type)) return map(Widened<double>(*in[0]));
      if (type == kDecimal) return map(Widened<Int128>(*in[0]));
      const Widened<int64_t> values(*in[0]);
      const Mask least = rowsWhere(batch.rows, [all = values.data(), limit = limitsOf(type).first](
                                                   std::size_t row) { return all[row] == limit; });
      if (anyRow(least)) failOverflow(rowsOf(least)[0], type);
      return map(values);
    };
    return Signature{{type}, type, kernel, !isFloating(type) && type != kDecimal};
  };
}

}  // namespace

DataType decimalOperand(const Arguments& arguments, std::size_t index) {
  const Value* const constant = arguments.constant(index);
  if (constant != nullptr && constant->kind() == kInteger)
    return Decimal(constant->get<int64_t>(), 0).type();
  return asDecimal(arguments.type(index) == kNull ? arguments.commonType() : arguments.type(index));
}

void addArithmetic(Registry& registry) {
  const auto add = [&](const std::string& symbol, std::string_view description,
                       Operation operation) {
    registry
        .addOverload(
            symbol, description,
            [operation](const Arguments& arguments) { return signatureFor(operation, arguments); })
        .print = printedAs("({} " + symbol + " {})");
  };
  add("+", "The sum of numbers or intervals, or a later date or time.", kAdd);
  add("-", "The difference of numbers, intervals, dates or times, or an earlier date or time.",
      kSubtract);
  add("*", "The product.", kMultiply);
  add("/", "The quotient: a decimal of decimals, and otherwise a double.", kDivide);
  add("%", "The remainder, with the sign of the dividend.", kRemainder);
  registry.addOverload("negative", "The number with its sign changed.", signChange(false));
  registry.addOverload("abs", "The number without its sign.", signChange(true));
  registry.addExpansion(
      "try_divide", "The quotient, or null where the divisor is zero.", 2, [](const Exprs& in) {
        const ExprPtr quotient = call("/", in);
        return call("when", {call("!=", {quotient->arguments[1], literal(0)}), quotient});
      });
}

}  // namespace iskra::expr
