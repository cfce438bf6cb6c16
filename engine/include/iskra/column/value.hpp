#pragma once

#include <compare>
#include <iosfwd>
#include <variant>

#include "iskra/column/schema.hpp"
#include "iskra/detail/base/key.hpp"

namespace iskra {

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

/// Microseconds since the start of 1970, on a clock in no time zone.
struct TimestampNtz {
  std::int64_t micros = 0;

  auto operator<=>(const TimestampNtz&) const = default;
  static auto fields(auto& self) { return std::tie(self.micros); }
};

struct YearMonthInterval {
  std::int64_t months = 0;

  auto operator<=>(const YearMonthInterval&) const = default;
  static auto fields(auto& self) { return std::tie(self.months); }
};

struct DayTimeInterval {
  std::int64_t micros = 0;

  static DayTimeInterval ofDays(std::int32_t days);
  auto operator<=>(const DayTimeInterval&) const = default;
  static auto fields(auto& self) { return std::tie(self.micros); }
};

/// An exact number of up to 38 digits: `unscaled` over ten to the power of `scale`.
class Decimal {
 public:
  Decimal() = default;
  Decimal(Int128 unscaled, int scale);
  /// Such as "12.50" or "1e-3". Throws `Error` for any other text.
  explicit Decimal(std::string_view text);

  Int128 unscaled() const { return std::bit_cast<Int128>(words_); }
  int scale() const { return scale_; }
  /// The narrowest that holds it.
  DataType type() const;
  double toDouble() const;

  /// By value: 1.5 equals 1.50.
  std::weak_ordering operator<=>(const Decimal& other) const;
  bool operator==(const Decimal& other) const { return std::is_eq(*this <=> other); }
  friend std::uint64_t hash_value(const Decimal& number) { return hashKey(number.toDouble()); }
  static auto fields(auto& self) { return std::tie(self.words_, self.scale_); }

 private:
  std::array<std::uint64_t, 2> words_{};
  std::int32_t scale_ = 0;
};

struct Binary {
  std::string bytes;

  auto operator<=>(const Binary&) const = default;
  static auto fields(auto& self) { return std::tie(self.bytes); }
};

class Value;

struct Array {
  std::vector<Value> elements;

  bool operator==(const Array&) const;
  static auto fields(auto& self) { return std::tie(self.elements); }
};

/// A value for each key, in the same order.
struct Map {
  std::vector<Value> keys;
  std::vector<Value> values;

  bool operator==(const Map&) const;
  static auto fields(auto& self) { return std::tie(self.keys, self.values); }
};

/// Its fields' names are in its column's type. Without one, they are "_1", "_2" and so on.
struct Struct {
  std::vector<Value> values;

  bool operator==(const Struct&) const;
  static auto fields(auto& self) { return std::tie(self.values); }
};

inline constexpr std::nullopt_t null = std::nullopt;

/// One cell of any type, or null. It holds every integer in 64 bits, and a float as a double.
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
  Value(Decimal value) : held_(value) {}
  Value(Binary value) : held_(std::move(value)) {}
  Value(TimestampNtz value) : held_(value) {}
  Value(YearMonthInterval value) : held_(value) {}
  Value(DayTimeInterval value) : held_(value) {}
  Value(Array value) : held_(std::move(value)) {}
  Value(Map value) : held_(std::move(value)) {}
  Value(Struct value) : held_(std::move(value)) {}
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  DataType::Kind kind() const;
  /// Throws `Error` for an array or map whose values have no type in common.
  DataType type() const;
  bool isNull() const { return held_.index() == 0; }

  /// Throws `Error` if it is null or of another type. An integer can be had as any integer type
  /// that it fits, and any number as a double or float.
  template <typename T>
  T as() const {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(toDouble());
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      const std::int64_t whole = get<std::int64_t>();
      if (!std::in_range<T>(whole)) failToFit(8 * sizeof(T));
      return static_cast<T>(whole);
    } else {
      return get<T>();
    }
  }

  /// The same without a copy or a conversion.
  template <typename T>
  const T& get() const {
    if (const T* const value = std::get_if<T>(&held_)) return *value;
    failAs(Value(T()).kind());
  }

  /// As Spark shows it.
  std::string toString() const;

  bool operator==(const Value&) const;
  friend std::uint64_t hash_value(const Value& value);

 private:
  friend struct Codec<Value>;

  double toDouble() const;
  [[noreturn]] void failAs(DataType::Kind wanted) const;
  [[noreturn]] void failToFit(std::size_t bits) const;

  /// Object files store the position of the alternative, so new ones go at the end.
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Date, Timestamp,
               std::vector<double>, Decimal, Binary, TimestampNtz, YearMonthInterval,
               DayTimeInterval, Array, Map, Struct>
      held_;
};

std::ostream& operator<<(std::ostream& out, const Value& value);

template <>
struct Codec<Value> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer& out, const Value& value);
  static void read(Reader& in, Value& value);
  static std::size_t heapBytes(const Value& value);
  static std::string name();
};

/// One row of a DataFrame.
class Row : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;
  using std::vector<Value>::operator[];

  Row(std::vector<Value> values, std::shared_ptr<const Schema> schema)
      : std::vector<Value>(std::move(values)), schema_(std::move(schema)) {}

  /// A row that has been through a shuffle or `Rdd::collect` has only positions.
  const Value& operator[](std::string_view name) const;
  /// Such as "[1,tea,NULL]".
  std::string toString() const;

  static auto fields(auto& self) {
    using Values = std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(self)>>,
                                      const std::vector<Value>, std::vector<Value>>;
    return std::tie(static_cast<Values&>(self));
  }

 private:
  std::shared_ptr<const Schema> schema_;
};

namespace detail {
template <typename T>
struct FormatsAsString : fmt::formatter<fmt::string_view> {
  fmt::format_context::iterator format(const T& value, fmt::format_context& context) const;
};
}  // namespace detail

}  // namespace iskra

template <>
struct fmt::formatter<iskra::Value> : iskra::detail::FormatsAsString<iskra::Value> {};
template <>
struct fmt::formatter<iskra::Row> : iskra::detail::FormatsAsString<iskra::Row> {};
