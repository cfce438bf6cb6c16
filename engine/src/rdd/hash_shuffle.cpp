#include "iskra/rdd/hash_shuffle.hpp"

#include "iskra/rdd/join.hpp"

namespace iskra::detail {
namespace {

class HashShuffle {
 public:
  HashShuffle(Node& stage, const Layout& layout, std::vector<HashInput> inputs)
      : stage_(stage),
        inputs_(std::move(inputs)),
        partitions_(static_cast<std::size_t>(layout.size())),
        perPartition_(bucketsPerPartition(stage, layout.size())),
        shuffled_(inputs_.size()) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Node& source = stage.parent(i);
      if (source.plan().hashPartitioned && source.layout().size() == layout.size()) continue;
      shuffled_[i] =
          shuffle(stage, source, layout, perPartition_, [&](int, AnyStream rows, Scatter& scatter) {
            inputs_[i].feed(std::move(rows), {1, partitions_ * perPartition_}, scatter);
          });
    }
  }

  BucketSets read(int partition) const {
    std::vector<BucketsPtr> sides = shuffled_;
    std::vector<std::size_t> firsts(sides.size(),
                                    static_cast<std::size_t>(partition) * perPartition_);
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (sides[i]) continue;
      firsts[i] = 0;
      sides[i] = scatterLocally(store(), perPartition_, [&](Scatter& scatter) {
        inputs_[i].feed(stage_.parent(i).read(partition), {partitions_, perPartition_}, scatter);
      });
    }
    std::vector<const Bucket*> set(sides.size());
    for (std::size_t index = 0; index < perPartition_; ++index) {
      for (std::size_t i = 0; i < sides.size(); ++i) set[i] = &(*sides[i])[firsts[i] + index];
      BucketSets parts = split(set);
      while (const auto part = parts.next()) co_yield part;
    }
  }

 private:
  Store& store() const { return stage_.job().store(); }

  /// Splits by the data's size and never by the budget, so the order of keys is always the same.
  BucketSets split(std::vector<const Bucket*> set) const {
    constexpr std::size_t kLeastRowBytes = 16;
    std::size_t bytes = 0;
    for (const Bucket* bucket : set) {
      bytes = std::max({bytes, bucket->bytes, bucket->rows * kLeastRowBytes});
    }
    const std::size_t parts = partsFor(bytes);
    if (parts == 1) {
      if (bytes > 0) co_yield Batch<const Bucket*>(set);
      co_return;
    }
    std::vector<BucketsPtr> sides(set.size());
    for (std::size_t i = 0; i < set.size(); ++i) {
      sides[i] = scatterLocally(store(), parts, [&](Scatter& scatter) {
        inputs_[i].split(*set[i], {partitions_ * perPartition_, parts}, scatter);
      });
    }
    for (std::size_t part = 0; part < parts; ++part) {
      for (std::size_t i = 0; i < set.size(); ++i) set[i] = &(*sides[i])[part];
      co_yield Batch<const Bucket*>(set);
    }
  }

  Node& stage_;
  std::vector<HashInput> inputs_;
  std::size_t partitions_;
  std::size_t perPartition_;
  /// Null for a parent that stays in place.
  std::vector<BucketsPtr> shuffled_;
};

}  // namespace

Plan planHashShuffle(Node& stage, int partitions, std::vector<HashInput> inputs,
                     std::function<AnyStream(BucketSets)> finish) {
  const LayoutPtr layout = Layout::even(stage.job(), shufflePartitions(stage, partitions));
  const auto shuffled = std::make_shared<const HashShuffle>(stage, *layout, std::move(inputs));
  return {.layout = layout,
          .read = [shuffled, finish = std::move(finish)](
                      int partition) { return finish(shuffled->read(partition)); },
          .hashPartitioned = true};
}

bool coPartitioned(Node& stage) {
  const Plan& left = stage.parent(0).plan();
  const Plan& right = stage.parent(1).plan();
  return left.hashPartitioned && right.hashPartitioned &&
         left.layout->size() == right.layout->size();
}

}  // namespace iskra::detail
