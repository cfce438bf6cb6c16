#include "iskra/detail/rdd/key_table.hpp"

namespace iskra::detail {

void KeyIndex::clear(std::size_t expected) {
  const std::size_t keys = std::max(expected, hashes_.size());
  hashes_.clear();
  rebuild(keys);
}

// A collision costs a mispredicted branch, so a table is kept as sparse as the cache allows.
void KeyIndex::rebuild(std::size_t keys) {
  constexpr std::size_t kFewestSlots = 1024;
  constexpr std::size_t kCachedSlots = std::size_t{1} << 16;
  const std::size_t slots =
      std::bit_ceil(std::max({std::clamp(32 * keys, kFewestSlots, kCachedSlots),
                              std::min(8 * keys, 2 * kCachedSlots), 3 * keys}));
  slots_.assign(slots, kAbsent);
  growAt_ = slots < kCachedSlots ? slots / 16 : slots == kCachedSlots ? slots / 8 : slots / 5 * 2;
  for (std::uint32_t id = 0; id < size(); ++id) place(id);
}

}  // namespace iskra::detail
