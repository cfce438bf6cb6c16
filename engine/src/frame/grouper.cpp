#include "frame/grouper.hpp"

#include "frame/packed_rows.hpp"
#include "iskra/frame/masks.hpp"

namespace iskra::detail {
namespace {

using enum DataType;

bool isVarying(DataType type) { return type == kString || type == kVector; }

/// Equal vectors have equal texts, whether they are dense or sparse.
ColumnPtr asTexts(const ColumnPtr& column) {
  return column->type == kString ? column : textColumn(sortKeys(std::array{column}), column->nulls);
}

/// Calls `use(row, word)` for a column of fixed width. Equal values give equal words.
template <typename Use>
void forEachWord(const ColumnData& column, const Use& use) {
  const auto each = [&, rows = column.size](auto wordAt) {
    for (std::size_t row = 0; row < rows; ++row) use(row, wordAt(row));
  };
  if (column.type == kDouble) {
    // Round numbers differ only in their high bits.
    each([values = column.doubles.data()](std::size_t row) {
      return std::rotr(orderedWord(values[row]), 32);
    });
  } else {
    each([values = column.integers.data()](std::size_t row) {
      return static_cast<std::uint64_t>(values[row]);
    });
  }
}

}  // namespace

Buffer<std::uint64_t> hashKeys(std::span<const ColumnPtr> keys) {
  Buffer<std::uint64_t> hashes(keys[0]->size, 0);
  std::uint64_t* const all = hashes.data();
  const auto add = [all](std::size_t row, std::uint64_t word) {
    all[row] = mixBits(std::rotl(all[row], 23) ^ word);
  };
  for (const ColumnPtr& key : keys) {
    if (isVarying(key->type)) {
      Buffer<std::uint64_t> words(key->size);
      TextIndex::hash(*asTexts(key), words.data());
      for (std::size_t row = 0; row < words.size(); ++row) add(row, words[row]);
    } else {
      forEachWord(*key, add);
    }
  }
  return hashes;
}

Grouper::Grouper(std::vector<DataType> types)
    : types_(std::move(types)),
      width_(types_.size() + (types_.size() + 63) / 64),
      texts_(static_cast<std::size_t>(std::ranges::count_if(types_, isVarying))),
      vectors_(static_cast<std::size_t>(std::ranges::count(types_, kVector)),
               ColumnBuilder(kVector)) {}

std::size_t Grouper::bytes() const {
  std::size_t bytes = words_.size() * sizeof words_[0] + index_.size() * 3 * sizeof words_[0];
  for (const TextIndex& texts : texts_) bytes += texts.bytes();
  return bytes;
}

// With a `Width` of 0, it is the grouper's.
template <std::size_t Width, typename Self>
void Grouper::numberWords(Self& self, const std::uint64_t* words, Buffer<std::uint32_t>& groups) {
  const std::size_t width = Width > 0 ? Width : self.width_;
  const std::size_t rows = groups.size();
  Buffer<std::uint64_t> hashes;
  hashes.generate(rows, [=](std::size_t row) {
    const std::uint64_t* const key = words + row * width;
    std::uint64_t hash = key[width - 1];
    for (std::size_t i = 0; i + 1 < width; ++i) hash = mixBits(std::rotr(hash, 23) ^ key[i]);
    return hash;
  });
  KeyIndex::View view = self.index_.view();
  const std::uint64_t* known = self.words_.data();
  std::uint32_t* const out = groups.data();
  const bool isLarge = self.size() > kCachedGroups;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t* const key = words + row * width;
    view.prefetch(hashes[std::min(row + KeyIndex::kAhead, rows - 1)]);
    if (isLarge) {
      view.find(hashes[std::min(row + KeyIndex::kAhead / 2, rows - 1)], [=](std::uint32_t id) {
        __builtin_prefetch(known + id * width);
        return true;
      });
    }
    out[row] = view.find(hashes[row], [=](std::uint32_t id) {
      std::uint64_t difference = 0;
      for (std::size_t i = 0; i < width; ++i) difference |= known[id * width + i] ^ key[i];
      return difference == 0;
    });
    if constexpr (!std::is_const_v<Self>) {
      if (out[row] != KeyIndex::kAbsent) continue;
      out[row] = self.index_.add(hashes[row]);
      self.words_.append({key, width});
      view = self.index_.view();
      known = self.words_.data();
    }
  }
}

