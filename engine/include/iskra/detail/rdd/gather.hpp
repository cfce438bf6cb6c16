#pragma once

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/rdd/combine.hpp"

/// Bringing rows and partial results to every rank, in an order that depends on partitions alone.
namespace iskra::detail {

/// Collective: appends up to `most` rows of each partition to `rows`. False if they are too large.
template <typename T>
bool gatherRows(Node& node, const Gather& gather, std::vector<T>& rows,
                std::size_t most = std::numeric_limits<std::size_t>::max()) {
  const auto write = [&](AnyStream partition, Writer& out, std::size_t& bytes) {
    Stream<T> stream(std::move(partition));
    Meter<T> meter;
    std::size_t count = 0;
    while (count < most && bytes + meter.bytes() <= gather.limit) {
      const Batch<T> batch = stream.next().slice(0, most - count);
      if (!batch) break;
      meter.add(batch);
      encodeAll<T>(out, batch);
      count += batch.size();
    }
    bytes += meter.bytes();
    return count;
  };
  return gather.run(
      node, write, [&](std::size_t total) { rows.reserve(rows.size() + total); },
      [&](Reader& in, std::size_t count) {
        if constexpr (Codec<T>::kRaw && !std::is_same_v<T, bool>) {
          rows.resize(rows.size() + count);
          decodeAll(in, std::span(rows).last(count));
        } else {
          for (; count > 0; --count) rows.push_back(decode<T>(in));
        }
      });
}

[[noreturn]] void failToGather(const Node& node, std::string_view action);

template <typename T>
std::vector<T> collectRows(Node& node, std::string_view action, Audience audience) {
  std::vector<T> rows;
  const Gather all{action, 0, node.layout().size(), node.job().store().resultLimit(), audience};
  if (!gatherRows(node, all, rows)) failToGather(node, action);
  return rows;
}

/// Reads one partition, then as many more as the rows found so far suggest.
template <typename T>
std::vector<T> takeRows(Node& node, std::size_t count) {
  constexpr double kMaxGrowth = 4;
  std::vector<T> rows;
  const int partitions = node.layout().size();
  node.job().lookAhead([&] {
    for (int done = 0, wave = 1; done < partitions && rows.size() < count;) {
      const Gather next{"take", done, std::min(partitions, done + wave),
                        node.job().store().resultLimit()};
      if (!gatherRows(node, next, rows, count - rows.size())) failToGather(node, "take");
      done = next.end;
      const double missing = static_cast<double>(count) / static_cast<double>(rows.size()) - 1;
      wave = 1 + static_cast<int>(done * std::clamp(missing, 0.0, kMaxGrowth));
    }
    return false;
  });
  rows.resize(std::min(rows.size(), count));
  return rows;
}

/// Merges the results of partitions in one fixed binary tree, whoever computed them.
template <typename U, typename Merge>
class MergeTree {
 public:
  /// The result of `width` partitions from `first` on.
  struct Subtree {
    int first = 0;
    int width = 1;
    U value;

    static auto fields(auto& self) { return std::tie(self.first, self.width, self.value); }
  };

  explicit MergeTree(const Merge& merge, std::vector<Subtree> subtrees = {})
      : merge_(merge), stack_(std::move(subtrees)) {}

  /// Subtrees must come in order.
  void add(Subtree subtree) {
    stack_.push_back(std::move(subtree));
    while (stack_.size() > 1 && areSiblings(stack_[stack_.size() - 2], stack_.back())) mergeTop();
  }

  std::vector<Subtree> subtrees() && { return std::move(stack_); }

  U finish() {
    while (stack_.size() > 1) mergeTop();
    return std::move(stack_.back().value);
  }

 private:
  static bool areSiblings(const Subtree& left, const Subtree& right) {
    return left.width == right.width && left.first % (2 * left.width) == 0 &&
           left.first + left.width == right.first;
  }

  void mergeTop() {
    Subtree& left = stack_[stack_.size() - 2];
    Subtree& right = stack_.back();
    left.width += right.width;
    mergeInto(left.value, merge_, right.value);
    stack_.pop_back();
  }

  const Merge& merge_;
  std::vector<Subtree> stack_;
};

/// Extends `merge` to results that are missing for an empty partition.
template <typename U, typename Merge>
struct OptionalMerge {
  Merge merge;

  void operator()(std::optional<U>& result, const std::optional<U>& later) const {
    if (result && later) mergeInto(*result, merge, *later);
    if (!result) result = later;
  }
};

template <typename U, typename T, typename Summarize, typename Merge>
U summarizeAndMerge(Node& node, std::string_view action, const Summarize& summarize,
                    const Merge& merge) {
  using Tree = MergeTree<U, Merge>;
  using Subtree = typename Tree::Subtree;
  Tree own(merge);
  node.scan(action, [&](int partition, AnyStream rows) {
    own.add({partition, 1, summarize(Stream<T>(std::move(rows)))});
  });
  // Ranks need not hold neighbouring partitions, so their subtrees may interleave.
  const auto join = [&](std::vector<Subtree>& all, std::vector<Subtree> later) {
    std::map<int, Subtree*> inOrder;
    for (auto* some : {&all, &later}) {
      for (Subtree& subtree : *some) inOrder.emplace(subtree.first, &subtree);
    }
    Tree both(merge);
    for (const auto& entry : inOrder) both.add(std::move(*entry.second));
    all = std::move(both).subtrees();
  };
  return node.job().mergeOverRanks(
      node.call(action), std::move(own).subtrees(), join,
      [&](std::vector<Subtree>& all) { return Tree(merge, std::move(all)).finish(); });
}

}  // namespace iskra::detail
