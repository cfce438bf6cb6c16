#include "exec/join/methods.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::exec {
using namespace detail;

struct BroadcastSide::Held {
  Held(std::shared_ptr<const JoinRule> how, std::size_t side, const JoinSizes& sizes, Context owner)
      : context(std::move(owner)),
        rule(std::move(how)),
        table(*rule, side, sizes, context.job().store()) {}

  Stream<RecordBatch> probeAll(Stream<RecordBatch> batches) const {
    for (const RecordBatch& batch : batches) {
      for (Stream<RecordBatch> joined = table.probe(batch, nullptr);
           const auto some = joined.next();)
        co_yield some;
    }
  }

  Context context;
  std::shared_ptr<const JoinRule> rule;
  JoinTable table;
  Lease memory;
  Mask marks;
};

BroadcastSide::BroadcastSide(std::shared_ptr<const JoinRule> rule, std::size_t side,
                             const Relation& rows, double expectedProbes,
                             FunctionRef<void(const RecordBatch&)> visit) {
  const auto bare = mapBatches(rows.batches, "join", [](const RecordBatch& batch) {
    return RecordBatch{batch.rows, batch.columns};
  });
  Node& node = *bare.node();
  const BucketsPtr all = replicate(node, node, [](int, AnyStream batches, Scatter& scatter) {
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(batches)))
      scatter.add<RecordBatch>({&batch, 1}, [](std::size_t) { return 0; });
  });
  node.job().runLocal(node.call("join"), [&] {
    held_ = std::make_shared<Held>(
        std::move(rule), side, JoinSizes{(*all)[0].bytes, expectedProbes}, rows.batches.context());
    for (const RecordBatch& batch : (*all)[0].read<RecordBatch>()) {
      held_->table.add(batch);
      visit(batch);
    }
    held_->table.seal();
    if (const std::size_t bytes = held_->table.bytesInMemory(); bytes > Store::kSmallestLimit / 4)
      held_->memory = node.job().store().claim(bytes);
  });
}

Rdd<RecordBatch> BroadcastSide::join(Relation other) const {
  const JoinTable& table = held_->table;
  const auto pairs = [&] {
    return mergeSmallBatches(
        other.batches.mapStream("join", {}, [held = held_](Stream<RecordBatch> batches, Place) {
          return held->probeAll(std::move(batches));
        }));
  };
  if (!table.needsMarks()) return pairs();

  // No rank knows alone which of the table's rows match, so a first pass finds that out.
  const bool givesPairs = !held_->rule->onlyFilters;
  if (givesPairs) other.materialize();
  Node& probed = *other.batches.node();
  Job& job = probed.job();
  Mask marks = noRows(table.size());
  probed.scan("join", [&](int, AnyStream batches) {
    for (const RecordBatch& batch : Stream<RecordBatch>(std::move(batches)))
      table.mark(batch, marks);
  });
  held_->marks = job.mergeOverRanks(probed.call("join"), std::move(marks),
                                    [](Mask& all, const Mask& more) { all = all | more; });
  constexpr std::size_t kRowsEach = 16384;
  const auto planner = [held = held_, partitions = static_cast<int>(std::bit_ceil(
                                          table.size() / kRowsEach + 1))](Node& node) {
    return Plan{Layout::even(node.job(), partitions), [&held = *held, partitions](int partition) {
                  return held.table.rest(held.marks,
                                         cutPoint(held.table.size(), partition, partitions),
                                         cutPoint(held.table.size(), partition + 1, partitions));
                }};
  };
  const Rdd<RecordBatch> rest(std::make_shared<Node>(probed.sharedJob(), "join", planner));
  return givesPairs ? pairs() + rest : rest;
}

}  // namespace iskra::exec
