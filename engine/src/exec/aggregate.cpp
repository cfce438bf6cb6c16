#include "exec/executor.hpp"
#include "exec/group_table.hpp"
#include "exec/packed_rows.hpp"
#include "iskra/detail/column/masks.hpp"

// Two kinds of row go through the shuffle: a group's keys and states, and, where merging does not
// pay, the input's rows as they are.
namespace iskra::exec {
namespace {
using namespace detail;

class Aggregation {
 public:
  /// `input` has the keys first.
  Aggregation(const std::vector<DataType>& input, std::size_t keys,
              std::vector<AggregateStep> steps)
      : keys_(input.begin(), input.begin() + static_cast<std::ptrdiff_t>(keys)),
        steps_(std::move(steps)),
        rows_(input),
        states_(table().stateTypes(), true) {}

  GroupTable table() const { return {keys_, steps_}; }

  void scatter(const RecordBatch& batch, bool areStates, Router router, Scatter& to) const {
    const auto keys = std::span(batch.columns).first(keys_.size());
    Packer(areStates ? states_ : rows_, batch.columns, batch.rows)
        .scatter(keys.empty() ? Buffer<std::uint64_t>(batch.rows, 0) : hashKeys(keys), router, to);
  }

  void split(const Bucket& bucket, Router router, Scatter& to) const {
    for (const auto& [batch, areStates] : unpackBucket(bucket, rows_, &states_))
      scatter(batch, areStates, router, to);
  }

  Stream<RecordBatch> finish(BucketSets sets, Store& store) const {
    std::optional<GroupTable> groups;
    while (const auto set = sets.next()) {
      if (!groups) groups.emplace(keys_, steps_);
      // Where the passes end depends on the budget, which the batches must not show.
      for (Stream<RecordBatch> results = rebatch(resultsOf(*set[0], *groups, store));
           const auto some = results.next();)
        co_yield some;
    }
    if (groups || !keys_.empty()) co_return;
    groups.emplace(keys_, steps_).addEmptyGroup();
    for (Stream<RecordBatch> results = groups->drain(true); const auto some = results.next();)
      co_yield some;
  }

 private:
  /// Groups that do not fit wait for another pass. They are the later ones, so the order stays.
  Stream<RecordBatch> resultsOf(const Bucket& bucket, GroupTable& groups, Store& store) const {
    BucketsPtr waiting;
    do {
      waiting = absorb(waiting ? (*waiting)[0] : bucket, groups, store);
      for (Stream<RecordBatch> results = groups.drain(true); const auto some = results.next();)
        co_yield some;
    } while (waiting);
  }

  /// Gives the rows of the groups that came after the table was full, if there were any.
  BucketsPtr absorb(const Bucket& bucket, GroupTable& groups, Store& store) const {
    const auto add = [&](const RecordBatch& batch, bool areStates) {
      if (batch.rows > 0) areStates ? groups.merge(batch) : groups.add(batch);
    };
    Stream<Unpacked> all = unpackBucket(bucket, rows_, &states_);
    auto next = all.begin();
    for (; next != all.end() && (groups.size() == 0 || groups.bytes() <= store.workingLimit() / 2);
         ++next)
      add(next->batch, next->marked);
    if (next == all.end()) return nullptr;
    return scatterLocally(store, 1, [&](Scatter& to) {
      for (; next != all.end(); ++next) {
        const auto& [batch, areStates] = *next;
        const Mask known = groups.knownRows(batch);
        add(batch.gather(rowsOf(known)), areStates);
        if (const Buffer<std::uint32_t> others = rowsOf(allRows(batch.rows) - known);
            !others.empty())
          scatter(batch.gather(others), areStates, {1, 1}, to);
      }
    });
  }

  std::vector<DataType> keys_;
  std::vector<AggregateStep> steps_;
  RowFormat rows_;
  RowFormat states_;
};

/// Merges for as long as that pays, also across source partitions.
class GroupFeeder final : public Feeder {
 public:
  GroupFeeder(const Aggregation& aggregation, const Store& store, std::size_t bytesPerRow)
      : aggregation_(aggregation),
        groups_(aggregation.table()),
        maxBytes_(mergeTableBytes(store, true)),
        bytesPerRow_(bytesPerRow) {
    unmergedBytes = 0;
  }

