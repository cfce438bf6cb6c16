#include "exec/packed_rows.hpp"

#include <numeric>

#include "column/cell_codec.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::detail {
namespace {

bool isEncoded(const DataType& type) {
  return domainOf(type) == Domain::kNested || domainOf(type) == Domain::kWideDecimal;
}
bool isVarying(const DataType& type) { return isEncoded(type) || domainOf(type) == Domain::kText; }

std::uint64_t wordAt(const std::byte* slot) {
  std::uint64_t word = 0;
  std::memcpy(&word, slot, sizeof word);
  return word;
}

}  // namespace

RowFormat::RowFormat(std::vector<DataType> types, bool marked)
    : types_(std::move(types)),
      marked_(marked),
      nullBytes_(types_.size() / 8 + 1),
      fixedBytes_(slotOffset(types_.size())) {
  for (std::size_t column = 0; column < types_.size(); ++column) {
    if (isVarying(types_[column])) varying_.push_back(column);
  }
}

Packer::Packer(const RowFormat& format, std::span<const ColumnPtr> columns, std::size_t rows)
    : format_(format), rows_(rows), heads_(rows * format.nullBytes_, std::byte{0}) {
  const std::size_t stride = format.nullBytes_;
  std::byte* const heads = heads_.data();
  for (std::size_t row = 0; format.marked_ && row < rows; ++row) heads[row * stride] = std::byte{1};
  if (!format.varying_.empty()) sizes_.assign(rows, format.fixedBytes_);
  for (const ColumnPtr& column : columns) {
    forEachNull(*column, [=, bit = slots_.size() + 1](std::size_t row) {
      heads[row * stride + bit / 8] |= std::byte{1} << (bit % 8);
    });
    const void* slots = nullptr;
    if (isVarying(column->type)) {
      const TextReader texts = texts_.emplace_back(
          isEncoded(column->type) ? *encoded_.emplace_back(encodeCells(*column)) : *column);
      Buffer<std::int64_t>& lengths = lengths_.emplace_back();
      lengths.generate(rows, [texts](std::size_t row) { return std::ssize(texts[row]); });
      for (std::size_t row = 0; row < rows; ++row)
        sizes_[row] += static_cast<std::size_t>(lengths[row]);
      slots = lengths.data();
    } else if (isFloating(column->type)) {
      slots = reals_.emplace_back(*column).data();
    } else {
      slots = integers_.emplace_back(*column).data();
    }
    slots_.push_back(static_cast<const std::byte*>(slots));
  }
}

/// Calls `use(sizeOf, write)`. `write(row, out)` may scribble on `Texts::kSlack` more bytes.
template <typename Use>
void Packer::withWriter(const Use& use) const {
  const std::byte* const heads = heads_.data();
  // Narrow rows without texts keep all their columns in registers.
  const auto withNarrow = [&]<std::size_t... I>(std::index_sequence<I...>) {
    use([](std::size_t) { return 1 + 8 * sizeof...(I); },
        [heads, slots = std::array{slots_[I]...}](std::size_t row, std::byte* out) {
          *out = heads[row];
          (std::memcpy(out + 1 + 8 * I, slots[I] + 8 * row, 8), ...);
        });
  };
  switch (texts_.empty() ? slots_.size() : 0) {
    case 1: return withNarrow(std::make_index_sequence<1>());
    case 2: return withNarrow(std::make_index_sequence<2>());
    case 3: return withNarrow(std::make_index_sequence<3>());
    case 4: return withNarrow(std::make_index_sequence<4>());
    default: break;
  }
  use([sizes = sizes_.data(), fixed = format_.fixedBytes_](
          std::size_t row) { return sizes != nullptr ? sizes[row] : fixed; },
      [heads, stride = format_.nullBytes_, slots = std::span(slots_), texts = std::span(texts_)](
          std::size_t row, std::byte* out) {
        *out = heads[row * stride];
        for (std::size_t i = 1; i < stride; ++i) out[i] = heads[row * stride + i];
        out += stride;
        for (const std::byte* column : slots)
          std::memcpy(std::exchange(out, out + 8), column + 8 * row, 8);
        auto* next = reinterpret_cast<char*>(out);
        for (const TextReader& text : texts) next = Texts::copy(text[row], text.limit(), next);
      });
}

