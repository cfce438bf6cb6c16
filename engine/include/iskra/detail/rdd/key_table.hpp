#pragma once

#include "iskra/base/error.hpp"
#include "iskra/detail/base/key.hpp"

namespace iskra::detail {

/// Numbers keys in order of first appearance, given their hashes. The caller keeps the keys, so its
/// results come out in that order, and never in the table's.
class KeyIndex {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  /// How far ahead a loop over many keys should prefetch.
  static constexpr std::size_t kAhead = 16;

  KeyIndex() { clear(); }

  std::uint32_t size() const { return static_cast<std::uint32_t>(hashes_.size()); }
  std::uint64_t hash(std::size_t id) const { return hashes_[id]; }

  /// Makes room for as many keys as there were, or for `expected` if that is more.
  void clear(std::size_t expected = 0);

  /// A copy that a loop can keep in registers. Valid until the next `add`.
  struct View {
    const std::uint32_t* slots;
    std::size_t mask;

    void prefetch(std::uint64_t hash) const { __builtin_prefetch(slots + (hash & mask)); }

    /// The first number that `find` would try.
    std::uint32_t first(std::uint64_t hash) const { return slots[hash & mask]; }

    /// The number of the key for which `matches(id)` holds, or `kAbsent`.
    template <typename Matches>
    std::uint32_t find(std::uint64_t hash, const Matches& matches) const {
      for (std::size_t slot = hash & mask;; slot = (slot + 1) & mask) {
        const std::uint32_t id = slots[slot];
        if (id == kAbsent || matches(id)) [[likely]] {
          return id;
        }
      }
    }

    /// The same for keys that are often absent: it tries key 0 rather than branch on an empty slot.
    /// `difference(id)` is a word, which is zero for the key that is wanted.
    template <typename Difference>
    std::uint32_t findUnlikely(std::uint64_t hash, const Difference& difference) const {
      const std::uint32_t id = first(hash);
      const std::uint64_t present = ((std::uint64_t{id} + 1) >> 32) - 1;
      if ((difference(id & present) & present) == 0) return id;
      return find(hash, [&](std::uint32_t other) { return difference(other) == 0; });
    }
  };
  View view() const { return {slots_.data(), slots_.size() - 1}; }

  /// Numbers a key that is absent.
  std::uint32_t add(std::uint64_t hash) {
    const std::uint32_t id = size();
    hashes_.emplace(hash);
    if (id < growAt_) [[likely]] {
      place(id);
    } else {
      rebuild(2 * hashes_.size());
    }
    return id;
  }

 private:
  void place(std::uint32_t id) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = hashes_[id] & mask;
    while (slots_[slot] != kAbsent) slot = (slot + 1) & mask;
    slots_[slot] = id;
  }
  void rebuild(std::size_t keys);

  Buffer<std::uint32_t> slots_;
  Buffer<std::uint64_t> hashes_;
  std::size_t growAt_ = 0;
};

/// A map whose entries stay in order of insertion.
template <typename K, typename V>
class KeyTable {
 public:
  using Entry = std::pair<K, V>;

  Buffer<Entry>& entries() { return entries_; }
  const Buffer<Entry>& entries() const { return entries_; }
  const KeyIndex& index() const { return index_; }

  void clear(std::size_t expected = 0) {
    index_.clear(expected);
    entries_.clear();
  }

  /// A function from a key and its hash to its entry, or null. Valid until the next `insert`.
  auto finder() { return makeFinder(entries_.data()); }
  auto finder() const { return makeFinder(entries_.data()); }

  V& insert(const K& key, std::uint64_t hash, V value) {
    Entry& entry = entries_.emplace(key, std::move(value));
    index_.add(hash);
    return entry.second;
  }

  /// The value for `key`, made by default if the key is new.
  V& operator[](const K& key) {
    const std::uint64_t hash = hashKey(key);
    Entry* const entry = finder()(key, hash);
    return entry != nullptr ? entry->second : insert(key, hash, V());
  }

  /// The memory in use, which depends on the entries alone.
  std::size_t measure() const {
    std::size_t bytes = entries_.size() * sizeof(Entry);
    for (const Entry& entry : entries_) bytes += heapBytes(entry);
    return bytes;
  }

 private:
  template <typename E>
  auto makeFinder(E* entries) const {
    return [entries, view = index_.view(), this](const K& key, std::uint64_t hash) -> E* {
      const std::uint32_t id = view.find(hash, [&](std::uint32_t candidate) {
        return (Scalar<K> || index_.hash(candidate) == hash) &&
               sameKey(entries[candidate].first, key);
      });
      return id == KeyIndex::kAbsent ? nullptr : entries + id;
    };
  }

  KeyIndex index_;
  Buffer<Entry> entries_;
};

}  // namespace iskra::detail
