#include "exec/executor.hpp"
#include "iskra/detail/base/vectorized.hpp"

// Operators that go by a row's position.
namespace iskra::exec {
namespace {
using namespace detail;

using Edit = std::function<RecordBatch(const RecordBatch&, std::int64_t firstRow)>;

Stream<RecordBatch> editBatches(Stream<RecordBatch> batches, const Edit& edit,
                                std::int64_t position) {
  for (const RecordBatch& batch : batches) {
    const RecordBatch edited = edit(batch, position);
    position += static_cast<std::int64_t>(batch.rows);
    if (edited.rows > 0) co_yield Batch<RecordBatch>({&edited, 1});
  }
}

/// `edit(batch, position of its first row)` for each batch of the plan's input.
Relation withPositions(Executor& executor, const PlanPtr& plan, Edit edit) {
  Relation rows = executor.run(plan->inputs[0]);
  rows.batches = rows.batches.mapStream(
      plan::labelOf(plan->op), {},
      [edit = std::move(edit), offsets = executor.offsetsOf(plan->inputs[0])](
          Stream<RecordBatch> all, Place place) {
        return editBatches(std::move(all), edit,
                           offsets.at(static_cast<std::size_t>(place.partition)));
      });
  rows.isCheap = false;
  return rows;
}

Stream<RecordBatch> firstRows(Stream<RecordBatch> batches, std::size_t count) {
  while (count > 0) {
    const Batch<RecordBatch> next = batches.next();
    if (!next) break;
    for (std::size_t i = 0; i < next.size() && count > 0; ++i) {
      const RecordBatch kept = next[i].slice(0, std::min(count, next[i].rows));
      count -= kept.rows;
      co_yield Batch<RecordBatch>({&kept, 1});
    }
  }
}

/// Collective: how many rows each partition gives. They are counted in growing waves until there
/// are enough.
std::vector<std::int64_t> quotasFor(Node& source, std::int64_t limit) {
  const int partitions = source.layout().size();
  std::vector<std::int64_t> quotas(static_cast<std::size_t>(partitions));
  for (int done = 0, end = 1; done < partitions && limit > 0;
       done = end, end = std::min(partitions, 4 * end)) {
    source.scan("limit", done, end, [&](int partition, AnyStream all) {
      for (const RecordBatch& batch :
           firstRows(Stream<RecordBatch>(std::move(all)), static_cast<std::size_t>(limit)))
        quotas[static_cast<std::size_t>(partition)] += static_cast<std::int64_t>(batch.rows);
    });
    const std::span wave(quotas.begin() + done, quotas.begin() + end);
    source.job().comm().sumInPlace(source.call("limit"), wave);
    for (std::int64_t& quota : wave) limit -= quota = std::min(quota, limit);
  }
  return quotas;
}

}  // namespace

Relation limit(Executor& executor, const PlanPtr& plan) {
  const std::int64_t count = plan->as<plan::Limit>()->count;
  Relation rows = executor.run(plan->inputs[0]);
  const auto cut = [&](std::function<std::int64_t(int partition)> quotaOf) {
    rows.batches = rows.batches.mapStream(
        plan::labelOf(plan->op), {}, [quotaOf](Stream<RecordBatch> all, Place place) {
          return firstRows(std::move(all), static_cast<std::size_t>(quotaOf(place.partition)));
        });
  };
  cut([count](int) { return count; });
  // What is counted is kept, and need not be computed again.
  if (!std::exchange(rows.isCheap, true)) rows.batches.cache();
  cut([quotas = quotasFor(*rows.batches.node(), count)](int partition) {
    return quotas[static_cast<std::size_t>(partition)];
  });
  rows.estimate = static_cast<double>(count);
  return rows;
}

Relation sample(Executor& executor, const PlanPtr& plan) {
  return withPositions(
      executor, plan,
      [how = *plan->as<plan::Sample>()](const RecordBatch& batch, std::int64_t firstRow) {
        RowRandom random(how.seed, firstRow);
        Buffer<std::uint32_t> rows;
        how.rate.draw(random, 0, batch.rows, rows);
        return batch.gather(rows);
      });
}

Relation rowNumber(Executor& executor, const PlanPtr& plan) {
  Relation rows = withPositions(executor, plan, [](RecordBatch batch, std::int64_t firstRow) {
    Buffer<std::int64_t> numbers(batch.rows);
    simd::fill(numbers.data(), batch.rows,
               [firstRow](std::size_t row) { return firstRow + static_cast<std::int64_t>(row); });
    batch.columns.push_back(integerColumn(std::move(numbers)));
    return batch;
  });
  rows.columns.push_back(plan->as<plan::RowNumber>()->column);
  return rows;
}

}  // namespace iskra::exec
