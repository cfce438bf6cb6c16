#include "column/keys/sort_keys.hpp"
#include "exec/executor.hpp"
#include "exec/packed_rows.hpp"
#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/column/masks.hpp"

// Rows are packed, given a key that orders as their columns do, and sorted as an RDD's elements.
namespace iskra {
namespace {

/// A packed row that lies in memory of the step before.
template <typename Key>
struct KeyedRow {
  Key key{};
  ByteView bytes{};
};

}  // namespace

template <typename Key>
struct Codec<KeyedRow<Key>> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false, kBorrows = true;

  static void write(Writer& out, const KeyedRow<Key>& row) {
    encode(out, row.key);
    out.writeLength(row.bytes.size());
    out.write(row.bytes.data(), row.bytes.size());
  }
  static void read(Reader& in, KeyedRow<Key>& row) {
    if constexpr (std::is_integral_v<Key>) {
      decodeInto(in, row.key);
    } else {
      row.key = Codec<Key>::borrow(in);
    }
    row.bytes = in.take(in.readLength());
  }
  static std::size_t heapBytes(const KeyedRow<Key>& row) { return iskra::heapBytes(row.key); }
  static std::string name() { return "row"; }
};

namespace exec {
namespace {
using namespace detail;
using Columns = std::vector<ColumnPtr>;
using Words = Buffer<std::uint64_t>;

struct Ordering {
  /// Among the input's columns.
  Positions keys;
  std::vector<DataType> types;
  std::vector<bool> descending;

  Columns keysOf(const RecordBatch& batch) const { return batch.pick(keys).columns; }
};

/// What a key column's words span.
struct Range {
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t greatest = 0;
  bool hasNulls = false;

  void merge(const Range& other) {
    *this = {std::min(least, other.least), std::max(greatest, other.greatest),
             hasNulls || other.hasNulls};
  }
  /// Null takes a place before the least.
  UInt128 places() const {
    return UInt128{greatest - std::min(least, greatest)} + (hasNulls ? 2 : 1);
  }

  static auto fields(auto& self) { return std::tie(self.least, self.greatest, self.hasNulls); }
};

/// Collective: the keys' ranges, if all keys together fit in one word.
std::optional<std::vector<Range>> rangesWithinWord(const Rdd<Columns>& keys,
                                                   const Ordering& ordering) {
  if (!std::ranges::all_of(ordering.types, wordsAreExact)) return std::nullopt;
  const auto measure = [&](Stream<Columns> batches) {
    std::vector<Range> ranges(ordering.keys.size());
    for (const Columns& columns : batches) {
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        const auto [least, greatest] = simd::minAndMax(orderedWords(*columns[i]));
        ranges[i].merge({least, greatest, columns[i]->hasNulls()});
      }
    }
    return ranges;
  };
  const auto ranges = keys.reducePartitions(
      "sample keys", measure, [](std::vector<Range>& all, const std::vector<Range>& more) {
        for (std::size_t i = 0; i < all.size(); ++i) all[i].merge(more[i]);
      });
  UInt128 places = 1;
  for (const Range& range : ranges) {
    places *= range.places();
    if ((range.places() | places) >> 64 != 0) return std::nullopt;
  }
  return ranges;
}

/// Each row's keys as the digits of one number.
Words packKeys(const Columns& keys, const std::vector<Range>& ranges,
               const std::vector<bool>& descending) {
  Words packed(keys[0]->size, 0);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Words words = orderedWords(*keys[i]);
    const std::uint64_t origin = ranges[i].least - (ranges[i].hasNulls ? 1 : 0);
    forEachNull(*keys[i], [&](std::size_t row) { words[row] = origin; });
    simd::fill(packed.data(), packed.size(),
               [before = packed.data(), own = words.data(),
                places = static_cast<std::uint64_t>(ranges[i].places()), origin,
                last = ranges[i].greatest, reversed = descending[i]](std::size_t row) {
                 return before[row] * places + (reversed ? last - own[row] : own[row] - origin);
               });
  }
  return packed;
}

/// Sorts by `makeKeys(key columns)[row]`, and carries the columns at some positions.
template <typename Key, typename MakeKeys>
class RowSort {
 public:
  using Row = KeyedRow<Key>;

  RowSort(Ordering ordering, MakeKeys makeKeys, Positions carried, std::vector<DataType> types)
      : ordering_(std::move(ordering)),
        makeKeys_(std::move(makeKeys)),
        carried_(std::move(carried)),
        format_(std::move(types)) {}

