#include "frame/packed_rows.hpp"

#include <boost/endian/conversion.hpp>
#include <numeric>

#include "iskra/frame/masks.hpp"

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

RowFormat::RowFormat(std::vector<DataType> types, bool marked)
    : types_(std::move(types)),
      marked_(marked),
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
  out.bytes.assign(out.starts.back() + Texts::kSlack, std::byte{0});
  std::byte* const bytes = out.bytes.data();
  const std::size_t* const starts = out.starts.data();

  for (std::size_t row = 0; !texts.empty() && row < rows; ++row) {
    // What the last row's texts wrote past their end is cleared.
    std::memset(bytes + starts[row], 0, Texts::kSlack);
    auto* next = reinterpret_cast<char*>(bytes + starts[row] + fixedBytes_);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const std::string_view text = texts[i]->text(row);
      const std::uint64_t length = text.size();
      std::memcpy(bytes + starts[row] + slotOffset(varying_[i]), &length, sizeof length);
      next = Texts::copy(text, texts[i]->texts->limit(), next);
    }
  }
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const ColumnData& column = *columns[index];
    forEachRow(column.nulls, [&](std::size_t row) {
      bytes[starts[row] + (index + 1) / 8] |= std::byte{1} << ((index + 1) % 8);
    });
    if (column.type == kString || column.type == kVector) continue;
    const ByteView words = column.type == kDouble ? std::as_bytes(std::span(column.doubles))
                                                  : std::as_bytes(std::span(column.integers));
    std::byte* const slots = bytes + slotOffset(index);
    for (std::size_t row = 0; row < rows; ++row)
      std::memcpy(slots + starts[row], &words[8 * row], 8);
  }
  for (std::size_t row = 0; marked_ && row < rows; ++row) bytes[starts[row]] |= std::byte{1};
}

void RowFormat::scatter(const RecordBatch& batch, const Buffer<std::uint64_t>& hashes,
                        Router router, Scatter& to) const {
  Packed packed;
  pack(batch.columns, batch.rows, packed);
  const auto add = [&](auto sizeOfRow) {
    to.add(
        batch.rows, [router, all = hashes.data()](std::size_t row) { return router(all[row]); },
        [sizeOfRow, bytes = packed.bytes.data(), starts = packed.starts.data()](Writer& out,
                                                                                std::size_t row) {
          out.write(bytes + starts[row], sizeOfRow(starts + row));
        });
  };
  // Copies of a constant size need no call.
  switch (fixedSize().value_or(0)) {
    case 9: return add([](auto) { return 9U; });
    case 17: return add([](auto) { return 17U; });
    case 25: return add([](auto) { return 25U; });
    default: return add([](const std::size_t* start) { return start[1] - start[0]; });
  }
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
  for (const DataType type : types_) {
    const std::size_t index = columns.size();
    ColumnData column{.type = type, .size = count};
    const auto word = [slots = bytes + slotOffset(index), starts](std::size_t row) {
      return wordAt(slots + starts[row]);
    };
    if (column.type == kString || column.type == kVector) {
      std::size_t total = Texts::kSlack;
      for (std::size_t row = 0; row < count; ++row) total += word(row);
      Texts texts;
      texts.reserve(count, total);
      const std::string_view all = asText(rows.bytes);
      for (std::size_t row = 0; row < count; ++row) {
        const std::size_t length = word(row);
        texts.add({all.data() + std::exchange(nextText[row], nextText[row] + length), length},
                  all.end());
      }
      column.texts = std::make_shared<const Texts>(std::move(texts));
    } else if (column.type == kDouble) {
      column.doubles.generate(count,
                              [&](std::size_t row) { return std::bit_cast<double>(word(row)); });
    } else {
      column.integers.generate(
          count, [&](std::size_t row) { return static_cast<std::int64_t>(word(row)); });
    }
    const auto nullBit = [bit = index + 1](const std::byte* row) {
      return static_cast<std::uint64_t>(row[bit / 8]) >> (bit % 8) & 1;
    };
    if (nullBit(anyNulls.data()) != 0)
      column.nulls = maskOf(count, [&](std::size_t row) { return nullBit(bytes + starts[row]); });
    columns.push_back(column.type == kVector ? textToVectors(column) : share(std::move(column)));
  }
  return columns;
}

void Unpacker::add(ByteView& bytes) {
  const std::size_t base = rows_.starts.back();
  const std::size_t most = std::min(bytes.size(), kMostBytes - std::min(base, kMostBytes));
  std::size_t count = rows_.starts.size();
  rows_.starts.resize(kFrameBatchRows + 1);
  std::size_t size = 0;
  std::size_t* __restrict const starts = rows_.starts.data();
  const std::byte* const first = bytes.data();
  const auto walk = [&](auto sizeOf) {
    while (size < most && count <= kFrameBatchRows && format_.owns(first + size)) {
      size += sizeOf(first + size);
      starts[count++] = base + size;
    }
  };
  if (const auto fixed = format_.fixedSize()) {
    walk([each = *fixed](auto) { return each; });
  } else {
    // Each row's place depends on the last, so the processor would not look ahead by itself.
    constexpr std::size_t kAhead = 1024;
    walk([&](const std::byte* row) {
      __builtin_prefetch(row + kAhead);
      return format_.sizeOf(row);
    });
  }
  rows_.starts.truncate(count);
  rows_.bytes.append(bytes.first(size));
  bytes = bytes.subspan(size);
}

RecordBatch Unpacker::finish() {
  RecordBatch batch{size(), format_.unpack(rows_)};
  rows_.bytes.clear();
  rows_.starts.truncate(1);
  return batch;
}

Stream<Unpacked> unpackBucket(const Bucket& bucket, const RowFormat& plain,
                              const RowFormat* marked) {
  std::optional<Unpacker> unpacker;
  Unpacked rows;
  const auto finish = [&] {
    rows.batch = unpacker->finish();
    unpacker.reset();
    return Batch<Unpacked>({&rows, 1});
  };
  for (EncodedRows run : bucket.runs()) {
    while (!run.bytes.empty()) {
      if (!unpacker) {
        rows.marked = !plain.owns(run.bytes.data());
        unpacker.emplace(rows.marked ? *marked : plain);
      }
      unpacker->add(run.bytes);
      if (!run.bytes.empty() || unpacker->full()) co_yield finish();
    }
  }
  if (unpacker) co_yield finish();
}

}  // namespace iskra::detail
