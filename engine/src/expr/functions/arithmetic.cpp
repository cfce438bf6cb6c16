#include <cmath>

#include "frame/kernels.hpp"
#include "frame/sort_keys.hpp"
#include "iskra/detail/base/key.hpp"

namespace iskra {
namespace {

using enum DataType;
using detail::mapAllRows;
using detail::Mask;
using detail::Operator;
using std::int64_t;
using Inputs = std::span<const ColumnPtr>;

/// `use(a, b)`, with functions from a row to each operand's value. A constant has only one row.
template <typename T, typename Use>
auto withOperands(Inputs in, std::size_t rows, const Use& use) {
  const T* const a = detail::valuesOf<T>(*in[0]).data();
  const T* const b = detail::valuesOf<T>(*in[1]).data();
  const auto each = [](const T* values) {
    return [values](std::size_t row) { return values[row]; };
  };
  const auto same = [](T value) { return [value](std::size_t) { return value; }; };
  if (in[0]->size != rows) return use(same(*a), each(b));
  if (in[1]->size != rows) return use(each(a), same(*b));
  return use(each(a), each(b));
}

/// The operands that have a value for each row.
Inputs varying(Inputs in, std::size_t rows) {
  return in[0]->size != rows ? in.last(1) : in[1]->size != rows ? in.first(1) : in;
}

/// As `applyKernel`, for one that uses `withOperands`.
Bound applyToPair(DataType type, std::vector<Bound> pair, Kernel kernel, bool fallible) {
  const auto isPlainConstant = [](const Bound& side) {
    return !side.constant.isNull() && side.type != kBoolean && side.type != kVector;
  };
  if (const auto side = std::ranges::find_if(pair, isPlainConstant); side != pair.end())
    side->evaluate = [one = side->evaluate({.rows = 1})](const RecordBatch&) { return one; };
  return applyKernel(type, std::move(pair), std::move(kernel), fallible);
}

/// Throws for the first row that is not null and for whose operands `isBad` holds.
template <typename T, typename IsBad>
void checkRows(Inputs in, const RecordBatch& batch, const std::string& name,
               std::string_view problem, const IsBad& isBad) {
  const ColumnData shape = withNullsOf(kNull, varying(in, batch.rows));
  withOperands<T>(in, batch.rows, [&](auto a, auto b) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (isBad(a(row), b(row)) && !shape.isNull(row))
        fail("{}{} {}", batch.locate(row), printable(name), problem);
    }
  });
}

template <typename T>
void checkDivisors(Inputs in, const RecordBatch& batch, const std::string& name) {
  const auto isZero = [divisors = detail::valuesOf<T>(*in[1]).data()](std::size_t row) {
    return divisors[row] == 0;
  };
  if (simd::any(in[1]->size, isZero))
    checkRows<T>(in, batch, name,
                 "divides by zero; use tryDivide to get null, or guard it with when",
                 [](T, T divisor) { return divisor == 0; });
}

/// Integers of 32 bits overflow no operation, and doubles divide them exactly.
bool areSmall(Inputs in) {
  return std::ranges::all_of(in, [](const ColumnPtr& side) {
    const auto addBits = [all = side->integers.data()](std::uint64_t bits, std::size_t row) {
      return bits | (static_cast<std::uint64_t>(all[row]) + (std::uint64_t{1} << 31));
    };
    return simd::fold(side->size, std::uint64_t{0}, addBits) >> 32 == 0;
  });
}

template <typename T, typename Operation>
ColumnPtr combine(Inputs in, const RecordBatch& batch, Operation operation) {
  return withOperands<T>(in, batch.rows, [&](auto a, auto b) {
    return mapAllRows(detail::typeOf<T>(), varying(in, batch.rows),
                      [=](std::size_t row) { return operation(a(row), b(row)); });
  });
}

