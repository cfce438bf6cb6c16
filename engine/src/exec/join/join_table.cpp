#include "exec/join/join_table.hpp"

#include "iskra/detail/column/masks.hpp"

namespace iskra::exec {
namespace {
using namespace detail;
using std::uint32_t;

std::array<Positions, 2> bySide(const std::vector<JoinRule::Slot>& slots) {
  std::array<Positions, 2> positions;
  for (const auto& [side, position] : slots) positions.at(side).push_back(position);
  return positions;
}

std::vector<DataType> typesAt(const std::vector<DataType>& types, const Positions& positions) {
  std::vector<DataType> picked;
  for (const std::size_t position : positions) picked.push_back(types[position]);
  return picked;
}

}  // namespace

/// Goes through the pairs that match for one batch, some at a time, since one row can have
/// millions.
class JoinTable::Matcher {
 public:
  Matcher(const JoinTable& table, const RecordBatch& batch, Mask* marks)
      : table_(table),
        batch_(batch),
        found_(table.index_->find(batch)),
        marks_(marks),
        most_(table.pairsPerBatch(table.tested_, batch, !isUnique())) {
    if (table.rule_.onlyFilters || table.rule_.keepsUnmatched.at(1 - table.side_))
      matched_ = noRows(batch.rows);
  }

  /// No row of the batch has several candidates.
  bool isUnique() const { return found_.end.empty(); }
  bool isDone() const { return next_ == found_.rows.size(); }
  /// The rows of the batch before this have had all their pairs.
  uint32_t settled() const {
    return isDone() ? static_cast<uint32_t>(batch_.rows) : found_.rows[next_];
  }
  /// Of the batch. It is kept only if the join needs it.
  const Mask& matched() const { return matched_; }

  Pairs next() {
    Pairs pairs = candidates();
    if (const auto& conditions = table_.residual_.conditions; conditions && !pairs.ours.empty()) {
      const RecordBatch tested = table_.assemble(table_.tested_, &batch_, pairs.theirs, pairs.ours);
      const Buffer<uint32_t> kept = rowsOf(conditions->select(tested, allRows(tested.rows)));
      for (Buffer<uint32_t>* rows : {&pairs.theirs, &pairs.ours}) {
        for (std::size_t i = 0; kept.size() < rows->size() && i < kept.size(); ++i)
          (*rows)[i] = (*rows)[kept[i]];
        rows->truncate(kept.size());
      }
    }
    for (std::size_t i = 0; !matched_.empty() && i < pairs.theirs.size(); ++i)
      addRow(matched_, pairs.theirs[i]);
    for (std::size_t i = 0; marks_ != nullptr && i < pairs.ours.size(); ++i)
      addRow(*marks_, pairs.ours[i]);
    return pairs;
  }

  /// For when only `matched` and the marks are wanted, and no pairs.
  void finish() {
    while (table_.residual_.conditions && !isDone()) {
      next();
      // One match is enough.
      if (marks_ == nullptr && !isDone() && hasRow(matched_, found_.rows[next_])) ++next_;
    }
    for (; !isDone(); ++next_) {
      if (!matched_.empty()) addRow(matched_, found_.rows[next_]);
      // The rows of one key are marked together.
      if (marks_ == nullptr || hasRow(*marks_, rowAt(found_.first[next_]))) continue;
      for (uint32_t at = found_.first[next_]; at < endOf(next_); ++at) addRow(*marks_, rowAt(at));
    }
  }

 private:
  uint32_t endOf(std::size_t i) const {
    return found_.end.empty() ? found_.first[i] + 1 : found_.end[i];
  }
  uint32_t rowAt(uint32_t position) const {
    return table_.index_->order().empty() ? position : table_.index_->order()[position];
  }

