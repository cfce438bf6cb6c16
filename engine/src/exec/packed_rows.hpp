#pragma once

#include <deque>

#include "column/text_reader.hpp"
#include "iskra/column/record_batch.hpp"
#include "iskra/detail/column/widened.hpp"
#include "iskra/detail/rdd/hash_shuffle.hpp"

/// Columns as rows of bytes, which is how they go through the shuffle.
namespace iskra::detail {

/// Fewer than an RDD has, since each costs a table and a set of columns.
inline constexpr std::size_t kFrameBucketsPerSource = 2;
/// What a row counts for when buckets are split, so that their order does not depend on its
/// columns.
inline constexpr std::size_t kNominalRowBytes = 32;

/// A packed row is a mark, a null bit for each column, then eight bytes for each (its value, or the
/// length of its text), then the texts. A nested value or a wide decimal is encoded as a text.
class RowFormat {
 public:
  /// Rows of two formats can share a bucket if one of them is `marked`.
  explicit RowFormat(std::vector<DataType> types, bool marked = false);

  bool owns(const std::byte* row) const {
    return ((*row & std::byte{1}) != std::byte{0}) == marked_;
  }

 private:
  friend class Packer;
  friend class Unpacker;

  std::size_t slotOffset(std::size_t column) const { return nullBytes_ + 8 * column; }

  std::vector<DataType> types_;
  /// The columns that are texts.
  std::vector<std::size_t> varying_;
  bool marked_;
  std::size_t nullBytes_;
  std::size_t fixedBytes_;
};

/// Writes the rows of some columns, which must outlive it.
class Packer {
 public:
  Packer(const RowFormat& format, std::span<const ColumnPtr> columns, std::size_t rows);

  /// Into the buckets of the rows' `hashes`.
  void scatter(const Buffer<std::uint64_t>& hashes, Router router, Scatter& to) const;

  /// One after another, into `bytes`. Gives the bytes of each.
  Buffer<ByteView> pack(Bytes& bytes) const;

 private:
  template <typename Use>
  void withWriter(const Use& use) const;

  const RowFormat& format_;
  std::size_t rows_;
  /// Each row's mark and null bits.
  Bytes heads_;
  /// For each column, its eight bytes a row.
  std::vector<const std::byte*> slots_;
  std::deque<Widened<std::int64_t>> integers_;
  std::deque<Widened<double>> reals_;
  std::vector<Buffer<std::int64_t>> lengths_;
  std::vector<ColumnPtr> encoded_;
  std::vector<TextReader> texts_;
  Buffer<std::size_t> sizes_;
};

/// Collects packed rows until they make a batch. Where that is depends on the rows alone.
class Unpacker {
 public:
  /// `expected` is a guess at the number of rows.
  explicit Unpacker(const RowFormat& format, std::size_t expected = kFrameBatchRows);

  /// Takes rows from the start of `bytes` until it is full, or meets one of another format.
  void add(ByteView& bytes);
  /// Takes rows until it is full, and returns how many.
  std::size_t add(std::span<const ByteView> rows);

  std::size_t size() const { return size_; }
  bool full() const { return size_ >= kFrameBatchRows || bytes_ >= kFrameBatchBytes; }
  RecordBatch finish();

 private:
  struct Values {
    Mask nulls;
    Buffer<std::int64_t> integers;
    Buffer<double> reals;
  };

  template <typename RowAt>
  void append(std::size_t count, RowAt rowAt);
  void appendTexts(std::span<const ByteView> rows, const std::byte* limit);

  const RowFormat& format_;
  std::size_t expected_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  std::vector<Values> columns_;
  std::vector<Texts> texts_;
  Buffer<ByteView> views_;
};

struct Unpacked {
  RecordBatch batch;
  bool marked = false;
};

/// A bucket's rows, in batches that each have rows of one format.
Stream<Unpacked> unpackBucket(const Bucket& bucket, const RowFormat& plain,
                              const RowFormat* marked = nullptr);

}  // namespace iskra::detail
