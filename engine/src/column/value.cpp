#include "iskra/column/value.hpp"

#include <fmt/format.h>

#include <ostream>

#include "column/common_type.hpp"
#include "iskra/column/column_data.hpp"

namespace iskra {
namespace {
using enum DataType::Kind;

DataType typeOfAll(const std::vector<Value>& values, std::string_view user) {
  DataType type;
  for (const Value& value : values) type = detail::commonType(type, value.type(), user, false);
  return type;
}

}  // namespace

DayTimeInterval DayTimeInterval::ofDays(std::int32_t days) {
  DayTimeInterval interval;
  if (__builtin_mul_overflow(days, Timestamp::kPerDay, &interval.micros))
    fail("an interval of {} days is too long; it can have 106751991 at most", days);
  return interval;
}

bool Array::operator==(const Array&) const = default;
bool Map::operator==(const Map&) const = default;
bool Struct::operator==(const Struct&) const = default;

Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;
bool Value::operator==(const Value&) const = default;

// Each alternative converts to a `Value`, so it is taken apart here, lest this function call
// itself.
std::uint64_t hash_value(const Value& value) {
  return std::visit(
      []<typename T>(const T& held) -> std::uint64_t {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return 0;
        } else if constexpr (std::is_same_v<T, Decimal>) {
          return hashKey(held.toDouble());
        } else if constexpr (detail::ListsFields<T>) {
          return std::apply([](const auto&... part) { return (mixBits(hashKey(part)) + ...); },
                            T::fields(held));
        } else {
          return hashKey(held);
        }
      },
      value.held_);
}

DataType::Kind Value::kind() const {
  constexpr std::array<DataType::Kind, std::variant_size_v<decltype(held_)>> kKinds{
      kNull,         kBoolean,           kInteger,         kDouble,  kString,
      kDate,         kTimestamp,         kVector,          kDecimal, kBinary,
      kTimestampNtz, kYearMonthInterval, kDayTimeInterval, kArray,   kMap,
      kStruct};
  return kKinds[held_.index()];
}

DataType Value::type() const {
  if (kind() == kDecimal) return get<Decimal>().type();
  if (kind() == kArray) return DataType::array(typeOfAll(get<Array>().elements, "an array"));
  if (kind() == kMap)
    return DataType::map(typeOfAll(get<Map>().keys, "a map"),
                         typeOfAll(get<Map>().values, "a map"));
  if (kind() != kStruct) return kind();
  std::vector<Field> fields;
  for (const Value& value : get<Struct>().values)
    fields.push_back({fmt::format("_{}", fields.size() + 1), value.type()});
  return DataType::structOf(std::move(fields));
}

double Value::toDouble() const {
  if (kind() == kInteger) return static_cast<double>(get<std::int64_t>());
  return kind() == kDecimal ? get<Decimal>().toDouble() : get<double>();
}

std::string Value::toString() const {
  if (isNull()) return "NULL";
  return std::string(toTexts(constantColumn(*this, type(), 1), TextStyle::kShow)->text(0));
}

void Value::failAs(DataType::Kind wanted) const {
  const std::string name = wanted == kArray     ? "array"
                           : wanted == kMap     ? "map"
                           : wanted == kStruct  ? "struct"
                           : wanted == kDecimal ? "decimal"
                                                : typeName(wanted);
  fail("the value {} is of type {}, not {}; check isNull() and type() first", inQuotes(toString()),
       typeName(type()), name);
}

void Value::failToFit(std::size_t bits) const {
  fail("the integer {} does not fit this type of {} bits; use as<std::int64_t>()", toString(),
       bits);
}

std::ostream& operator<<(std::ostream& out, const Value& value) { return out << value.toString(); }

void Codec<Value>::write(Writer& out, const Value& value) { encode(out, value.held_); }
void Codec<Value>::read(Reader& in, Value& value) { decodeInto(in, value.held_); }
std::size_t Codec<Value>::heapBytes(const Value& value) { return iskra::heapBytes(value.held_); }

// Object files record this name, so it stays as it is however many types a value can have.
std::string Codec<Value>::name() {
  return "(one of ((), bool, int64, float64, string, (int64), (int64), [float64]))";
}

const Value& Row::operator[](std::string_view name) const {
  if (!schema_)
    fail("this row does not know its columns' names; use a position instead of {}", inQuotes(name));
  return at(schema_->indexOf(name));
}

std::string Row::toString() const {
  std::string text = "[";
  for (const Value& value : *this) text += (&value == data() ? "" : ",") + value.toString();
  return text + ']';
}

template <typename T>
fmt::format_context::iterator detail::FormatsAsString<T>::format(
    const T& value, fmt::format_context& context) const {
  return fmt::formatter<fmt::string_view>::format(value.toString(), context);
}

template struct detail::FormatsAsString<Value>;
template struct detail::FormatsAsString<Row>;

}  // namespace iskra
