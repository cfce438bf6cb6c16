#include "iskra/column/column_data.hpp"
#include "iskra/detail/base/overloaded.hpp"

// Whole columns as bytes, for spills, checkpoints and gathered results.
namespace iskra {
namespace {
using enum DataType::Kind;
using detail::Overloaded;

void writeType(Writer& out, const DataType& type) {
  out.writeByte(type.kind());
  if (type == kDecimal) {
    out.writeByte(static_cast<std::uint8_t>(type.precision()));
    out.writeByte(static_cast<std::uint8_t>(type.scale()));
  } else if (type == kArray || type == kMap) {
    writeType(out, type.element());
  } else if (type == kStruct) {
    out.writeLength(type.fields().size());
    for (const Field& field : type.fields()) {
      encode(out, field.name);
      writeType(out, field.type);
    }
  }
}

DataType readType(Reader& in) {
  const auto kind = static_cast<DataType::Kind>(in.readByte());
  if (kind == kDecimal) {
    const int precision = in.readByte();
    return DataType::decimal(precision, in.readByte());
  }
  if (kind == kArray) return DataType::array(readType(in));
  if (kind == kMap) {
    const DataType entry = readType(in);
    return DataType::map(entry.fields().at(0).type, entry.fields().at(1).type);
  }
  if (kind != kStruct) return kind;
  std::vector<Field> fields(in.readLength());
  for (Field& field : fields) {
    decodeInto(in, field.name);
    field.type = readType(in);
  }
  return DataType::structOf(std::move(fields));
}

auto partsOf(auto& layout) {
  using Layout = std::remove_cvref_t<decltype(layout)>;
  if constexpr (std::is_same_v<Layout, Flags>) {
    return std::tie(layout.bits);
  } else if constexpr (std::is_same_v<Layout, Lists>) {
    return std::tie(layout.offsets, layout.elements);
  } else if constexpr (std::is_same_v<Layout, Structs>) {
    return std::tie(layout.fields);
  } else {
    return std::tie(layout.width, layout.slots, layout.rowStarts, layout.indices, layout.values);
  }
}

template <std::size_t... I>
ColumnLayout emptyLayout(std::size_t index, std::index_sequence<I...>) {
  ColumnLayout layout;
  ((I == index ? void(layout.emplace<I>()) : void()), ...);
  return layout;
}

}  // namespace

void Codec<ColumnPtr>::write(Writer& out, const ColumnPtr& column) {
  // A dictionary that is longer than the column is mostly of other rows.
  if (column && column->is<Strings>() && column->strings().texts->size() > column->size)
    return write(out, withoutDictionary(column));
  out.writeByte(column ? static_cast<std::uint8_t>(column->layout.index() + 1) : 0);
  if (!column) return;
  writeType(out, column->type);
  out.writeLength(column->size);
  encode(out, column->validity);
  std::visit(Overloaded{[&]<typename T>(const Buffer<T>& values) {
                          out.write(values.data(), values.size() * sizeof(T));
                        },
                        [&](const Strings& strings) {
                          encode(out, *strings.texts);
                          encode(out, strings.codes);
                        },
                        [&](const auto& layout) {
                          std::apply([&](const auto&... part) { (encode(out, part), ...); },
                                     partsOf(layout));
                        }},
             column->layout);
}

void Codec<ColumnPtr>::read(Reader& in, ColumnPtr& column) {
  const std::size_t index = in.readByte();
  column = nullptr;
  if (index == 0) return;
  ColumnData data{
      readType(in), in.readLength(),
      emptyLayout(index - 1, std::make_index_sequence<std::variant_size_v<ColumnLayout>>()),
      decode<Mask>(in)};
  std::visit(Overloaded{[&]<typename T>(Buffer<T>& values) {
                          values.resize(data.size);
                          in.read(values.data(), data.size * sizeof(T));
                        },
                        [&](Strings& strings) {
                          strings.texts = std::make_shared<const Texts>(decode<Texts>(in));
                          decodeInto(in, strings.codes);
                        },
                        [&](auto& layout) {
                          std::apply([&](auto&... part) { (decodeInto(in, part), ...); },
                                     partsOf(layout));
                        }},
             data.layout);
  column = std::make_shared<const ColumnData>(std::move(data));
}

std::size_t Codec<ColumnPtr>::heapBytes(const ColumnPtr& column) {
  if (!column) return 0;
  return sizeof(ColumnData) + iskra::heapBytes(column->validity) +
         std::visit(
             Overloaded{
                 []<typename T>(const Buffer<T>& values) { return values.size() * sizeof(T); },
                 [](const Strings& strings) {
                   return iskra::heapBytes(*strings.texts) + iskra::heapBytes(strings.codes);
                 },
                 [](const auto& layout) {
                   return std::apply(
                       [](const auto&... part) { return (iskra::heapBytes(part) + ...); },
                       partsOf(layout));
                 }},
             column->layout);
}

}  // namespace iskra
