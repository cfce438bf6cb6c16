#include "learners/tree/sparse_bins.hpp"

namespace iskra::ml {
namespace {

// With a `Width` of 0, it is the size of `total`.
template <std::size_t Width>
void addStored(const SparseBins& bins, std::span<const RowIndex> rows,
               FunctionRef<void(RowIndex, std::int64_t*)> addRow, std::span<std::int64_t> total,
               std::int64_t* histogram) {
  constexpr std::size_t kAhead = 4;
  const std::size_t width = Width > 0 ? Width : total.size();
  Buffer<std::int64_t> cell(width);
  std::int64_t* __restrict const words = cell.data();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const std::uint32_t bin : bins.stored(rows[std::min(i + kAhead, rows.size() - 1)]))
      __builtin_prefetch(histogram + bin * width);
    std::fill_n(words, width, 0);
    addRow(rows[i], words);
    for (std::size_t word = 0; word < width; ++word) total[word] += words[word];
    for (const std::uint32_t bin : bins.stored(rows[i])) {
      for (std::size_t word = 0; word < width; ++word) histogram[bin * width + word] += words[word];
    }
  }
}

}  // namespace

SparseBins::SparseBins(const std::vector<FeatureBins>& features, std::vector<std::uint32_t> offsets)
    : offsets_(std::move(offsets)), rowStarts_(1, 0) {
  for (const FeatureBins& feature : features)
    zeros_.push_back(offsets_[zeros_.size()] + feature.binOf(0));
}

void SparseBins::accumulate(std::span<const RowIndex> rows, std::size_t width,
                            FunctionRef<void(RowIndex, std::int64_t*)> addRow,
                            std::int64_t* histogram) const {
  std::vector<std::int64_t> total(width);
  (width == 2   ? addStored<2>
   : width == 3 ? addStored<3>
                : addStored<0>)(*this, rows, addRow, total, histogram);
  // The rows that a feature's other bins lack are in the bin of zero.
  for (std::size_t feature = 0; feature < zeros_.size(); ++feature) {
    for (std::size_t word = 0; word < width; ++word) {
      std::int64_t rest = total[word];
      for (std::size_t bin = offsets_[feature]; bin < offsets_[feature + 1]; ++bin)
        rest -= histogram[bin * width + word];
      histogram[zeros_[feature] * width + word] = rest;
    }
  }
}

}  // namespace iskra::ml
