#include "exec/join/join_index.hpp"

#include <numeric>

#include "column/keys/grouper.hpp"
#include "column/keys/sort_keys.hpp"
#include "exec/join/key_bitmap.hpp"
#include "iskra/detail/store/store.hpp"

namespace iskra::exec {
namespace {
using namespace detail;
using std::uint32_t;
using std::uint64_t;

/// Gives each distinct key a number, and lists the rows of each. A key with a text is numbered by a
/// `Grouper` if it can keep them all, and any other by a word. Words that lie close together go by
/// their rank in a bitmap, which stays in cache where a hash table would not.
class KeyedIndex final : public JoinIndex {
 public:
  KeyedIndex(const JoinRule& rule, std::size_t side, const JoinSizes& sizes)
      : rule_(rule), side_(side), expectedProbes_(sizes.probes) {
    const std::vector<DataType> types = rule.keyTypes();
    const bool isNullSafe = rule.strict[0].size() < types.size();
    if ((rule.hasTextKey() || isNullSafe) && sizes.bytes <= Store::kSmallestLimit)
      grouper_.emplace(types);
    comparesKeys_ = grouper_ || (KeyWords::areExact(types) && !isNullSafe);
  }

  bool comparesKeys() const override { return comparesKeys_; }

  void add(const RecordBatch& batch) override {
    std::vector<ColumnPtr> keys = rule_.keysOf(batch, side_);
    const Mask usable = rule_.usableRows(batch, side_);
    const Buffer<uint32_t> rows = usable.empty() ? rowRange(0, batch.rows) : rowsOf(usable);
    rows_.generate(rows.size(), [&, first = static_cast<uint32_t>(size_)](std::size_t i) {
      return first + rows[i];
    });
    size_ += batch.rows;
    if (rows.empty()) return;
    if (!usable.empty()) keys = RecordBatch{batch.rows, keys}.gather(rows).columns;
    grouper_ ? numbers_.append(grouper_->assign(keys)) : words_.append(KeyWords(keys).span());
  }

  void seal() override {
    const Buffer<uint32_t> rows = std::exchange(rows_, {});
    Buffer<uint32_t> numbers = std::exchange(numbers_, {});
    const std::size_t distinct =
        grouper_ ? grouper_->size() : numberWords(std::exchange(words_, {}), numbers);
    order_.resize(rows.size());
    if (distinct == rows.size()) {
      for (std::size_t i = 0; i < rows.size(); ++i) order_[numbers[i]] = rows[i];
      return;
    }
    starts_.assign(distinct + 2, 0);
    for (const uint32_t number : numbers) ++starts_[number + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t i = 0; i < rows.size(); ++i) order_[starts_[numbers[i] + 1]++] = rows[i];
  }

  Candidates find(const RecordBatch& batch) const override {
    const std::vector<ColumnPtr> keys = rule_.keysOf(batch, 1 - side_);
    const Mask usable = rule_.usableRows(batch, 1 - side_);
    Candidates found = grouper_  ? findByGrouper(keys)
                       : bitmap_ ? findByRank(KeyWords(keys).span(), usable)
                                 : findByHash(KeyWords(keys).span(), usable);
    if (starts_.empty()) return found;
    found.end.resize(found.first.size());
    for (std::size_t i = 0; i < found.first.size(); ++i) {
      found.end[i] = starts_[found.first[i] + 1];
      found.first[i] = starts_[found.first[i]];
    }
    return found;
  }

 private:
  Candidates findByGrouper(const std::vector<ColumnPtr>& keys) const {
    Buffer<uint32_t> numbers = grouper_->find(keys);
    Buffer<uint32_t> rows =
        rowsOf(rowsWhere(numbers.size(), [all = numbers.data()](std::size_t row) {
          return all[row] != KeyIndex::kAbsent;
        }));
    for (std::size_t i = 0; rows.size() < numbers.size() && i < rows.size(); ++i)
      numbers[i] = numbers[rows[i]];
    numbers.truncate(rows.size());
    return {std::move(rows), std::move(numbers), {}};
  }

  std::size_t numberWords(const Buffer<uint64_t>& words, Buffer<uint32_t>& numbers) {
    constexpr double kMostBits = 1 << 27;
    const double worthwhile =
        128.0 * static_cast<double>(words.size()) + 2 * expectedProbes_ + 1024;
    bitmap_ = KeyBitmap::of(words, static_cast<uint64_t>(std::min(kMostBits, worthwhile)));
    numbers.resize(words.size());
    return bitmap_ ? numberByRank(words, numbers) : numberByHash(words, numbers);
  }

