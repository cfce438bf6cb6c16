#pragma once

#include "frame/packed_rows.hpp"

namespace iskra::detail {

/// Numbers the distinct keys of batches in order of first appearance.
class Grouper {
 public:
  explicit Grouper(std::vector<DataType> types);

  /// The hash of each row's key, which is also its group's.
  void hash(std::span<const ColumnPtr> keys, std::size_t rows, Buffer<std::uint64_t>& hashes) const;

  /// The group of each row.
  void assign(std::span<const ColumnPtr> keys, std::size_t rows, Buffer<std::uint32_t>& groups);

  std::size_t size() const { return index_.size(); }
  std::size_t keyBytes() const { return encodedKeys_.bytes(); }

  /// Each group's key. Call `clear` next.
  std::vector<ColumnPtr> finishKeys();
  void clear();

 private:
  void assignWords(const ColumnData& key, Buffer<std::uint32_t>& groups);
  void assignByDictionary(std::span<const ColumnPtr> keys, Buffer<std::uint32_t>& groups);
  void assignEncoded(std::span<const ColumnPtr> keys, Buffer<std::uint32_t>& groups);

  /// One key that is a word needs no encoding, and is by far the most common.
  bool oneWord_;
  KeyIndex index_;
  Buffer<std::uint64_t> words_;
  std::uint32_t nullGroup_ = KeyIndex::kAbsent;
  Texts encodedKeys_;
  std::vector<ColumnBuilder> keys_;
};

}  // namespace iskra::detail
