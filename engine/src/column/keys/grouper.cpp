#include "column/keys/grouper.hpp"

#include "column/keys/sort_keys.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::detail {
namespace {

/// It is numbered by its sort key, which equal values share whatever their layout.
bool isComposite(const DataType& type) {
  return domainOf(type) == Domain::kNested || domainOf(type) == Domain::kWideDecimal;
}

bool isVarying(const DataType& type) {
  return isComposite(type) || domainOf(type) == Domain::kText;
}

ColumnPtr asTexts(const ColumnPtr& column) {
  return isComposite(column->type) ? textColumn(sortKeys(std::array{column})) : column;
}

/// A column of fixed width as words, which may be put in `room`. Equal values give equal words.
const std::uint64_t* wordsOf(const ColumnData& column, Buffer<std::uint64_t>& room) {
  if (column.is<Buffer<std::int64_t>>())
    return reinterpret_cast<const std::uint64_t*>(column.integers().data());
  room.resize(column.size);
  if (domainOf(column.type) == Domain::kReal) {
    // Round numbers differ only in their high bits.
    const Widened<double> values(column);
    simd::fill(room.data(), column.size, [all = values.data()](std::size_t row) {
      return std::rotr(orderedWord(all[row]), 32);
    });
  } else {
    const Widened<std::int64_t> values(column);
    std::memcpy(room.data(), values.data(), values.span().size_bytes());
  }
  return room.data();
}

void mixInto(Buffer<std::uint64_t>& hashes, const std::uint64_t* words, std::size_t rows) {
  if (hashes.empty())
    return hashes.generate(rows, [words](std::size_t row) { return mixBits(words[row]); });
  std::uint64_t* const all = hashes.data();
  for (std::size_t row = 0; row < rows; ++row)
    all[row] = mixBits(std::rotl(all[row], 23) ^ words[row]);
}

/// Of a key whose word i is `wordAt(i)`. The last, which is mostly zero, costs no product.
std::uint64_t hashWords(std::size_t width, const auto& wordAt) {
  std::uint64_t hash = wordAt(width - 1);
  for (std::size_t i = 0; i + 1 < width; ++i) hash = mixBits(std::rotr(hash, 23) ^ wordAt(i));
  return hash;
}

}  // namespace

Buffer<std::uint64_t> hashKeys(std::span<const ColumnPtr> keys) {
  Buffer<std::uint64_t> hashes;
  for (const ColumnPtr& key : keys) {
    Buffer<std::uint64_t> words(isVarying(key->type) ? key->size : 0);
    if (isVarying(key->type)) TextIndex::hash(*asTexts(key), words.data());
    mixInto(hashes, isVarying(key->type) ? words.data() : wordsOf(*key, words), key->size);
  }
  return hashes;
}

Grouper::Grouper(std::vector<DataType> types)
    : types_(std::move(types)),
      width_(types_.size() + (types_.size() + 63) / 64),
      texts_(static_cast<std::size_t>(std::ranges::count_if(types_, isVarying))) {
  for (const DataType& type : types_) {
    if (isComposite(type)) values_.emplace_back(type);
  }
}

std::size_t Grouper::bytes() const {
  std::size_t bytes =
      words_.size() * sizeof words_[0] + words_.size() / width_ * 3 * sizeof words_[0];
  for (const TextIndex& texts : texts_) bytes += texts.bytes();
  return bytes;
}

void Grouper::addKeys(const KeyWords& keys, RowNumbers rows) {
  const std::size_t width = width_;
  words_.resize(words_.size() + rows.size() * width);
  std::uint64_t* const first = words_.end() - rows.size() * width;
  for (std::size_t i = 0; i < width; ++i) {
    const std::uint64_t* const column = keys.columns[i];
    for (std::size_t key = 0; key < rows.size(); ++key) first[key * width + i] = column[rows[key]];
  }
}