template <typename Self>
Buffer<std::uint32_t> Grouper::number(Self& self, std::span<const ColumnPtr> keys) {
  const std::size_t rows = keys[0]->size;
  const std::size_t width = self.width_;
  Buffer<std::uint32_t> groups(rows);
  Buffer<std::uint64_t> words(self.isOneText() ? 0 : rows * width, 0);
  auto texts = self.texts_.begin();
  for (std::size_t column = 0; column < keys.size(); ++column) {
    const ColumnData& key = *keys[column];
    const auto store = [out = words.data(), width, column](std::size_t row, std::uint64_t word) {
      out[row * width + column] = word;
    };
    if (!isVarying(key.type)) {
      forEachWord(key, store);
      forEachRow(key.nulls, [&](std::size_t row) {
        words[row * width + keys.size() + column / 64] |= std::uint64_t{1} << (column % 64);
      });
      continue;
    }
    if constexpr (std::is_const_v<Self>) {
      texts++->find(*asTexts(keys[column]), groups.data());
    } else {
      texts++->assign(*asTexts(keys[column]), groups.data());
    }
    if (self.isOneText()) return groups;
    for (std::size_t row = 0; row < rows; ++row) store(row, groups[row]);
  }
  (width == 2   ? numberWords<2, Self>
   : width == 3 ? numberWords<3, Self>
                : numberWords<0, Self>)(self, words.data(), groups);
  return groups;
}

Buffer<std::uint32_t> Grouper::assign(std::span<const ColumnPtr> keys) {
  Buffer<std::uint32_t> groups = number(*this, keys);
  auto vectors = vectors_.begin();
  for (const ColumnPtr& key : keys) {
    if (key->type != kVector) continue;
    vectors->addFrom(*key, firstRowsOf(groups, vectors->size()));
    ++vectors;
  }
  return groups;
}

Buffer<std::uint32_t> Grouper::find(std::span<const ColumnPtr> keys) const {
  return number(*this, keys);
}

std::vector<ColumnPtr> Grouper::finishKeys() {
  if (isOneText()) return {texts_[0].finish()};
  std::vector<ColumnPtr> columns;
  auto texts = texts_.begin();
  auto vectors = vectors_.begin();
  for (const DataType type : types_) {
    const std::size_t column = columns.size();
    const auto wordOf = [&](std::size_t group) { return words_[group * width_ + column]; };
    if (isVarying(type)) {
      Buffer<std::uint32_t> numbers;
      numbers.generate(
          size(), [&](std::size_t group) { return static_cast<std::uint32_t>(wordOf(group)); });
      const ColumnPtr distinct = texts++->finish();
      columns.push_back(type == kVector ? vectors++->finish() : gather(distinct, numbers));
      continue;
    }
    ColumnData key{.type = type, .size = size()};
    if (type == kDouble) {
      key.doubles.generate(
          size(), [&](std::size_t group) { return fromOrderedWord(std::rotl(wordOf(group), 32)); });
    } else {
      key.integers.generate(
          size(), [&](std::size_t group) { return static_cast<std::int64_t>(wordOf(group)); });
    }
    for (std::size_t group = 0; group < size(); ++group) {
      if ((words_[group * width_ + types_.size() + column / 64] >> (column % 64) & 1) != 0)
        key.setNull(group);
    }
    columns.push_back(share(std::move(key)));
  }
  index_.clear();
  words_.clear();
  return columns;
}

Buffer<std::uint32_t> firstRowsOf(RowNumbers groups, std::size_t first) {
  Buffer<std::uint32_t> rows(groups.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < groups.size(); ++row) {
    rows[count] = row;
    count += groups[row] == first + count ? 1 : 0;
  }
  rows.truncate(count);
  return rows;
}

}  // namespace iskra::detail