  Pairs candidates() {
    Pairs pairs;
    if (found_.end.empty()) {
      const std::size_t count = std::min(most_, found_.rows.size() - next_);
      pairs.theirs.append(RowNumbers(found_.rows).subspan(next_, count));
      pairs.ours.append(RowNumbers(found_.first).subspan(next_, count));
      next_ += count;
    } else {
      pairs = {Buffer<uint32_t>(most_), Buffer<uint32_t>(most_)};
      std::size_t count = 0;
      while (!isDone() && count < most_) {
        uint32_t& first = found_.first[next_];
        const std::size_t taken = std::min<std::size_t>(found_.end[next_] - first, most_ - count);
        for (const std::size_t end = count + taken; count < end; ++count) {
          pairs.theirs[count] = found_.rows[next_];
          pairs.ours[count] = first++;
        }
        if (first == found_.end[next_]) ++next_;
      }
      pairs.theirs.truncate(count);
      pairs.ours.truncate(count);
    }
    if (const Buffer<uint32_t>& order = table_.index_->order(); !order.empty()) {
      for (uint32_t& row : pairs.ours) row = order[row];
    }
    return pairs;
  }

  const JoinTable& table_;
  const RecordBatch& batch_;
  Candidates found_;
  Mask* marks_;
  std::size_t most_;
  std::size_t next_ = 0;
  Mask matched_;
};

JoinTable::Columns::Columns(const std::vector<JoinRule::Slot>& all, const JoinRule& rule,
                            std::size_t side, Store& store)
    : slots(all),
      positions(bySide(all)),
      rows(typesAt(rule.types.at(side), positions.at(side)), store) {}

JoinTable::JoinTable(const JoinRule& rule, std::size_t side, const JoinSizes& sizes, Store& store)
    : rule_(rule),
      side_(side),
      index_(JoinIndex::make(rule, side, sizes)),
      residual_(index_->comparesKeys() ? rule.beyondKeys : rule.withKeys),
      tested_(residual_.columns, rule, side, store),
      outputs_(rule.outputs, rule, side, store) {}

void JoinTable::add(const RecordBatch& batch) {
  size_ += batch.rows;
  if (size_ >= UINT32_MAX)
    fail("both sides of a join have over {} rows for one key, or no key; filter them first",
         UINT32_MAX - 1);
  index_->add(batch);
  for (Columns* columns : {&tested_, &outputs_})
    columns->rows.add(batch.pick(columns->positions.at(side_)));
}

void JoinTable::seal() {
  if (rule_.keepsUnmatched.at(1 - side_) && !rule_.onlyFilters) {
    RecordBatch nulls{1};
    for (const std::size_t position : outputs_.positions.at(side_))
      nulls.columns.push_back(constantColumn(null, rule_.types.at(side_)[position], 1));
    outputs_.rows.add(nulls);
  }
  tested_.rows.seal();
  outputs_.rows.seal();
  index_->seal();
}

void JoinTable::mark(const RecordBatch& batch, Mask& marks) const {
  Matcher(*this, batch, &marks).finish();
}

Stream<RecordBatch> JoinTable::probe(const RecordBatch& batch, Mask* marks) const {
  Matcher matcher(*this, batch, marks);
  const bool keepsUnmatched = rule_.keepsUnmatched.at(1 - side_);
  // A row without a match gets its place among the pairs, so that the order is not the batches'.
  const auto padded = [&](const Pairs& pairs, uint32_t first, uint32_t end) {
    const std::size_t room = pairs.ours.size() + end - first;
    Pairs all{Buffer<uint32_t>(room), Buffer<uint32_t>(room)};
    std::size_t count = 0;
    std::size_t done = 0;
    const auto copyBefore = [&](std::size_t row) {
      for (; done < pairs.ours.size() && pairs.theirs[done] < row; ++done, ++count) {
        all.theirs[count] = pairs.theirs[done];
        all.ours[count] = pairs.ours[done];
      }
    };
    const Buffer<uint32_t> unmatched = rowsOf(allRows(batch.rows) - matcher.matched());
    const RowNumbers due(std::ranges::lower_bound(unmatched, first),
                         std::ranges::lower_bound(unmatched, end));
    if (matcher.isUnique() && first == 0 && end == batch.rows) {
      all = {rowRange(0, end), Buffer<uint32_t>(end, nullRow())};
      for (std::size_t i = 0; i < pairs.ours.size(); ++i) all.ours[pairs.theirs[i]] = pairs.ours[i];
      return all;
    }
    for (const uint32_t row : due) {
      copyBefore(row);
      all.theirs[count] = row;
      all.ours[count++] = nullRow();
    }
    copyBefore(batch.rows);
    all.theirs.truncate(count);
    all.ours.truncate(count);
    return all;
  };
  const auto next = [&](uint32_t first) {
    if (rule_.onlyFilters) {
      matcher.finish();
      if (side_ == 0) return Pairs();
      return Pairs{
          rowsOf(keepsUnmatched ? allRows(batch.rows) - matcher.matched() : matcher.matched()), {}};
    }
    Pairs pairs = matcher.next();
    return keepsUnmatched ? padded(pairs, first, matcher.settled()) : pairs;
  };
  const std::size_t most =
      pairsPerBatch(outputs_, batch, !matcher.isUnique() && !rule_.onlyFilters);
  for (uint32_t first = 0; first < batch.rows; first = matcher.settled()) {
    const Pairs pairs = next(first);
    for (std::size_t done = 0; done < pairs.theirs.size(); done += most) {
      const std::size_t count = std::min(most, pairs.theirs.size() - done);
      const RecordBatch joined =
          assemble(outputs_, &batch, RowNumbers(pairs.theirs).subspan(done, count),
                   rule_.onlyFilters ? RowNumbers() : RowNumbers(pairs.ours).subspan(done, count));
      co_yield Batch<RecordBatch>({&joined, 1});
    }
  }
}

Stream<RecordBatch> JoinTable::rest(const Mask& marks, std::size_t first, std::size_t end) const {
  const bool wantsMatched = !rule_.keepsUnmatched.at(side_);
  const std::size_t most = rowsPerBatch(size_, outputs_.rows.bytes());
  const auto next = [&] {
    Pairs alone{{}, Buffer<uint32_t>(most)};
    std::size_t count = 0;
    for (; first < end && count < most; ++first) {
      alone.ours[count] = static_cast<uint32_t>(first);
      count += hasRow(marks, first) == wantsMatched ? 1 : 0;
    }
    alone.ours.truncate(count);
    return alone;
  };
  while (first < end) {
    const Pairs alone = next();
    if (alone.ours.empty()) continue;
    const RecordBatch batch = assemble(outputs_, nullptr, {}, alone.ours);
    co_yield Batch<RecordBatch>({&batch, 1});
  }
}

std::size_t JoinTable::pairsPerBatch(const Columns& columns, const RecordBatch& batch,
                                     bool repeatsRows) const {
  // A batch that stays whole needs no copy of its columns.
  const std::size_t most =
      rowsPerBatch(size_, columns.rows.bytes(), std::max(kFrameBatchRows, batch.rows));
  if (!repeatsRows) return most;
  return rowsPerBatch(batch.rows, valueBytes(batch.pick(columns.positions.at(1 - side_))), most);
}

RecordBatch JoinTable::assemble(const Columns& columns, const RecordBatch* batch, RowNumbers theirs,
                                RowNumbers ours) const {
  const std::vector<JoinRule::Slot>& slots = columns.slots;
  RecordBatch result{batch != nullptr ? theirs.size() : ours.size()};
  const bool isWhole =
      batch != nullptr && theirs.size() == batch->rows &&
      !simd::any(theirs.size(), [rows = theirs.data()](std::size_t i) { return rows[i] != i; });
  const std::vector<ColumnPtr> fetched =
      columns.positions.at(side_).empty() ? std::vector<ColumnPtr>() : columns.rows.fetch(ours);
  auto nextOwn = fetched.begin();
  result.columns.reserve(slots.size());
  for (const auto& [side, position] : slots) {
    result.columns.push_back(side == side_ ? *nextOwn++
                             : batch == nullptr
                                 ? constantColumn(null, rule_.types.at(side)[position], result.rows)
                             : isWhole ? batch->columns[position]
                                       : gather(batch->columns[position], theirs));
  }
  return result;
}

}  // namespace iskra::exec
