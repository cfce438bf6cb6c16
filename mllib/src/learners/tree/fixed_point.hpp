#pragma once

#include "learners/tree/grower.hpp"

namespace iskra::ml {

/// Turns numbers into integers whose sum over all rows cannot overflow, so that it is the same in
/// any order.
class FixedPoint {
 public:
  FixedPoint(double largest, std::int64_t rows);

  std::int64_t operator()(double value) const { return static_cast<std::int64_t>(value * scale_); }
  double unit() const { return 1 / scale_; }

 private:
  double scale_;
};

struct Range {
  double least;
  double greatest;

  double largest() const { return std::max(-least, greatest); }
  static auto fields(auto& self) { return std::tie(self.least, self.greatest); }
};

/// Collective, over all ranks' values. Throws `Error` if they are too large to square.
Range rangeOf(const BinnedRows& data, const Buffer<double>& values);

/// This rank's part of the rows that one tree is fitted to, and their number over all ranks.
struct Sample {
  /// Collective.
  Sample(const BinnedRows& data, Buffer<RowIndex> chosen);

  Buffer<RowIndex> rows;
  std::int64_t total;
};

/// Collective: `width` words for each node. `addLeaf` sets a leaf's from this rank's rows in it,
/// and every other node gets the sum of its children's.
std::vector<std::int64_t> sumOverNodes(
    const BinnedRows& data, const GrownTree& tree, std::size_t width,
    FunctionRef<void(std::span<const RowIndex>, std::int64_t* words)> addLeaf);

/// Fetches the value of a row some way after row `i`, which is far from it in memory.
template <typename T>
void prefetchAhead(const T* values, std::span<const RowIndex> rows, std::size_t i) {
  constexpr std::size_t kAhead = 32;
  __builtin_prefetch(values + rows[std::min(i + kAhead, rows.size() - 1)]);
}

}  // namespace iskra::ml
