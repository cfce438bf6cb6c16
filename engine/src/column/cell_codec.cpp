#include "column/cell_codec.hpp"

#include "iskra/column/column_builder.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra::detail {
namespace {
using enum DataType::Kind;

void writeVector(Writer& out, const VectorRows& vectors, std::size_t row) {
  out.writeLength(vectors.width);
  vectors.forEachActive(row, [&](std::size_t slot, double value) {
    out.writeLength(slot + 1);
    encode(out, value);
  });
  out.writeLength(0);
}

void writeCell(Writer& out, const ColumnData& column, std::size_t row) {
  out.writeByte(column.isNull(row) ? 0 : 1);
  if (column.isNull(row)) return;
  const Domain domain = domainOf(column.type);
  if (column.type == kDecimal) {
    const Int128 value = column.whole(row);
    out.write(&value, sizeof value);
  } else if (domain == Domain::kReal) {
    encode(out, column.real(row));
  } else if (domain == Domain::kText) {
    out.writeLength(column.text(row).size());
    out.write(column.text(row).data(), column.text(row).size());
  } else if (domain != Domain::kNested) {
    encode(out, static_cast<std::int64_t>(column.whole(row)));
  } else if (column.type == kVector) {
    writeVector(out, column.vectors(), row);
  } else if (column.type == kStruct) {
    for (const ColumnPtr& field : column.as<Structs>().fields) writeCell(out, *field, row);
  } else {
    const auto& [offsets, elements] = column.as<Lists>();
    out.writeLength(offsets[row + 1] - offsets[row]);
    for (std::size_t i = offsets[row]; i < offsets[row + 1]; ++i) writeCell(out, *elements, i);
  }
}

void readCell(Reader& in, const DataType& type, ColumnBuilder& out) {
  if (in.readByte() == 0) return out.addNull();
  const Domain domain = domainOf(type);
  if (type == kDecimal) {
    Int128 value = 0;
    in.read(&value, sizeof value);
    out.addUnscaled(value);
  } else if (domain == Domain::kReal) {
    out.addDouble(decode<double>(in));
  } else if (domain == Domain::kText) {
    out.addText(asText(in.take(in.readLength())));
  } else if (domain != Domain::kNested) {
    out.addInteger(decode<std::int64_t>(in));
  } else if (type == kVector) {
    const std::size_t width = in.readLength();
    while (const std::size_t slot = in.readLength()) out.addSlot(slot - 1, decode<double>(in));
    out.endVector(width);
  } else if (type == kStruct) {
    for (std::size_t i = 0; i < type.fields().size(); ++i)
      readCell(in, type.fields()[i].type, out.child(i));
    out.endNested();
  } else {
    for (std::size_t left = in.readLength(); left > 0; --left)
      readCell(in, type.element(), out.child(0));
    out.endNested();
  }
}

}  // namespace

ColumnPtr encodeCells(const ColumnData& column) {
  Texts cells;
  BufferWriter out;
  for (std::size_t row = 0; row < column.size; ++row, out.clear()) {
    writeCell(out, column, row);
    cells.add(asText(out.view()));
  }
  return textColumn(std::move(cells), {}, kBinary);
}

ColumnPtr decodeCells(const Texts& encoded, const DataType& type) {
  ColumnBuilder column(type);
  for (std::size_t row = 0; row < encoded.size(); ++row) {
    Reader in(asBytes(encoded[row]));
    readCell(in, type, column);
  }
  return column.finish();
}

}  // namespace iskra::detail
