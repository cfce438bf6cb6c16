#pragma once

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/simd.hpp"

/// Comparing keys through a 64-bit word of each, which SIMD can sort and search. Only keys with
/// equal words need a real comparison.
namespace iskra::detail {

/// The part of a key that decides its order first.
template <typename K>
const auto& leadingField(const K& key) {
  if constexpr (Tuple<K>) {
    return leadingField(std::get<0>(key));
  } else {
    return key;
  }
}

/// The eight bytes of `text` after `prefix`; the least or greatest word if it starts otherwise.
std::uint64_t textWord(std::string_view text, std::string_view prefix);

template <typename K>
class SortOrder {
 public:
  /// Equal words mean equal keys.
  static constexpr bool kExact = Scalar<K> && sizeof(K) <= sizeof(std::uint64_t);

  explicit SortOrder(bool ascending) : flip_(ascending ? 0 : ~std::uint64_t{0}) {}

  bool before(const K& a, const K& b) const {
    return flip_ == 0 ? compareKeys(a, b) < 0 : compareKeys(b, a) < 0;
  }

  /// Makes words skip the text that `keyAt(0)` to `keyAt(count - 1)` all start with.
  template <typename KeyAt>
  void focusOn(std::size_t count, [[maybe_unused]] const KeyAt& keyAt) {
    if constexpr (SortsAsText<Leading>) {
      prefix_ = count > 0 ? std::string_view(leadingField<K>(keyAt(0))) : "";
      for (std::size_t i = 1; i < count && !prefix_.empty(); ++i) {
        const std::string_view text = leadingField<K>(keyAt(i));
        if (text.starts_with(prefix_)) continue;
        prefix_.erase(std::ranges::mismatch(prefix_, text).in1, prefix_.end());
      }
    }
  }

  std::uint64_t word([[maybe_unused]] const K& key) const {
    if constexpr (Scalar<Leading>) {
      return orderedWord(leadingField(key)) ^ flip_;
    } else if constexpr (SortsAsText<Leading>) {
      return textWord(leadingField(key), prefix_) ^ flip_;
    } else {
      return 0;
    }
  }

 private:
  using Leading = std::remove_cvref_t<decltype(leadingField(std::declval<const K&>()))>;

  std::uint64_t flip_;
  std::string prefix_;
};

/// Sorts row numbers by key, and by number among equal keys. Each entry holds a row's number in its
/// low bits and as much of the row's word as fits above them.
template <typename K, typename KeyAt>
class RowSorter {
 public:
  RowSorter(SortOrder<K> order, std::size_t rows, const KeyAt& keyAt)
      : order_(std::move(order)),
        keyAt_(keyAt),
        rowBits_(static_cast<int>(std::bit_width(rows))),
        rowMask_((std::uint64_t{1} << rowBits_) - 1) {
    entries_.generate(rows, [](std::size_t row) { return row; });
    sort(entries_, 0);
  }

  /// The number of the row that comes `position`th.
  std::size_t operator[](std::size_t position) const { return entries_[position] & rowMask_; }

 private:
  static constexpr std::size_t kFewRows = 8;
  static constexpr int kMaxDepth = 8;

  decltype(auto) keyOf(std::uint64_t entry) const { return keyAt_(entry & rowMask_); }

  void sort(std::span<std::uint64_t> range, int depth) {
    if (range.size() <= kFewRows || depth == kMaxDepth) return sortByComparison(range);
    order_.focusOn(range.size(), [&](std::size_t i) -> decltype(auto) { return keyOf(range[i]); });
    words_.clear();
    words_.generate(range.size(), [&](std::size_t i) { return order_.word(keyOf(range[i])); });
    const auto [least, greatest] = simd::minAndMax(words_);
    if (least == greatest) {
      if (!SortOrder<K>::kExact) sortByComparison(range);
      return;
    }
    const int shift =
        std::max(0, static_cast<int>(std::bit_width(greatest - least)) + rowBits_ - 64);
    pack(range, least, shift);
    if (!std::ranges::is_sorted(range)) simd::sort(range);
    if (SortOrder<K>::kExact && shift == 0) return;
    const std::uint64_t mask = rowMask_;
    for (std::size_t start = 0, end = 1; end < range.size(); start = end++) {
      while (end < range.size() && (range[start] ^ range[end]) <= mask) ++end;
      if (end - start > 1) sort(range.subspan(start, end - start), depth + 1);
    }
  }

  void pack(std::span<std::uint64_t> range, std::uint64_t least, int shift) const {
    const std::uint64_t* const words = words_.data();
    const std::uint64_t mask = rowMask_;
    const int bits = rowBits_;
    for (std::size_t i = 0; i < range.size(); ++i) {
      range[i] = ((words[i] - least) >> shift << bits) | (range[i] & mask);
    }
  }