template <typename Self>
void Grouper::numberByPlace(Self& self, const KeyWords& keys, std::uint32_t* groups) {
  self.direct_.locate(keys, groups);
  auto* const table = self.direct_.table();
  const std::size_t rows = keys.rows;
  if constexpr (std::is_const_v<Self>) {
    for (std::size_t row = 0; row < rows; ++row) groups[row] = table[groups[row]];
  } else {
    Buffer<std::uint32_t> newRows(rows);
    std::uint32_t* const firsts = newRows.data();
    const auto known = static_cast<std::uint32_t>(self.size());
    std::uint32_t next = known;
    // Without a branch: kAbsent is above every number.
    for (std::uint32_t row = 0; row < rows; ++row) {
      __builtin_prefetch(table + groups[std::min(row + KeyIndex::kAhead, rows - 1)]);
      std::uint32_t& place = table[groups[row]];
      const std::uint32_t found = place;
      groups[row] = place = std::min(found, next);
      firsts[next - known] = row;
      next += found == KeyIndex::kAbsent ? 1 : 0;
    }
    self.addKeys(keys, {firsts, next - known});
  }
}

// With a `Width` of 0, it is the grouper's.
template <std::size_t Width, typename Self>
void Grouper::numberByHash(Self& self, const KeyWords& keys, std::uint32_t* groups) {
  const std::size_t width = Width > 0 ? Width : self.width_;
  const std::size_t rows = keys.rows;
  const std::uint64_t* const* __restrict const columns = keys.columns.data();
  Buffer<std::uint64_t> hashes;
  hashes.generate(rows, [=](std::size_t row) {
    return hashWords(width, [=](std::size_t i) { return columns[i][row]; });
  });
  KeyIndex::View view = self.index_.view();
  const std::uint64_t* known = self.words_.data();
  const bool isLarge = self.size() > kCachedGroups;
  for (std::size_t row = 0; row < rows; ++row) {
    if (isLarge) {
      view.prefetch(hashes[std::min(row + KeyIndex::kAhead, rows - 1)]);
      const std::uint32_t likely =
          view.first(hashes[std::min(row + KeyIndex::kAhead / 2, rows - 1)]);
      __builtin_prefetch(known + (likely != KeyIndex::kAbsent ? likely : 0) * width);
    }
    const auto differenceTo = [=](std::size_t id) {
      std::uint64_t difference = 0;
      for (std::size_t i = 0; i < width; ++i) difference |= known[id * width + i] ^ columns[i][row];
      return difference;
    };
    if constexpr (std::is_const_v<Self>) {
      groups[row] =
          known != nullptr ? view.findUnlikely(hashes[row], differenceTo) : KeyIndex::kAbsent;
    } else {
      groups[row] = view.find(hashes[row], [=](std::uint32_t id) { return differenceTo(id) == 0; });
      if (groups[row] != KeyIndex::kAbsent) continue;
      groups[row] = self.index_.add(hashes[row]);
      self.words_.generate(width, [=](std::size_t i) { return columns[i][row]; });
      view = self.index_.view();
      known = self.words_.data();
    }
  }
}

void Grouper::makeRoom(const KeyWords& keys) {
  direct_.cover(keys, words_);
  // The hashes fall behind while the box is in use.
  for (std::size_t group = index_.size(); !direct_.isActive() && group < size(); ++group)
    index_.add(hashWords(width_, [&](std::size_t i) { return words_[group * width_ + i]; }));
}

