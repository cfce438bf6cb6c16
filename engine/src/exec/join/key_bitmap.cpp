#include "exec/join/key_bitmap.hpp"

#include "column/keys/grouper.hpp"
#include "iskra/detail/base/simd.hpp"

namespace iskra::exec {
using namespace detail;

bool KeyWords::areExact(const std::vector<DataType>& types) {
  return types.size() == 1 && domainOf(types[0]) == Domain::kInteger;
}

KeyWords::KeyWords(std::span<const ColumnPtr> keys) : size_(keys[0]->size) {
  if (keys.size() > 1 || !areExact({keys[0]->type})) {
    own_ = hashKeys(keys);
  } else if (keys[0]->is<Buffer<std::int64_t>>()) {
    borrowed_ = reinterpret_cast<const std::uint64_t*>(keys[0]->integers().data());
  } else {
    own_.resize(size_);
    std::ranges::copy(Widened<std::int64_t>(*keys[0]).span(), own_.begin());
  }
}

std::optional<KeyBitmap> KeyBitmap::of(std::span<const std::uint64_t> words,
                                       std::uint64_t mostBits) {
  KeyBitmap bitmap;
  if (!words.empty()) {
    const auto [least, greatest] =
        simd::minAndMax({reinterpret_cast<const std::int64_t*>(words.data()), words.size()});
    if (Int128{greatest} - least >= mostBits) return std::nullopt;
    bitmap.least_ = static_cast<std::uint64_t>(least);
    bitmap.size_ = static_cast<std::uint64_t>(greatest - least) + 1;
  }
  bitmap.bits_ = noRows(bitmap.size_ + 1);
  for (const std::uint64_t word : words) addRow(bitmap.bits_, word - bitmap.least_);
  return bitmap;
}

Mask KeyBitmap::find(std::span<const std::uint64_t> words) const {
  // Vector gathers are no faster than this, where a processor has them at all.
  Mask found((words.size() + 63) / 64);
  simd::fill(found.data(), found.size(),
             [slotOf = slotOf(), words, bits = bits_.data()](std::size_t word) {
               const std::span some =
                   words.subspan(64 * word, std::min<std::size_t>(64, words.size() - 64 * word));
               std::uint64_t rows = 0;
#pragma GCC unroll 8
               for (const std::uint64_t key : some) {
                 const std::uint64_t slot = slotOf(key);
                 rows = rows >> 1 | bits[slot / 64] >> (slot % 64) << 63;
               }
               return rows >> (64 - some.size());
             });
  return found;
}

}  // namespace iskra::exec
