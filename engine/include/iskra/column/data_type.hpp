#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iskra/base/error.hpp"

namespace iskra {

struct Field;

/// One of Spark's types. `DataType::kString` and the like convert to it, and comparing with one of
/// them tests the kind alone: `type == DataType::kArray` holds for any array.
class DataType {
 public:
  enum Kind : std::uint8_t {
    /// The type of `lit(null)`, which fits anywhere.
    kNull,
    kBoolean,
    /// 64 bits: Spark's `long`.
    kInteger,
    kDouble,
    kString,
    kDate,
    kTimestamp,
    /// MLlib's vector of doubles.
    kVector,
    kInt8,
    kInt16,
    kInt32,
    kFloat,
    kDecimal,
    kBinary,
    /// A date and time in no time zone.
    kTimestampNtz,
    kYearMonthInterval,
    kDayTimeInterval,
    kArray,
    kMap,
    kStruct
  };
  static constexpr int kMaxPrecision = 38;
  /// How deep arrays, maps and structs may nest.
  static constexpr int kMaxDepth = 100;

  DataType() = default;
  /// `kDecimal` gives decimal(10,0). Throws `Error` for a kind that needs the types inside it.
  DataType(Kind kind);
  /// `precision` digits, of which `scale` follow the point.
  static DataType decimal(int precision, int scale);
  static DataType array(DataType element);
  static DataType map(DataType key, DataType value);
  static DataType structOf(std::vector<Field> fields);

  Kind kind() const { return kind_; }
  operator Kind() const { return kind_; }
  int precision() const { return precision_; }
  int scale() const { return scale_; }
  /// Of an array. A map is a list too, of structs of a key and a value.
  const DataType& element() const;
  /// Of a struct.
  const std::vector<Field>& fields() const;

  bool operator==(const DataType& other) const;
  bool operator==(Kind kind) const { return kind_ == kind; }

 private:
  static DataType nested(Kind kind, std::vector<Field> children);

  Kind kind_ = kNull;
  std::uint8_t precision_ = 0;
  std::uint8_t scale_ = 0;
  std::uint8_t depth_ = 0;
  std::shared_ptr<const std::vector<Field>> children_;
};

/// Such as "integer", "decimal(10,2)" or "array<string>".
std::string typeName(const DataType& type);
/// Reads what `typeName` writes, and Spark's names. "int" and "integer" have 64 bits, as "bigint"
/// has. Throws `Error` for any other text.
DataType parseTypeName(std::string_view name);

inline bool isIntegral(DataType::Kind kind) {
  return kind == DataType::kInteger || kind == DataType::kInt32 || kind == DataType::kInt16 ||
         kind == DataType::kInt8;
}
inline bool isFloating(DataType::Kind kind) {
  return kind == DataType::kDouble || kind == DataType::kFloat;
}
inline bool isNumeric(DataType::Kind kind) {
  return isIntegral(kind) || isFloating(kind) || kind == DataType::kDecimal;
}
inline bool isDatetime(DataType::Kind kind) {
  return kind == DataType::kDate || kind == DataType::kTimestamp || kind == DataType::kTimestampNtz;
}
inline bool isInterval(DataType::Kind kind) {
  return kind == DataType::kYearMonthInterval || kind == DataType::kDayTimeInterval;
}
inline bool isNested(DataType::Kind kind) {
  return kind == DataType::kArray || kind == DataType::kMap || kind == DataType::kStruct ||
         kind == DataType::kVector;
}

/// What learners know of a numeric column, or of one slot of a vector column.
struct Attribute {
  std::string name;
  /// The names of the categories 0, 1, 2 and so on; none for a continuous value.
  std::vector<std::string> categories{};
};
using Attributes = std::shared_ptr<const std::vector<Attribute>>;

struct Field {
  std::string name;
  DataType type{};
  /// One for each slot of a vector column; at most one otherwise.
  Attributes attributes{};

  bool operator==(const Field& other) const { return name == other.name && type == other.type; }
};

}  // namespace iskra
