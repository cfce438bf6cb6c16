#pragma once

#include <vector>

#include "iskra/detail/rdd/key_table.hpp"

namespace iskra::detail {

/// The keys of some rows, as columns of words.
struct KeyWords {
  std::vector<const std::uint64_t*> columns;
  std::size_t rows;
};

/// Direct addressing: keys whose integers lie in small ranges need no hash, since each has its own
/// slot in a table. The box is the product of those ranges.
class DirectIndex {
 public:
  /// Whether the table is in use, and so holds all keys.
  bool isActive() const { return !table_.empty(); }

  /// Makes room for more keys, if the box stays small enough; once it has given up, it stays so.
  /// `known` is the keys so far, one after another, in the order of their numbers.
  void cover(const KeyWords& keys, std::span<const std::uint64_t> known);

  /// Sets each key's place. All keys outside the box share one, which stays absent.
  void locate(const KeyWords& keys, std::uint32_t* places) const;

  /// The number of the key at each place, or `KeyIndex::kAbsent`.
  std::uint32_t* table() { return table_.data(); }
  const std::uint32_t* table() const { return table_.data(); }

 private:
  struct Side {
    Int128 least;
    Int128 greatest;

    std::uint32_t length() const { return static_cast<std::uint32_t>(greatest - least + 1); }
    bool operator==(const Side&) const = default;
  };

  static double placesIn(const std::vector<Side>& sides);
  void build(std::span<const std::uint64_t> known);

  /// What the keys span. The box has room to spare.
  std::vector<Side> seen_;
  std::vector<Side> box_;
  Buffer<std::uint32_t> table_;
  std::size_t rows_ = 0;
  bool hasGivenUp_ = false;
};

}  // namespace iskra::detail
