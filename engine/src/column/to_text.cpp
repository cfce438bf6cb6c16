#include <fmt/format.h>

#include <charconv>

#include "base/text/scalars.hpp"
#include "column/decimals.hpp"
#include "iskra/column/column_data.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra {
namespace {
using enum DataType::Kind;
using detail::Widened;

/// The double that prints as the float does, with the fewest digits.
char* writeFloat(char* out, double value) {
  char* const end = std::to_chars(out, out + io::kLongestScalar, static_cast<float>(value),
                                  std::chars_format::scientific)
                        .ptr;
  std::from_chars(out, end, value);
  return io::writeDouble(out, value);
}

char* writeMonths(char* out, std::int64_t months) {
  return fmt::format_to(out, "INTERVAL '{}{}-{}' YEAR TO MONTH", months < 0 ? "-" : "",
                        std::abs(months) / 12, std::abs(months) % 12);
}

void appendDuration(std::int64_t micros, Texts& out) {
  std::array<char, io::kLongestScalar> room{};
  const std::string_view time(
      room.data(), io::writeTimestamp(room.data(), std::abs(micros % Timestamp::kPerDay)));
  out.append(fmt::format("INTERVAL '{}{}{}' DAY TO SECOND", micros < 0 ? "-" : "",
                         std::abs(micros / Timestamp::kPerDay), time.substr(time.find(' '))));
}

void appendBytes(std::string_view bytes, Texts& out) {
  out.append("[");
  for (const char& byte : bytes)
    out.append(fmt::format("{}{:02X}", &byte == bytes.data() ? "" : " ",
                           static_cast<unsigned char>(byte)));
  out.append("]");
}

void appendVector(const VectorRows& vectors, std::size_t row, Texts& out) {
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

/// Writes arrays, maps and structs from the texts of what is inside them.
class NestedWriter {
 public:
  NestedWriter(const ColumnData& column, TextStyle style)
      : column_(column), null_(style == TextStyle::kShow ? "NULL" : "null") {
    const ColumnPtr elements = column.is<Lists>() ? column.as<Lists>().elements : nullptr;
    inner_ = column.type == kArray ? std::vector{elements}
                                   : (elements ? *elements : column).as<Structs>().fields;
    for (ColumnPtr& inner : inner_) inner = toTexts(inner, style);
  }

  void append(std::size_t row, Texts& out) const {
    out.append(column_.type == kArray ? "[" : "{");
    const bool isStruct = column_.type == kStruct;
    const std::size_t first = isStruct ? row : column_.as<Lists>().offsets[row];
    const std::size_t end = isStruct ? row + 1 : column_.as<Lists>().offsets[row + 1];
    for (std::size_t i = first; i < end; ++i) {
      if (i > first) out.append(", ");
      for (const ColumnPtr& inner : inner_) {
        if (&inner != inner_.data()) out.append(isStruct ? ", " : " -> ");
        out.append(inner->isNull(i) ? null_ : inner->text(i));
      }
    }
    out.append(column_.type == kArray ? "]" : "}");
  }

 private:
  const ColumnData& column_;
  std::string_view null_;
  std::vector<ColumnPtr> inner_;
};

}  // namespace

ColumnPtr toTexts(const ColumnPtr& column, TextStyle style) {
  const ColumnData& in = *column;
  Texts out;
  const auto addEach = [&](const auto& append) {
    for (std::size_t row = 0; row < in.size; ++row) {
      if (!in.isNull(row)) append(row);
      out.end();
    }
    return textColumn(std::move(out), in.validity);
  };
  const auto writeEach = [&]<typename T>(char* (*write)(char*, T)) {
    const Widened<T> values(in);
    out.reserve(in.size, 12 * in.size);
    return addEach([&, all = values.data()](std::size_t row) {
      out.append(io::kLongestScalar, [&](char* room) { return write(room, all[row]); });
    });
  };
  switch (in.type.kind()) {
    case kString: return column;
    case kNull:
    case kBoolean:
      return addEach([&](std::size_t row) { out.append(in.flag(row) ? "true" : "false"); });
    case kInt8:
    case kInt16:
    case kInt32:
    case kInteger: return writeEach(io::writeInteger);
    case kFloat: return writeEach(writeFloat);
    case kDouble: return writeEach(io::writeDouble);
    case kDate: return writeEach(io::writeDate);
    case kTimestamp:
    case kTimestampNtz: return writeEach(io::writeTimestamp);
    case kYearMonthInterval: return writeEach(writeMonths);
    case kDayTimeInterval:
      return addEach([&](std::size_t row) { appendDuration(in.integers()[row], out); });
    case kDecimal:
      return addEach([&](std::size_t row) {
        out.append(detail::decimalText({in.whole(row), in.type.scale()}));
      });
    case kBinary:
      if (style == TextStyle::kCast) return share({kString, in.size, in.layout, in.validity});
      return addEach([&](std::size_t row) { appendBytes(in.text(row), out); });
    case kVector: return addEach([&](std::size_t row) { appendVector(in.vectors(), row, out); });
    case kArray:
    case kMap:
    case kStruct:
      return addEach(
          [&, writer = NestedWriter(in, style)](std::size_t row) { writer.append(row, out); });
  }
  ISKRA_UNREACHABLE();
}

}  // namespace iskra
