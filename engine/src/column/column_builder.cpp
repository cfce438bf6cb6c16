#include "iskra/column/column_builder.hpp"

#include "column/decimals.hpp"
#include "column/keys/sort_keys.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra {
using enum DataType::Kind;
using namespace detail;

ColumnBuilder::ColumnBuilder(DataType type) : type_(std::move(type)) {
  if (type_ == kArray || type_ == kMap) children_.emplace_back(type_.element());
  if (type_ != kStruct) return;
  for (const Field& field : type_.fields()) children_.emplace_back(field.type);
}

void ColumnBuilder::endVector(std::size_t width) {
  if (size_ > nullRows_.size() && width != vectors_.width) {
    fail("a column has vectors of sizes {} and {}; give every row the same features",
         vectors_.width, width);
  }
  if (vectors_.rowStarts.empty()) vectors_.rowStarts.emplace(0);
  vectors_.rowStarts.emplace(vectors_.indices.size());
  vectors_.width = width;
  ++size_;
}

void ColumnBuilder::endNested() {
  if (type_ != kStruct) integers_.emplace(static_cast<std::int64_t>(children_[0].size()));
  ++size_;
}

void ColumnBuilder::addNull() {
  nullRows_.emplace(size_);
  if (type_ == kDecimal) return addUnscaled(0);
  switch (domainOf(type_)) {
    case Domain::kReal: return addDouble(0);
    case Domain::kText: return addText({});
    case Domain::kNested: break;
    default: return addInteger(0);
  }
  if (type_ == kVector) return endVector(vectors_.width);
  for (std::size_t i = 0; type_ == kStruct && i < children_.size(); ++i) children_[i].addNull();
  endNested();
}

void ColumnBuilder::add(const Value& value) {
  if (value.isNull()) return addNull();
  switch (type_.kind()) {
    case kNull: fail("a column of type void cannot hold {}", inQuotes(value.toString()));
    case kBoolean: return addInteger(value.get<bool>() ? 1 : 0);
    case kInt8:
    case kInt16:
    case kInt32:
    case kInteger: return addInteger(value.get<std::int64_t>());
    case kFloat:
    case kDouble: return addDouble(value.as<double>());
    case kString: return addText(value.get<std::string>());
    case kBinary: return addText(value.get<Binary>().bytes);
    case kDate: return addInteger(value.get<Date>().days);
    case kTimestamp:
      return addInteger(value.kind() == kDate ? value.get<Date>().days * Timestamp::kPerDay
                                              : value.get<Timestamp>().micros);
    case kTimestampNtz: return addInteger(value.get<TimestampNtz>().micros);
    case kYearMonthInterval: return addInteger(value.get<YearMonthInterval>().months);
    case kDayTimeInterval: return addInteger(value.get<DayTimeInterval>().micros);
    case kDecimal: {
      const auto scaled = rescale(
          value.kind() == kInteger ? Decimal(value.get<std::int64_t>(), 0) : value.get<Decimal>(),
          type_);
      if (!scaled) fail("{} does not fit the type {}; use a wider one", value, typeName(type_));
      return addUnscaled(*scaled);
    }
    case kVector: {
      const auto& all = value.get<std::vector<double>>();
      for (std::size_t slot = 0; slot < all.size(); ++slot) addSlot(slot, all[slot]);
      return endVector(all.size());
    }
    case kArray:
    case kMap:
    case kStruct: return addNested(value);
  }
}

void ColumnBuilder::addNested(const Value& value) {
  if (type_ == kArray) {
    for (const Value& element : value.get<Array>().elements) children_[0].add(element);
  } else if (type_ == kMap) {
    const auto& [keys, values] = value.get<Map>();
    if (keys.size() != values.size())
      fail("a map has {} keys and {} values; give one for each", keys.size(), values.size());
    ColumnBuilder own(type_.element().fields()[0].type);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      own.add(keys[i]);
      children_[0].add(Struct{{keys[i], values[i]}});
    }
    checkMapKeys(own.finish());
  } else {
    const std::vector<Value>& values = value.get<Struct>().values;
    if (values.size() != children_.size())
      fail("a struct has {} values, but its type is {}", values.size(), typeName(type_));
    for (std::size_t i = 0; i < values.size(); ++i) children_[i].add(values[i]);
  }
  endNested();
}

