#include "frame/grouper.hpp"

namespace iskra::detail {
namespace {

constexpr std::uint64_t kNullHash = 0x9E3779B97F4A7C15U;

/// Calls `use(wordAt)`, where equal values give equal words.
template <typename Use>
void withWords(const ColumnData& column, const Use& use) {
  if (column.type == DataType::kDouble) {
    use([values = column.doubles.data()](std::size_t row) {
      return std::rotr(orderedWord(values[row]), 32);
    });
  } else {
    use([values = column.integers.data()](std::size_t row) {
      return static_cast<std::uint64_t>(values[row]);
    });
  }
}

}  // namespace

Grouper::Grouper(std::vector<DataType> types)
    : oneWord_(types.size() == 1 && types[0] != DataType::kString && types[0] != DataType::kVector),
      keys_(types.begin(), types.end()) {}

void Grouper::hash(std::span<const ColumnPtr> keys, std::size_t rows,
                   Buffer<std::uint64_t>& hashes) const {
  hashes.clear();
  if (keys.empty()) return hashes.assign(rows, kNullHash);
  if (oneWord_) {
    return withWords(*keys[0], [&](auto wordAt) {
      hashes.generate(rows, [&](std::size_t row) {
        return keys[0]->isNull(row) ? kNullHash : mixBits(wordAt(row));
      });
    });
  }
  const Texts encoded = sortKeys(keys);
  hashes.generate(rows, [&](std::size_t row) { return hashBytes(asBytes(encoded[row])); });
}

void Grouper::assign(std::span<const ColumnPtr> keys, std::size_t rows,
                     Buffer<std::uint32_t>& groups) {
  groups.resize(rows);
  if (keys.empty()) {
    if (size() == 0) index_.add(kNullHash);
    std::ranges::fill(groups, 0);
  } else if (oneWord_) {
    assignWords(*keys[0], groups);
  } else if (keys.size() == 1 && !keys[0]->codes.empty()) {
    assignByDictionary(keys, groups);
  } else {
    assignEncoded(keys, groups);
  }
}

void Grouper::assignWords(const ColumnData& key, Buffer<std::uint32_t>& groups) {
  withWords(key, [&](auto wordAt) {
    const auto addGroup = [&](std::size_t row, std::uint64_t hash) {
      words_.emplace(wordAt(row));
      keys_[0].addFrom(key, row);
      return index_.add(hash);
    };
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (key.isNull(row)) {
        if (nullGroup_ == KeyIndex::kAbsent) nullGroup_ = addGroup(row, kNullHash);
        groups[row] = nullGroup_;
        continue;
      }
      const std::uint64_t word = wordAt(row);
      const std::uint32_t found = index_.view().find(
          mixBits(word), [&](std::uint32_t id) { return words_[id] == word && id != nullGroup_; });
      groups[row] = found != KeyIndex::kAbsent ? found : addGroup(row, mixBits(word));
    }
  });
}

// Only the first row with each code is looked up. Nulls have a code of their own here.
void Grouper::assignByDictionary(std::span<const ColumnPtr> keys, Buffer<std::uint32_t>& groups) {
  const ColumnData& key = *keys[0];
  Buffer<std::uint32_t> firstRows;
  Buffer<std::uint32_t> positions(key.texts->size() + 1, KeyIndex::kAbsent);
  for (std::uint32_t row = 0; row < groups.size(); ++row) {
    std::uint32_t& position = key.isNull(row) ? positions.back() : positions[key.codes[row]];
    if (position == KeyIndex::kAbsent) {
      position = static_cast<std::uint32_t>(firstRows.size());
      firstRows.emplace(row);
    }
    groups[row] = position;
  }
  positions.resize(firstRows.size());
  assignEncoded(std::array{gather(keys[0], firstRows)}, positions);
  for (std::uint32_t& group : groups) group = positions[group];
}

void Grouper::assignEncoded(std::span<const ColumnPtr> keys, Buffer<std::uint32_t>& groups) {
  const Texts encoded = sortKeys(keys);
  for (std::size_t row = 0; row < groups.size(); ++row) {
    const std::uint64_t hash = hashBytes(asBytes(encoded[row]));
    groups[row] = index_.view().find(hash, [&](std::uint32_t id) {
      return index_.hash(id) == hash && encodedKeys_[id] == encoded[row];
    });
    if (groups[row] != KeyIndex::kAbsent) continue;
    groups[row] = index_.add(hash);
    encodedKeys_.add(encoded[row]);
    for (std::size_t column = 0; column < keys.size(); ++column)
      keys_[column].addFrom(*keys[column], row);
  }
}

std::vector<ColumnPtr> Grouper::finishKeys() {
  std::vector<ColumnPtr> columns;
  columns.reserve(keys_.size());
  for (ColumnBuilder& key : keys_) columns.push_back(key.finish());
  return columns;
}

void Grouper::clear() {
  index_.clear();
  words_.clear();
  nullGroup_ = KeyIndex::kAbsent;
  encodedKeys_ = {};
}

}  // namespace iskra::detail
