#pragma once

#include "iskra/frame/column_data.hpp"
#include "iskra/rdd/hash_shuffle.hpp"

/// Columns as rows of bytes, which is how they go through the shuffle.
namespace iskra::detail {

/// A row's bytes compare as its values do, column by column; equal values give equal bytes. Nulls
/// are least, and a column is reversed where `descending` has a true.
Texts sortKeys(std::span<const ColumnPtr> columns, const std::vector<bool>& descending = {});

/// A packed row is a mark, a null bit for each column, then eight bytes for each (its value, or the
/// length of its text or vector), then the texts and vectors. Both ways work a column at a time.
class RowFormat {
 public:
  /// Rows of two formats can share a bucket if one of them is `marked`.
  explicit RowFormat(std::vector<DataType> types, bool marked = false);

  struct Packed {
    Bytes bytes;
    /// Where each row starts, and the last one ends.
    Buffer<std::size_t> starts;

    ByteView operator[](std::size_t row) const {
      return {bytes.data() + starts[row], starts[row + 1] - starts[row]};
    }
  };
  void pack(std::span<const ColumnPtr> columns, std::size_t rows, Packed& out) const;

  /// Packs a batch into the buckets of the rows' `hashes`.
  void scatter(const RecordBatch& batch, const Buffer<std::uint64_t>& hashes, Router router,
               Scatter& to) const;

  bool owns(const std::byte* row) const {
    return ((*row & std::byte{1}) != std::byte{0}) == marked_;
  }

  /// The length of every row, unless they have texts or vectors.
  std::optional<std::size_t> fixedSize() const {
    return varying_.empty() ? std::optional(fixedBytes_) : std::nullopt;
  }

  /// The length of the row that starts at `row`.
  std::size_t sizeOf(const std::byte* row) const {
    std::size_t size = fixedBytes_;
    for (const std::size_t column : varying_) size += wordAt(row + slotOffset(column));
    return size;
  }

  std::vector<ColumnPtr> unpack(const Packed& rows) const;

 private:
  std::size_t slotOffset(std::size_t column) const { return nullBytes_ + 8 * column; }
  static std::uint64_t wordAt(const std::byte* slot) {
    std::uint64_t word = 0;
    std::memcpy(&word, slot, sizeof word);
    return word;
  }

  std::vector<DataType> types_;
  std::vector<std::size_t> varying_;
  bool marked_;
  std::size_t nullBytes_;
  std::size_t fixedBytes_;
};

/// Collects packed rows until they make a batch. Where that is depends on the rows alone.
class Unpacker {
 public:
  explicit Unpacker(const RowFormat& format) : format_(format) { rows_.starts.emplace(0); }

  /// Takes rows from the start of `bytes` until it is full, or meets one of another format.
  void add(ByteView& bytes);
  void addOne(ByteView row) {
    rows_.bytes.append(row);
    rows_.starts.emplace(rows_.bytes.size());
  }

  std::size_t size() const { return rows_.starts.size() - 1; }
  bool full() const { return size() >= kFrameBatchRows || rows_.starts.back() >= kMostBytes; }
  RecordBatch finish();

 private:
  static constexpr std::size_t kMostBytes = std::size_t{2} << 20;

  const RowFormat& format_;
  RowFormat::Packed rows_;
};

struct Unpacked {
  RecordBatch batch;
  bool marked = false;
};

/// A bucket's rows, in batches that each have rows of one format.
Stream<Unpacked> unpackBucket(const Bucket& bucket, const RowFormat& plain,
                              const RowFormat* marked = nullptr);

}  // namespace iskra::detail