template <typename Self>
Buffer<std::uint32_t> Grouper::number(Self& self, std::span<const ColumnPtr> keys) {
  const std::size_t width = self.width_;
  Buffer<std::uint32_t> groups(keys[0]->size);
  KeyWords words{std::vector<const std::uint64_t*>(width), groups.size()};
  std::vector<Buffer<std::uint64_t>> rooms(width);
  for (std::size_t i = keys.size(); i < width && !self.isOneText(); ++i) {
    rooms[i].assign(words.rows, 0);
    words.columns[i] = rooms[i].data();
  }
  auto texts = self.texts_.begin();
  for (std::size_t column = 0; column < keys.size(); ++column) {
    const ColumnData& key = *keys[column];
    if (!isVarying(key.type)) {
      words.columns[column] = wordsOf(key, rooms[column]);
      forEachNull(key, [&](std::size_t row) {
        rooms[keys.size() + column / 64][row] |= std::uint64_t{1} << (column % 64);
      });
      continue;
    }
    if constexpr (std::is_const_v<Self>) {
      texts++->find(*asTexts(keys[column]), groups.data());
    } else {
      texts++->assign(*asTexts(keys[column]), groups.data());
    }
    if (self.isOneText()) return groups;
    rooms[column].generate(words.rows, [all = groups.data()](std::size_t row) { return all[row]; });
    words.columns[column] = rooms[column].data();
  }
  if constexpr (!std::is_const_v<Self>) self.makeRoom(words);
  (self.direct_.isActive() ? numberByPlace<Self>
   : width == 2            ? numberByHash<2, Self>
   : width == 3            ? numberByHash<3, Self>
                           : numberByHash<0, Self>)(self, words, groups.data());
  return groups;
}

Buffer<std::uint32_t> Grouper::assign(std::span<const ColumnPtr> keys) {
  Buffer<std::uint32_t> groups = number(*this, keys);
  auto values = values_.begin();
  for (const ColumnPtr& key : keys) {
    if (!isComposite(key->type)) continue;
    values->addFrom(*key, firstRowsOf(groups, values->size()));
    ++values;
  }
  return groups;
}

Buffer<std::uint32_t> Grouper::find(std::span<const ColumnPtr> keys) const {
  return number(*this, keys);
}

std::vector<ColumnPtr> Grouper::finishKeys() {
  if (isOneText()) return {texts_[0].finish(types_[0])};
  std::vector<ColumnPtr> columns;
  auto texts = texts_.begin();
  auto values = values_.begin();
  for (const DataType& type : types_) {
    const std::size_t column = columns.size();
    const auto wordOf = [&](std::size_t group) { return words_[group * width_ + column]; };
    if (isVarying(type)) {
      Buffer<std::uint32_t> numbers;
      numbers.generate(
          size(), [&](std::size_t group) { return static_cast<std::uint32_t>(wordOf(group)); });
      const ColumnPtr distinct =
          texts++->finish(isComposite(type) ? DataType(DataType::kBinary) : type);
      columns.push_back(isComposite(type) ? values++->finish() : gather(distinct, numbers));
      continue;
    }
    const Mask validity = maskOf(size(), [&](std::size_t group) {
      return ~words_[group * width_ + types_.size() + column / 64] >> (column % 64) & 1;
    });
    const auto add = [&]<typename T>(T, auto fromWord) {
      Buffer<T> keys;
      keys.generate(size(), [&](std::size_t group) { return fromWord(wordOf(group)); });
      columns.push_back(makeColumn(type, std::move(keys), validity));
    };
    domainOf(type) == Domain::kReal
        ? add(double(), [](std::uint64_t word) { return fromOrderedWord(std::rotl(word, 32)); })
        : add(std::int64_t(), [](std::uint64_t word) { return static_cast<std::int64_t>(word); });
  }
  index_.clear();
  direct_ = {};
  words_.clear();
  return columns;
}

Buffer<std::uint32_t> firstRowsOf(RowNumbers groups, std::size_t first) {
  Buffer<std::uint32_t> rows(groups.size());
  std::uint32_t* const out = rows.data();
  std::size_t next = first;
  for (std::uint32_t row = 0; row < groups.size(); ++row) {
    out[next - first] = row;
    next = std::max(next, std::size_t{groups[row]} + 1);
  }
  rows.truncate(next - first);
  return rows;
}

}  // namespace iskra::detail
