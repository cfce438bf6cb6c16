#include <cmath>

#include "frame/kernels.hpp"
#include "iskra/base/key.hpp"

namespace iskra {
namespace {

using enum DataType;
using detail::mapAllRows;
using detail::Operator;
using std::int64_t;
using Inputs = std::span<const ColumnPtr>;

/// Throws for the first row that is not null and for which `isBad` holds.
template <typename IsBad>
void checkRows(Inputs in, const RecordBatch& batch, const std::string& name,
               std::string_view problem, const IsBad& isBad) {
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (isBad(row) && !in[0]->isNull(row) && !in[1]->isNull(row))
      fail("{}{} {}", batch.locate(row), printable(name), problem);
  }
}

template <typename T>
void checkDivisors(Inputs in, const RecordBatch& batch, const std::string& name) {
  const auto isZero = [divisors = detail::valuesOf<T>(*in[1]).data()](std::size_t row) {
    return divisors[row] == 0;
  };
  if (simd::any(batch.rows, isZero))
    checkRows(in, batch, name, "divides by zero; use tryDivide to get null, or guard it with when",
              isZero);
}

/// Integers of 32 bits overflow no operation, and doubles divide them exactly.
bool areSmall(Inputs in) {
  return simd::fold(in[0]->size, std::uint64_t{0},
                    [a = in[0]->integers.data(), b = in[1]->integers.data()](std::uint64_t bits,
                                                                             std::size_t row) {
                      constexpr std::uint64_t kHalf = std::uint64_t{1} << 31;
                      return bits | (static_cast<std::uint64_t>(a[row]) + kHalf) |
                             (static_cast<std::uint64_t>(b[row]) + kHalf);
                    }) >>
             32 ==
         0;
}

template <typename T, typename Operation>
ColumnPtr combine(DataType type, Inputs in, Operation operation) {
  const T* const a = detail::valuesOf<T>(*in[0]).data();
  const T* const b = detail::valuesOf<T>(*in[1]).data();
  return mapAllRows(type, in, [=](std::size_t row) { return operation(a[row], b[row]); });
}

template <typename Operation>
Kernel arithmetic(DataType type, const std::string& name, Operation operation) {
  if (type == kDouble)
    return [=](Inputs in, const RecordBatch&) { return combine<double>(type, in, operation); };
  return [=](Inputs in, const RecordBatch& batch) {
    if (!areSmall(in))
      checkRows(
          in, batch, name, "overflows 64 bits; cast an operand to double", [&](std::size_t row) {
            const Int128 exact = operation(Int128{in[0]->integers[row]}, in[1]->integers[row]);
            return exact != static_cast<int64_t>(exact);
          });
    return combine<int64_t>(type, in, [=](int64_t a, int64_t b) {
      return static_cast<int64_t>(
          operation(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
    });
  };
}

Kernel division(Operator operation, DataType type, const std::string& name) {
  return [=](Inputs in, const RecordBatch& batch) {
    if (type == kInteger) {
      checkDivisors<int64_t>(in, batch, name);
      if (areSmall(in)) {
        return combine<int64_t>(type, in, [](int64_t a, int64_t b) {
          const double x = static_cast<std::int32_t>(a);
          const double y = static_cast<std::int32_t>(b + int64_t{b == 0});
          return int64_t{static_cast<std::int32_t>(x - y * std::trunc(x / y))};
        });
      }
      return combine<int64_t>(type, in,
                              [](int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; });
    }
    checkDivisors<double>(in, batch, name);
    if (operation == Operator::kDivide) return combine<double>(type, in, std::divides());
    return combine<double>(type, in, [](double a, double b) { return std::fmod(a, b); });
  };
}

Bound bindArithmetic(Operator operation, const std::string& name,
                     const std::vector<Column>& operands, Scope& scope) {
  std::vector<Bound> bounds{operands[0].bind(scope), operands[1].bind(scope)};
  const bool whole =
      operation != Operator::kDivide && std::ranges::all_of(bounds, [](const Bound& bound) {
        return bound.type == kInteger || bound.type == kNull;
      });
  const DataType type = whole ? kInteger : kDouble;
  for (std::size_t i = 0; i < 2; ++i)
    bounds[i] = coerce(std::move(bounds[i]), type, name, operands[i].name());
  const Kernel kernel = operation == Operator::kAdd        ? arithmetic(type, name, std::plus())
                        : operation == Operator::kSubtract ? arithmetic(type, name, std::minus())
                        : operation == Operator::kMultiply
                            ? arithmetic(type, name, std::multiplies())
                            : division(operation, type, name);
  return applyKernel(type, std::move(bounds), kernel, whole || operation >= Operator::kDivide);
}

// As in Spark, NaN equals itself and is above every number.
template <typename Test>
Kernel comparison(Test test) {
  return [test](Inputs in, const RecordBatch&) {
    if (in[0]->type == kDouble) {
      return combine<double>(kBoolean, in, [=](double a, double b) {
        return int64_t{test(orderedWord(a), orderedWord(b))};
      });
    }
    if (in[0]->type != kString && in[0]->type != kVector) {
      return combine<int64_t>(kBoolean, in,
                              [=](int64_t a, int64_t b) { return int64_t{test(a, b)}; });
    }
    const auto compare = [&](auto holds) {
      ColumnData result = withNullsOf(kBoolean, in);
      result.integers.generate(
          result.size, [&, holds](std::size_t row) { return int64_t{holds(*in[0], *in[1], row)}; });
      return finishColumn(std::move(result));
    };
    if (in[0]->type == kString)
      return compare([=](const ColumnData& a, const ColumnData& b, std::size_t row) {
        return test(a.text(row), b.text(row));
      });
    return compare([=](const ColumnData& a, const ColumnData& b, std::size_t row) {
      return !a.isNull(row) && !b.isNull(row) && test(detail::compareCells(a, row, b, row), 0);
    });
  };
}

/// `decisive` is the value that settles the result alone: false for AND, true for OR.
Bound bindLogic(bool decisive, const std::string& name, const std::vector<Column>& operands,
                Scope& scope) {
  const Bound left = coerce(operands[0].bind(scope), kBoolean, name, operands[0].name());
  const Bound right = coerce(operands[1].bind(scope), kBoolean, name, operands[1].name());
  return detail::lazyKernel(kBoolean, {left, right}, [=](const RecordBatch& batch) {
    using namespace detail;
    const Mask all = allRows(batch.rows);
    const auto settledBy = [&](const ColumnData& side) {
      return decisive ? trueRows(side) : all - trueRows(side) - nullRows(side);
    };
    const ColumnPtr a = left.evaluate(batch);
    const Mask early = settledBy(*a);
    const ColumnPtr b = evaluateWhere(right, batch, all - early);
    const Mask settled = early | settledBy(*b);
    return booleanColumn(decisive ? settled : all - settled, batch.rows,
                         (nullRows(*a) | nullRows(*b)) - settled);
  });
}

Column nullTest(const Column& column, bool wanted) {
  return {fmt::format("({} IS {}NULL)", column.name(), wanted ? "" : "NOT "), [=](Scope& scope) {
            return applyKernel(
                kBoolean, {column.bind(scope)}, [=](Inputs in, const RecordBatch& batch) {
                  return detail::booleanColumn(
                      wanted ? detail::nullRows(*in[0]) : detail::presentRows(*in[0]), batch.rows);
                });
          }};
}

}  // namespace

Kernel detail::comparisonFor(Operator operation) {
  switch (operation) {
    case Operator::kEqual: return comparison(std::equal_to());
    case Operator::kNotEqual: return comparison(std::not_equal_to());
    case Operator::kLess: return comparison(std::less());
    case Operator::kLessOrEqual: return comparison(std::less_equal());
    case Operator::kGreater: return comparison(std::greater());
    default: return comparison(std::greater_equal());
  }
}

Column detail::binary(Operator operation, const Column& left, const Column& right) {
  constexpr std::array kSymbols{
      "+", "-", "*", "/", "%", "=", "!=", "<", "<=", ">", ">=", "AND", "OR"};
  const std::string name = fmt::format(
      "({} {} {})", left.name(), kSymbols.at(static_cast<std::size_t>(operation)), right.name());
  return {name, [=, operands = std::vector{left, right}](Scope& scope) {
            if (operation <= Operator::kRemainder)
              return bindArithmetic(operation, name, operands, scope);
            if (operation >= Operator::kAnd)
              return bindLogic(operation == Operator::kOr, name, operands, scope);
            return applyKernel(kBoolean, bindAlike(scope, operands, name),
                               comparisonFor(operation));
          }};
}

Column Column::isNull() const { return nullTest(*this, true); }
Column Column::isNotNull() const { return nullTest(*this, false); }
Column Column::between(const Operand& low, const Operand& high) const {
  return *this >= low && *this <= high;
}

Column Column::eqNullSafe(const Operand& other) const {
  return ((isNull() && other.isNull()) || (isNotNull() && other.isNotNull() && *this == other))
      .alias(fmt::format("({} <=> {})", name_, other.name()));
}

}  // namespace iskra
