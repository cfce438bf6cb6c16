#include "frame/packed_rows.hpp"

#include <boost/endian/conversion.hpp>
#include <numeric>

namespace iskra::detail {
namespace {

using enum DataType;

void appendWord(std::string& key, std::uint64_t word) {
  boost::endian::native_to_big_inplace(word);
  key.append(reinterpret_cast<const char*>(&word), sizeof word);
}

void appendSortKey(const ColumnData& column, std::size_t row, std::string& key) {
  key += column.isNull(row) ? '\0' : '\1';
  if (column.isNull(row)) return;
  if (column.type == kString) {
    // Two zeros end a text, so a zero inside one is followed by a one.
    std::string_view text = column.text(row);
    for (std::size_t zero = 0; (zero = text.find('\0')) != std::string_view::npos;
         text.remove_prefix(zero + 1)) {
      key.append(text.substr(0, zero + 1)) += '\1';
    }
    key.append(text).append(2, '\0');
  } else if (column.type == kVector) {
    for (const double value : column.value(row).as<std::vector<double>>())
      appendWord(key, orderedWord(value));
  } else {
    appendWord(key, column.type == kDouble ? orderedWord(column.doubles[row])
                                           : orderedWord(column.integers[row]));
  }
}

/// Vectors travel as text: the width, then each stored slot and value.
ColumnPtr vectorsToText(const ColumnData& vectors) {
  ColumnBuilder texts(kString);
  BufferWriter out;
  for (std::size_t row = 0; row < vectors.size; ++row, out.clear()) {
    out.writeLength(vectors.width);
    vectors.forEachActive(row, [&](std::size_t slot, double value) {
      out.writeLength(slot);
      encode(out, value);
    });
    texts.addText(asText(out.view()));
  }
  return texts.finish();
}

ColumnPtr textToVectors(const ColumnData& texts) {
  ColumnBuilder vectors(kVector);
  for (std::size_t row = 0; row < texts.size; ++row) {
    Reader in(asBytes(texts.text(row)));
    const std::size_t width = in.readLength();
    while (in.remaining() > 0) {
      const std::size_t slot = in.readLength();
      vectors.addSlot(slot, decode<double>(in));
    }
    texts.isNull(row) ? vectors.addNull() : vectors.endVector(width);
  }
  return vectors.finish();
}

}  // namespace

Texts sortKeys(std::span<const ColumnPtr> columns, const std::vector<bool>& descending) {
  Texts keys;
  std::string key;
  for (std::size_t row = 0; row < columns.front()->size; ++row, key.clear()) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      std::size_t start = key.size();
      appendSortKey(*columns[index], row, key);
      if (descending.empty() || !descending[index]) continue;
      for (; start < key.size(); ++start) key[start] = static_cast<char>(~key[start]);
    }
    keys.add(key);
  }
  return keys;
}

// Even a row of no columns has a byte, so that rows can be counted.
RowFormat::RowFormat(std::vector<DataType> types)
    : types_(std::move(types)),
      nullBytes_(types_.size() / 8 + 1),
      fixedBytes_(slotOffset(types_.size())) {
  for (std::size_t column = 0; column < types_.size(); ++column) {
    if (types_[column] == kString || types_[column] == kVector) varying_.push_back(column);
  }
}