  static Rdd<RecordBatch> apply(std::shared_ptr<const RowSort> self,
                                const Rdd<RecordBatch>& batches, const Rdd<Columns>& keys) {
    const auto rows = batches.mapStream("pack rows", {}, [self](Stream<RecordBatch> some, Place) {
      return self->pack(std::move(some));
    });
    const auto bare = keys.mapStream("keys", {}, [self](Stream<Columns> some, Place) {
      return self->packKeysAlone(std::move(some));
    });
    const auto keyOf = [](const Row& row) -> const Key& { return row.key; };
    const Rdd<Row> sorted(std::make_shared<Node>(
        std::vector{rows.node()}, "sort",
        [sorter = Sorter<Row, decltype(keyOf)>(keyOf, true),
         keyNode = bare.node().get()](Node& stage) { return sorter.plan(stage, 0, keyNode); }));
    sorted.node()->plan();  // Now, while the keys are at hand.
    return sorted.mapStream("unpack rows", {}, [self](Stream<Row> some, Place) {
      return self->unpack(std::move(some));
    });
  }

 private:
  Stream<Row> withKeys(Columns columns, const ByteView* packed) const {
    const auto keys = makeKeys_(columns);
    Buffer<Row> rows(std::min(columns[0]->size, kBatchRows<Row>));
    const auto fill = [&](std::size_t first) {
      rows.truncate(std::min(rows.size(), columns[0]->size - first));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i].key = Key(keys[first + i]);
        if (packed != nullptr) rows[i].bytes = packed[first + i];
      }
      return Batch<Row>(rows);
    };
    for (std::size_t first = 0; first < columns[0]->size; first += rows.size())
      co_yield fill(first);
  }

  Stream<Row> packKeysAlone(Stream<Columns> batches) const {
    for (const Columns& keys : batches) {
      for (Stream<Row> rows = withKeys(keys, nullptr); const Batch<Row> some = rows.next();)
        co_yield some;
    }
  }

  Stream<Row> pack(Stream<RecordBatch> batches) const {
    Bytes bytes;
    Columns columns(carried_.size());
    for (const RecordBatch& batch : batches) {
      for (std::size_t i = 0; i < carried_.size(); ++i) columns[i] = batch.columns[carried_[i]];
      const Buffer<ByteView> packed = Packer(format_, columns, batch.rows).pack(bytes);
      for (Stream<Row> rows = withKeys(ordering_.keysOf(batch), packed.data());
           const Batch<Row> some = rows.next();)
        co_yield some;
    }
  }

  Stream<RecordBatch> unpack(Stream<Row> rows) const {
    Unpacker unpacker(format_);
    Buffer<ByteView> views;
    RecordBatch batch;
    const auto addSome = [&](Batch<Row> some) {
      views.clear();
      views.generate(some.size(), [some](std::size_t i) { return some[i].bytes; });
      return some.slice(unpacker.add(views), some.size());
    };
    const auto finish = [&] {
      batch = unpacker.finish();
      return Batch<RecordBatch>({&batch, 1});
    };
    while (Batch<Row> some = rows.next()) {
      while (some) {
        some = addSome(some);
        if (unpacker.full()) co_yield finish();
      }
    }
    if (unpacker.size() > 0) co_yield finish();
  }

  Ordering ordering_;
  MakeKeys makeKeys_;
  Positions carried_;
  RowFormat format_;
};

/// Collective. A rank stops looking at its first keys that are out of order.
template <typename Key, typename MakeKeys>
bool areInOrder(const Rdd<Columns>& keys, const MakeKeys& makeKeys) {
  const auto append = [](KeySpan<Key>& span, const KeySpan<Key>& later) {
    span.sorted =
        span.sorted && later.sorted && !(span.last && later.first && *later.first < *span.last);
    if (!span.first) span.first = later.first;
    if (later.last) span.last = later.last;
  };
  bool sorted = true;
  const auto inspect = [&](Stream<Columns> batches) {
    KeySpan<Key> span;
    for (auto batch = batches.begin(); sorted && batch != batches.end(); ++batch) {
      const auto made = makeKeys(*batch);
      std::size_t row = 1;
      while (row < made.size() && made[row - 1] <= made[row]) ++row;
      append(span, KeySpan<Key>{row == made.size(), Key(made[0]), Key(made[made.size() - 1])});
      sorted = span.sorted;
    }
    return span;
  };
  return keys.reducePartitions("sample keys", inspect, append).sorted;
}

/// Collective. `input` is cheap to read.
Rdd<RecordBatch> sortBatches(const Relation& input, const Ordering& ordering,
                             const Exprs& outputs) {
  const auto keys =
      input.batches.map([ordering](const RecordBatch& batch) { return ordering.keysOf(batch); });
  const auto sortBy = [&]<typename Key, typename MakeKeys>(Key, MakeKeys makeKeys) {
    const Relation unsorted = input.only(outputs);
    if (areInOrder<Key>(keys, makeKeys)) return unsorted.batches;
    using Sort = RowSort<Key, MakeKeys>;
    return Sort::apply(
        std::make_shared<Sort>(ordering, makeKeys, input.positionsOf(outputs), unsorted.types()),
        input.batches, keys);
  };
  const auto ranges = rangesWithinWord(keys, ordering);
  const std::vector<bool>& descending = ordering.descending;
  return ranges ? sortBy(std::uint64_t(),
                         [=](const Columns& columns) {
                           return packKeys(columns, *ranges, descending);
                         })
                : sortBy(SortKey(),
                         [=](const Columns& columns) { return sortKeys(columns, descending); });
}

