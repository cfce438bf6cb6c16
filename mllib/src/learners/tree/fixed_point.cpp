#include "learners/tree/fixed_point.hpp"

#include "iskra/detail/base/simd.hpp"

namespace iskra::ml {

FixedPoint::FixedPoint(double largest, std::int64_t rows) {
  const int bits = 62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows)));
  scale_ = std::ldexp(1.0, largest > 0 ? std::min(bits - 1 - std::ilogb(largest), 1000) : 0);
}

Range rangeOf(const BinnedRows& data, const Buffer<double>& values) {
  constexpr double kLargest = 1e100;
  const auto [least, greatest] =
      values.empty() ? std::pair(HUGE_VAL, -HUGE_VAL) : simd::minAndMax(values);
  const Range range = data.context.job().mergeOverRanks(
      {"the range of targets"}, Range{least, std::isnan(greatest) ? HUGE_VAL : greatest},
      [](Range& all, Range more) {
        all = {std::min(all.least, more.least), std::max(all.greatest, more.greatest)};
      });
  if (range.largest() > kLargest) {
    fail(
        "a label, weight or residual has size {}, but a tree takes at most {}; scale it down, or "
        "lower stepSize",
        range.largest(), kLargest);
  }
  return range;
}

Sample::Sample(const BinnedRows& data, Buffer<RowIndex> chosen)
    : rows(std::move(chosen)), total(std::ssize(rows)) {
  data.context.job().comm().sumInPlace({"the rows of a tree"}, {&total, 1});
}

std::vector<std::int64_t> sumOverNodes(
    const BinnedRows& data, const GrownTree& tree, std::size_t width,
    FunctionRef<void(std::span<const RowIndex>, std::int64_t*)> addLeaf) {
  std::vector<std::int64_t> sums(tree.nodes.size() * width);
  for (std::size_t node = 0; node < tree.nodes.size(); ++node) {
    if (tree.nodes[node].isLeaf()) addLeaf(tree.rows.ofNode[node], &sums[node * width]);
  }
  data.context.job().comm().sumInPlace({"tree leaves"}, sums);
  for (std::size_t node = tree.nodes.size(); node-- > 0;) {
    if (tree.nodes[node].isLeaf()) continue;
    const std::int64_t* const left = &sums[static_cast<std::size_t>(tree.nodes[node].left) * width];
    std::transform(left, left + width, left + width, &sums[node * width], std::plus());
  }
  return sums;
}

}  // namespace iskra::ml
