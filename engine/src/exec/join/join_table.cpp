#include "frame/join_index.hpp"

#include "iskra/detail/base/vectorized.hpp"
#include "iskra/frame/masks.hpp"

namespace iskra::detail {
namespace {

std::vector<DataType> keyTypesOf(const JoinSide& side) {
  std::vector<DataType> types(side.keys.size());
  std::ranges::transform(side.keys, types.begin(),
                         [&](std::size_t key) { return side.types[key]; });
  return types;
}

}  // namespace

std::vector<ColumnPtr> JoinSide::keysOf(const RecordBatch& batch) const {
  std::vector<ColumnPtr> columns(keys.size());
  std::ranges::transform(keys, columns.begin(),
                         [&](std::size_t key) { return batch.columns[key]; });
  return columns;
}

JoinIndex::JoinIndex(const JoinRule& rule, std::size_t side)
    : rule_(rule),
      side_(side),
      own_(rule.sides.at(side)),
      other_(rule.sides.at(1 - side)),
      grouper_(keyTypesOf(own_)) {}

void JoinIndex::add(const RecordBatch& batch) {
  const std::vector<ColumnPtr> keys = own_.keysOf(batch);
  const Buffer<std::uint32_t> groups = grouper_.assign(keys);
  first_.generate(grouper_.size() - first_.size(), [](std::size_t) { return kNone; });
  last_.resize(grouper_.size());
  const Mask usable = presentRows(withNullsOf(DataType::kNull, keys));
  if (rule_.onlyFilters)
    return forEachRow(usable, [&](std::size_t row) { first_[groups[row]] = 0; });

  const std::size_t start = next_.size();
  next_.generate(batch.rows, [](std::size_t) { return kNone; });
  forEachRow(usable, [&](std::size_t row) {
    const std::uint32_t group = groups[row];
    (first_[group] == kNone ? first_[group] : next_[last_[group]]) =
        static_cast<std::uint32_t>(start + row);
    last_[group] = static_cast<std::uint32_t>(start + row);
  });
  bytes_ += heapBytes(batches_.emplace_back(batch).columns);
}

void JoinIndex::seal() {
  rows_ = {next_.size(), std::vector<ColumnPtr>(own_.types.size())};
  for (std::size_t index = 0; index < own_.types.size(); ++index) {
    if (!own_.wanted[index]) continue;
    if (batches_.size() == 1 && !other_.keepsUnmatched) {
      rows_.columns[index] = batches_[0].columns[index];
      continue;
    }
    ColumnBuilder all(own_.types[index]);
    for (const RecordBatch& batch : batches_) all.addFrom(batch[index], rowRange(0, batch.rows));
    if (other_.keepsUnmatched) all.addNull();
    rows_.columns[index] = all.finish();
  }
  batches_.clear();
}

Buffer<std::uint32_t> JoinIndex::firstMatches(const RecordBatch& batch) const {
  Buffer<std::uint32_t> matches = grouper_.find(other_.keysOf(batch));
  for (std::size_t row = 0; !first_.empty() && row < matches.size(); ++row) {
    // Without a branch: kNone has all bits set.
    const std::uint32_t absent = 0 - std::uint32_t{matches[row] == kNone};
    matches[row] = first_[matches[row] & ~absent] | absent;
  }
  return matches;
}

Stream<RecordBatch> JoinIndex::probe(const RecordBatch& batch, Buffer<bool>& matched) const {
  Buffer<std::uint32_t> matches = firstMatches(batch);
  // What a row without a match adds to the result, and what a match does.
  const std::array<std::size_t, 2> counted{other_.keepsUnmatched,
                                           !rule_.onlyFilters || !other_.keepsUnmatched};
  const bool isUnique = rule_.onlyFilters || next_.size() == first_.size();
  const auto nullRow = static_cast<std::uint32_t>(next_.size());
  const std::size_t most = std::max(batch.rows, kFrameBatchRows);
  Buffer<std::uint32_t> otherRows(most);
  Buffer<std::uint32_t> ownRows(most);
  // One row can have more matches than fit in a batch.
  const auto pairUp = [&](std::uint32_t& next) {
    std::size_t count = 0;
    std::uint32_t row = next;
    for (; isUnique && row < batch.rows; ++row) {
      const std::uint32_t match = matches[row];
      otherRows[count] = row;
      ownRows[count] = std::min(match, nullRow);
      count += counted[match != kNone ? 1 : 0];
    }
    while (row < batch.rows && count < most) {
      const std::uint32_t match = matches[row];
      otherRows[count] = row;
      ownRows[count] = std::min(match, nullRow);
      count += counted[match != kNone ? 1 : 0];
      matches[row] = match == kNone ? kNone : next_[match];
      if (matches[row] == kNone) ++row;
    }
    next = row;
    for (std::size_t i = 0; !matched.empty() && i < count; ++i) matched[ownRows[i]] = true;
    return count;
  };
  for (std::uint32_t row = 0; row < batch.rows;) {
    const std::size_t count = pairUp(row);
    if (count == 0) continue;
    const RecordBatch joined =
        assemble(&batch, RowNumbers(otherRows).first(count), RowNumbers(ownRows).first(count));
    co_yield Batch<RecordBatch>({&joined, 1});
  }
}

Buffer<bool> JoinIndex::noneMatched() const {
  return {own_.keepsUnmatched ? next_.size() + 1 : 0, false};
}

Stream<RecordBatch> JoinIndex::unmatched(const Buffer<bool>& matched) const {
  const Buffer<std::uint32_t> rows =
      rowsOf(maskOf(matched.empty() ? 0 : next_.size(),
                    [&](std::size_t row) { return std::uint64_t{!matched[row]}; }));
  for (std::size_t first = 0; first < rows.size(); first += kFrameBatchRows) {
    const RecordBatch alone =
        assemble(nullptr, {},
                 RowNumbers(rows).subspan(first, std::min(kFrameBatchRows, rows.size() - first)));
    co_yield Batch<RecordBatch>({&alone, 1});
  }
}

RecordBatch JoinIndex::assemble(const RecordBatch* other, RowNumbers otherRows,
                                RowNumbers ownRows) const {
  const bool isWhole =
      other != nullptr && otherRows.size() == other->rows &&
      !simd::any(other->rows, [rows = otherRows.data()](std::size_t i) { return rows[i] != i; });
  RecordBatch result{ownRows.size()};
  for (std::size_t side = 0; side < rule_.sides.size(); ++side) {
    const JoinSide& from = rule_.sides.at(side);
    for (std::size_t index = 0; index < from.types.size(); ++index) {
      result.columns.push_back(!from.wanted[index] ? nullptr
                               : side == side_     ? gather(rows_.columns[index], ownRows)
                               : other == nullptr
                                   ? constantColumn(null, from.types[index], result.rows)
                               : isWhole ? other->columns[index]
                                         : gather(other->columns[index], otherRows));
    }
  }
  return result;
}

}  // namespace iskra::detail
