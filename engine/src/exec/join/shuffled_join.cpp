#include "column/keys/grouper.hpp"
#include "exec/join/methods.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::exec {
namespace {
using namespace detail;

class ShuffledJoin {
 public:
  explicit ShuffledJoin(std::shared_ptr<const JoinRule> rule)
      : rule_(std::move(rule)), formats_{RowFormat(rule_->types[0]), RowFormat(rule_->types[1])} {}

  /// Collective. The plan refers to this join.
  Plan plan(Node& stage) const {
    Plan result =
        planHashShuffle(stage, 0, {inputOf(0), inputOf(1)}, [this, &stage](BucketSets sets) {
          return joinBuckets(std::move(sets), stage.job().store());
        });
    result.hashPartitioned = false;  // By keys that later steps know nothing of.
    return result;
  }

 private:
  /// Scatters the rows of one side, and gives their number. A row whose key is null matches
  /// nothing, so it is dropped or, if the result has it, sent to any bucket by its turn in `nulls`.
  std::size_t scatter(std::size_t side, RecordBatch batch, std::uint64_t& nulls, Router router,
                      Scatter& to) const {
    Mask usable = rule_->usableRows(batch, side);
    if (!usable.empty() && !rule_->keepsUnmatched.at(side))
      batch = batch.gather(rowsOf(std::exchange(usable, {})));
    if (batch.rows == 0) return 0;
    Buffer<std::uint64_t> hashes = hashKeys(rule_->keysOf(batch, side));
    if (!usable.empty())
      forEachRow(allRows(batch.rows) - usable,
                 [&](std::size_t row) { hashes[row] = mixBits(mixBits(++nulls)); });
    Packer(formats_.at(side), batch.columns, batch.rows).scatter(hashes, router, to);
    return batch.rows;
  }

  class SideFeeder final : public Feeder {
   public:
    SideFeeder(const ShuffledJoin& join, std::size_t side) : join_(join), side_(side) {
      unmergedBytes = 0;
    }

    void feed(AnyStream rows, Router router, Scatter& to) override {
      std::uint64_t nulls = 0;
      for (const RecordBatch& batch : Stream<RecordBatch>(std::move(rows)))
        *unmergedBytes += static_cast<std::int64_t>(kNominalRowBytes *
                                                    join_.scatter(side_, batch, nulls, router, to));
    }

   private:
    const ShuffledJoin& join_;
    std::size_t side_;
  };

  HashInput inputOf(std::size_t side) const {
    return {[this, side] { return std::make_unique<SideFeeder>(*this, side); },
            [this, side](const Bucket& bucket, Router router, Scatter& to) {
              std::uint64_t nulls = 0;
              for (const Unpacked& rows : unpackBucket(bucket, formats_.at(side)))
                scatter(side, rows.batch, nulls, router, to);
            },
            kFrameBucketsPerSource};
  }

  /// Each key once, for a join that only asks whether the right side has it.
  void addKeys(const Bucket& bucket, JoinTable& table) const {
    Grouper seen(rule_->keyTypes());
    for (const Unpacked& rows : unpackBucket(bucket, formats_[1])) {
      const std::vector<ColumnPtr> keys = rule_->keysOf(rows.batch, 1);
      const std::size_t known = seen.size();
      if (const auto firsts = firstRowsOf(seen.assign(keys), known); !firsts.empty())
        table.add(rows.batch.gather(firsts));
    }
  }

  /// The side of each bucket that has fewer rows makes the table, unless a hot key swells both.
  Stream<RecordBatch> joinBuckets(BucketSets sets, Store& store) const {
    constexpr std::size_t kManyRows = 2 * kBucketBytes / kNominalRowBytes;
    while (const auto set = sets.next()) {
      const bool needsKeysOnly = rule_->onlyFilters && rule_->hasOnlyKeys &&
                                 std::min(set[0]->rows, set[1]->rows) > kManyRows;
      const std::size_t side = needsKeysOnly || set[1]->rows <= set[0]->rows ? 1 : 0;
      JoinTable table(*rule_, side, {set[side]->bytes, static_cast<double>(set[1 - side]->rows)},
                      store);
      if (needsKeysOnly) {
        addKeys(*set[1], table);
      } else {
        for (const Unpacked& rows : unpackBucket(*set[side], formats_.at(side)))
          table.add(rows.batch);
      }
      table.seal();
      Mask marks = noRows(table.size());
      for (const Unpacked& rows : unpackBucket(*set[1 - side], formats_.at(1 - side))) {
        for (Stream<RecordBatch> joined =
                 table.probe(rows.batch, table.needsMarks() ? &marks : nullptr);
             const auto some = joined.next();)
          co_yield some;
      }
      for (Stream<RecordBatch> rest = table.rest(marks, 0, table.needsMarks() ? table.size() : 0);
           const auto some = rest.next();)
        co_yield some;
    }
  }

  std::shared_ptr<const JoinRule> rule_;
  std::array<RowFormat, 2> formats_;
};

}  // namespace

Rdd<RecordBatch> shuffledJoin(std::shared_ptr<const JoinRule> rule, const Relation& left,
                              const Relation& right) {
  return mergeSmallBatches(Rdd<RecordBatch>(std::make_shared<Node>(
      std::vector{left.batches.node(), right.batches.node()}, "join",
      [join = std::make_shared<const ShuffledJoin>(std::move(rule))](Node& stage) {
        return join->plan(stage);
      })));
}

}  // namespace iskra::exec