void RowFormat::pack(std::span<const ColumnPtr> columns, std::size_t rows, Packed& out) const {
  std::vector<ColumnPtr> texts;
  out.starts.assign(rows + 1, fixedBytes_);
  for (const std::size_t column : varying_) {
    const ColumnData& text = *texts.emplace_back(
        types_[column] == kVector ? vectorsToText(*columns[column]) : columns[column]);
    for (std::size_t row = 0; row < rows; ++row) out.starts[row] += text.text(row).size();
  }
  std::exclusive_scan(out.starts.begin(), out.starts.end(), out.starts.begin(), std::size_t{0});
  out.bytes.assign(out.starts.back(), std::byte{0});
  std::byte* const bytes = out.bytes.data();
  const std::size_t* const starts = out.starts.data();

  for (std::size_t index = 0; index < columns.size(); ++index) {
    const ColumnData& column = *columns[index];
    for (std::size_t row = 0; column.hasNulls() && row < rows; ++row) {
      bytes[starts[row] + index / 8] |=
          static_cast<std::byte>(static_cast<int>(column.isNull(row)) << (index % 8));
    }
    if (column.type == kString || column.type == kVector) continue;
    const ByteView words = column.type == kDouble ? std::as_bytes(std::span(column.doubles))
                                                  : std::as_bytes(std::span(column.integers));
    std::byte* const slots = bytes + slotOffset(index);
    for (std::size_t row = 0; row < rows; ++row)
      std::memcpy(slots + starts[row], &words[8 * row], 8);
  }
  for (std::size_t row = 0; !texts.empty() && row < rows; ++row) {
    std::byte* next = bytes + starts[row] + fixedBytes_;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const ByteView text = asBytes(texts[i]->text(row));
      const std::uint64_t length = text.size();
      std::memcpy(bytes + starts[row] + slotOffset(varying_[i]), &length, sizeof length);
      next = std::ranges::copy(text, next).out;
    }
  }
}

RowFormat::Packed RowFormat::nullRow() const {
  std::vector<ColumnPtr> columns;
  columns.reserve(types_.size());
  for (const DataType type : types_) columns.push_back(constantColumn(null, type, 1));
  Packed row;
  pack(columns, 1, row);
  return row;
}

std::vector<ColumnPtr> RowFormat::unpack(const Packed& rows) const {
  const std::size_t count = rows.starts.size() - 1;
  const std::byte* const bytes = rows.bytes.data();
  const std::size_t* const starts = rows.starts.data();
  Bytes anyNulls(nullBytes_, std::byte{0});
  for (std::size_t i = 0; i < nullBytes_; ++i) {
    anyNulls[i] =
        std::accumulate(starts, starts + count, std::byte{0},
                        [&](std::byte any, std::size_t start) { return any | bytes[start + i]; });
  }
  Buffer<std::size_t> nextText;
  nextText.generate(varying_.empty() ? 0 : count,
                    [&](std::size_t row) { return starts[row] + fixedBytes_; });

  std::vector<ColumnPtr> columns;
  for (std::size_t index = 0; index < types_.size(); ++index) {
    ColumnData column{.type = types_[index], .size = count};
    const auto word = [&, index](std::size_t row) { return slot(bytes + starts[row], index); };
    if (column.type == kString || column.type == kVector) {
      Texts texts;
      for (std::size_t row = 0; row < count; ++row) {
        texts.add(
            asText({bytes + std::exchange(nextText[row], nextText[row] + word(row)), word(row)}));
      }
      column.texts = std::make_shared<const Texts>(std::move(texts));
    } else if (column.type == kDouble) {
      column.doubles.generate(count,
                              [&](std::size_t row) { return std::bit_cast<double>(word(row)); });
    } else {
      column.integers.generate(
          count, [&](std::size_t row) { return static_cast<std::int64_t>(word(row)); });
    }
    const auto isSet = [index](std::byte flags) {
      return (static_cast<int>(flags) >> (index % 8) & 1) != 0;
    };
    for (std::size_t row = 0; isSet(anyNulls[index / 8]) && row < count; ++row) {
      if (isSet(bytes[starts[row] + index / 8])) column.setNull(row);
    }
    columns.push_back(column.type == kVector ? textToVectors(column) : share(std::move(column)));
  }
  return columns;
}

std::size_t Unpacker::add(ByteView& bytes, std::size_t count) {
  const std::size_t base = rows_.starts.back();
  std::size_t taken = 0;
  std::size_t size = 0;
  for (; taken < count && !full(); ++taken) {
    size += format_.sizeOf(bytes.data() + size);
    rows_.starts.emplace(base + size);
  }
  rows_.bytes.append(bytes.first(size));
  bytes = bytes.subspan(size);
  return taken;
}

RecordBatch Unpacker::finish() {
  RecordBatch batch{size(), format_.unpack(rows_)};
  rows_.bytes.clear();
  rows_.starts.truncate(1);
  return batch;
}

}  // namespace iskra::detail
