#pragma once

#include "iskra/detail/column/cells.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/detail/expr/function.hpp"

/// Turns a function of plain values into a kernel: the one place for the loop and its nulls.
namespace iskra::expr {

/// Throws a `RowError` with the message of the exception being handled.
[[noreturn]] void rethrowAt(std::size_t row);

/// Calls `visit(row)` for the rows of `validity`, and `skip()` for the rest.
template <typename Visit, typename Skip>
void visitRows(std::size_t rows, const Mask& validity, Visit visit, Skip skip) {
  std::size_t row = 0;
  try {
    if (validity.empty()) {
      for (; row < rows; ++row) visit(row);
    } else {
      for (; row < rows; ++row) detail::hasRow(validity, row) ? visit(row) : skip();
    }
  } catch (...) {
    rethrowAt(row);
  }
}

/// The column of `compute(row)` in the rows of `validity`. One that `NeverThrows` gets all rows.
template <bool NeverThrows, typename Compute>
ColumnPtr computeRows(const DataType& type, std::size_t rows, Mask validity, Compute compute) {
  using Out = std::remove_cvref_t<std::invoke_result_t<Compute, std::size_t>>;
  using Plain = detail::Present<Out>;
  constexpr bool kIsTime = detail::kTimeKind<Plain> != DataType::kNull;
  if constexpr (std::is_arithmetic_v<Plain> || kIsTime) {
    using Number = std::conditional_t<std::is_floating_point_v<Plain>, double, std::int64_t>;
    const auto number = [](Plain value) -> Number {
      if constexpr (kIsTime) {
        return std::bit_cast<Number>(value);
      } else if constexpr (std::is_unsigned_v<Plain> && sizeof value == sizeof(Number)) {
        return detail::narrowCell<Number>(value);
      } else {
        return static_cast<Number>(value);
      }
    };
    Buffer<Number> values(rows);
    if constexpr (NeverThrows && std::is_same_v<Out, Plain>) {
      simd::fill(values.data(), rows, [=](std::size_t row) { return number(compute(row)); });
    } else {
      Mask* const present = &validity;
      const auto store = [=, out = values.data()](std::size_t row) {
        if constexpr (std::is_same_v<Out, Plain>) {
          out[row] = number(compute(row));
        } else if (const Out value = compute(row)) {
          out[row] = number(*value);
        } else {
          detail::setNull(*present, rows, row);
        }
      };
      visitRows(rows, Mask(validity), store, [] {});
    }
    if constexpr (kIsTime) {
      if (const auto row = detail::firstOutOfRange(type, values, validity))
        throw RowError(*row, "the result is out of range", true);
    }
    return makeColumn(type, std::move(values), std::move(validity));
  } else {
    ColumnBuilder out(type);
    visitRows(
        rows, validity, [&](std::size_t row) { detail::addCell(out, compute(row)); },
        [&] { out.addNull(); });
    return out.finish();
  }
}

/// The validity of a result that is null where a parameter that is not optional would be.
template <typename... Parameters>
Mask strictValidity(Inputs in) {
  std::vector<ColumnPtr> strict;
  [[maybe_unused]] const ColumnPtr* next = in.data();
  ((detail::kIsA<Parameters, std::optional> ? void(++next) : strict.push_back(*next++)), ...);
  return validityOf(strict);
}

/// Calls `use` with a function of the row for each parameter.
template <typename... Parameters, typename Use>
ColumnPtr withReaders(Inputs in, const Use& use) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return use(detail::CellReader<Parameters>(*in[I]).atRow()...);
  }(std::index_sequence_for<Parameters...>());
}

template <typename... Parameters>
Signature signatureFor(DataType result, Kernel kernel, bool isFallible) {
  return {.parameters = {DataType(detail::kindOf<Parameters>())...},
          .result = std::move(result),
          .kernel = std::move(kernel),
          .isFallible = isFallible,
          .propagatesNulls = !(detail::kIsA<Parameters, std::optional> || ...)};
}

/// `result` replaces the type that `body` returns, unless it is null.
template <bool Trusted, typename Body, typename Result, typename... Args>
Signature rowSignature(Body body, DataType result, std::function<Result(Args...)>*) {
  if (result == DataType::kNull) result = detail::kindOf<Result>();
  constexpr bool kNeverThrows = Trusted && std::is_nothrow_invocable_v<const Body&, Args...>;
  const auto kernel = [body = std::move(body), result](Inputs in, const RecordBatch& batch) {
    return withReaders<std::remove_cvref_t<Args>...>(in, [&](auto... at) {
      return computeRows<kNeverThrows>(
          result, batch.rows, strictValidity<std::remove_cvref_t<Args>...>(in),
          [&body, at...]([[maybe_unused]] std::size_t row) { return body(at(row)...); });
    });
  };
  return signatureFor<std::remove_cvref_t<Args>...>(result, kernel, !kNeverThrows);
}

/// For a body that appends its text to its first parameter.
template <bool Trusted, typename Body, typename... Args>
Signature rowSignature(Body body, const DataType&, std::function<void(Texts&, Args...)>*) {
  const auto kernel = [body = std::move(body)](Inputs in, const RecordBatch& batch) {
    return withReaders<std::remove_cvref_t<Args>...>(in, [&](auto... at) {
      Mask validity = strictValidity<std::remove_cvref_t<Args>...>(in);
      Texts out;
      out.reserve(batch.rows, 0);
      const auto write = [&](std::size_t row) {
        body(out, at(row)...);
        out.end();
      };
      visitRows(batch.rows, validity, write, [&] { out.end(); });
      out.shrink();
      return textColumn(std::move(out), std::move(validity));
    });
  };
  return signatureFor<std::remove_cvref_t<Args>...>(
      DataType::kString, kernel,
      !(Trusted && std::is_nothrow_invocable_v<const Body&, Texts&, Args...>));
}

/// If `Trusted`, a body that is `noexcept` may be given any row, and those of nulls too.
template <bool Trusted = true, typename Body>
Signature signatureOf(Body body, DataType result = {}) {
  using Erased = decltype(std::function(body));
  return rowSignature<Trusted>(std::move(body), std::move(result), static_cast<Erased*>(nullptr));
}

/// The overload that always gives `signature`, if the number of arguments is right.
Overload only(Signature signature);

}  // namespace iskra::expr
