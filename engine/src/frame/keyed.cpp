#include "frame/packed_rows.hpp"
#include "frame/plans.hpp"
#include "iskra/frame/functions.hpp"

// Sorting, joining and deduplicating turn rows into pairs of a key and packed bytes, and leave the
// rest to the RDD operations.
namespace iskra {
namespace {

/// Most rows fit without an allocation.
class PackedRow {
 public:
  PackedRow() = default;
  explicit PackedRow(ByteView bytes) { assign(bytes); }

  void assign(ByteView bytes) {
    size_ = bytes.size();
    if (size_ > inline_.size()) return large_.assign(bytes.begin(), bytes.end());
    std::ranges::copy(bytes, inline_.begin());
    large_.clear();
  }

  ByteView bytes() const { return {large_.empty() ? inline_.data() : large_.data(), size_}; }
  std::size_t heapBytes() const { return large_.size(); }

 private:
  std::size_t size_ = 0;
  std::array<std::byte, 64> inline_{};
  std::vector<std::byte> large_;
};

}  // namespace

template <>
struct Codec<PackedRow> {
  static constexpr bool kEncodable = true, kRaw = false, kOpaque = false;

  static void write(Writer& out, const PackedRow& row) {
    out.writeLength(row.bytes().size());
    out.write(row.bytes().data(), row.bytes().size());
  }
  static void read(Reader& in, PackedRow& row) { row.assign(in.take(in.readLength())); }
  static std::size_t heapBytes(const PackedRow& row) { return row.heapBytes(); }
  static std::string name() { return "row"; }
};

namespace {

using detail::RowFormat;
using detail::Unpacker;
using Keyed = std::pair<std::string, PackedRow>;
using Needed = DataFrame::Needed;

/// How the rows of a DataFrame become pairs, and come back.
struct Keying {
  Keying(const Schema& schema, const Needed& needed) : width(schema.size()) {
    std::vector<DataType> types;
    for (std::size_t index = 0; index < width; ++index) {
      if (!needed[index]) continue;
      carried.push_back(index);
      types.push_back(schema[index].type);
    }
    format = RowFormat(std::move(types));
  }

  /// Puts unpacked columns in their places, from column `first` of `batch` on.
  void place(RecordBatch unpacked, RecordBatch& batch, std::size_t first) const {
    batch.rows = unpacked.rows;
    batch.columns.resize(first + width);
    for (std::size_t i = 0; i < carried.size(); ++i)
      batch.columns[first + carried[i]] = std::move(unpacked.columns[i]);
  }

  std::size_t width;
  std::vector<std::size_t> carried;
  RowFormat format{{}};
  std::vector<Bound> keys;
  std::vector<bool> descending;
  /// If set, a key with a null in it becomes just this, which equals no key of the other side.
  std::optional<std::string> nullKey;
};

Stream<Keyed> toPairs(Stream<RecordBatch> batches, const Keying& keying) {
  RowFormat::Packed packed;
  for (const RecordBatch& batch : batches) {
    std::vector<ColumnPtr> keyColumns;
    std::vector<ColumnPtr> columns;
    keyColumns.reserve(keying.keys.size());
    columns.reserve(keying.carried.size());
    for (const Bound& key : keying.keys) keyColumns.push_back(key.evaluate(batch));
    for (const std::size_t index : keying.carried) columns.push_back(batch.columns[index]);
    const Texts keys = detail::sortKeys(keyColumns, keying.descending);
    keying.format.pack(columns, batch.rows, packed);
    Stream<Keyed> pairs = generateRows<Keyed>(batch.rows, [&](std::size_t row) {
      const bool unmatched =
          keying.nullKey &&
          std::ranges::any_of(keyColumns, [&](const ColumnPtr& key) { return key->isNull(row); });
      return Keyed(unmatched ? *keying.nullKey : keys[row], PackedRow(packed[row]));
    });
    while (const Batch<Keyed> some = pairs.next()) co_yield some;
  }
}

Rdd<Keyed> pairsOf(const DataFrame& data, const Keying& keying) {
  Needed needed(keying.width);
  for (const std::size_t index : keying.carried) needed[index] = true;
  return detail::batchesFor(data, keying.keys, needed)
      .mapStream("pack rows", {}, [keying](Stream<RecordBatch> batches, Place) {
        return toPairs(std::move(batches), keying);
      });
}

const PackedRow* present(const PackedRow& row) { return &row; }
const PackedRow* present(const std::optional<PackedRow>& row) { return row ? &*row : nullptr; }
std::array<const PackedRow*, 1> sidesOf(const PackedRow& row) { return {&row}; }
template <typename Left, typename Right>
std::array<const PackedRow*, 2> sidesOf(const std::pair<Left, Right>& both) {
  return {present(both.first), present(both.second)};
}

/// Unpacks each side of some rows into one batch. A missing side is all nulls.
class Assembler {
 public:
  explicit Assembler(const std::vector<Keying>& sides) : sides_(sides) {
    for (const Keying& side : sides) {
      unpackers_.emplace_back(side.format);
      nullRows_.push_back(side.format.nullRow());
    }
  }

