#include "learners/tree/scorer.hpp"

#include "iskra/detail/base/key.hpp"
#include "learners/tree/kernels.hpp"

namespace iskra::ml {
namespace {

/// Rows are scored a tile at a time, whose words stay in the nearest cache while all trees pass.
constexpr std::size_t kTileRows = 104;
/// So many rows go down a tree side by side, since each step has to wait for the last.
constexpr std::size_t kAbreast = 8;
static_assert(kTileRows % kAbreast == 0);

constexpr std::uint64_t kNever = ~std::uint64_t{0};

}  // namespace

TreeScorer::TreeScorer(const std::vector<Tree>& trees, const std::vector<double>& weights,
                       std::size_t outputs)
    : goesRight_{0} {
  for (const Tree& tree : trees) {
    const double weight = weights.at(walks_.size());
    const bool hasShares = !tree.nodes()[0].classShares.empty();
    Walk& walk = walks_.emplace_back(Walk{static_cast<std::uint32_t>(steps_.size()), tree.depth(),
                                          false, values_.size(), hasShares ? outputs : 1,
                                          hasShares ? 0 : walks_.size() % outputs});
    for (const TreeNode& node : tree.nodes()) {
      if (node.classShares.size() != (hasShares ? outputs : 0))
        fail("a tree's node has {} classes, not {}", node.classShares.size(), outputs);
      steps_.push_back(compile(node, walk.root, tables_.emplace_back()));
      bounds_.push_back(
          node.isLeaf() || !node.leftCategories.empty() ? kNever : orderedWord(node.threshold));
      walk.categorical = walk.categorical || !node.leftCategories.empty();
      if (!hasShares) values_.push_back(weight * node.prediction);
      for (const double share : node.classShares) values_.push_back(weight * share);
    }
  }
}

// A category's word is 0 for NaN and otherwise one more than the category.
TreeScorer::Step TreeScorer::compile(const TreeNode& node, std::uint32_t root, Table& table) {
  if (node.isLeaf()) return {0, static_cast<std::uint32_t>(steps_.size())};
  const Reading reading = !node.leftCategories.empty() ? Reading::kCategory
                          : node.missingLeft           ? Reading::kMissingLeft
                                                       : Reading::kMissingRight;
  const auto column = columns_.try_emplace({node.feature, reading}, columns_.size()).first->second;
  if (reading == Reading::kCategory) {
    table = {static_cast<std::uint32_t>(goesRight_.size()),
             static_cast<std::uint32_t>(node.leftCategories.back() + 2)};
    goesRight_.resize(goesRight_.size() + table.last + 1, 1);
    goesRight_[table.start] = node.missingLeft ? 0 : 1;
    for (const int category : node.leftCategories)
      goesRight_[table.start + static_cast<std::size_t>(category) + 1] = 0;
  }
  return {column * std::uint32_t{kTileRows}, root + static_cast<std::uint32_t>(node.left)};
}

void TreeScorer::fillTile(const VectorRows& vectors, std::size_t first, std::size_t rows,
                          std::uint64_t* tile) const {
  const auto convert = [](Reading reading, const double* values, std::size_t count,
                          std::uint64_t* words) {
    if (reading == Reading::kCategory) {
      std::transform(values, values + count, words, [](double x) {
        return std::isnan(x) ? 0
               : x >= 0 && x < kMaxBins && x == static_cast<int>(x)
                   ? static_cast<std::uint64_t>(x) + 1
                   : kNever;
      });
    } else {
      toOrderedWords({values, count}, reading == Reading::kMissingLeft, words);
    }
  };
  const std::array<double, kTileRows> zeros{};
  for (const auto& [source, column] : columns_) {
    const double* const values =
        vectors.isSparse() ? zeros.data() : vectors.slots[source.first]->doubles().data() + first;
    convert(source.second, values, rows, tile + column * kTileRows);
  }
  for (std::size_t row = 0; vectors.isSparse() && row < rows; ++row) {
    vectors.forEachActive(first + row, [&](std::size_t slot, double value) {
      for (auto entry = columns_.lower_bound({slot, Reading{}});
           entry != columns_.end() && entry->first.first == slot; ++entry) {
        convert(entry->first.second, &value, 1, tile + entry->second * kTileRows + row);
      }
    });
  }
}

// Not inlined, so that it has all registers to itself.
template <bool Categorical>
[[gnu::noinline]] void TreeScorer::descend(const Walk& walk, const std::uint64_t* tile,
                                           std::size_t rows, std::uint32_t* leaves) const {
  const Step* const steps = steps_.data();
  const std::uint64_t* const bounds = bounds_.data();
  const std::size_t root = walk.root;
  const int depth = walk.depth;
  for (std::size_t first = 0; first < rows; first += kAbreast) {
    const std::uint64_t* const words = tile + first;
    const auto next = [&](std::size_t node, std::size_t i) -> std::size_t {
      const Step& step = steps[node];
      const std::uint64_t word = words[step.offset + i];
      const Table table = Categorical ? tables_[node] : Table();
      return step.left + (word > bounds[node] ? 1 : 0) +
             (Categorical ? goesRight_[table.start + std::min<std::uint64_t>(word, table.last)]
                          : 0);
    };
    // The root is taken apart, since all rows share its loads.
    std::array<std::size_t, kAbreast> at{};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kAbreast; ++i) at[i] = next(root, i);
    for (int level = 1; level < depth; ++level) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kAbreast; ++i) at[i] = next(at[i], i);
    }
    for (std::size_t i = 0; i < kAbreast; ++i)
      leaves[first + i] = static_cast<std::uint32_t>(at[i] - root);
  }
}

void TreeScorer::addScores(const ColumnData& vectors, std::span<Buffer<double>> scores) const {
  Buffer<std::uint64_t> tile(std::max<std::size_t>(1, columns_.size()) * kTileRows, 0);
  std::array<std::uint32_t, kTileRows> leaves{};
  for (std::size_t first = 0; first < vectors.size; first += kTileRows) {
    const std::size_t rows = std::min(kTileRows, vectors.size - first);
    fillTile(vectors.vectors(), first, rows, tile.data());
    for (const Walk& walk : walks_) {
      walk.categorical ? descend<true>(walk, tile.data(), rows, leaves.data())
                       : descend<false>(walk, tile.data(), rows, leaves.data());
      for (std::size_t k = 0; k < walk.width; ++k) {
        double* const sums = scores[walk.output + k].data() + first;
        const double* const values = &values_[walk.firstValue + k];
#pragma GCC unroll 4
        for (std::size_t row = 0; row < rows; ++row) sums[row] += values[leaves[row] * walk.width];
      }
    }
  }
}

}  // namespace iskra::ml
