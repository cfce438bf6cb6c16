#pragma once

#include "iskra/column/column_data.hpp"
#include "iskra/detail/rdd/key_table.hpp"

namespace iskra::detail {

/// Numbers the distinct values of text columns in order of first appearance. Null is one of them.
class TextIndex {
 public:
  /// Sets each row's number.
  void assign(const ColumnData& texts, std::uint32_t* numbers);
  /// The same, with `KeyIndex::kAbsent` for a new value.
  void find(const ColumnData& texts, std::uint32_t* numbers) const;

  /// A hash of each row's value.
  static void hash(const ColumnData& texts, std::uint64_t* hashes);

  std::size_t size() const { return index_.size(); }
  std::size_t bytes() const { return texts_.bytes() + size() * 3 * sizeof(Head); }

  /// The values, by number. Leaves the index empty.
  ColumnPtr finish(const DataType& type);

  /// Up to fifteen bytes of a text and then its length, so that a short one compares as two words.
  struct Head {
    std::uint64_t first;
    std::uint64_t second;

    bool operator==(const Head&) const = default;
  };

 private:
  template <typename Self>
  static void number(Self& self, const ColumnData& texts, std::uint32_t* numbers);

  void prefetchLikely(std::uint64_t later, std::uint64_t sooner) const;

  KeyIndex index_;
  Buffer<Head> heads_;
  Texts texts_;
  std::optional<std::size_t> nullNumber_;
};

}  // namespace iskra::detail
