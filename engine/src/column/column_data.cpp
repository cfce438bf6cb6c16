#include "iskra/column/column_builder.hpp"
#include "iskra/detail/base/overloaded.hpp"
#include "iskra/detail/column/masks.hpp"
#include "iskra/detail/column/widened.hpp"

// Reading a column's cells, and making columns of whole buffers.
namespace iskra {
namespace {
using enum DataType::Kind;
using namespace detail;

template <typename Narrow, typename T>
Buffer<Narrow> narrowed(const Buffer<T>& values) {
  Buffer<Narrow> result(values.size());
  simd::fill(result.data(), values.size(),
             [all = values.data()](std::size_t row) { return static_cast<Narrow>(all[row]); });
  return result;
}

template <typename T>
void zeroNulls(Buffer<T>& values, const Mask& validity) {
  if (!validity.empty())
    forEachRow(allRows(values.size()) - validity, [&](std::size_t row) { values[row] = 0; });
}

std::vector<Value> valuesOf(const ColumnData& column, std::size_t first, std::size_t end) {
  std::vector<Value> values;
  values.reserve(end - first);
  for (std::size_t row = first; row < end; ++row) values.push_back(column.value(row));
  return values;
}

Value listAt(const ColumnData& column, std::size_t row) {
  const auto& [offsets, elements] = column.as<Lists>();
  if (column.type == kArray) return Array{valuesOf(*elements, offsets[row], offsets[row + 1])};
  const std::vector<ColumnPtr>& entries = elements->as<Structs>().fields;
  return Map{valuesOf(*entries[0], offsets[row], offsets[row + 1]),
             valuesOf(*entries[1], offsets[row], offsets[row + 1])};
}

}  // namespace

Int128 ColumnData::whole(std::size_t row) const {
  return std::visit(Overloaded{[&](const Flags&) { return Int128{flag(row)}; },
                               [&]<typename T>(const Buffer<T>& values) {
                                 ISKRA_ASSERT(!std::is_floating_point_v<T>);
                                 return static_cast<Int128>(values[row]);
                               },
                               [](const auto&) -> Int128 { ISKRA_UNREACHABLE(); }},
                    layout);
}

double ColumnData::real(std::size_t row) const {
  return is<Buffer<float>>() ? as<Buffer<float>>()[row] : doubles()[row];
}

Value ColumnData::value(std::size_t row) const {
  if (isNull(row)) return null;
  const auto integer = [&] { return static_cast<std::int64_t>(whole(row)); };
  switch (type.kind()) {
    case kNull: return null;
    case kBoolean: return flag(row);
    case kInt8:
    case kInt16:
    case kInt32: return integer();
    case kInteger: return integers()[row];
    case kFloat:
    case kDouble: return real(row);
    case kDecimal: return Decimal(whole(row), type.scale());
    case kString: return std::string(text(row));
    case kBinary: return Binary{std::string(text(row))};
    case kDate: return Date{integer()};
    case kTimestamp: return Timestamp{integer()};
    case kTimestampNtz: return TimestampNtz{integer()};
    case kYearMonthInterval: return YearMonthInterval{integer()};
    case kDayTimeInterval: return DayTimeInterval{integer()};
    case kArray:
    case kMap: return listAt(*this, row);
    case kStruct: {
      Struct all;
      for (const ColumnPtr& field : as<Structs>().fields) all.values.push_back(field->value(row));
      return all;
    }
    case kVector: {
      std::vector<double> all(vectors().width);
      vectors().forEachActive(row, [&](std::size_t slot, double x) { all[slot] = x; });
      return all;
    }
  }
  ISKRA_UNREACHABLE();
}

ColumnPtr share(ColumnData column) {
  if (column.hasNulls() && countRows(column.validity) == column.size) column.validity = {};
  return std::make_shared<const ColumnData>(std::move(column));
}

ColumnPtr makeColumn(const DataType& type, Buffer<std::int64_t> values, Mask validity) {
  const std::size_t size = values.size();
  zeroNulls(values, validity);
  ColumnLayout layout;
  if (domainOf(type) == Domain::kFlag) {
    layout = Flags{nonZeroRows(values)};
  } else if (const std::int64_t greatest = limitsOf(type).second; greatest == INT8_MAX) {
    layout = narrowed<std::int8_t>(values);
  } else if (greatest == INT16_MAX) {
    layout = narrowed<std::int16_t>(values);
  } else if (greatest == INT32_MAX) {
    layout = narrowed<std::int32_t>(values);
  } else {
    layout = std::move(values);
  }
  return share({type, size, std::move(layout), std::move(validity)});
}

ColumnPtr makeColumn(const DataType& type, Buffer<Int128> values, Mask validity) {
  const std::size_t size = values.size();
  zeroNulls(values, validity);
  if (std::ranges::any_of(values, [](Int128 x) { return x != static_cast<std::int64_t>(x); }))
    return share({type, size, std::move(values), std::move(validity)});
  return makeColumn(type, narrowed<std::int64_t>(values), std::move(validity));
}

ColumnPtr makeColumn(const DataType& type, Buffer<double> values, Mask validity) {
  const std::size_t size = values.size();
  zeroNulls(values, validity);
  if (type == kFloat) return share({type, size, narrowed<float>(values), std::move(validity)});
  return share({type, size, std::move(values), std::move(validity)});
}

ColumnPtr booleanColumn(Mask trueRows, std::size_t rows, Mask validity) {
  for (std::size_t word = 0; word < validity.size(); ++word) trueRows[word] &= validity[word];
  return share({kBoolean, rows, Flags{std::move(trueRows)}, std::move(validity)});
}

ColumnPtr doubleColumn(Buffer<double> values, Mask validity) {
  return makeColumn(kDouble, std::move(values), std::move(validity));
}

ColumnPtr integerColumn(Buffer<std::int64_t> values) {
  return makeColumn(kInteger, std::move(values));
}

ColumnPtr textColumn(Texts texts, Mask validity, const DataType& type) {
  const std::size_t size = texts.size();
  return share(
      {type, size, Strings{std::make_shared<const Texts>(std::move(texts))}, std::move(validity)});
}

ColumnPtr vectorColumn(VectorRows vectors, std::size_t rows) {
  return share({kVector, rows, std::move(vectors)});
}

ColumnPtr denseVectorColumn(std::vector<ColumnPtr> slots) {
  const std::size_t rows = slots.at(0)->size;
  const std::size_t width = slots.size();
  return vectorColumn({width, std::move(slots)}, rows);
}

ColumnPtr constantColumn(const Value& value, const DataType& type, std::size_t size) {
  ColumnBuilder one(type);
  one.add(value);
  return repeat(one.finish(), size);
}

Mask validityOf(std::span<const ColumnPtr> inputs) {
  Mask validity;
  for (const ColumnPtr& input : inputs) {
    if (input->hasNulls())
      validity = validity.empty() ? input->validity : validity & input->validity;
  }
  return validity;
}

std::size_t valueBytes(const ColumnData& column) {
  const auto ofAll = [](const std::vector<ColumnPtr>& columns) {
    std::size_t bytes = 0;
    for (const ColumnPtr& inner : columns) bytes += valueBytes(*inner);
    return bytes;
  };
  constexpr std::size_t kWord = 8;
  return std::visit(
      Overloaded{
          [&](const Strings& strings) {
            std::size_t bytes = strings.codes.empty() ? strings.texts->bytes() : 0;
            for (const std::uint32_t code : strings.codes) bytes += (*strings.texts)[code].size();
            return bytes + kWord * column.size;
          },
          [&](const Lists& lists) { return kWord * column.size + valueBytes(*lists.elements); },
          [&](const Structs& structs) { return ofAll(structs.fields); },
          [&](const VectorRows& vectors) {
            return ofAll(vectors.slots) + kWord * vectors.values.size();
          },
          [&](const auto&) { return kWord * column.size; }},
      column.layout);
}

}  // namespace iskra
