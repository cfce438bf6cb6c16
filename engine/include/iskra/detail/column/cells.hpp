#pragma once

#include "iskra/column/record_batch.hpp"
#include "iskra/detail/column/widened.hpp"

/// C++ types as cells: bool, integers, floating point, strings, `Binary`, dates, times, intervals,
/// `std::vector<double>`, and an optional of any of them for a cell that may be null.
namespace iskra::detail {

template <typename T>
struct WithoutOptional {
  using Type = T;
};
template <typename T>
struct WithoutOptional<std::optional<T>> {
  using Type = T;
};
template <typename T>
using Present = typename WithoutOptional<std::remove_cvref_t<T>>::Type;

/// The kinds whose C++ type wraps one integer.
template <typename T>
inline constexpr DataType::Kind kTimeKind =
    std::is_same_v<T, Date>                ? DataType::kDate
    : std::is_same_v<T, Timestamp>         ? DataType::kTimestamp
    : std::is_same_v<T, TimestampNtz>      ? DataType::kTimestampNtz
    : std::is_same_v<T, YearMonthInterval> ? DataType::kYearMonthInterval
    : std::is_same_v<T, DayTimeInterval>   ? DataType::kDayTimeInterval
                                           : DataType::kNull;

/// Every integer is `kInteger`, and a float `kDouble`.
template <typename Cell, typename T = Present<Cell>>
consteval DataType::Kind kindOf() {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::is_same_v<T, bool> ? DataType::kBoolean
           : std::is_integral_v<T> ? DataType::kInteger
                                   : DataType::kDouble;
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return DataType::kString;
  } else if constexpr (std::is_same_v<T, Binary>) {
    return DataType::kBinary;
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    return DataType::kVector;
  } else {
    static_assert(kTimeKind<T> != DataType::kNull,
                  "Iskra: a cell must be a bool, number, string, Binary, date, time, interval or "
                  "std::vector<double>, or an optional of one.");
    return kTimeKind<T>;
  }
}

template <typename To, typename From>
To narrowCell(From value) {
  const auto narrow = static_cast<To>(value);
  if (static_cast<From>(narrow) != value || (narrow > 0) != (value > 0))
    fail("the integer {} does not fit its type; use std::int64_t, double or text", value);
  return narrow;
}

/// A column of `kindOf<T>()`.
template <typename T>
T readCell(const ColumnData& column, std::size_t row) {
  if constexpr (kIsA<T, std::optional>) {
    return column.isNull(row) ? T() : T(readCell<typename T::value_type>(column, row));
  } else if constexpr (std::is_same_v<T, bool>) {
    return column.flag(row);
  } else if constexpr (std::is_integral_v<T>) {
    return narrowCell<T>(column.integers()[row]);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(column.doubles()[row]);
  } else if constexpr (kindOf<T>() == DataType::kString) {
    return T(column.text(row));
  } else {
    return column.value(row).as<T>();
  }
}

/// The same for all rows in turn, in a loop that can be vectorised if the cells are numbers.
template <typename T, typename Plain = Present<T>>
class CellReader {
 public:
  explicit CellReader(const ColumnData& column) : column_(column), numbers_(column) {}

  /// A function of the row, for a loop to keep in registers.
  auto atRow() const {
    const ColumnData* const column = &column_;
    return [=, all = numbers_.data()](std::size_t row) -> T {
      if constexpr (kIsA<T, std::optional>) {
        if (column->isNull(row)) return std::nullopt;
      }
      if constexpr (std::is_same_v<Plain, bool>) {
        return all[row] != 0;
      } else if constexpr (std::is_integral_v<Plain>) {
        return narrowCell<Plain>(all[row]);
      } else if constexpr (kIsNumber) {
        return static_cast<Plain>(Plain(all[row]));
      } else {
        return readCell<Plain>(*column, row);
      }
    };
  }

 private:
  static constexpr bool kIsNumber =
      std::is_arithmetic_v<Plain> || kTimeKind<Plain> != DataType::kNull;
  struct None {
    explicit None(const ColumnData&) {}
    std::nullptr_t data() const { return nullptr; }
  };
  using Number = std::conditional_t<std::is_floating_point_v<Plain>, double, std::int64_t>;

  const ColumnData& column_;
  std::conditional_t<kIsNumber, Widened<Number>, None> numbers_;
};

template <typename T>
void addCell(ColumnBuilder& column, const T& value) {
  if constexpr (kIsA<T, std::optional>) {
    value ? addCell(column, *value) : column.addNull();
  } else if constexpr (std::is_integral_v<T>) {
    column.addInteger(narrowCell<std::int64_t>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    column.addDouble(static_cast<double>(value));
  } else if constexpr (kindOf<T>() == DataType::kString) {
    column.addText(value);
  } else if constexpr (kTimeKind<T> != DataType::kNull) {
    column.addInteger(std::bit_cast<std::int64_t>(value));
  } else {
    column.add(value);
  }
}

}  // namespace iskra::detail