  void feed(AnyStream rows, Router router, Scatter& scatter) override {
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(rows))) {
      *unmergedBytes += static_cast<std::int64_t>(batch.rows * bytesPerRow_);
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
  std::size_t bytesPerRow_;
  MergeTrial trial_;
};

/// The most groups that there can be, as far as statistics at hand tell.
std::optional<double> mostGroups(Executor& executor, const PlanPtr& plan) {
  double groups = 1;
  for (const plan::Definition& key : plan->as<plan::Aggregate>()->keys) {
    const double values =
        executor.takesShortCuts()
            ? executor.estimator().column(plan->inputs[0], key.value, true).distinct
            : 0;
    if (values == 0) return std::nullopt;
    groups *= values;
  }
  return groups;
}

int partitionsFor(double groups, int fewest) {
  constexpr double kGroupsEach = 4096;
  return std::max(fewest, static_cast<int>(std::bit_ceil(static_cast<unsigned>(
                              std::min<double>(groups / kGroupsEach, kMaxPartitions)))));
}

}  // namespace

Relation aggregate(Executor& executor, const PlanPtr& plan, const KeyFilters& filters) {
  const auto& [keys, aggregates] = *plan->as<plan::Aggregate>();
  KeyFilters below;
  Exprs columns;
  Exprs outputs;
  for (const auto& [column, value] : keys) {
    for (const ColumnFilter& filter : filters) {
      if (filter.column == expr::idOf(column)) below.push_back({expr::idOf(value), filter.keys});
    }
    columns.push_back(value);
    outputs.push_back(column);
  }
  std::vector<AggregateStep> steps;
  for (const auto& [column, call] : aggregates) {
    const ExprPtr& argument = call->arguments[0];
    const auto position = static_cast<std::size_t>(
        std::ranges::find(columns, expr::idOf(argument), expr::idOf) - columns.begin());
    if (position == columns.size()) columns.push_back(argument);
    steps.push_back(
        {call->as<expr::AggregateCall>()->function, {argument->type, call->type}, position});
    outputs.push_back(column);
  }
  const Relation input = executor.run(plan->inputs[0], below).only(columns);

  // Few groups need few partitions. An estimate of rows can be far off, so it leaves some more.
  const int usual = input.batches.node()->layout().weight();
  const std::optional<double> bound = mostGroups(executor, plan);
  const bool isBounded = bound && (keys.empty() || partitionsFor(*bound, 1) < usual);
  int partitions = isBounded ? partitionsFor(*bound, 1) : usual;
  if (input.estimate) partitions = std::min(partitions, partitionsFor(*input.estimate, 4));
  const std::size_t bytesPerRow =
      isBounded && partitions == partitionsFor(*bound, 1) ? 0 : kNominalRowBytes;

  const auto planner = [=, aggregation = std::make_shared<const Aggregation>(
                               input.types(), keys.size(), std::move(steps))](Node& stage) {
    const HashInput rows{
        [&aggregation = *aggregation, &stage, bytesPerRow] {
          return std::make_unique<GroupFeeder>(aggregation, stage.job().store(), bytesPerRow);
        },
        [&aggregation = *aggregation](const Bucket& bucket, Router router, Scatter& scatter) {
          aggregation.split(bucket, router, scatter);
        },
        partitions < usual ? 0 : kFrameBucketsPerSource};
    Plan result = planHashShuffle(stage, partitions, {rows},
                                  [&aggregation = *aggregation, &stage](BucketSets sets) {
                                    return aggregation.finish(std::move(sets), stage.job().store());
                                  });
    result.hashPartitioned = false;  // By keys that later steps know nothing of.
    return result;
  };
  return {Rdd<RecordBatch>(
              std::make_shared<Node>(std::vector{input.batches.node()}, "groupBy", planner)),
          std::move(outputs)};
}

}  // namespace iskra::exec
