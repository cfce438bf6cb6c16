#include "plan/model.hpp"

#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <set>

namespace iskra::test::model {
namespace {
using enum DataType::Kind;
using std::int64_t;
using std::weak_ordering;
namespace big = boost::multiprecision;
using Whole = big::number<big::cpp_int_backend<>, big::et_off>;
using Exact = big::number<big::cpp_rational_backend, big::et_off>;

Whole powerOfTen(int exponent) { return big::pow(Whole(10), static_cast<unsigned>(exponent)); }

Exact exactly(const Value& number) {
  if (number.kind() == kDouble) return number.get<double>();
  if (number.kind() == kYearMonthInterval) return number.get<YearMonthInterval>().months;
  if (number.kind() == kDayTimeInterval) return number.get<DayTimeInterval>().micros;
  if (number.kind() == kInteger) return number.get<int64_t>();
  const auto& decimal = number.get<Decimal>();
  return {Whole(decimal.unscaled()), powerOfTen(decimal.scale())};
}

double toDouble(const Value& number) {
  return number.kind() == kDouble ? number.get<double>() : exactly(number).convert_to<double>();
}

/// Halves go away from zero.
Value fit(const Exact& number, const DataType& type) {
  if (type == kDouble) return number.convert_to<double>();
  const Exact scaled = abs(number) * powerOfTen(type.scale()) + Exact(1, 2);
  const Whole whole = numerator(scaled) / denominator(scaled) * number.sign();
  if (type == kDecimal) {
    if (abs(whole) >= powerOfTen(type.precision())) throw Undefined();
    return Decimal(whole.convert_to<Int128>(), type.scale());
  }
  const int bits = type == kInt8                                  ? 8
                   : type == kInt16                               ? 16
                   : type == kInt32 || type == kYearMonthInterval ? 32
                                                                  : 64;
  if (const Whole limit = Whole(1) << (bits - 1); whole < -limit || whole >= limit)
    throw Undefined();
  const auto value = whole.convert_to<int64_t>();
  if (type == kYearMonthInterval) return YearMonthInterval{value};
  return type == kDayTimeInterval ? Value(DayTimeInterval{value}) : Value(value);
}

template <typename T>
weak_ordering compareByLess(const T& a, const T& b) {
  return a < b ? weak_ordering::less : b < a ? weak_ordering::greater : weak_ordering::equivalent;
}

/// The values inside a nested one.
std::vector<Value> partsOf(const Value& value) {
  if (value.kind() == kArray) return value.get<Array>().elements;
  if (value.kind() == kStruct) return value.get<Struct>().values;
  std::vector<Value> parts;
  if (value.kind() == kVector) {
    for (const double slot : value.get<std::vector<double>>()) parts.emplace_back(slot);
    return parts;
  }
  const Map& map = value.get<Map>();
  for (std::size_t i = 0; i < map.keys.size(); ++i)
    parts.insert(parts.end(), {map.keys[i], map.values[i]});
  return parts;
}

template <typename Compare>
weak_ordering compareInTurn(const std::vector<Value>& a, const std::vector<Value>& b,
                            Compare each) {
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(), each);
}

weak_ordering compareCells(const Value& a, const Value& b, bool signedZeros) {
  if (a.kind() != b.kind()) return a.kind() <=> b.kind();
  if (isNested(a.kind())) {
    return compareInTurn(partsOf(a), partsOf(b), [&](const Value& x, const Value& y) {
      return compareCells(x, y, signedZeros);
    });
  }
  if (const weak_ordering order = compare(a, b); std::is_neq(order)) return order;
  if (a.kind() == kDecimal) return a.get<Decimal>().scale() <=> b.get<Decimal>().scale();
  if (signedZeros && a.kind() == kDouble && a.get<double>() == 0)
    return std::signbit(b.get<double>()) <=> std::signbit(a.get<double>());
  return weak_ordering::equivalent;
}

bool isLess(const Value& a, const Value& b) { return std::is_lt(compare(a, b)); }

}  // namespace

weak_ordering compare(const Value& a, const Value& b) {
  if (a.isNull() || b.isNull()) return b.isNull() <=> a.isNull();
  if (a.kind() == kDouble || b.kind() == kDouble) {
    const double x = toDouble(a);
    const double y = toDouble(b);
    return std::isnan(x) || std::isnan(y) ? std::isnan(x) <=> std::isnan(y) : compareByLess(x, y);
  }
  if (a.kind() == kDecimal || b.kind() == kDecimal) return compareByLess(exactly(a), exactly(b));
  if (isNested(a.kind())) return compareInTurn(partsOf(a), partsOf(b), compare);
  const auto as = [&]<typename T>(const T&) { return compareByLess(a.get<T>(), b.get<T>()); };
  switch (a.kind()) {
    case kBoolean: return as(bool());
    case kString: return as(std::string());
    case kBinary: return as(Binary());
    case kDate: return as(Date());
    case kTimestamp: return as(Timestamp());
    case kTimestampNtz: return as(TimestampNtz());
    case kYearMonthInterval: return as(YearMonthInterval());
    case kDayTimeInterval: return as(DayTimeInterval());
    default: return as(int64_t());
  }
}

