#include "plan/random_values.hpp"

#include <cmath>

namespace iskra::test {
namespace {
using enum DataType::Kind;
using std::int64_t;
using namespace std::string_literals;

template <typename T>
std::vector<int64_t> extremesOf() {
  using Limits = std::numeric_limits<T>;
  return {Limits::min(), Limits::max(), Limits::max() - 1, Limits::max() / 2 + 2};
}

template <typename T>
double anyReal(Dice& dice, bool ordinary) {
  using Limits = std::numeric_limits<T>;
  return dice.among(ordinary ? std::vector<T>{0, 1, 2, -1, 2.5, T(0.1)}
                             : std::vector<T>{-T(0), Limits::quiet_NaN(), -Limits::quiet_NaN(),
                                              Limits::infinity(), -Limits::infinity(),
                                              Limits::max(), Limits::lowest(), T(1e-30)});
}

Decimal anyDecimal(Dice& dice, const DataType& type, bool ordinary) {
  const auto power = [](int exponent) {
    Int128 value = 1;
    while (exponent-- > 0) value *= 10;
    return value;
  };
  const Int128 one = type.precision() > type.scale() ? power(type.scale()) : 1;
  const Int128 most = power(type.precision()) - 1;
  return {dice.among(ordinary ? std::vector<Int128>{0, one, 2 * one, -one, one + one / 2}
                              : std::vector<Int128>{most, -most, most - 1, most / 7, 1, -1}),
          type.scale()};
}

std::string anyText(Dice& dice, bool ordinary) {
  return dice.among(ordinary ? Names{"", "a", "ab", "b", "same start, 1"}
                             : Names{"a\0"s, "\0"s, "same start, 2", "same sta", "żółć",
                                     "\U0001F525", std::string(300, 'x')});
}

Value anyNested(Dice& dice, const DataType& type, bool ordinary) {
  const auto part = [&](const DataType& inner) {
    return dice.oneIn(5) ? Value() : anyValue(dice, inner, ordinary);
  };
  if (type == kStruct) {
    Struct all;
    for (const Field& field : type.fields()) all.values.push_back(part(field.type));
    return all;
  }
  const std::size_t size = dice.below(3);
  if (type == kArray) {
    Array all;
    while (all.elements.size() < size) all.elements.push_back(part(type.element()));
    return all;
  }
  if (type == kVector) return std::vector{anyReal<double>(dice, ordinary), 1.0 * dice.oneIn(2)};
  // The keys are in order, so that equal maps are written alike.
  Map all;
  while (all.keys.size() < size) {
    all.keys.emplace_back(std::string(all.keys.size() + 1, 'k'));
    all.values.push_back(part(type.element().fields()[1].type));
  }
  return all;
}

}  // namespace

const std::vector<DataType>& allTypes() {
  static const std::vector<DataType> types{
      kInt8,
      kInt16,
      kInt32,
      kInteger,
      kFloat,
      kDouble,
      DataType::decimal(9, 2),
      DataType::decimal(18, 0),
      DataType::decimal(22, 4),
      DataType::decimal(38, 10),
      kBoolean,
      kString,
      kBinary,
      kDate,
      kTimestamp,
      kTimestampNtz,
      kYearMonthInterval,
      kDayTimeInterval,
      kVector,
      DataType::array(kInt32),
      DataType::array(DataType::array(kString)),
      DataType::map(kString, kDouble),
      DataType::structOf({{"p", kFloat}, {"q", kString}}),
      DataType::structOf({{"p", DataType::array(DataType::decimal(22, 4))}, {"q", kBoolean}})};
  return types;
}

Value anyValue(Dice& dice, const DataType& type, bool ordinary) {
  if (isNested(type)) return anyNested(dice, type, ordinary);
  ordinary = ordinary || dice.oneIn(2);
  const auto whole = [&](const std::vector<int64_t>& extremes) {
    return dice.among(ordinary ? std::vector<int64_t>{0, 1, 2, 3, -1} : extremes);
  };
  // The years 1 and 9999.
  constexpr int64_t kFirstDay = -719'162;
  constexpr int64_t kLastDay = 2'932'896;
  const std::vector times{kFirstDay * Timestamp::kPerDay, (kLastDay + 1) * Timestamp::kPerDay - 1};
  switch (type.kind()) {
    case kBoolean: return dice.oneIn(2);
    case kInt8: return whole(extremesOf<std::int8_t>());
    case kInt16: return whole(extremesOf<std::int16_t>());
    case kInt32: return whole(extremesOf<std::int32_t>());
    case kInteger: return whole(extremesOf<int64_t>());
    case kFloat: return anyReal<float>(dice, ordinary);
    case kDouble: return anyReal<double>(dice, ordinary);
    case kDecimal: return anyDecimal(dice, type, ordinary);
    case kString: return anyText(dice, ordinary);
    case kBinary: return Binary{anyText(dice, ordinary) + (dice.oneIn(4) ? "\xff" : "")};
    case kDate: return Date{whole({kFirstDay, kLastDay})};
    case kTimestamp: return Timestamp{whole(times)};
    case kTimestampNtz: return TimestampNtz{whole(times)};
    case kYearMonthInterval: return YearMonthInterval{whole(extremesOf<std::int32_t>())};
    case kDayTimeInterval: return DayTimeInterval{whole(extremesOf<int64_t>())};
    default: return null;
  }
}

Value oneOfMany(Dice& dice, const DataType& type) {
  const auto number = static_cast<int64_t>(dice.below(6000)) - 1000;
  switch (type.kind()) {
    case kInt8: return number % 128;
    case kInt16:
    case kInt32:
    case kInteger: return number;
    case kFloat:
    case kDouble: return static_cast<double>(number) / 8;
    case kDecimal: return Decimal(Int128{number} * 25, type.scale());
    case kString: return fmt::format("{:->{}}", number, dice.oneIn(2) ? 1 : 12);
    case kDate: return Date{number};
    case kTimestamp: return Timestamp{number * 999'999'937};
    default: return anyValue(dice, type, true);
  }
}

}  // namespace iskra::test