template <typename Operation>
Kernel arithmetic(DataType type, const std::string& name, Operation operation) {
  if (type == kDouble)
    return
        [=](Inputs in, const RecordBatch& batch) { return combine<double>(in, batch, operation); };
  return [=](Inputs in, const RecordBatch& batch) {
    if (!areSmall(in))
      checkRows<int64_t>(in, batch, name, "overflows 64 bits; cast an operand to double",
                         [&](int64_t a, int64_t b) {
                           const Int128 exact = operation(Int128{a}, b);
                           return exact != static_cast<int64_t>(exact);
                         });
    return combine<int64_t>(in, batch, [=](int64_t a, int64_t b) {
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
        return combine<int64_t>(in, batch, [](int64_t a, int64_t b) {
          const double x = simd::smallToDouble(a);
          const double y = simd::smallToDouble(b + int64_t{b == 0});
          return simd::smallToInteger(x - y * std::trunc(x / y));
        });
      }
      return combine<int64_t>(in, batch,
                              [](int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; });
    }
    checkDivisors<double>(in, batch, name);
    if (operation == Operator::kDivide) return combine<double>(in, batch, std::divides());
    return combine<double>(in, batch, [](double a, double b) { return std::fmod(a, b); });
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
  return applyToPair(type, std::move(bounds), kernel, whole || operation >= Operator::kDivide);
}

// As in Spark, NaN equals itself and is above every number.
template <typename T>
Mask compareNumbers(Inputs in, std::size_t rows, bool forEqual) {
  return withOperands<T>(in, rows, [=](auto a, auto b) {
    const auto isNan = [](T value) {
      return std::is_floating_point_v<T> && std::isnan(value) ? 1 : 0;
    };
    if (forEqual)
      return detail::rowsWhere(rows, [=](std::size_t row) {
        return int{a(row) == b(row)} | (isNan(a(row)) & isNan(b(row)));
      });
    return detail::rowsWhere(
        rows, [=](std::size_t row) { return int{!(a(row) >= b(row))} & (1 - isNan(a(row))); });
  });
}

// The first eight bytes settle most comparisons.
Mask compareTexts(const ColumnData& a, const ColumnData& b, std::size_t rows, bool forEqual) {
  using namespace detail;
  const auto wordsOf = [rows](const ColumnData& side) {
    return side.size == rows ? orderedWords(side)
                             : Buffer<std::uint64_t>(rows, orderedWords(side)[0]);
  };
  const std::array words{wordsOf(a), wordsOf(b)};
  const auto where = [&](auto test) {
    return rowsWhere(rows, [test, x = words[0].data(), y = words[1].data()](std::size_t row) {
      return test(x[row], y[row]);
    });
  };
  Mask holds = forEqual ? Mask((rows + 63) / 64, 0) : where(std::less());
  forEachRow(where(std::equal_to()), [&](std::size_t row) {
    const std::string_view x = a.text(a.size == rows ? row : 0);
    const std::string_view y = b.text(b.size == rows ? row : 0);
    holds[row / 64] |= std::uint64_t{forEqual ? sameText(x, y) : x < y} << (row % 64);
  });
  return holds;
}

/// Where the first operand equals the second, or else where it is less. Nulls mean nothing there.
Mask compare(Inputs in, std::size_t rows, bool forEqual) {
  using namespace detail;
  const ColumnData& a = *in[0];
  const ColumnData& b = *in[1];
  switch (a.type) {
    case kDouble: return compareNumbers<double>(in, rows, forEqual);
    case kBoolean:
      return forEqual ? allRows(rows) - combined(a.flags, b.flags, std::bit_xor())
                      : b.flags - a.flags;
    case kString: return compareTexts(a, b, rows, forEqual);
    case kVector:
      return maskOf(rows, [&](std::size_t row) {
        const int order = a.isNull(row) || b.isNull(row) ? 0 : compareCells(a, row, b, row);
        return std::uint64_t{forEqual ? order == 0 : order < 0};
      });
    default: return compareNumbers<int64_t>(in, rows, forEqual);
  }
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
      return decisive ? side.flags : presentRows(side) - side.flags;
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
  using enum Operator;
  const bool forEqual = operation == kEqual || operation == kNotEqual;
  const bool swapped = operation == kGreater || operation == kLessOrEqual;
  const bool negated =
      operation == kNotEqual || operation == kLessOrEqual || operation == kGreaterOrEqual;
  return [=](Inputs in, const RecordBatch& batch) {
    Mask holds = compare(swapped ? Inputs(std::array{in[1], in[0]}) : in, batch.rows, forEqual);
    return booleanColumn(negated ? allRows(batch.rows) - holds : std::move(holds), batch.rows,
                         withNullsOf(kBoolean, varying(in, batch.rows)).nulls);
  };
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
            return applyToPair(kBoolean, bindAlike(scope, operands, name), comparisonFor(operation),
                               false);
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
