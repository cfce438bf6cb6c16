#include "base/text/scalars.hpp"
#include "iskra/frame/column_data.hpp"

namespace iskra {
namespace {

void appendVector(const ColumnData& vectors, std::size_t row, Texts& out) {
  const auto appendList = [&](auto writeItem) {
    out.append("[");
    bool first = true;
    vectors.forEachActive(row, [&](std::size_t slot, double value) {
      if (!std::exchange(first, false)) out.append(",");
      out.append(io::kLongestScalar, [&](char* room) { return writeItem(room, slot, value); });
    });
    out.append("]");
  };
  if (vectors.isSparse()) {
    out.append(fmt::format("({},", vectors.width));
    appendList([](char* room, std::size_t slot, double) {
      return io::writeInteger(room, static_cast<std::int64_t>(slot));
    });
    out.append(",");
  }
  appendList([](char* room, std::size_t, double value) { return io::writeDouble(room, value); });
  if (vectors.isSparse()) out.append(")");
}

}  // namespace

ColumnPtr ColumnData::toTexts() const {
  if (type == DataType::kString) return share(*this);
  Texts out;
  const auto addEach = [&](const auto& append) {
    for (std::size_t row = 0; row < size; ++row) {
      if (!isNull(row)) append(row);
      out.end();
    }
  };
  const auto writeEach = [&](const auto& values, auto write) {
    out.reserve(size, 12 * size);
    addEach([&](std::size_t row) {
      out.append(io::kLongestScalar, [&](char* room) { return write(room, values[row]); });
    });
  };
  switch (type) {
    case DataType::kBoolean:
      addEach([&](std::size_t row) { out.append(flag(row) ? "true" : "false"); });
      break;
    case DataType::kDouble: writeEach(doubles, io::writeDouble); break;
    case DataType::kDate: writeEach(integers, io::writeDate); break;
    case DataType::kTimestamp: writeEach(integers, io::writeTimestamp); break;
    case DataType::kVector: addEach([&](std::size_t row) { appendVector(*this, row, out); }); break;
    default: writeEach(integers, io::writeInteger);
  }
  return textColumn(std::move(out), nulls);
}

}  // namespace iskra
