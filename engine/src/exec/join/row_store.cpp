#include "exec/join/row_store.hpp"

namespace iskra::exec {
using namespace detail;

RowStore::RowStore(std::vector<DataType> types, Store& store)
    : format_(std::move(types)), store_(store) {}

void RowStore::add(const RecordBatch& batch) {
  bytes_ += valueBytes(batch);
  batches_.push_back({batch.rows, batch.columns});
  // Sealing holds them twice for a moment.
  if (bytes_ <= store_.workingLimit() / 2) return;
  for (const RecordBatch& held : std::exchange(batches_, {})) addPage(held);
}

void RowStore::addPage(const RecordBatch& batch) {
  Bytes bytes;
  Buffer<std::size_t> offsets(1, 0);
  for (const ByteView row : Packer(format_, batch.columns, batch.rows).pack(bytes))
    offsets.emplace(offsets.back() + row.size());
  pages_.push_back({store_.spill(ByteView(bytes).first(offsets.back())), std::move(offsets)});
  firstRows_.push_back(firstRows_.back() + batch.rows);
}

void RowStore::seal() {
  if (!batches_.empty()) batches_ = {concatenate(batches_)};
}

std::vector<ColumnPtr> RowStore::fetch(RowNumbers rows) const {
  if (pages_.empty()) return batches_.at(0).gather(rows).columns;
  std::vector<RecordBatch> parts;
  Unpacker unpacker(format_, rows.size());
  Bytes scratch;
  // Consecutive rows are read together.
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    const auto next = std::ranges::upper_bound(firstRows_, rows[first]);
    const Page& page = pages_.begin()[next - firstRows_.begin() - 1];
    for (end = first + 1; end < rows.size() && rows[end] == rows[end - 1] + 1 && rows[end] < *next;)
      ++end;
    const std::size_t* const offsets = &page.offsets[rows[first] - next[-1]];
    for (ByteView bytes = page.block.read(offsets[0], offsets[end - first] - offsets[0], scratch);
         !bytes.empty();) {
      unpacker.add(bytes);
      if (unpacker.full()) parts.push_back(unpacker.finish());
    }
  }
  if (unpacker.size() > 0) parts.push_back(unpacker.finish());
  return concatenate(parts).columns;
}

}  // namespace iskra::exec