void Packer::scatter(const Buffer<std::uint64_t>& hashes, Router router, Scatter& to) const {
  Bytes straddling;
  withWriter([&](auto sizeOf, auto write) {
    to.add(
        rows_, [router, all = hashes.data()](std::size_t row) { return router(all[row]); },
        [sizeOf, write, spare = texts_.empty() ? 0 : Texts::kSlack, &straddling](Writer& out,
                                                                                 std::size_t row) {
          const std::size_t size = sizeOf(row);
          if (std::byte* const room = out.claim(size, spare)) [[likely]] {
            return write(row, room);
          }
          straddling.resize(size + spare);
          write(row, straddling.data());
          out.write(straddling.data(), size);
        });
  });
}

Buffer<ByteView> Packer::pack(Bytes& bytes) const {
  bytes.clear();
  bytes.resize(Texts::kSlack + (texts_.empty() ? rows_ * format_.fixedBytes_
                                               : std::reduce(sizes_.begin(), sizes_.end())));
  Buffer<ByteView> rows;
  withWriter([&](auto sizeOf, auto write) {
    std::byte* next = bytes.data();
    rows.generate(rows_, [&next, sizeOf, write](std::size_t row) {
      write(row, next);
      return ByteView(std::exchange(next, next + sizeOf(row)), sizeOf(row));
    });
  });
  return rows;
}

Unpacker::Unpacker(const RowFormat& format, std::size_t expected)
    : format_(format),
      expected_(std::min({expected, kFrameBatchRows, kFrameBatchBytes / format.fixedBytes_ + 1})),
      columns_(format.types_.size()),
      texts_(format.varying_.size()) {}

/// All but the texts, a column at a time.
template <typename RowAt>
void Unpacker::append(std::size_t count, RowAt rowAt) {
  std::byte anyNulls{};
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    Values& column = columns_[index];
    const std::size_t bit = index + 1;
    if (index == 0 || bit % 8 == 0) {
      anyNulls = {};
      for (std::size_t row = 0; row < count; ++row) anyNulls |= rowAt(row)[bit / 8];
    }
    if (std::to_integer<int>(anyNulls >> (bit % 8)) % 2 != 0) {
      if (column.nulls.empty()) column.nulls.assign(kFrameBatchRows / 64, 0);
      for (std::size_t row = 0, at = size_; row < count;) {
        std::uint64_t bits = 0;
        std::uint64_t& word = column.nulls[at / 64];
        for (const std::size_t end = std::min(count, row + 64 - at % 64); row < end; ++row, ++at)
          bits |= (std::to_integer<std::uint64_t>(rowAt(row)[bit / 8]) >> (bit % 8) & 1)
                  << (at % 64);
        word |= bits;
      }
    }
    const auto appendTo = [&]<typename T>(Buffer<T>& values) {
      values.reserve(expected_);
      values.generate(count, [rowAt, offset = format_.slotOffset(index)](std::size_t row) {
        return std::bit_cast<T>(wordAt(rowAt(row) + offset));
      });
    };
    if (const DataType& type = format_.types_[index]; !isVarying(type))
      isFloating(type) ? appendTo(column.reals) : appendTo(column.integers);
  }
  size_ += count;
}

/// Memory can be read up to `limit` or, if that is null, to the end of each row.
void Unpacker::appendTexts(std::span<const ByteView> rows, const std::byte* limit) {
  Buffer<std::size_t> starts(texts_.empty() ? 0 : rows.size(), format_.fixedBytes_);
  for (std::size_t i = 0; i < texts_.size(); ++i) {
    const std::size_t offset = format_.slotOffset(format_.varying_[i]);
    std::size_t bytes = 0;
    for (const ByteView row : rows) bytes += wordAt(row.data() + offset);
    if (texts_[i].size() == 0)
      texts_[i].reserve(expected_,
                        std::min(kFrameBatchBytes, (bytes / rows.size() + 2) * expected_));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::size_t length = wordAt(rows[row].data() + offset);
      const std::string_view all = asText(rows[row]);
      texts_[i].add({all.data() + std::exchange(starts[row], starts[row] + length), length},
                    limit != nullptr ? reinterpret_cast<const char*>(limit) : all.end());
    }
  }
}