weak_ordering compareStrictly(const Row& a, const Row& b, bool signedZeros) {
  return compareInTurn(
      a, b, [&](const Value& x, const Value& y) { return compareCells(x, y, signedZeros); });
}

Value arithmetic(char symbol, const Value& a, const Value& b, const DataType& type) {
  if (a.isNull() || b.isNull()) return null;
  if ((symbol == '/' || symbol == '%') && toDouble(b) == 0) throw Undefined();
  const auto apply = [symbol](const auto& x, const auto& y) {
    return symbol == '+' ? x + y : symbol == '-' ? x - y : symbol == '*' ? x * y : x / y;
  };
  if (isFloating(type)) {
    const double x = toDouble(a);
    const double y = toDouble(b);
    const double result = symbol == '%' ? std::fmod(x, y) : apply(x, y);
    return type == kFloat ? static_cast<float>(result) : result;
  }
  const Exact result = apply(exactly(a), exactly(b));
  if (symbol != '%') return fit(result, type);
  return fit(exactly(a) - exactly(b) * (numerator(result) / denominator(result)), type);
}

Value convert(const Value& number, const DataType& type) {
  if (number.isNull()) return null;
  return type == kDouble ? toDouble(number) : fit(exactly(number), type);
}

Value aggregate(std::string_view function, std::vector<Value> values, const DataType& type) {
  std::erase_if(values, std::mem_fn(&Value::isNull));
  if (function == "count") return values.size();
  if (function == "countDistinct") return std::set(values.begin(), values.end(), &isLess).size();
  if (values.empty()) return null;
  if (function == "min") return *std::ranges::min_element(values, isLess);
  if (function == "max") return *std::ranges::max_element(values, isLess);
  Exact sum;
  double notFinite = 0;
  for (const Value& value : values) {
    const Value term = type == kDouble ? toDouble(value) : value;
    if (type == kDouble && !std::isfinite(term.get<double>())) {
      notFinite += term.get<double>();
    } else {
      sum += exactly(term);
    }
  }
  // As in Spark, a mean overflows with its sum.
  if (type == kDouble && notFinite == 0 && std::isinf(sum.convert_to<double>()))
    return fit(sum, type);
  return notFinite != 0 ? notFinite : fit(function == "avg" ? sum / values.size() : sum, type);
}

Row project(const Row& row, const std::vector<std::size_t>& columns) {
  Row cells;
  for (const std::size_t column : columns) cells.push_back(row[column]);
  return cells;
}

Rows project(const Rows& rows, const std::vector<std::size_t>& columns) {
  Rows narrow;
  for (const Row& row : rows) narrow.push_back(project(row, columns));
  return narrow;
}

std::vector<Rows> groups(const Rows& rows, const std::vector<std::size_t>& keys) {
  const auto before = [](const Row& a, const Row& b) {
    return std::is_lt(compareInTurn(a, b, compare));
  };
  std::map<Row, std::size_t, decltype(before)> numbers;
  std::vector<Rows> all;
  for (const Row& row : rows) {
    const auto [found, isNew] = numbers.emplace(project(row, keys), all.size());
    (isNew ? all.emplace_back() : all[found->second]).push_back(row);
  }
  return all;
}

Rows sort(Rows rows, const std::vector<SortKey>& keys) {
  std::ranges::stable_sort(rows, [&](const Row& a, const Row& b) {
    for (const auto& [column, descending] : keys) {
      if (const weak_ordering order = compare(a[column], b[column]); std::is_neq(order))
        return std::is_lt(order) != descending;
    }
    return false;
  });
  return rows;
}

Rows join(Side left, Side right, std::string_view how,
          const std::function<bool(const Row&)>& matches) {
  const auto both = [](Row first, const Row& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  Rows rows;
  std::vector<bool> rightMatched(right.rows.size());
  for (const Row& row : left.rows) {
    bool matched = false;
    for (std::size_t i = 0; i < right.rows.size(); ++i) {
      Row pair = both(row, right.rows[i]);
      if (!matches(pair)) continue;
      rightMatched[i] = matched = true;
      if (how != "semi" && how != "anti") rows.push_back(std::move(pair));
    }
    if (how == (matched ? "semi" : "anti")) rows.push_back(row);
    if (!matched && (how == "left" || how == "full")) rows.push_back(both(row, Row(right.width)));
  }
  for (std::size_t i = 0; i < right.rows.size(); ++i) {
    if (!rightMatched[i] && (how == "right" || how == "full"))
      rows.push_back(both(Row(left.width), right.rows[i]));
  }
  return rows;
}

}  // namespace iskra::test::model