  /// No two words have the same hash, so the table needs no keys.
  static uint64_t hashOf(uint64_t word) {
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15U;
    return word ^ word >> 32;
  }

  auto rankOf() const {
    return [slotOf = bitmap_->slotOf(), bits = bitmap_->bits().data(),
            ranks = ranks_.data()](uint64_t word) {
      const uint64_t slot = slotOf(word);
      return ranks[slot / 64] + static_cast<uint32_t>(std::popcount(
                                    bits[slot / 64] & ((uint64_t{1} << (slot % 64)) - 1)));
    };
  }

  std::size_t numberByRank(const Buffer<uint64_t>& words, Buffer<uint32_t>& numbers) {
    ranks_.resize(bitmap_->bits().size());
    const uint32_t distinct = simd::fold(
        ranks_.size(), uint32_t{0},
        [bits = bitmap_->bits().data(), ranks = ranks_.data()](uint32_t before, std::size_t i) {
          ranks[i] = before;
          return before + static_cast<uint32_t>(std::popcount(bits[i]));
        });
    simd::fill(numbers.data(), words.size(),
               [rankOf = rankOf(), all = words.data()](std::size_t i) { return rankOf(all[i]); });
    return distinct;
  }

  Candidates findByRank(std::span<const uint64_t> words, const Mask& usable) const {
    const Mask present = bitmap_->find(words);
    Candidates found{rowsOf(usable.empty() ? present : present & usable), {}, {}};
    found.first.resize(found.rows.size());
    simd::fill(found.first.data(), found.rows.size(),
               [rankOf = rankOf(), all = words.data(), rows = found.rows.data()](std::size_t i) {
                 return rankOf(all[rows[i]]);
               });
    return found;
  }

  std::size_t numberByHash(const Buffer<uint64_t>& words, Buffer<uint32_t>& numbers) {
    table_.clear(words.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      table_.view().prefetch(hashOf(words[std::min(i + KeyIndex::kAhead, words.size() - 1)]));
      const uint64_t hash = hashOf(words[i]);
      numbers[i] =
          table_.view().find(hash, [&](uint32_t number) { return table_.hash(number) == hash; });
      if (numbers[i] == KeyIndex::kAbsent) numbers[i] = table_.add(hash);
    }
    return table_.size();
  }

  Candidates findByHash(std::span<const uint64_t> words, const Mask& usable) const {
    const std::size_t rows = words.size();
    Buffer<uint64_t> hashes(rows);
    simd::fill(hashes.data(), rows,
               [all = words.data()](std::size_t row) { return hashOf(all[row]); });
    Candidates found{Buffer<uint32_t>(rows), Buffer<uint32_t>(rows), {}};
    const KeyIndex::View view = table_.view();
    std::size_t count = 0;
    forEachPresent(usable, rows, [&](std::size_t row) {
      view.prefetch(hashes[std::min(row + KeyIndex::kAhead, rows - 1)]);
      const uint32_t number = view.findUnlikely(
          hashes[row], [&](std::size_t other) { return table_.hash(other) ^ hashes[row]; });
      found.rows[count] = static_cast<uint32_t>(row);
      found.first[count] = number;
      count += number != KeyIndex::kAbsent ? 1 : 0;
    });
    found.rows.truncate(count);
    found.first.truncate(count);
    return found;
  }

  const JoinRule& rule_;
  std::size_t side_;
  double expectedProbes_;
  std::size_t size_ = 0;
  /// Until it is sealed: the rows that can match, and their keys as words or numbers.
  Buffer<uint32_t> rows_;
  Buffer<uint64_t> words_;
  Buffer<uint32_t> numbers_;
  bool comparesKeys_;
  std::optional<Grouper> grouper_;
  std::optional<KeyBitmap> bitmap_;
  /// The keys before each word of the bitmap.
  Buffer<uint32_t> ranks_;
  KeyIndex table_;
  /// Where each key's rows start in `order_`. Empty if each has one.
  Buffer<uint32_t> starts_;
};

/// For rows that are intervals, with either end or both. They are sorted by their lower ends, so
/// those that start early enough come first; of these, the ones before the first that ends late
/// enough are skipped. Without any end, every row is a candidate.
class RangeIndex final : public JoinIndex {
 public:
  RangeIndex(const JoinRule& rule, std::size_t side) : side_(side) {
    for (const JoinRule::Inequality& inequality : rule.inequalities) {
      End& end = inequality.lower == side ? low_ : high_;
      if (end.inequality == nullptr) end.inequality = &inequality;
    }
  }