void Unpacker::add(ByteView& bytes) {
  const std::byte* const first = bytes.data();
  const std::size_t fixed = format_.fixedBytes_;
  const std::size_t mostBytes =
      std::min(bytes.size(), kFrameBatchBytes - std::min(bytes_, kFrameBatchBytes));
  const std::size_t mostRows = kFrameBatchRows - size_;
  std::size_t size = 0;
  std::size_t count = 0;
  const auto goesOn = [&] {
    return size < mostBytes && count < mostRows && format_.owns(first + size);
  };
  if (texts_.empty()) {
    for (; goesOn(); ++count) size += fixed;
    append(count, [first, fixed](std::size_t row) { return first + row * fixed; });
  } else {
    views_.resize(std::min(mostRows, bytes.size() / fixed));
    // Each row's place depends on the last, so the processor would not look ahead by itself.
    constexpr std::size_t kAhead = 1024;
    while (goesOn()) {
      __builtin_prefetch(first + size + kAhead);
      std::size_t own = fixed;
      for (const std::size_t column : format_.varying_)
        own += wordAt(first + size + format_.slotOffset(column));
      views_[count++] = {first + std::exchange(size, size + own), own};
    }
    append(count, [rows = views_.data()](std::size_t row) { return rows[row].data(); });
    if (count > 0) appendTexts({views_.data(), count}, first + bytes.size());
  }
  bytes_ += size;
  bytes = bytes.subspan(size);
}

std::size_t Unpacker::add(std::span<const ByteView> rows) {
  const std::size_t most = std::min(rows.size(), kFrameBatchRows - size_);
  std::size_t count = 0;
  for (; count < most && bytes_ < kFrameBatchBytes; ++count) bytes_ += rows[count].size();
  append(count, [rows](std::size_t row) { return rows[row].data(); });
  appendTexts(rows.first(count), nullptr);
  return count;
}

RecordBatch Unpacker::finish() {
  RecordBatch batch{std::exchange(size_, 0)};
  bytes_ = 0;
  auto texts = texts_.begin();
  for (const DataType& type : format_.types_) {
    auto [nulls, integers, reals] = std::exchange(columns_[batch.columns.size()], {});
    if (!nulls.empty()) nulls.truncate((batch.rows + 63) / 64);
    Mask validity = nulls.empty() ? Mask() : allRows(batch.rows) - nulls;
    if (isVarying(type)) {
      texts->shrink();
      Texts own = std::exchange(*texts++, {});
      batch.columns.push_back(isEncoded(type)
                                  ? decodeCells(own, type)
                                  : textColumn(std::move(own), std::move(validity), type));
      continue;
    }
    integers.shrink();
    reals.shrink();
    batch.columns.push_back(isFloating(type)
                                ? makeColumn(type, std::move(reals), std::move(validity))
                                : makeColumn(type, std::move(integers), std::move(validity)));
  }
  return batch;
}

Stream<Unpacked> unpackBucket(const Bucket& bucket, const RowFormat& plain,
                              const RowFormat* marked) {
  std::optional<Unpacker> unpacker;
  Unpacked rows;
  std::size_t left = bucket.rows;
  const auto finish = [&] {
    rows.batch = unpacker->finish();
    left -= rows.batch.rows;
    unpacker.reset();
    return Batch<Unpacked>({&rows, 1});
  };
  for (EncodedRows run : bucket.runs()) {
    while (!run.bytes.empty()) {
      if (!unpacker) {
        rows.marked = !plain.owns(run.bytes.data());
        unpacker.emplace(rows.marked ? *marked : plain, left);
      }
      unpacker->add(run.bytes);
      if (!run.bytes.empty() || unpacker->full()) co_yield finish();
    }
  }
  if (unpacker) co_yield finish();
}

}  // namespace iskra::detail