  void sortByComparison(std::span<std::uint64_t> range) const {
    const auto before = [&](std::uint64_t a, std::uint64_t b) {
      return order_.before(keyOf(a), keyOf(b));
    };
    if (range.size() <= kFewRows) {
      // By insertion, since the library's stable sort allocates.
      for (std::size_t next = 1; next < range.size(); ++next) {
        for (std::size_t i = next; i > 0 && before(range[i], range[i - 1]); --i)
          std::swap(range[i], range[i - 1]);
      }
    } else if (!std::is_sorted(range.begin(), range.end(), before)) {
      std::stable_sort(range.begin(), range.end(), before);
    }
  }

  SortOrder<K> order_;
  const KeyAt& keyAt_;
  int rowBits_;
  std::uint64_t rowMask_;
  Buffer<std::uint64_t> entries_;
  Buffer<std::uint64_t> words_;
};

/// Cuts the range of keys into buckets. Bucket b ends with splitter b. A key so common that it is
/// several splitters gets a bucket to itself, which needs no sorting however large it is.
template <typename K>
class Splitters {
 public:
  /// A key, and the number of rows that it stands for.
  using Sample = std::pair<K, std::uint64_t>;

  Splitters(SortOrder<K> order, const std::vector<Sample>& samples, std::size_t buckets)
      : order_(std::move(order)) {
    const auto keyAt = [&](std::size_t i) -> const K& { return samples[i].first; };
    const RowSorter sorted(order_, samples.size(), keyAt);
    UInt128 total = 0;
    for (const Sample& sample : samples) total += sample.second;
    UInt128 passed = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const Sample& sample = samples[sorted[i]];
      passed += sample.second;
      while (keyIndices_.size() + 1 < buckets &&
             passed * buckets >= total * (keyIndices_.size() + 1)) {
        if (keys_.empty() || order_.before(keys_[keys_.size() - 1], sample.first))
          keys_.emplace(sample.first);
        keyIndices_.emplace(static_cast<std::uint32_t>(keys_.size() - 1));
      }
    }
    order_.focusOn(keys_.size(), [&](std::size_t i) -> const K& { return keys_[i]; });
    words_.generate(keyIndices_.size(),
                    [&](std::size_t i) { return order_.word(keys_[keyIndices_[i]]); });
    search_ = simd::BoundSearch(words_);
    needsSecondLook_ = !SortOrder<K>::kExact || std::ranges::adjacent_find(words_) != words_.end();
  }

  bool holdsOneKey(std::size_t bucket) const {
    return bucket > 0 && bucket < keyIndices_.size() &&
           keyIndices_[bucket - 1] == keyIndices_[bucket];
  }

  /// Sets `buckets` to the buckets of `keyAt(0)` to `keyAt(count - 1)`.
  template <typename KeyAt>
  void locate(std::size_t count, const KeyAt& keyAt, Buffer<std::uint64_t>& words,
              Buffer<std::uint32_t>& buckets) const {
    words.clear();
    words.generate(count, [&](std::size_t i) { return order_.word(keyAt(i)); });
    buckets.resize(count);
    search_.countBelow(words, buckets.data());
    for (std::size_t i = 0; needsSecondLook_ && i < count; ++i) {
      if constexpr (SortOrder<K>::kExact) {
        buckets[i] += buckets[i] + 1 < words_.size() && words_[buckets[i] + 1] == words[i];
      } else if (buckets[i] < words_.size() && words_[buckets[i]] == words[i]) {
        buckets[i] = breakTie(keyAt(i), buckets[i]);
      }
    }
  }

 private:
  std::uint32_t breakTie(const K& key, std::size_t first) const {
    const auto last = std::upper_bound(words_.begin() + first, words_.end(), words_[first]);
    const std::uint32_t* const end = keyIndices_.begin() + (last - words_.begin());
    const std::uint32_t* found =
        std::partition_point(keyIndices_.begin() + first, end,
                             [&](std::uint32_t index) { return order_.before(keys_[index], key); });
    if (end - found > 1 && found[0] == found[1] && !order_.before(key, keys_[*found])) ++found;
    return static_cast<std::uint32_t>(found - keyIndices_.begin());
  }

  SortOrder<K> order_;
  /// The different keys, and which of them each splitter is. A long key makes many buckets and may
  /// be most of their splitters, so it is stored only once.
  Buffer<K> keys_;
  Buffer<std::uint32_t> keyIndices_;
  Buffer<std::uint64_t> words_;
  simd::BoundSearch search_;
  bool needsSecondLook_ = false;
};

}  // namespace iskra::detail
