#pragma once

#include "column/keys/direct_index.hpp"
#include "column/keys/text_index.hpp"
#include "iskra/column/column_builder.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra::detail {

/// More groups than this outgrow the near caches, so their data is fetched ahead of its use.
inline constexpr std::size_t kCachedGroups = 32768;

/// The hash of each row's key. Equal keys hash alike in any batch.
Buffer<std::uint64_t> hashKeys(std::span<const ColumnPtr> keys);

/// Numbers the distinct keys of batches in order of first appearance. There is at least one key
/// column.
class Grouper {
 public:
  explicit Grouper(std::vector<DataType> types);

  /// The group of each row.
  Buffer<std::uint32_t> assign(std::span<const ColumnPtr> keys);
  /// The same, with `KeyIndex::kAbsent` for a new key.
  Buffer<std::uint32_t> find(std::span<const ColumnPtr> keys) const;

  std::size_t size() const { return isOneText() ? texts_[0].size() : words_.size() / width_; }
  std::size_t bytes() const;

  /// Each group's key. Leaves the grouper empty.
  std::vector<ColumnPtr> finishKeys();

 private:
  bool isOneText() const { return types_.size() == 1 && domainOf(types_[0]) == Domain::kText; }

  template <typename Self>
  static Buffer<std::uint32_t> number(Self& self, std::span<const ColumnPtr> keys);
  template <std::size_t Width, typename Self>
  static void numberByHash(Self& self, const KeyWords& keys, std::uint32_t* groups);
  template <typename Self>
  static void numberByPlace(Self& self, const KeyWords& keys, std::uint32_t* groups);
  void makeRoom(const KeyWords& keys);
  void addKeys(const KeyWords& keys, RowNumbers rows);

  std::vector<DataType> types_;
  /// A key is a word for each column, a text's being its number, and then a bit for each null.
  std::size_t width_;
  KeyIndex index_;
  DirectIndex direct_;
  Buffer<std::uint64_t> words_;
  /// One for each column whose values are no single word, in order.
  std::vector<TextIndex> texts_;
  /// Each group's value, for those of them that are not texts.
  std::vector<ColumnBuilder> values_;
};

/// The rows at which the groups from `first` on appear for the first time.
Buffer<std::uint32_t> firstRowsOf(RowNumbers groups, std::size_t first);

}  // namespace iskra::detail
