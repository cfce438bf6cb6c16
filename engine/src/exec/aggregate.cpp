#include "frame/hash_aggregation.hpp"

#include "frame/aggregators.hpp"
#include "frame/grouper.hpp"
#include "frame/packed_rows.hpp"
#include "frame/plans.hpp"

// Two kinds of row go through the shuffle: a group's keys and states, and, where merging does not
// pay, the input's rows as they are.
namespace iskra::detail {
namespace {

/// The groups seen so far.
class GroupTable {
 public:
  GroupTable(const Schema& input, const std::vector<AggregateCall>& calls)
      : keys_(input.size() - calls.size()), stateTypes_(typesOf(input)) {
    stateTypes_.resize(keys_);
    if (keys_ > 0) grouper_.emplace(stateTypes_);
    for (const AggregateCall& call : calls) {
      const auto& aggregator = aggregators_.emplace_back(
          Aggregator::make(call.kind, input[keys_ + aggregators_.size()].type, call.name));
      firstStates_.push_back(stateTypes_.size());
      std::ranges::copy(aggregator->stateTypes(), std::back_inserter(stateTypes_));
    }
  }

  std::size_t size() const { return size_; }
  std::size_t bytes() const {
    std::size_t bytes = grouper_ ? grouper_->bytes() : 0;
    for (const auto& aggregator : aggregators_) bytes += size_ * aggregator->bytesPerGroup();
    return bytes;
  }
  const std::vector<DataType>& stateTypes() const { return stateTypes_; }
  DataType resultType(std::size_t call) const { return aggregators_[call]->resultType(); }

  void add(const RecordBatch& input) {
    const Buffer<std::uint32_t> groups = assign(input);
    for (std::size_t i = 0; i < aggregators_.size(); ++i)
      grouper_ ? aggregators_[i]->add(groups, input[keys_ + i])
               : aggregators_[i]->addAll(input.columns[i]);
  }

  void merge(const RecordBatch& states) {
    Buffer<std::uint32_t> groups = assign(states);
    if (!grouper_) groups.assign(states.rows, 0);
    for (std::size_t i = 0; i < aggregators_.size(); ++i)
      aggregators_[i]->merge(groups, std::span(states.columns).subspan(firstStates_[i]));
  }

  /// Empties the table, as batches of keys and then states or results.
  Stream<RecordBatch> drain(bool results) {
    if (size_ == 0) co_return;
    const RecordBatch keys{std::exchange(size_, 0),
                           grouper_ ? grouper_->finishKeys() : std::vector<ColumnPtr>()};
    for (std::size_t first = 0; first < keys.rows; first += kFrameBatchRows) {
      RecordBatch batch = keys.slice(first, std::min(kFrameBatchRows, keys.rows - first));
      for (const auto& aggregator : aggregators_)
        results ? batch.columns.push_back(aggregator->results(first, batch.rows))
                : aggregator->appendStates(first, batch.rows, batch.columns);
      co_yield Batch<RecordBatch>({&batch, 1});
    }
    for (const auto& aggregator : aggregators_) aggregator->resize(0);
  }

 private:
  Buffer<std::uint32_t> assign(const RecordBatch& batch) {
    Buffer<std::uint32_t> groups = grouper_
                                       ? grouper_->assign(std::span(batch.columns).first(keys_))
                                       : Buffer<std::uint32_t>();
    size_ = grouper_ ? grouper_->size() : 1;
    for (const auto& aggregator : aggregators_) aggregator->resize(size_);
    return groups;
  }

  std::size_t keys_;
  std::size_t size_ = 0;
  std::vector<DataType> stateTypes_;
  /// Without keys there is one group.
  std::optional<Grouper> grouper_;
  std::vector<std::unique_ptr<Aggregator>> aggregators_;
  std::vector<std::size_t> firstStates_;
};

class Aggregation {
 public:
  Aggregation(Schema input, std::vector<AggregateCall> calls)
      : input_(std::move(input)),
        calls_(std::move(calls)),
        rows_(typesOf(input_)),
        states_(table().stateTypes(), true) {}

