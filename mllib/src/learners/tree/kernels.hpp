#pragma once

#include "learners/tree/grower.hpp"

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

/// The most rows whose packed words are summed before they are unpacked.
inline constexpr std::size_t kPackedRows = 4096;

/// The bits of the first two of three numbers that share a word. The third, signed, has the rest.
struct PackedFields {
  int lowBits;
  int middleBits;

  std::array<std::int64_t, 3> unpack(std::int64_t word) const {
    return {word & ((std::int64_t{1} << lowBits) - 1),
            word >> lowBits & ((std::int64_t{1} << middleBits) - 1),
            word >> (lowBits + middleBits)};
  }
};

/// Sums one word a row, which holds three small numbers side by side. That cuts the cache and the
/// additions that a histogram takes, which is where boosting spends its time.
class PackedHistogram {
 public:
  PackedHistogram(const BinnedRows& data, PackedFields fields) : data_(data), fields_(fields) {}

  /// Each feature has three runs of words in `histogram`, one for each field.
  void add(std::span<const RowIndex> rows, const std::int64_t* values, std::int64_t* histogram);

 private:
  void addTile(const BinMatrix<std::uint8_t>& matrix, std::span<const RowIndex> rows,
               const std::int64_t* values, std::size_t first, std::int64_t* histogram);
  void drain(std::int64_t* sums, std::size_t feature, std::int64_t* histogram) const;

  const BinnedRows& data_;
  PackedFields fields_;
  Buffer<std::int64_t> sums_;
};

/// Moves the rows that go left to the front, keeping the order on each side, and returns how many
/// they are. `spare` has room for all of `rows`.
std::size_t partitionRows(const BinnedRows& data, const Split& split, std::span<RowIndex> rows,
                          RowIndex* spare);

/// Each value's `orderedWord`.
void toOrderedWords(std::span<const double> values, bool nanIsLeast, std::uint64_t* words);

}  // namespace iskra::ml