  void add(const RecordBatch& batch) override {
    Mask usable = allRows(batch.rows);
    for (End* end : {&low_, &high_}) end->words.append(wordsOf(*end, batch, side_, usable));
    if (hasEnds())
      forEachRow(usable,
                 [&](std::size_t row) { order_.emplace(static_cast<uint32_t>(size_ + row)); });
    size_ += batch.rows;
  }

  void seal() override {
    if (!hasEnds()) return;
    size_ = order_.size();
    std::ranges::stable_sort(
        order_, {}, [&keys = (low_.inequality != nullptr ? low_ : high_).words](uint32_t row) {
          return keys[row];
        });
    for (End* end : {&low_, &high_}) {
      Buffer<uint64_t> sorted;
      uint64_t greatest = 0;
      sorted.generate(end->inequality != nullptr ? size_ : 0, [&](std::size_t i) {
        return greatest = std::max(greatest, end->words[order_[i]]);
      });
      end->words = std::move(sorted);
    }
  }

  Candidates find(const RecordBatch& batch) const override {
    Mask usable = allRows(batch.rows);
    const Buffer<uint64_t> upTo = wordsOf(low_, batch, 1 - side_, usable);
    const Buffer<uint64_t> from = wordsOf(high_, batch, 1 - side_, usable);
    Candidates found;
    forEachRow(usable, [&](std::size_t row) {
      const auto first =
          from.empty() ? 0 : std::ranges::lower_bound(high_.words, from[row]) - high_.words.begin();
      const auto end = upTo.empty()
                           ? static_cast<std::ptrdiff_t>(size_)
                           : std::ranges::upper_bound(low_.words, upTo[row]) - low_.words.begin();
      if (first >= end) return;
      found.rows.emplace(static_cast<uint32_t>(row));
      found.first.emplace(static_cast<uint32_t>(first));
      found.end.emplace(static_cast<uint32_t>(end));
    });
    return found;
  }

 private:
  struct End {
    const JoinRule::Inequality* inequality = nullptr;
    /// Once it is sealed: the greatest so far, in the index's order.
    Buffer<uint64_t> words;
  };

  bool hasEnds() const { return low_.inequality != nullptr || high_.inequality != nullptr; }

  /// The operand of one side as ordered words. Rows where it is null are taken out of `usable`. A
  /// row where it fails is bounded by nothing, so that the join's own conditions decide about it.
  static Buffer<uint64_t> wordsOf(const End& end, const RecordBatch& batch, std::size_t side,
                                  Mask& usable) {
    Buffer<uint64_t> words;
    if (end.inequality != nullptr) appendWords(*end.inequality, batch, side, words, usable);
    return words;
  }

  static void appendWords(const JoinRule::Inequality& inequality, const RecordBatch& batch,
                          std::size_t side, Buffer<uint64_t>& words, Mask& usable) {
    try {
      const ColumnPtr values = inequality.operands.at(side).evaluate(batch).columns[0];
      forEachNull(*values, [&](std::size_t row) {
        setNull(usable, 64 * usable.size(), words.size() + row);
      });
      words.append(orderedWords(*values));
    } catch (const Error&) {
      if (batch.rows == 1) return void(words.emplace(inequality.lower == side ? 0 : UINT64_MAX));
      appendWords(inequality, batch.slice(0, batch.rows / 2), side, words, usable);
      appendWords(inequality, batch.slice(batch.rows / 2, batch.rows - batch.rows / 2), side, words,
                  usable);
    }
  }

  std::size_t side_;
  std::size_t size_ = 0;
  End low_;
  End high_;
};

}  // namespace

std::unique_ptr<JoinIndex> JoinIndex::make(const JoinRule& rule, std::size_t side,
                                           const JoinSizes& sizes) {
  if (rule.keys[0].empty()) return std::make_unique<RangeIndex>(rule, side);
  return std::make_unique<KeyedIndex>(rule, side, sizes);
}

}  // namespace iskra::exec