  void add(std::span<const PackedRow* const> row) {
    for (std::size_t side = 0; side < row.size(); ++side) {
      ByteView bytes = row[side] != nullptr ? row[side]->bytes() : nullRows_[side][0];
      unpackers_[side].add(bytes, 1);
    }
  }

  bool empty() const { return unpackers_[0].size() == 0; }
  bool full() const { return unpackers_.front().full() || unpackers_.back().full(); }

  Batch<RecordBatch> finish() {
    batch_ = {};
    for (std::size_t side = 0; side < sides_.size(); ++side)
      sides_[side].place(unpackers_[side].finish(), batch_, batch_.columns.size());
    return Batch<RecordBatch>({&batch_, 1});
  }

 private:
  const std::vector<Keying>& sides_;
  std::vector<Unpacker> unpackers_;
  std::vector<RowFormat::Packed> nullRows_;
  RecordBatch batch_;
};

template <typename Pair>
Stream<RecordBatch> fromPairs(Stream<Pair> pairs, const std::vector<Keying>& sides) {
  Assembler assembler(sides);
  for (const Pair& pair : pairs) {
    assembler.add(sidesOf(pair.second));
    if (assembler.full()) co_yield assembler.finish();
  }
  if (!assembler.empty()) co_yield assembler.finish();
}

template <typename Pair>
Rdd<RecordBatch> batchesOf(const Rdd<Pair>& pairs, std::vector<Keying> sides) {
  return pairs.mapStream("unpack rows", {}, [sides = std::move(sides)](Stream<Pair> rows, Place) {
    return fromPairs(std::move(rows), sides);
  });
}

enum class JoinType { kInner, kLeft, kRight, kFull, kSemi, kAnti };

JoinType parseJoinType(std::string_view how) {
  using enum JoinType;
  constexpr std::array<std::pair<std::string_view, JoinType>, 12> kNames{{{"inner", kInner},
                                                                          {"left", kLeft},
                                                                          {"leftouter", kLeft},
                                                                          {"right", kRight},
                                                                          {"rightouter", kRight},
                                                                          {"full", kFull},
                                                                          {"outer", kFull},
                                                                          {"fullouter", kFull},
                                                                          {"semi", kSemi},
                                                                          {"leftsemi", kSemi},
                                                                          {"anti", kAnti},
                                                                          {"leftanti", kAnti}}};
  std::string name(how);
  std::erase(name, '_');
  for (const auto& [known, type] : kNames) {
    if (sameName(name, known)) return type;
  }
  fail("join: there is no join type {}; use inner, left, right, full, semi or anti", inQuotes(how));
}

Rdd<RecordBatch> joinBatches(JoinType type, const Rdd<Keyed>& left, const Rdd<Keyed>& right,
                             const std::vector<Keying>& sides) {
  switch (type) {
    case JoinType::kLeft: return batchesOf(left.leftOuterJoin(right), sides);
    case JoinType::kRight: return batchesOf(right.leftOuterJoin(left), {sides[1], sides[0]});
    case JoinType::kFull: return batchesOf(left.fullOuterJoin(right), sides);
    case JoinType::kAnti: return batchesOf(left.subtractByKey(right), {sides[0]});
    default: return batchesOf(left.join(right), sides);
  }
}

}  // namespace

DataFrame DataFrame::orderBy(const std::vector<Column>& keys) const {
  if (keys.empty()) fail("orderBy needs at least one column");
  Scope scope(schema());
  std::vector<Bound> bounds;
  std::vector<bool> descending;
  for (const Column& key : keys) {
    bounds.push_back(key.bind(scope));
    descending.push_back(!key.ascending());
  }
  return {context(), schema(), detail::remembered([=, parent = *this](const Needed& needed) {
            Keying keying(parent.schema(), needed);
            keying.keys = bounds;
            keying.descending = descending;
            return batchesOf(pairsOf(parent, keying).sortByKey(), {keying});
          })};
}

DataFrame DataFrame::dropDuplicates(const Names& subset) const {
  if (subset.empty()) return distinct();
  Keying keying(schema(), Needed(schema().size(), true));
  for (const std::size_t index : detail::indicesOf(schema(), subset))
    keying.keys.push_back(Scope::reference(index, schema()[index]));
  return detail::whole(context(), schema(), [parent = *this, keying] {
    return batchesOf(pairsOf(parent, keying).reduceByKey([](PackedRow&, const PackedRow&) {}),
                     {keying});
  });
}

DataFrame DataFrame::join(const DataFrame& other, const Names& on, std::string_view how) const {
  const JoinType type = parseJoinType(how);
  if (on.empty()) fail("join needs at least one column to join on");
  const bool onlyLeft = type == JoinType::kSemi || type == JoinType::kAnti;
  const DataFrame right = type == JoinType::kSemi ? other.select(on).distinct() : other;
  const std::array<const Schema*, 2> schemas{&schema(), &right.schema()};
  std::vector sides{Keying(schema(), Needed(schema().size(), true)),
                    Keying(right.schema(), Needed(right.schema().size(), !onlyLeft))};
  sides[0].nullKey = "left";
  sides[1].nullKey = "right";

  // A right join is a left join with the sides exchanged.
  const std::size_t lead = type == JoinType::kRight ? 1 : 0;
  Schema both = *schemas.at(lead);
  if (type != JoinType::kAnti)
    both.insert(both.end(), schemas.at(1 - lead)->begin(), schemas.at(1 - lead)->end());
  const auto columnOf = [&](std::size_t side, std::size_t index) {
    return detail::columnAt(both, side == lead ? index : schemas.at(lead)->size() + index);
  };

  std::vector<Column> outputs;
  for (const std::string& name : on) {
    const std::array indices{schema().indexOf(name), right.schema().indexOf(name)};
    const DataType common = commonType(schema()[indices[0]].type, right.schema()[indices[1]].type,
                                       "the join on " + inQuotes(name));
    for (std::size_t side = 0; side < 2; ++side) {
      sides[side].keys.push_back(coerce(
          Scope::reference(indices.at(side), schemas.at(side)->field(name)), common, "join", name));
    }
    const Column key = columnOf(lead, indices.at(lead));
    outputs.push_back(type == JoinType::kFull
                          ? functions::coalesce({key, columnOf(1, indices[1])}).alias(key.name())
                          : key);
  }
  for (std::size_t side = 0; side < (onlyLeft ? 1U : 2U); ++side) {
    for (std::size_t index = 0; index < schemas.at(side)->size(); ++index) {
      std::string name = (*schemas.at(side))[index].name;
      if (std::ranges::any_of(on, [&](const std::string& key) { return sameName(key, name); }))
        continue;
      while (side == 1 && schema().find(name)) name += "_right";
      outputs.push_back(columnOf(side, index).alias(name));
    }
  }
  const auto build = [=, left = *this] {
    return joinBatches(type, pairsOf(left, sides[0]), pairsOf(right, sides[1]), sides);
  };
  return detail::whole(context(), both, build).select(outputs);
}

}  // namespace iskra
