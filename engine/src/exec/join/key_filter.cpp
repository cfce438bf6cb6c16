#include "exec/join/key_filter.hpp"

namespace iskra::exec {
using namespace detail;

void KeyFilter::add(const ColumnPtr& keys) {
  const ColumnPtr present = withoutNulls(keys);
  if (present->size == 0) return;
  if (KeyWords::areExact({keys->type})) return added_.push_back(present);
  Buffer<std::int64_t> hashes(present->size);
  std::ranges::copy(KeyWords({&present, 1}).span(), hashes.begin());
  added_.push_back(integerColumn(std::move(hashes)));
}

std::size_t KeyFilter::build() {
  if (bitmap_) return countRows(bitmap_->bits());
  Buffer<std::uint64_t> words;
  for (const ColumnPtr& keys : std::exchange(added_, {})) words.append(KeyWords({&keys, 1}).span());
  constexpr std::uint64_t kCachedBits = 1 << 23;
  constexpr std::uint64_t kBitsPerKey = 32;
  const std::uint64_t bits = std::bit_ceil(kBitsPerKey * words.size() + 1024);
  bitmap_ = KeyBitmap::of(words, std::max(kCachedBits, bits));
  if (bitmap_) return build();
  hashShift_ = std::countl_zero(bits) + 1;
  for (std::uint64_t& word : words) word = hashed(word);
  bitmap_ = KeyBitmap::of(words, bits);
  return build();
}

void KeyFilter::narrow(const ColumnPtr& keys, Mask& rows) const {
  const std::size_t count = countRows(rows);
  if (count == 0) return;
  const KeyWords words({&keys, 1});
  if (hashShift_ == 0 && 2 * count > keys->size) {
    rows = rows & bitmap_->find(words.span());
    return;
  }
  Mask kept = noRows(keys->size);
  forEachRow(rows, [&, slotOf = bitmap_->slotOf(), all = words.data()](std::size_t row) {
    kept[row / 64] |= std::uint64_t{hasRow(bitmap_->bits(),
                                           slotOf(hashShift_ == 0 ? all[row] : hashed(all[row])))}
                      << (row % 64);
  });
  rows = std::move(kept);
}

}  // namespace iskra::exec
