#include "column/keys/text_index.hpp"

#include "column/text_reader.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::detail {
namespace {

using Head = TextIndex::Head;

constexpr std::size_t kShort = sizeof(Head) - 1;
constexpr std::size_t kCachedBytes = std::size_t{256} << 10;
constexpr Head kNullHead{0, ~std::uint64_t{0}};

/// For each length, the bits of a head that are text.
constexpr auto kTextBits = [] {
  std::array<std::array<std::uint8_t, sizeof(Head)>, kShort + 2> bits{};
  for (std::size_t length = 0; length < bits.size(); ++length)
    std::fill_n(bits[length].begin(), std::min(length, kShort), 0xFF);
  return bits;
}();

struct Key {
  Head head;
  std::uint64_t hash;
};

[[gnu::always_inline]] inline Key keyOf(std::string_view text, const char* limit) {
  Head head{};
  if (limit - text.data() >= std::ptrdiff_t{sizeof head}) [[likely]] {
    std::memcpy(&head, text.data(), sizeof head);
  } else {
    std::array<char, sizeof head> padded{};
    std::ranges::copy(text, padded.begin());
    head = std::bit_cast<Head>(padded);
  }
  const std::size_t length = std::min(text.size(), kShort + 1);
  const auto bits = std::bit_cast<Head>(kTextBits[length]);
  head = {head.first & bits.first, (head.second & bits.second) | std::uint64_t{length} << 56};
  return {head,
          length > kShort ? hashBytes(asBytes(text)) : combineHashes(head.first, head.second)};
}

Buffer<Key> keysOf(const ColumnData& column, std::size_t count, const auto& rowAt) {
  Buffer<Key> keys;
  keys.generate(count, [rowAt, texts = TextReader(column)](std::size_t i) {
    return keyOf(texts[rowAt(i)], texts.limit());
  });
  for (std::size_t i = 0; column.hasNulls() && i < count; ++i) {
    if (column.isNull(rowAt(i))) keys[i] = {kNullHead, 0};
  }
  return keys;
}

/// Has `compute(count, rowAt, results)` work on the first row with each code, and copies to the
/// rest.
template <typename T, typename Compute>
void onceForEachCode(const ColumnData& column, T* results, const Compute& compute) {
  const Strings& strings = column.strings();
  if (strings.codes.empty() || strings.texts->size() > column.size)
    return compute(column.size, std::identity(), results);
  // Nulls take one more code. Those of a small dictionary have all come after a few rows.
  const std::size_t codes = strings.texts->size();
  Buffer<std::uint32_t> withNulls;
  if (column.hasNulls()) withNulls = strings.codes;
  forEachNull(column, [&](std::size_t row) { withNulls[row] = static_cast<std::uint32_t>(codes); });
  const std::uint32_t* const all = column.hasNulls() ? withNulls.data() : strings.codes.data();
  const std::size_t most = codes + (column.hasNulls() ? 1 : 0);
  Buffer<std::uint32_t> firstRows;
  Buffer<bool> seen(most, false);
  for (std::uint32_t row = 0; row < column.size && firstRows.size() < most; ++row) {
    if (!std::exchange(seen[all[row]], true)) firstRows.emplace(row);
  }
  Buffer<T> distinct(firstRows.size());
  compute(
      firstRows.size(), [rows = firstRows.data()](std::size_t i) { return rows[i]; },
      distinct.data());
  Buffer<T> ofCode(most);
  for (std::size_t i = 0; i < firstRows.size(); ++i) ofCode[all[firstRows[i]]] = distinct[i];
  const T* const known = ofCode.data();
  const std::size_t rows = column.size;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) results[row] = known[all[row]];
}

}  // namespace

void TextIndex::hash(const ColumnData& texts, std::uint64_t* hashes) {
  onceForEachCode(texts, hashes, [&](std::size_t count, auto rowAt, std::uint64_t* out) {
    for (const Key& key : keysOf(texts, count, rowAt)) *out++ = key.hash;
  });
}

// A lookup needs the slot, then the head and the text's place, then the text.
[[gnu::always_inline]] inline void TextIndex::prefetchLikely(std::uint64_t later,
                                                             std::uint64_t sooner) const {
  const auto likely = [&](std::uint64_t hash) {
    return std::min<std::size_t>(index_.view().first(hash), size() - 1);
  };
  __builtin_prefetch(&heads_[likely(later)]);
  __builtin_prefetch(&texts_.ends()[likely(later)]);
  constexpr std::size_t kMostFetched = 512;
  const std::string_view text = texts_[likely(sooner)].substr(0, kMostFetched);
  __builtin_prefetch(text.data());
  for (std::size_t at = pool::kAlignment; at < text.size(); at += pool::kAlignment)
    __builtin_prefetch(text.data() + at);
}

template <typename Self>
void TextIndex::number(Self& self, const ColumnData& texts, std::uint32_t* numbers) {
  onceForEachCode(texts, numbers, [&](std::size_t count, auto rowAt, std::uint32_t* out) {
    const Buffer<Key> keys = keysOf(texts, count, rowAt);
    for (std::size_t i = 0; i < count; ++i) {
      const Key key = keys[i];
      const KeyIndex::View view = self.index_.view();
      view.prefetch(keys[std::min(i + KeyIndex::kAhead, count - 1)].hash);
      if (self.texts_.bytes() > kCachedBytes)
        self.prefetchLikely(keys[std::min(i + KeyIndex::kAhead / 2, count - 1)].hash,
                            keys[std::min(i + KeyIndex::kAhead / 4, count - 1)].hash);
      out[i] = view.find(key.hash, [&](std::uint32_t id) {
        return self.heads_[id] == key.head &&
               (key.head.second >> 56 != kShort + 1 || self.texts_[id] == texts.text(rowAt(i)));
      });
      if constexpr (!std::is_const_v<Self>) {
        if (out[i] != KeyIndex::kAbsent) continue;
        if (key.head == kNullHead) self.nullNumber_ = self.size();
        out[i] = self.index_.add(key.hash);
        self.heads_.emplace(key.head);
        self.texts_.add(texts.text(rowAt(i)), texts.strings().texts->limit());
      }
    }
  });
}

void TextIndex::assign(const ColumnData& texts, std::uint32_t* numbers) {
  number(*this, texts, numbers);
}

void TextIndex::find(const ColumnData& texts, std::uint32_t* numbers) const {
  number(*this, texts, numbers);
}

ColumnPtr TextIndex::finish(const DataType& type) {
  Mask validity;
  if (const auto row = std::exchange(nullNumber_, std::nullopt)) setNull(validity, size(), *row);
  index_.clear();
  heads_.clear();
  return textColumn(std::exchange(texts_, {}), std::move(validity), type);
}

}  // namespace iskra::detail
