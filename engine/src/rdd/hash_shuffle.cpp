#include "iskra/detail/rdd/hash_shuffle.hpp"

#include "iskra/detail/rdd/join.hpp"

namespace iskra::detail {
namespace {

class HashShuffle {
 public:
  HashShuffle(Node& stage, const Layout& layout, std::vector<HashInput> inputs)
      : stage_(stage),
        inputs_(std::move(inputs)),
        partitions_(static_cast<std::size_t>(layout.size())),
        perPartition_(bucketsPerPartition(stage, layout.size(), inputs_[0].bucketsPerSource)),
        shuffled_(inputs_.size()) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Node& source = stage.parent(i);
      if (source.plan().hashPartitioned && source.layout().size() == layout.size()) continue;
      const std::unique_ptr<Feeder> feeder = inputs_[i].feeder();
      const Router router{1, partitions_ * perPartition_};
      shuffled_[i] = shuffle(stage, source, layout, perPartition_,
                             [&](int partition, AnyStream rows, Scatter& scatter) {
                               feeder->feed(std::move(rows), router, scatter);
                               const Layout& sources = source.layout();
                               if (partition + 1 == sources.size() ||
                                   sources.owner(partition + 1) != sources.owner(partition))
                                 feeder->flush(router, scatter);
                             });
      if (!feeder->unmergedBytes) continue;
      stage.job().comm().sumInPlace(stage.call("exchange"), {&*feeder->unmergedBytes, 1});
      evenBytes_ = std::max(evenBytes_.value_or(0),
                            static_cast<std::size_t>(*feeder->unmergedBytes) / router.count);
    }
  }

  bool ownsRows() const { return std::ranges::count(shuffled_, BucketsPtr()) == 0; }

  BucketSets read(int partition) const {
    std::vector<BucketsPtr> sides = shuffled_;
    std::vector<std::size_t> firsts(sides.size(),
                                    static_cast<std::size_t>(partition) * perPartition_);
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (sides[i]) continue;
      firsts[i] = 0;
      sides[i] = scatterLocally(store(), perPartition_, [&](Scatter& scatter) {
        const std::unique_ptr<Feeder> feeder = inputs_[i].feeder();
        feeder->feed(stage_.parent(i).read(partition), {partitions_, perPartition_}, scatter);
        feeder->flush({partitions_, perPartition_}, scatter);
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
    const std::size_t parts = partsFor(evenBytes_.value_or(bytes));
    if (parts == 1 || bytes == 0) {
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
  /// What each bucket is taken to hold, if its real size depends on the ranks.
  std::optional<std::size_t> evenBytes_;
};

}  // namespace

Plan planHashShuffle(Node& stage, int partitions, std::vector<HashInput> inputs,
                     std::function<AnyStream(BucketSets)> finish) {
  const LayoutPtr layout = Layout::even(stage.job(), shufflePartitions(stage, partitions));
  const auto shuffled = std::make_shared<const HashShuffle>(stage, *layout, std::move(inputs));
  return {.layout = layout,
          .read = [shuffled, finish = std::move(finish)](
                      int partition) { return finish(shuffled->read(partition)); },
          .hashPartitioned = true,
          .ownsRows = shuffled->ownsRows()};
}

std::size_t mergeTableBytes(const Store& store, bool exact) {
  constexpr std::size_t kLeast = std::size_t{64} << 10;
  return exact ? std::clamp(store.budget() / 16, kLeast, 4 * kBucketBytes) : kBucketBytes;
}

HashInput unmergedInput(std::function<void(AnyStream, Router, Scatter&)> feed,
                        std::function<void(const Bucket&, Router, Scatter&)> split) {
  struct Plain final : Feeder {
    void feed(AnyStream rows, Router router, Scatter& scatter) override {
      scatterAll(std::move(rows), router, scatter);
    }

    std::function<void(AnyStream, Router, Scatter&)> scatterAll;
  };
  const auto make = [feed = std::move(feed)] {
    auto feeder = std::make_unique<Plain>();
    feeder->scatterAll = feed;
    return feeder;
  };
  return {make, std::move(split)};
}

void checkJoinFits(std::size_t bytes, std::size_t rows, const Store& store) {
  if (bytes <= store.workingLimit() && rows < KeyIndex::kAbsent) return;
  Store::failToFit("the group of values that one key has on both sides of a join",
                   store.workingLimit(), "filter out or merge that key's rows first");
}

bool coPartitioned(Node& stage) {
  const Plan& left = stage.parent(0).plan();
  const Plan& right = stage.parent(1).plan();
  return left.hashPartitioned && right.hashPartitioned &&
         left.layout->size() == right.layout->size();
}

}  // namespace iskra::detail