  GroupTable table() const { return {input_, calls_}; }

  void scatter(const RecordBatch& batch, bool areStates, Router router, Scatter& to) const {
    const auto keys = std::span(batch.columns).first(input_.size() - calls_.size());
    Packer(areStates ? states_ : rows_, batch.columns, batch.rows)
        .scatter(keys.empty() ? Buffer<std::uint64_t>(batch.rows, 0) : hashKeys(keys), router, to);
  }

  void split(const Bucket& bucket, Router router, Scatter& to) const {
    for (const auto& [batch, areStates] : unpackBucket(bucket, rows_, &states_))
      scatter(batch, areStates, router, to);
  }

  Stream<RecordBatch> finish(BucketSets sets) const {
    std::optional<GroupTable> groups;
    while (const auto set = sets.next()) {
      if (!groups) groups.emplace(table());
      for (const auto& [batch, areStates] : unpackBucket(*set[0], rows_, &states_))
        areStates ? groups->merge(batch) : groups->add(batch);
      Stream<RecordBatch> results = groups->drain(true);
      while (const auto batch = results.next()) co_yield batch;
    }
  }

 private:
  Schema input_;
  std::vector<AggregateCall> calls_;
  RowFormat rows_;
  RowFormat states_;
};

/// Merges for as long as that pays, also across source partitions.
class GroupFeeder final : public Feeder {
 public:
  GroupFeeder(const Aggregation& aggregation, const Store& store)
      : aggregation_(aggregation),
        groups_(aggregation.table()),
        maxBytes_(mergeTableBytes(store, true)) {
    unmergedBytes = 0;
  }

  void feed(AnyStream rows, Router router, Scatter& scatter) override {
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(rows))) {
      *unmergedBytes += static_cast<std::int64_t>(heapBytes(batch.columns));
      if (!trial_.isMerging()) {
        trial_.passed(batch.rows);
        aggregation_.scatter(batch, false, router, scatter);
        continue;
      }
      groups_.add(batch);
      trial_.merged(batch.rows);
      if (trial_.ends(groups_.size(), groups_.bytes() > maxBytes_)) flush(router, scatter);
    }
  }

  void flush(Router router, Scatter& scatter) override {
    for (const RecordBatch& states : groups_.drain(false))
      aggregation_.scatter(states, true, router, scatter);
  }

 private:
  const Aggregation& aggregation_;
  GroupTable groups_;
  std::size_t maxBytes_;
  MergeTrial trial_;
};

}  // namespace

DataFrame hashAggregate(const DataFrame& input, const std::vector<AggregateCall>& calls) {
  const auto aggregation = std::make_shared<const Aggregation>(input.schema(), calls);
  Schema schema = input.schema();
  const GroupTable table = aggregation->table();
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (calls[i].kind != Aggregate::kFirst)
      schema[schema.size() - calls.size() + i] = {calls[i].name, table.resultType(i)};
  }

  const auto planner = [aggregation, hasKeys = schema.size() > calls.size()](Node& stage) {
    const HashInput rows{
        [&] { return std::make_unique<GroupFeeder>(*aggregation, stage.job().store()); },
        [&](const Bucket& bucket, Router router, Scatter& scatter) {
          aggregation->split(bucket, router, scatter);
        },
        nullptr, kFrameBucketsPerSource};
    Plan plan = planHashShuffle(stage, hasKeys ? 0 : 1, {rows}, [&](BucketSets sets) {
      return aggregation->finish(std::move(sets));
    });
    plan.hashPartitioned = false;  // By keys that later steps know nothing of.
    return plan;
  };
  return whole(input.context(), std::move(schema), [input, planner] {
    return Rdd<RecordBatch>(
        std::make_shared<Node>(std::vector{input.batches().node()}, "groupBy", planner));
  });
}

}  // namespace iskra::detail
