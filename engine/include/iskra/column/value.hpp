#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "iskra/base/error.hpp"

namespace iskra {

/// Integers have 64 bits. `kNull` is the type of `lit(null)`, which fits anywhere.
enum class DataType : std::uint8_t {
  kNull,
  kBoolean,
  kInteger,
  kDouble,
  kString,
  kDate,
  kTimestamp,
  kVector
};

std::string_view typeName(DataType type);
/// Also takes Spark's names, such as "int" and "bigint". Throws `Error` for any other.
DataType parseTypeName(std::string_view name);

inline bool isNumeric(DataType type) {
  return type == DataType::kInteger || type == DataType::kDouble;
}

/// Days since 1970-01-01.
struct Date {
  std::int64_t days = 0;

  auto operator<=>(const Date&) const = default;
  static auto fields(auto& self) { return std::tie(self.days); }
};

/// Microseconds since the start of 1970, in UTC.
struct Timestamp {
  static constexpr std::int64_t kPerDay = 86'400'000'000;

  std::int64_t micros = 0;

  Date date() const { return {micros / kPerDay - (micros % kPerDay < 0 ? 1 : 0)}; }
  auto operator<=>(const Timestamp&) const = default;
  static auto fields(auto& self) { return std::tie(self.micros); }
};

inline constexpr std::nullopt_t null = std::nullopt;

/// One cell of any type, or null.
class Value {
 public:
  Value() = default;
  Value(std::nullopt_t) {}
  Value(bool value) : held_(value) {}
  template <std::integral T>
  Value(T value) : held_(static_cast<std::int64_t>(value)) {}
  Value(double value) : held_(value) {}
  Value(const char* value) : held_(std::string(value)) {}
  Value(std::string value) : held_(std::move(value)) {}
  Value(Date value) : held_(value) {}
  Value(Timestamp value) : held_(value) {}
  Value(std::vector<double> value) : held_(std::move(value)) {}

  DataType type() const { return static_cast<DataType>(held_.index()); }
  bool isNull() const { return type() == DataType::kNull; }

  /// Throws `Error` if it is null or of another type. An integer can be had as a double.
  template <typename T>
  T as() const {
    if constexpr (std::is_same_v<T, double>) {
      if (type() == DataType::kInteger) return static_cast<double>(as<std::int64_t>());
    }
    if (const T* const value = std::get_if<T>(&held_)) return *value;
    failAs(Value(T()).type());
  }

  /// As Spark shows it.
  std::string toString() const;

  bool operator==(const Value&) const = default;
  static auto fields(auto& self) { return std::tie(self.held_); }

 private:
  [[noreturn]] void failAs(DataType wanted) const;

  /// In the order of `DataType`.
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Date, Timestamp,
               std::vector<double>>
      held_;
};

std::ostream& operator<<(std::ostream& out, const Value& value);

/// What learners know of a numeric column, or of one slot of a vector column.
struct Attribute {
  std::string name;
  /// The names of the categories 0, 1, 2 and so on; none for a continuous value.
  std::vector<std::string> categories{};
};
using Attributes = std::shared_ptr<const std::vector<Attribute>>;

struct Field {
  std::string name;
  DataType type = DataType::kNull;
  /// One for each slot of a vector column; at most one otherwise.
  Attributes attributes{};

  bool operator==(const Field& other) const { return name == other.name && type == other.type; }
};

/// Column names match in any letter case.
class Schema : public std::vector<Field> {
 public:
  using std::vector<Field>::vector;

  /// Throws `Error` if several columns match.
  std::optional<std::size_t> find(std::string_view name) const;
  /// Throws an `Error` that suggests the nearest name.
  std::size_t indexOf(std::string_view name) const;
  const Field& field(std::string_view name) const { return (*this)[indexOf(name)]; }
  std::vector<std::string> names() const;
  /// Replaces the field of that name, or adds it at the end. Returns its position.
  std::size_t put(Field field);
};

bool sameName(std::string_view a, std::string_view b);

/// "did you mean 'x'?" for the closest of `known`, or else a short list of them.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

/// One row of a DataFrame.
class Row : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;
  using std::vector<Value>::operator[];

  Row(std::vector<Value> values, std::shared_ptr<const Schema> schema)
      : std::vector<Value>(std::move(values)), schema_(std::move(schema)) {}

  /// A row that has been through a shuffle or `Rdd::collect` has only positions.
  const Value& operator[](std::string_view name) const;

  static auto fields(auto& self) {
    using Values = std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(self)>>,
                                      const std::vector<Value>, std::vector<Value>>;
    return std::tie(static_cast<Values&>(self));
  }

 private:
  std::shared_ptr<const Schema> schema_;
};

}  // namespace iskra
