#pragma once

#include "iskra/frame/column.hpp"

/// C++ types as cells: bool, integers, floating point, strings, `Date`, `Timestamp`,
/// `std::vector<double>`, and an optional of any of them for a cell that may be null.
namespace iskra {
namespace detail {

template <typename T>
consteval DataType typeOf() {
  if constexpr (kIsA<T, std::optional>) {
    return typeOf<typename T::value_type>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::is_same_v<T, bool> ? DataType::kBoolean
           : std::is_integral_v<T> ? DataType::kInteger
                                   : DataType::kDouble;
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return DataType::kString;
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    return DataType::kVector;
  } else {
    static_assert(std::is_same_v<T, Date> || std::is_same_v<T, Timestamp>,
                  "Iskra: a cell must be a bool, number, string, Date, Timestamp or "
                  "std::vector<double>, or an optional of one.");
    return std::is_same_v<T, Date> ? DataType::kDate : DataType::kTimestamp;
  }
}

template <typename To, typename From>
To narrowCell(From value) {
  const auto narrow = static_cast<To>(value);
  if (static_cast<From>(narrow) != value || (narrow > 0) != (value > 0)) {
    fail("the integer {} does not fit its type; use std::int64_t, double or text", value);
  }
  return narrow;
}

template <typename T>
T readCell(const ColumnData& column, std::size_t row) {
  if constexpr (kIsA<T, std::optional>) {
    return column.isNull(row) ? T() : T(readCell<typename T::value_type>(column, row));
  } else if constexpr (std::is_same_v<T, bool>) {
    return column.flag(row);
  } else if constexpr (std::is_integral_v<T>) {
    return narrowCell<T>(column.integers[row]);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(column.doubles[row]);
  } else if constexpr (typeOf<T>() == DataType::kString) {
    return T(column.text(row));
  } else if constexpr (typeOf<T>() == DataType::kVector) {
    return column.value(row).as<T>();
  } else {
    return T{column.integers[row]};
  }
}

template <typename T>
void addCell(ColumnBuilder& column, const T& value) {
  if constexpr (kIsA<T, std::optional>) {
    value ? addCell(column, *value) : column.addNull();
  } else if constexpr (std::is_integral_v<T>) {
    column.addInteger(narrowCell<std::int64_t>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    column.addDouble(static_cast<double>(value));
  } else if constexpr (typeOf<T>() == DataType::kString) {
    column.addText(value);
  } else if constexpr (typeOf<T>() == DataType::kVector) {
    column.add(value);
  } else {
    column.addInteger(std::bit_cast<std::int64_t>(value));
  }
}

/// "name(a, b)".
std::string callName(std::string_view function, const std::vector<Column>& arguments);

/// A column that `kernel` computes from `arguments`, once they are widened to `types`.
Column typedFunction(std::string name, DataType result, std::vector<Column> arguments,
                     std::vector<DataType> types, Kernel kernel, bool fallible = true);

/// Fills the rows of `result` that are not null. `compute(row, use)` passes a row's value to `use`.
template <typename Out, typename Compute>
ColumnPtr computeRows(ColumnData result, std::size_t& failedRow, const Compute& compute) {
  const auto forEachRow = [&](const auto& visit) {
    std::size_t row = 0;
    try {
      for (const std::size_t rows = result.size; row < rows; ++row) visit(row);
    } catch (const Error&) {
      failedRow = row;
      throw;
    }
  };
  const auto store = [&](auto& values, auto convert) {
    values.resize(result.size);
    const auto write = [&, out = values.data()](std::size_t row) {
      compute(row, [&](const Out& value) { out[row] = convert(value); });
    };
    result.hasNulls()
        ? forEachRow([&](std::size_t row) { result.isNull(row) ? void() : write(row); })
        : forEachRow(write);
    return finishColumn(std::move(result));
  };
  if constexpr (std::is_floating_point_v<Out>) {
    return store(result.doubles, [](Out value) { return static_cast<double>(value); });
  } else if constexpr (std::is_integral_v<Out>) {
    return store(result.integers, [](Out value) { return narrowCell<std::int64_t>(value); });
  } else if constexpr (std::is_same_v<Out, Date> || std::is_same_v<Out, Timestamp>) {
    return store(result.integers, [](Out value) { return std::bit_cast<std::int64_t>(value); });
  } else {
    ColumnBuilder out(result.type);
    forEachRow([&](std::size_t row) {
      result.isNull(row) ? out.addNull()
                         : compute(row, [&](const Out& value) { addCell(out, value); });
    });
    return out.finish();
  }
}

template <typename F, typename Result, typename... Args>
Column rowFunction(std::string_view name, F f, const std::vector<Column>& arguments,
                   std::function<Result(Args...)>*) {
  using Out = std::remove_cvref_t<Result>;
  const auto kernel = [f = std::move(f)](std::span<const ColumnPtr> in, const RecordBatch& batch) {
    // Rows at which a parameter that is not optional would be null are skipped.
    ColumnData result{.type = typeOf<Out>(), .size = batch.rows};
    std::vector<ColumnPtr> strict;
    const ColumnPtr* argument = in.data();
    ((kIsA<std::remove_cvref_t<Args>, std::optional> ? void(++argument)
                                                     : strict.push_back(*argument++)),
     ...);
    if (!strict.empty()) result = withNullsOf(result.type, strict);
    std::size_t failedRow = 0;
    try {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return computeRows<Out>(std::move(result), failedRow,
                                [&f, columns = std::array<const ColumnData*, sizeof...(I)>{
                                         in[I].get()...}](std::size_t row, const auto& use) {
                                  use(f(readCell<std::remove_cvref_t<Args>>(*columns[I], row)...));
                                });
      }(std::index_sequence_for<Args...>());
    } catch (const Error& error) {
      throw Error(batch.locate(failedRow) + error.what());
    }
  };
  return typedFunction(callName(name, arguments), typeOf<Out>(), arguments,
                       {typeOf<std::remove_cvref_t<Args>>()...}, kernel);
}

}  // namespace detail

/// Makes a column function of a lambda with typed parameters: `udf([](double x) {...})("fare")`.
/// The result is null where an argument is, unless that parameter is a `std::optional`.
template <typename F>
auto udf(F f, std::string name = "udf") {
  return [f = std::move(f), name = std::move(name)](const auto&... arguments) {
    using Signature = decltype(std::function(f));
    return detail::rowFunction(name, f, {Column(arguments)...}, static_cast<Signature*>(nullptr));
  };
}

}  // namespace iskra
