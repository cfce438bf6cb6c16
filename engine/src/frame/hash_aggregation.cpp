#include "frame/hash_aggregation.hpp"

#include <numeric>

#include "frame/aggregators.hpp"
#include "frame/grouper.hpp"
#include "frame/plans.hpp"

namespace iskra::detail {
namespace {

/// The groups seen so far. On the way through the shuffle they are rows of keys and states.
class GroupTable {
 public:
  GroupTable(const Schema& input, const std::vector<AggregateCall>& calls)
      : keys_(input.size() - calls.size()), stateTypes_(keyTypes(input)), grouper_(stateTypes_) {
    for (const AggregateCall& call : calls) {
      const auto& aggregator = aggregators_.emplace_back(
          Aggregator::make(call.kind, input[keys_ + aggregators_.size()].type, call.name));
      firstStates_.push_back(stateTypes_.size());
      std::ranges::copy(aggregator->stateTypes(), std::back_inserter(stateTypes_));
    }
  }

  std::size_t size() const { return grouper_.size(); }
  std::size_t keyBytes() const { return grouper_.keyBytes(); }
  const std::vector<DataType>& stateTypes() const { return stateTypes_; }
  DataType resultType(std::size_t call) const { return aggregators_[call]->resultType(); }

  void add(const RecordBatch& input) {
    assign(input);
    for (std::size_t i = 0; i < aggregators_.size(); ++i)
      aggregators_[i]->add(groups_, input[keys_ + i]);
  }

  void merge(const RecordBatch& states) {
    assign(states);
    for (std::size_t i = 0; i < aggregators_.size(); ++i)
      aggregators_[i]->merge(groups_, std::span(states.columns).subspan(firstStates_[i]));
  }

  /// While the table is empty: the states of `input` if each row were its own group.
  RecordBatch statesOfRows(const RecordBatch& input) {
    groups_.resize(input.rows);
    std::iota(groups_.begin(), groups_.end(), 0);
    RecordBatch states{input.rows, {input.columns.data(), input.columns.data() + keys_}};
    for (std::size_t i = 0; i < aggregators_.size(); ++i) {
      aggregators_[i]->resize(input.rows);
      aggregators_[i]->add(groups_, input[keys_ + i]);
      aggregators_[i]->appendStates(0, input.rows, states.columns);
      aggregators_[i]->resize(0);
    }
    return states;
  }

  void scatter(const RecordBatch& states, const RowFormat& format, Router router, Scatter& to) {
    grouper_.hash(std::span(states.columns).first(keys_), states.rows, hashes_);
    format.pack(states.columns, states.rows, packed_);
    to.add(
        states.rows,
        [router, hashes = hashes_.data()](std::size_t row) { return router(hashes[row]); },
        [this](Writer& out, std::size_t row) {
          out.write(packed_[row].data(), packed_[row].size());
        });
  }

  /// Empties the table, as batches of keys and then states or results.
  Stream<RecordBatch> drain(bool results) {
    const RecordBatch keys{size(), grouper_.finishKeys()};
    for (std::size_t first = 0; first < keys.rows; first += kFrameBatchRows) {
      RecordBatch batch = keys.slice(first, std::min(kFrameBatchRows, keys.rows - first));
      for (const auto& aggregator : aggregators_) {
        results ? batch.columns.push_back(aggregator->results(first, batch.rows))
                : aggregator->appendStates(first, batch.rows, batch.columns);
      }
      co_yield Batch<RecordBatch>({&batch, 1});
    }
    grouper_.clear();
    for (const auto& aggregator : aggregators_) aggregator->resize(0);
  }

 private:
  std::vector<DataType> keyTypes(const Schema& input) const {
    std::vector<DataType> types = typesOf(input);
    types.resize(keys_);
    return types;
  }

  void assign(const RecordBatch& batch) {
    grouper_.assign(std::span(batch.columns).first(keys_), batch.rows, groups_);
    for (const auto& aggregator : aggregators_) aggregator->resize(size());
  }

