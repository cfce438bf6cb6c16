#include "iskra/column/data_type.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "iskra/column/schema.hpp"
#include "iskra/detail/base/assert.hpp"

namespace iskra {
namespace {
using enum DataType::Kind;

/// The first name of a kind is the one that is written.
constexpr auto kNames = std::to_array<std::pair<std::string_view, DataType::Kind>>(
    {{"void", kNull},
     {"boolean", kBoolean},
     {"bool", kBoolean},
     {"integer", kInteger},
     {"int", kInteger},
     {"bigint", kInteger},
     {"long", kInteger},
     {"int64", kInteger},
     {"int32", kInt32},
     {"short", kInt16},
     {"smallint", kInt16},
     {"int16", kInt16},
     {"byte", kInt8},
     {"tinyint", kInt8},
     {"int8", kInt8},
     {"double", kDouble},
     {"float", kFloat},
     {"real", kFloat},
     {"decimal", kDecimal},
     {"numeric", kDecimal},
     {"string", kString},
     {"text", kString},
     {"binary", kBinary},
     {"date", kDate},
     {"timestamp_ntz", kTimestampNtz},
     {"timestamp", kTimestamp},
     {"timestamp_ltz", kTimestamp},
     {"interval year to month", kYearMonthInterval},
     {"interval day to second", kDayTimeInterval},
     {"vector", kVector},
     {"array", kArray},
     {"map", kMap},
     {"struct", kStruct}});

std::string_view kindName(DataType::Kind kind) {
  return std::ranges::find(kNames, kind, &decltype(kNames)::value_type::second)->first;
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : all_(text), rest_(text) {}

  DataType whole() {
    DataType result = type(0);
    require(until(",>").empty() && rest_.empty());
    return result;
  }

 private:
  void require(bool condition) const {
    if (condition) return;
    fail(
        "there is no type {}; use integer, double, boolean, date, timestamp, string, or one such "
        "as "
        "decimal(10,2) or array<string>",
        inQuotes(all_));
  }

  /// What comes before the next of `marks`, without the spaces around it.
  std::string_view until(std::string_view marks) {
    std::string_view word = rest_.substr(0, rest_.find_first_of(marks));
    rest_.remove_prefix(word.size());
    word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
    return word.substr(0, word.find_last_not_of(' ') + 1);
  }

  bool skip(char mark) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int number() {
    const std::string_view digits = until(",)");
    int value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    require(error == std::errc() && end == digits.end());
    return value;
  }

  DataType type(int depth) {
    const std::string_view word = until("(<,>");
    const auto* const known =
        std::ranges::find_if(kNames, [&](const auto& name) { return sameName(word, name.first); });
    require(known != kNames.end() && depth <= DataType::kMaxDepth);
    const DataType::Kind kind = known->second;
    if (kind == kDecimal && skip('(')) {
      const int precision = number();
      const int scale = skip(',') ? number() : 0;
      require(skip(')'));
      return DataType::decimal(precision, scale);
    }
    if (!isNested(kind) || kind == kVector) return kind;
    require(skip('<'));
    std::vector<Field> inner;
    for (; !skip('>'); inner.back().type = type(depth + 1)) {
      require(inner.empty() || skip(','));
      inner.push_back({kind == kStruct ? std::string(until(":")) : ""});
      require(kind != kStruct || skip(':'));
    }
    if (kind == kStruct) return DataType::structOf(std::move(inner));
    require(inner.size() == (kind == kMap ? 2 : 1));
    return kind == kMap ? DataType::map(inner[0].type, inner[1].type)
                        : DataType::array(inner[0].type);
  }

  std::string_view all_;
  std::string_view rest_;
};

}  // namespace

DataType::DataType(Kind kind) : kind_(kind), precision_(kind == kDecimal ? 10 : 0) {
  if (kind >= kArray)
    fail("{0} needs the types inside it; write one such as \"{0}<...>\"", kindName(kind));
}

DataType DataType::decimal(int precision, int scale) {
  if (precision < 1 || precision > kMaxPrecision || scale < 0 || scale > precision) {
    fail("there is no decimal({},{}); it has 1 to {} digits, and no more of them after the point",
         precision, scale, kMaxPrecision);
  }
  DataType type(kDecimal);
  type.precision_ = static_cast<std::uint8_t>(precision);
  type.scale_ = static_cast<std::uint8_t>(scale);
  return type;
}

DataType DataType::nested(Kind kind, std::vector<Field> children) {
  DataType type;
  type.kind_ = kind;
  for (const Field& child : children) type.depth_ = std::max(type.depth_, child.type.depth_);
  if (++type.depth_ > kMaxDepth) fail("a type nests more than {} deep; flatten it", kMaxDepth);
  type.children_ = std::make_shared<const std::vector<Field>>(std::move(children));
  return type;
}

DataType DataType::array(DataType element) {
  return nested(kArray, {{"element", std::move(element)}});
}

DataType DataType::map(DataType key, DataType value) {
  return nested(kMap,
                {{"entries", structOf({{"key", std::move(key)}, {"value", std::move(value)}})}});
}

DataType DataType::structOf(std::vector<Field> fields) {
  return nested(kStruct, std::move(fields));
}

const DataType& DataType::element() const {
  if (kind_ != kArray && kind_ != kMap) fail("the type {} has no elements", typeName(*this));
  return children_->front().type;
}

const std::vector<Field>& DataType::fields() const {
  if (kind_ != kStruct) fail("the type {} has no fields", typeName(*this));
  return *children_;
}

bool DataType::operator==(const DataType& other) const {
  return kind_ == other.kind_ && precision_ == other.precision_ && scale_ == other.scale_ &&
         (children_ == other.children_ || *children_ == *other.children_);
}

std::string typeName(const DataType& type) {
  if (type == kDecimal) return fmt::format("decimal({},{})", type.precision(), type.scale());
  if (type == kArray) return fmt::format("array<{}>", typeName(type.element()));
  if (type == kMap) {
    const std::vector<Field>& entry = type.element().fields();
    return fmt::format("map<{},{}>", typeName(entry[0].type), typeName(entry[1].type));
  }
  if (type != kStruct) return std::string(kindName(type));
  std::string list;
  for (const Field& field : type.fields())
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",", field.name, typeName(field.type));
  return fmt::format("struct<{}>", list);
}

DataType parseTypeName(std::string_view name) { return TypeParser(name).whole(); }

}  // namespace iskra