void ColumnBuilder::addFrom(const ColumnData& source, std::size_t row) {
  if (source.isNull(row)) return addNull();
  if (type_ == kDecimal) return addUnscaled(source.whole(row));
  switch (domainOf(type_)) {
    case Domain::kReal: return addDouble(source.real(row));
    case Domain::kText: return addText(source.text(row));
    case Domain::kNested: break;
    default: return addInteger(static_cast<std::int64_t>(source.whole(row)));
  }
  if (type_ == kVector) {
    source.vectors().forEachActive(row,
                                   [&](std::size_t slot, double value) { addSlot(slot, value); });
    return endVector(source.vectors().width);
  }
  if (type_ == kStruct) {
    for (std::size_t i = 0; i < children_.size(); ++i)
      children_[i].addFrom(*source.as<Structs>().fields[i], row);
  } else {
    const auto& [offsets, elements] = source.as<Lists>();
    for (std::size_t i = offsets[row]; i < offsets[row + 1]; ++i)
      children_[0].addFrom(*elements, i);
  }
  endNested();
}

void ColumnBuilder::addFrom(const ColumnData& source, RowNumbers rows) {
  const auto addAll = [&]<typename T>(Buffer<T>& to, const auto& from) {
    to.generate(rows.size(), [all = from.data(), rows](std::size_t i) { return T{all[rows[i]]}; });
  };
  if (source.is<Buffer<double>>()) {
    addAll(doubles_, source.doubles());
  } else if (source.is<Buffer<std::int64_t>>()) {
    type_ == kDecimal ? addAll(decimals_, source.integers()) : addAll(integers_, source.integers());
  } else if (source.is<Buffer<std::int32_t>>()) {
    addAll(integers_, source.as<Buffer<std::int32_t>>());
  } else if (source.is<Strings>()) {
    for (const std::uint32_t row : rows)
      texts_.add(source.text(row), source.strings().texts->limit());
  } else {
    for (const std::uint32_t row : rows) addFrom(source, row);
    return;
  }
  for (std::size_t i = 0; source.hasNulls() && i < rows.size(); ++i) {
    if (source.isNull(rows[i])) nullRows_.emplace(size_ + i);
  }
  size_ += rows.size();
}

ColumnPtr ColumnBuilder::finishVectors(Mask validity) {
  VectorRows all = std::exchange(vectors_, {});
  const std::size_t rows = all.rowStarts.empty() ? 0 : all.rowStarts.size() - 1;
  // Vectors that store every slot are dense.
  if (rows == 0 || all.width == 0 || all.indices.size() != rows * all.width)
    return share({type_, rows, std::move(all), std::move(validity)});
  std::vector<ColumnPtr> slots;
  for (std::size_t slot = 0; slot < all.width; ++slot) {
    Buffer<double> values;
    values.generate(rows, [&](std::size_t row) { return all.values[row * all.width + slot]; });
    slots.push_back(doubleColumn(std::move(values)));
  }
  return denseVectorColumn(std::move(slots));
}

ColumnPtr ColumnBuilder::finish() {
  const std::size_t rows = std::exchange(size_, 0);
  Mask validity;
  for (const std::size_t row : std::exchange(nullRows_, {})) setNull(validity, rows, row);
  Buffer<std::int64_t> integers = std::exchange(integers_, {});
  if (type_ == kDecimal)
    return makeColumn(type_, std::exchange(decimals_, {}), std::move(validity));
  switch (domainOf(type_)) {
    case Domain::kReal: return makeColumn(type_, std::exchange(doubles_, {}), std::move(validity));
    case Domain::kText: return textColumn(std::exchange(texts_, {}), std::move(validity), type_);
    case Domain::kNested: break;
    default:
      if (const auto row = firstOutOfRange(type_, integers, validity))
        fail("{} does not fit the type {}; use a wider one", integers[*row], typeName(type_));
      return makeColumn(type_, std::move(integers), std::move(validity));
  }
  if (type_ == kVector) return finishVectors(std::move(validity));
  std::vector<ColumnPtr> inner;
  inner.reserve(children_.size());
  for (ColumnBuilder& builder : children_) inner.push_back(builder.finish());
  if (type_ == kStruct) return share({type_, rows, Structs{std::move(inner)}, std::move(validity)});
  Lists lists{{1, 0}, inner[0]};
  lists.offsets.generate(
      rows, [&](std::size_t row) { return static_cast<std::uint32_t>(integers[row]); });
  return share({type_, rows, std::move(lists), std::move(validity)});
}

}  // namespace iskra
