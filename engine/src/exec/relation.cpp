#include "exec/relation.hpp"

#include <numeric>

#include "column/cell_codec.hpp"
#include "column/text_reader.hpp"
#include "iskra/detail/column/widened.hpp"

namespace iskra::exec {
namespace {
using namespace detail;

Batch<RecordBatch> one(const RecordBatch& batch) { return Batch<RecordBatch>({&batch, 1}); }

Stream<RecordBatch> mapEach(Stream<RecordBatch> batches,
                            const std::function<RecordBatch(const RecordBatch&)>& transform) {
  for (const RecordBatch& batch : batches) {
    const RecordBatch result = transform(batch);
    if (result.rows > 0) co_yield one(result);
  }
}

bool haveOneFile(const RecordBatch& a, const RecordBatch& b) {
  return a.origin && b.origin
             ? a.origin->file == b.origin->file && a.origin->firstLine <= b.origin->firstLine &&
                   b.origin->firstLine - a.origin->firstLine < INT32_MAX
             : !a.origin && !b.origin;
}

/// Empties `parts`, which are of one file.
RecordBatch merged(std::vector<RecordBatch>& parts) {
  RecordBatch all = concatenate(parts);
  if (parts.size() > 1 && parts[0].origin) {
    Origin lines{parts[0].origin->file, parts[0].origin->firstLine};
    for (const RecordBatch& part : parts) {
      lines.lineOffsets.generate(part.rows, [&, &own = *part.origin](std::size_t row) {
        return static_cast<std::uint32_t>(own.firstLine - lines.firstLine) +
               static_cast<std::uint32_t>(own.lineOffsets.empty() ? row : own.lineOffsets[row]);
      });
    }
    all.origin = std::make_shared<const Origin>(std::move(lines));
  }
  parts.clear();
  return all;
}

Stream<RecordBatch> mergeSmall(Stream<RecordBatch> batches) {
  constexpr std::size_t kFewRows = kFrameBatchRows / 8;
  std::vector<RecordBatch> parts;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  RecordBatch all;
  for (const RecordBatch& batch : batches) {
    const std::size_t own = batch.rows < kFewRows ? valueBytes(batch) : kFrameBatchBytes;
    if (!parts.empty() && (bytes + own >= kFrameBatchBytes || rows + batch.rows > kFrameBatchRows ||
                           !haveOneFile(parts[0], batch))) {
      rows = bytes = 0;
      co_yield one(all = merged(parts));
    }
    if (own >= kFrameBatchBytes) {
      co_yield one(batch);
      continue;
    }
    parts.push_back(batch);
    rows += batch.rows;
    bytes += own;
  }
  if (!parts.empty()) co_yield one(all = merged(parts));
}

/// Of each row's texts and nested values.
Buffer<std::size_t> varyingBytes(const RecordBatch& batch) {
  Buffer<std::size_t> bytes(batch.rows, 0);
  for (const ColumnPtr& column : batch.columns) {
    const Domain domain = domainOf(column->type);
    if (domain != Domain::kText && domain != Domain::kNested) continue;
    const ColumnPtr texts = domain == Domain::kText ? column : encodeCells(*column);
    const TextReader reader(*texts);
    for (std::size_t row = 0; row < batch.rows; ++row) bytes[row] += reader[row].size();
  }
  return bytes;
}

}  // namespace

std::vector<DataType> Relation::types() const {
  std::vector<DataType> all(columns.size());
  std::ranges::transform(columns, all.begin(), &expr::Expr::type);
  return all;
}

Positions Relation::positionsOf(const Exprs& wanted) const {
  std::unordered_map<ColumnId, std::size_t> byId;
  for (std::size_t i = 0; i < columns.size(); ++i) byId.emplace(expr::idOf(columns[i]), i);
  Positions positions;
  for (const ExprPtr& column : wanted) {
    ISKRA_ASSERT(byId.contains(expr::idOf(column)));
    positions.push_back(byId[expr::idOf(column)]);
  }
  return positions;
}

Relation Relation::only(const Exprs& wanted) const {
  if (std::ranges::equal(columns, wanted, {}, expr::idOf, expr::idOf)) return *this;
  return {mapBatches(batches, "select",
                     [positions = positionsOf(wanted)](const RecordBatch& batch) {
                       return batch.pick(positions);
                     }),
          wanted, isCheap, estimate};
}

std::int64_t Relation::materialize() {
  if (!std::exchange(isCheap, true))
    batches =
        batches.mapStream("keep", {}, [](Stream<RecordBatch> all, Place) { return all; }).cache();
  std::int64_t rows = 0;
  batches.context().job().lookAhead([&] {
    rows = plan::offsetsOf(batches).back();
    return false;
  });
  return rows;
}

Rdd<RecordBatch> mapBatches(const Rdd<RecordBatch>& batches, std::string name,
                            std::function<RecordBatch(const RecordBatch&)> transform) {
  return batches.mapStream(std::move(name), {},
                           [transform = std::move(transform)](Stream<RecordBatch> all, Place) {
                             return mapEach(std::move(all), transform);
                           });
}

Rdd<RecordBatch> mergeSmallBatches(const Rdd<RecordBatch>& batches) {
  return batches.mapStream(batches.node()->name(), {}, [](Stream<RecordBatch> all, Place) {
    return mergeSmall(std::move(all));
  });
}

Stream<RecordBatch> rebatch(Stream<RecordBatch> batches) {
  std::vector<RecordBatch> parts;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  RecordBatch all;
  for (const RecordBatch& batch : batches) {
    const Buffer<std::size_t> sizes = varyingBytes(batch);
    for (std::size_t first = 0, end = 0; first < batch.rows; first = end) {
      for (; end < batch.rows && rows < kFrameBatchRows && bytes < kFrameBatchBytes; ++end, ++rows)
        bytes += sizes[end];
      parts.push_back(batch.slice(first, end - first));
      if (rows < kFrameBatchRows && bytes < kFrameBatchBytes) continue;
      rows = bytes = 0;
      co_yield one(all = merged(parts));
    }
  }
  if (!parts.empty()) co_yield one(all = merged(parts));
}

}  // namespace iskra::exec