/// Words that ascend with the first key, in its direction.
Words leadingWords(const Ordering& ordering, const ColumnData& key) {
  Words words = orderedWords(key);
  forEachNull(key, [&](std::size_t row) { words[row] = 0; });
  if (ordering.descending[0])
    simd::fill(words.data(), words.size(),
               [all = words.data()](std::size_t row) { return ~all[row]; });
  return words;
}

/// The least `count` of the words that it is shown. No later one can be above its `bound`.
class LeastWords {
 public:
  explicit LeastWords(std::int64_t count) : count_(static_cast<std::size_t>(count)) {}

  std::uint64_t bound() const { return bound_; }
  const Words& words() const { return words_; }

  void add(std::span<const std::uint64_t> words) {
    for (const std::uint64_t word : words) {
      if (word < bound_ || words_.size() < count_) words_.emplace(word);
    }
    if (words_.size() >= 2 * count_) settle();
  }

  void settle() {
    if (words_.size() < count_) return;
    std::nth_element(words_.begin(), &words_[count_ - 1], words_.end());
    words_.truncate(count_);
    bound_ = words_.back();
  }

 private:
  std::size_t count_;
  Words words_;
  std::uint64_t bound_ = ~std::uint64_t{0};
};

/// Collective: the rows that may be among the first `count`, going by their first key. Each rank
/// keeps those within its own bound so far, and the bound of all then decides.
Relation topCandidates(Relation input, const Ordering& ordering, std::int64_t count) {
  const auto least = std::make_shared<LeastWords>(count);
  const auto within = [&](bool learns) {
    input.batches = mapBatches(input.batches, "orderBy", [=](const RecordBatch& batch) {
      const Words words = leadingWords(ordering, batch[ordering.keys[0]]);
      const auto isWithin = [&] {
        return rowsWhere(batch.rows, [all = words.data(), bound = least->bound()](std::size_t row) {
          return all[row] <= bound;
        });
      };
      if (!anyRow(isWithin())) return RecordBatch();
      if (learns) least->add(words);
      return batch.gather(rowsOf(isWithin()));
    });
    input.isCheap = false;
  };
  within(true);
  input.materialize();
  least->settle();
  Node& node = *input.batches.node();
  const Words all = node.job().mergeOverRanks(node.call("orderBy"), least->words(),
                                              [count](Words& own, const Words& more) {
                                                LeastWords both(count);
                                                own.append(more);
                                                both.add(own);
                                                both.settle();
                                                own = both.words();
                                              });
  *least = LeastWords(count);
  least->add(all);
  least->settle();
  within(false);
  return input;
}

/// Collective: all batches as one partition, in order.
Rdd<RecordBatch> inOnePartition(const Rdd<RecordBatch>& batches) {
  const auto planner = [](Node& stage) {
    const LayoutPtr layout = Layout::even(stage.job(), 1);
    const BucketsPtr all =
        shuffle(stage, stage.parent(), *layout, 1, [](int, AnyStream some, Scatter& scatter) {
          for (const RecordBatch& batch : Stream<RecordBatch>(std::move(some))) {
            const RecordBatch bare{batch.rows, batch.columns};
            scatter.add<RecordBatch>({&bare, 1}, [](std::size_t) { return 0; });
          }
        });
    return Plan{.layout = layout,
                .read = [all](int) { return (*all)[0].read<RecordBatch>(); },
                .ownsRows = true};
  };
  return mergeSmallBatches(
      Rdd<RecordBatch>(std::make_shared<Node>(std::vector{batches.node()}, "orderBy", planner)));
}

}  // namespace

Relation sort(Executor& executor, const PlanPtr& plan, const KeyFilters& filters) {
  const plan::Sort& order = *plan->as<plan::Sort>();
  Relation input = executor.run(plan->inputs[0], order.top ? KeyFilters() : filters);
  const Ordering ordering{input.positionsOf(order.keys), input.only(order.keys).types(),
                          order.descending};
  if (order.top) input = topCandidates(std::move(input), ordering, *order.top);
  // For a few rows, many partitions would cost more than the sort.
  constexpr std::int64_t kFewRows = 1 << 15;
  if (input.materialize() <= kFewRows && executor.takesShortCuts()) {
    input = {inOnePartition(input.batches), input.columns};
    input.materialize();
  }
  return {sortBatches(input, ordering, plan->outputs), plan->outputs};
}

}  // namespace exec
}  // namespace iskra
