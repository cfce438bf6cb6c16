#pragma once

#include "tree/grower.hpp"

/// The tree learner's loops over rows.
namespace iskra::ml {

/// For each of `rows` and each feature, adds 1 and `targets[row]` to the two words of the row's
/// bin.
void addCountsAndTargets(const BinnedRows& data, std::span<const RowIndex> rows,
                         const std::int64_t* targets, std::int64_t* histogram);

/// For each of `rows` and each feature, adds `values[row]`, or 1 if that is null, to one of the
/// `width` words of the row's bin: number `word`, plus `shifts[row]` unless that is null.
void addToWord(const BinnedRows& data, std::span<const RowIndex> rows, const std::int64_t* values,
               std::size_t width, std::size_t word, const std::uint16_t* shifts,
               std::int64_t* histogram);

/// The most rows that `PackedHistogram` takes between two drains.
inline constexpr std::size_t kPackedRows = 4096;

/// Sums one word a row, which holds several small numbers side by side. That halves the cache and
/// the additions that a histogram takes, which is where boosting spends its time.
class PackedHistogram {
 public:
  explicit PackedHistogram(const BinnedRows& data);

  void add(std::span<const RowIndex> rows, const std::int64_t* values);

  /// Calls `use(first bin, sums)` for each feature, and starts again from zero.
  template <typename Use>
  void drain(const Use& use) {
    for (std::size_t feature = 0; feature < data_.features.size(); ++feature) {
      const std::span sums(&sums_[spaced_ ? feature * kSpacing : data_.offsets[feature]],
                           data_.features[feature].size());
      use(data_.offsets[feature], sums);
      std::ranges::fill(sums, 0);
    }
  }

  /// With byte bins each feature starts at a fixed distance, which the loop need not load. It is an
  /// odd number of cache lines, so that features spread over the cache sets.
  static constexpr std::size_t kSpacing = 264;

 private:
  const BinnedRows& data_;
  bool spaced_;
  Buffer<std::int64_t> sums_;
};

/// Adds the low, middle and signed high field of each word to three runs of `sums.size()` words.
void unpackSums(std::span<const std::int64_t> sums, int lowBits, int middleBits,
                std::int64_t* fields);

/// Moves the rows that go left to the front, keeping the order on each side, and returns how many
/// they are. `spare` has room for all of `rows`.
std::size_t partitionRows(const BinnedRows& data, const Split& split, std::span<RowIndex> rows,
                          RowIndex* spare);

/// Each value's `orderedWord`.
void toOrderedWords(std::span<const double> values, bool nanIsLeast, std::uint64_t* words);

}  // namespace iskra::ml
