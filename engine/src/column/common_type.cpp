#include "column/common_type.hpp"

#include <algorithm>
#include <array>

#include "iskra/column/schema.hpp"

namespace iskra::detail {
namespace {
using enum DataType::Kind;

/// In each family, a kind widens to those after it.
constexpr std::array kPromotions{kInt8,  kInt16,  kInt32, kInteger,      kDecimal,
                                 kFloat, kDouble, kDate,  kTimestampNtz, kTimestamp};

DataType::Kind wider(DataType::Kind a, DataType::Kind b) {
  return std::ranges::find(kPromotions, a) < std::ranges::find(kPromotions, b) ? b : a;
}

// Past 38 digits, those after the point go.
DataType widerDecimal(const DataType& a, const DataType& b) {
  const int whole = std::max(a.precision() - a.scale(), b.precision() - b.scale());
  const int scale = std::min(std::max(a.scale(), b.scale()), DataType::kMaxPrecision - whole);
  return DataType::decimal(whole + scale, scale);
}

std::optional<DataType> commonNested(const DataType& a, const DataType& b, bool fromText) {
  if (a != kStruct) {
    const auto element = findCommonType(a.element(), b.element(), fromText);
    if (!element) return std::nullopt;
    return a == kArray ? DataType::array(*element)
                       : DataType::map(element->fields()[0].type, element->fields()[1].type);
  }
  std::vector<Field> fields = a.fields();
  if (fields.size() != b.fields().size()) return std::nullopt;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto type = findCommonType(fields[i].type, b.fields()[i].type, fromText);
    if (!type || !sameName(fields[i].name, b.fields()[i].name)) return std::nullopt;
    fields[i].type = *type;
  }
  return DataType::structOf(std::move(fields));
}

}  // namespace

DataType asDecimal(const DataType& type) {
  if (type == kDecimal) return type;
  return DataType::decimal(type == kInt8 ? 3 : type == kInt16 ? 5 : type == kInt32 ? 10 : 20, 0);
}

std::optional<DataType> findCommonType(const DataType& a, const DataType& b, bool fromText) {
  if (a == b || b == kNull) return a;
  if (a == kNull) return b;
  if (isNumeric(a) && isNumeric(b)) {
    const DataType::Kind kind = wider(a, b);
    // A float cannot hold every integer.
    if (isFloating(kind)) return kDouble;
    return kind == kDecimal ? widerDecimal(asDecimal(a), asDecimal(b)) : DataType(kind);
  }
  if (isDatetime(a) && isDatetime(b)) return wider(a, b);
  if (fromText && (a == kString || b == kString)) {
    const DataType& other = a == kString ? b : a;
    if (isNested(other) || isInterval(other)) return std::nullopt;
    return isIntegral(other) ? DataType(kInteger) : isNumeric(other) ? DataType(kDouble) : other;
  }
  return a.kind() == b.kind() ? commonNested(a, b, fromText) : std::nullopt;
}

DataType commonType(const DataType& a, const DataType& b, std::string_view user, bool fromText) {
  if (auto type = findCommonType(a, b, fromText)) return *type;
  fail("{} mixes the types {} and {}; convert one with cast", printable(user), typeName(a),
       typeName(b));
}

}  // namespace iskra::detail