  std::size_t keys_;
  std::vector<DataType> stateTypes_;
  Grouper grouper_;
  std::vector<std::unique_ptr<Aggregator>> aggregators_;
  std::vector<std::size_t> firstStates_;
  Buffer<std::uint32_t> groups_;
  Buffer<std::uint64_t> hashes_;
  RowFormat::Packed packed_;
};

class Aggregation {
 public:
  Aggregation(Schema input, std::vector<AggregateCall> calls)
      : input_(std::move(input)), calls_(std::move(calls)), format_(table().stateTypes()) {}

  GroupTable table() const { return {input_, calls_}; }

  /// Merges within a source partition for as long as that pays, then passes rows straight through.
  void feed(Stream<RecordBatch> batches, Router router, Scatter& scatter) const {
    constexpr std::size_t kTrialGroups = std::size_t{1} << 13;
    constexpr std::size_t kMostGroups = std::size_t{1} << 17;
    GroupTable groups = table();
    const auto flush = [&] {
      for (const RecordBatch& states : groups.drain(false))
        groups.scatter(states, format_, router, scatter);
    };
    std::size_t merged = 0;
    bool combining = true;
    for (const RecordBatch& batch : batches) {
      if (!combining) {
        groups.scatter(groups.statesOfRows(batch), format_, router, scatter);
        continue;
      }
      groups.add(batch);
      merged += batch.rows;
      const bool hopeless =
          groups.size() >= kTrialGroups && merged < groups.size() + groups.size() / 10;
      if (!hopeless && groups.size() < kMostGroups && groups.keyBytes() < kBucketBytes) continue;
      combining = merged > groups.size() + groups.size() / 2;
      merged = 0;
      flush();
    }
    flush();
  }

  void split(const Bucket& bucket, Router router, Scatter& scatter) const {
    GroupTable groups = table();
    for (const RecordBatch& states : unpack(bucket))
      groups.scatter(states, format_, router, scatter);
  }

  Stream<RecordBatch> finish(BucketSets sets) const {
    GroupTable groups = table();
    while (const auto set = sets.next()) {
      for (const RecordBatch& states : unpack(*set[0])) groups.merge(states);
      Stream<RecordBatch> results = groups.drain(true);
      while (const auto batch = results.next()) co_yield batch;
    }
  }

 private:
  Stream<RecordBatch> unpack(const Bucket& bucket) const {
    Unpacker unpacker(format_);
    std::size_t left = bucket.rows;
    for (EncodedRows run : bucket.runs()) {
      while (run.rows > 0) {
        const std::size_t taken = unpacker.add(run.bytes, run.rows);
        run.rows -= taken;
        left -= taken;
        if (left > 0 && !unpacker.full()) continue;
        const RecordBatch batch = unpacker.finish();
        co_yield Batch<RecordBatch>({&batch, 1});
      }
    }
  }

  Schema input_;
  std::vector<AggregateCall> calls_;
  RowFormat format_;
};

}  // namespace

DataFrame hashAggregate(const DataFrame& input, const std::vector<AggregateCall>& calls) {
  const auto aggregation = std::make_shared<const Aggregation>(input.schema(), calls);
  Schema schema = input.schema();
  const GroupTable table = aggregation->table();
  for (std::size_t i = 0; i < calls.size(); ++i)
    schema[schema.size() - calls.size() + i] = {calls[i].name, table.resultType(i)};

  const auto planner = [aggregation](Node& stage) {
    const HashInput rows{[&](AnyStream batches, Router router, Scatter& scatter) {
                           aggregation->feed(Stream<RecordBatch>(std::move(batches)), router,
                                             scatter);
                         },
                         [&](const Bucket& bucket, Router router, Scatter& scatter) {
                           aggregation->split(bucket, router, scatter);
                         }};
    Plan plan = planHashShuffle(
        stage, 0, {rows}, [&](BucketSets sets) { return aggregation->finish(std::move(sets)); });
    plan.hashPartitioned = false;  // By keys that later steps know nothing of.
    return plan;
  };
  return whole(input.context(), std::move(schema), [input, planner] {
    return Rdd<RecordBatch>(
        std::make_shared<Node>(std::vector{input.batches().node()}, "groupBy", planner));
  });
}

}  // namespace iskra::detail
