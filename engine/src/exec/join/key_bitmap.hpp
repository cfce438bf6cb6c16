#pragma once

#include "iskra/detail/column/masks.hpp"

namespace iskra::exec {

/// A word for each row's key: the value itself if there is one column of integers, dates or times,
/// and otherwise a hash.
class KeyWords {
 public:
  explicit KeyWords(std::span<const ColumnPtr> keys);
  static bool areExact(const std::vector<DataType>& types);

  std::span<const std::uint64_t> span() const { return {data(), size_}; }
  const std::uint64_t* data() const { return own_.empty() ? borrowed_ : own_.data(); }

 private:
  std::size_t size_;
  const std::uint64_t* borrowed_ = nullptr;
  Buffer<std::uint64_t> own_;
};

/// A set of words that lie close together, as a bit for each in their range.
class KeyBitmap {
 public:
  /// Nothing if it would take over `mostBits`.
  static std::optional<KeyBitmap> of(std::span<const std::uint64_t> words, std::uint64_t mostBits);

  const Mask& bits() const { return bits_; }

  /// A function from a word to its bit. All words outside the range share one, which is not set.
  auto slotOf() const {
    return [least = least_, outside = size_](std::uint64_t word) {
      return std::min(word - least, outside);
    };
  }
  /// Which of `words` it has.
  Mask find(std::span<const std::uint64_t> words) const;

 private:
  std::uint64_t least_ = 0;
  std::uint64_t size_ = 0;
  Mask bits_;
};

}  // namespace iskra::exec
