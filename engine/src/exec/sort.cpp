#include "frame/kernels.hpp"
#include "frame/packed_rows.hpp"
#include "frame/plans.hpp"
#include "frame/sort_keys.hpp"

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

namespace {
using namespace detail;
using enum DataType;
using Columns = std::vector<ColumnPtr>;
using Words = Buffer<std::uint64_t>;

struct Ordering {
  std::vector<Bound> keys;
  std::vector<bool> descending;

  Columns keysOf(const RecordBatch& batch) const {
    Columns columns(keys.size());
    std::ranges::transform(keys, columns.begin(),
                           [&](const Bound& key) { return key.evaluate(batch); });
    return columns;
  }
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
  if (std::ranges::any_of(ordering.keys, [](const Bound& key) {
        return key.type == kString || key.type == kVector;
      }))
    return std::nullopt;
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
    forEachRow(keys[i]->nulls, [&](std::size_t row) { words[row] = origin; });
    simd::fill(packed.data(), packed.size(),
               [before = packed.data(), own = words.data(),
                places = static_cast<std::uint64_t>(ranges[i].places()), origin,
                last = ranges[i].greatest, reversed = descending[i]](std::size_t row) {
                 return before[row] * places + (reversed ? last - own[row] : own[row] - origin);
               });
  }
  return packed;
}

/// Sorts by `makeKeys(key columns)[row]`, and carries the needed columns.
template <typename Key, typename MakeKeys>
class RowSort {
 public:
  using Row = KeyedRow<Key>;

  RowSort(Ordering ordering, MakeKeys makeKeys, const Schema& schema,
          const DataFrame::Needed& needed)
      : ordering_(std::move(ordering)), makeKeys_(std::move(makeKeys)), width_(schema.size()) {
    std::vector<DataType> types;
    for (std::size_t index = 0; index < width_; ++index) {
      if (needed[index]) types.push_back(schema[carried_.emplace_back(index)].type);
    }
    format_ = RowFormat(std::move(types));
  }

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
    RecordBatch batch{0, Columns(width_)};
    const auto addSome = [&](Batch<Row> some) {
      views.clear();
      views.generate(some.size(), [some](std::size_t i) { return some[i].bytes; });
      return some.slice(unpacker.add(views), some.size());
    };
    const auto finish = [&] {
      RecordBatch unpacked = unpacker.finish();
      batch.rows = unpacked.rows;
      for (std::size_t i = 0; i < carried_.size(); ++i)
        batch.columns[carried_[i]] = std::move(unpacked.columns[i]);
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
  std::size_t width_;
  std::vector<std::size_t> carried_;
  RowFormat format_{{}};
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

/// Collective.
Rdd<RecordBatch> sortBatches(const DataFrame& data, const Ordering& ordering,
                             const DataFrame::Needed& needed) {
  const auto keys =
      batchesFor(data, ordering.keys)
          .map([ordering](const RecordBatch& batch) { return ordering.keysOf(batch); })
          .cache();
  const auto sortBy = [&]<typename Key, typename MakeKeys>(Key, MakeKeys makeKeys) {
    Rdd<RecordBatch> batches = batchesFor(data, ordering.keys, needed);
    if (areInOrder<Key>(keys, makeKeys)) return batches;
    using Sort = RowSort<Key, MakeKeys>;
    return Sort::apply(std::make_shared<Sort>(ordering, makeKeys, data.schema(), needed), batches,
                       keys);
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
  forEachRow(key.nulls, [&](std::size_t row) { words[row] = 0; });
  if (ordering.descending[0])
    simd::fill(words.data(), words.size(),
               [all = words.data()](std::size_t row) { return ~all[row]; });
  return words;
}

Stream<std::uint64_t> allLeadingWords(Stream<RecordBatch> batches, const Ordering& ordering) {
  for (const RecordBatch& batch : batches) {
    const Words words = leadingWords(ordering, *ordering.keys[0].evaluate(batch));
    co_yield Batch<std::uint64_t>(words);
  }
}

/// Collective: the rows that may be among the first `count`.
DataFrame contenders(const DataFrame& data, const Ordering& ordering, std::int64_t count) {
  std::vector<std::uint64_t> best;
  data.context().job().lookAhead([&] {
    best = batchesFor(data, {ordering.keys[0]})
               .mapStream("keys", {},
                          [&](Stream<RecordBatch> batches, Place) {
                            return allLeadingWords(std::move(batches), ordering);
                          })
               .takeOrdered(count);
    return false;
  });
  const auto kernel = [ordering, bar = best.empty() ? 0 : best.back()](
                          std::span<const ColumnPtr> in, const RecordBatch& batch) {
    const Words words = leadingWords(ordering, *in[0]);
    return booleanColumn(rowsWhere(batch.rows, [all = words.data(),
                                                bar](std::size_t row) { return all[row] <= bar; }),
                         batch.rows);
  };
  return data.filter({"among the first", [bound = applyKernel(kBoolean, {ordering.keys[0]},
                                                              kernel)](Scope&) { return bound; }});
}

/// A frame whose batches `build(needed)` gives, which is collective and so runs only in an action.
DataFrame deferred(const DataFrame& data, const Ordering& ordering,
                   std::function<Rdd<RecordBatch>(const DataFrame::Needed&)> build) {
  return {data.context(), data.schema(), remembered([=](const DataFrame::Needed& needed) {
            return Rdd<RecordBatch>(std::make_shared<Node>(
                std::vector{batchesFor(data, ordering.keys, needed).node()}, "orderBy", [=](Node&) {
                  const NodePtr built = build(needed).node();
                  return Plan{built->plan().layout,
                              [built](int partition) { return built->read(partition); }};
                }));
          })};
}

}  // namespace

DataFrame DataFrame::orderBy(const std::vector<Column>& keys) const {
  if (keys.empty()) fail("orderBy needs at least one column");
  Scope scope(schema());
  Ordering ordering;
  for (const Column& key : keys) {
    ordering.keys.push_back(key.bind(scope));
    ordering.descending.push_back(!key.ascending());
  }
  const DataFrame data = *this;
  return deferred(data, ordering,
                  [=](const Needed& needed) { return sortBatches(data, ordering, needed); })
      .withShortCut([=](std::int64_t count) {
        return deferred(data, ordering, [=](const Needed& needed) {
          return sortBatches(contenders(data, ordering, count), ordering, needed);
        });
      });
}

}  // namespace iskra
