#include "iskra/column/record_batch.hpp"

#include "iskra/detail/column/masks.hpp"

namespace iskra {

RecordBatch RecordBatch::gather(RowNumbers selected) const {
  RecordBatch result{selected.size()};
  result.columns.reserve(columns.size());
  for (const ColumnPtr& column : columns) result.columns.push_back(iskra::gather(column, selected));
  if (!origin) return result;
  Origin lines{origin->file, origin->firstLine};
  if (origin->lineOffsets.empty()) {
    lines.lineOffsets.append(selected);
  } else {
    lines.lineOffsets.generate(selected.size(),
                               [&](std::size_t i) { return origin->lineOffsets[selected[i]]; });
  }
  result.origin = std::make_shared<const Origin>(std::move(lines));
  return result;
}

RecordBatch RecordBatch::slice(std::size_t first, std::size_t count) const {
  return count == rows ? *this : gather(detail::rowRange(first, count));
}

RecordBatch RecordBatch::pick(std::span<const std::size_t> positions) const {
  RecordBatch result{rows, {}, origin};
  result.columns.reserve(positions.size());
  for (const std::size_t position : positions) result.columns.push_back(columns[position]);
  return result;
}

std::string RecordBatch::locate(std::size_t row) const {
  if (!origin) return "";
  const std::size_t offset = origin->lineOffsets.empty() ? row : origin->lineOffsets[row];
  return fmt::format("{}, line {}: ", printable(origin->file),
                     origin->firstLine + static_cast<std::int64_t>(offset));
}

RecordBatch concatenate(std::span<const RecordBatch> batches) {
  if (batches.size() == 1) return batches[0];
  RecordBatch all;
  for (const RecordBatch& batch : batches) all.rows += batch.rows;
  std::vector<ColumnPtr> parts(batches.size());
  for (std::size_t column = 0; column < batches[0].columns.size(); ++column) {
    for (std::size_t i = 0; i < batches.size(); ++i) parts[i] = batches[i].columns[column];
    all.columns.push_back(concatenate(parts));
  }
  return all;
}

std::size_t valueBytes(const RecordBatch& batch) {
  std::size_t bytes = 0;
  for (const ColumnPtr& column : batch.columns) bytes += valueBytes(*column);
  return bytes;
}

using OriginPtr = std::shared_ptr<const Origin>;

void Codec<OriginPtr>::write(Writer& out, const OriginPtr& origin) {
  out.writeByte(origin != nullptr);
  if (origin) encode(out, *origin);
}

void Codec<OriginPtr>::read(Reader& in, OriginPtr& origin) {
  origin = in.readByte() != 0 ? std::make_shared<const Origin>(decode<Origin>(in)) : nullptr;
}

std::size_t Codec<OriginPtr>::heapBytes(const OriginPtr& origin) {
  return origin ? sizeof(Origin) + iskra::heapBytes(*origin) : 0;
}

}  // namespace iskra
