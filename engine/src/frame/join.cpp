#include "frame/join_index.hpp"
#include "frame/key_range.hpp"
#include "frame/packed_rows.hpp"
#include "frame/plans.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra {
namespace {
using namespace detail;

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

class Joiner {
 public:
  explicit Joiner(JoinRule rule)
      : rule_(std::move(rule)),
        formats_{RowFormat(rule_.sides[0].types), RowFormat(rule_.sides[1].types)} {}

  /// Collective. The plan refers to this joiner.
  Plan plan(Node& stage) const {
    for (const std::size_t side : {1, 0}) {
      // A side whose unmatched rows are wanted cannot be broadcast: no rank would know which they
      // are.
      if (rule_.sides.at(side).keepsUnmatched || (side == 0 && rule_.onlyFilters)) continue;
      if (auto plan = planBroadcast(stage, side)) return *plan;
    }
    return planShuffle(stage);
  }

 private:
  /// One side goes first, and the range of its keys thins out the other where that may lose rows.
  Plan planShuffle(Node& stage) const {
    const bool rightIsLighter =
        stage.parent(1).layout().weight() < stage.parent(0).layout().weight();
    const std::size_t first =
        !rule_.sides[0].keepsUnmatched && (rule_.sides[1].keepsUnmatched || rightIsLighter) ? 1 : 0;
    const auto range = std::make_shared<KeyRange>(rule_.sides[0].keys.size());
    std::vector<HashInput> inputs(2);
    inputs[first] = inputOf(first, [range](const RecordBatch& batch, Keys keys) {
      range->add(keys);
      return batch;
    });
    inputs[1 - first] =
        inputOf(1 - first, [range, keepsAll = rule_.sides.at(1 - first).keepsUnmatched](
                               const RecordBatch& batch, Keys keys) {
          return keepsAll ? batch : range->filter(batch, keys);
        });
    inputs[0].bucketsPerSource = kFrameBucketsPerSource;
    inputs[first].beforeOthers = [range, &stage] {
      range->agree(stage.job().comm(), stage.call("join"));
    };
    Plan plan = planHashShuffle(stage, 0, std::move(inputs), [this, &stage](BucketSets sets) {
      return joinBuckets(std::move(sets), stage.job().store());
    });
    plan.hashPartitioned = false;  // By keys that later steps know nothing of.
    return plan;
  }

  std::optional<Plan> planBroadcast(Node& stage, std::size_t side) const {
    const auto batches = gatherIfSmall<RecordBatch>(stage.parent(side));
    if (!batches) return std::nullopt;
    const auto table = std::make_shared<JoinIndex>(rule_, side);
    stage.job().runLocal(stage.call("join"), [&] {
      for (const RecordBatch& batch : *batches) table->add(batch);
      table->seal();
    });
    Node& large = stage.parent(1 - side);
    return Plan{large.plan().layout, [&large, table](int partition) {
                  return probeAll(Stream<RecordBatch>(large.read(partition)), *table);
                }};
  }

  static Stream<RecordBatch> probeAll(Stream<RecordBatch> batches, const JoinIndex& table) {
    Buffer<bool> unused;
    for (const RecordBatch& batch : batches) {
      for (Stream<RecordBatch> joined = table.probe(batch, unused);
           const auto some = joined.next();)
        co_yield some;
    }
  }

  void scatter(std::size_t side, const RecordBatch& batch, Router router, Scatter& to) const {
    Packer(formats_.at(side), batch.columns, batch.rows)
        .scatter(hashKeys(rule_.sides.at(side).keysOf(batch)), router, to);
  }

  using Keys = std::span<const ColumnPtr>;

  HashInput inputOf(std::size_t side,
                    std::function<RecordBatch(const RecordBatch&, Keys)> choose) const {
    return unmergedInput(
        [this, side, choose](AnyStream rows, Router router, Scatter& to) {
          for (const RecordBatch& batch : Stream<RecordBatch>(std::move(rows))) {
            const RecordBatch chosen = choose(batch, rule_.sides.at(side).keysOf(batch));
            if (chosen.rows > 0) scatter(side, chosen, router, to);
          }
        },
        [this, side](const Bucket& bucket, Router router, Scatter& to) {
          for (const Unpacked& rows : unpackBucket(bucket, formats_.at(side)))
            scatter(side, rows.batch, router, to);
        });
  }

  /// The smaller side of each bucket makes the table, so one side may have a key of any size.
  Stream<RecordBatch> joinBuckets(BucketSets sets, const Store& store) const {
    while (const auto set = sets.next()) {
      const std::size_t side = rule_.onlyFilters || set[1]->bytes <= set[0]->bytes ? 1 : 0;
      JoinIndex table(rule_, side);
      for (const Unpacked& rows : unpackBucket(*set[side], formats_.at(side))) {
        table.add(rows.batch);
        checkJoinFits(table.bytes(), set[side]->rows * (rule_.onlyFilters ? 0 : 1), store);
      }
      table.seal();
      Buffer<bool> matched = table.noneMatched();
      for (const Unpacked& rows : unpackBucket(*set[1 - side], formats_.at(1 - side))) {
        for (Stream<RecordBatch> joined = table.probe(rows.batch, matched);
             const auto some = joined.next();)
          co_yield some;
      }
      for (Stream<RecordBatch> rest = table.unmatched(matched); const auto some = rest.next();)
        co_yield some;
    }
  }

  JoinRule rule_;
  std::array<RowFormat, 2> formats_;
};

/// `data` with each key in the type that the two sides have in common: in place, or else as one
/// more column.
DataFrame withKeys(const DataFrame& data, const Names& on, const std::vector<DataType>& types,
                   JoinSide& side) {
  std::vector<Column> columns;
  for (std::size_t i = 0; i < data.schema().size(); ++i)
    columns.push_back(detail::columnAt(data.schema(), i));
  for (std::size_t i = 0; i < on.size(); ++i) {
    const std::size_t index = data.schema().indexOf(on[i]);
    const bool isAsItIs = data.schema()[index].type == types[i];
    side.keys.push_back(isAsItIs ? index : columns.size());
    if (!isAsItIs) columns.push_back(col(on[i]).cast(types[i]));
  }
  DataFrame keyed = data.select(columns);
  side.types = typesOf(keyed.schema());
  side.wanted.resize(side.types.size());
  return keyed;
}

}  // namespace

DataFrame DataFrame::join(const DataFrame& other, const Names& on, std::string_view how) const {
  using enum JoinType;
  const JoinType type = parseJoinType(how);
  if (on.empty()) fail("join needs at least one column to join on");
  std::vector<DataType> types;
  for (const std::string& name : on)
    types.push_back(commonType(schema().field(name).type, other.schema().field(name).type,
                               "the join on " + inQuotes(name)));

  JoinRule rule{.sides = {}, .onlyFilters = type == kSemi || type == kAnti};
  rule.sides[0].keepsUnmatched = type == kLeft || type == kFull || type == kAnti;
  rule.sides[1].keepsUnmatched = type == kRight || type == kFull;
  const std::array given{*this, rule.onlyFilters ? other.select(on) : other};
  const std::array inputs{withKeys(given[0], on, types, rule.sides[0]),
                          withKeys(given[1], on, types, rule.sides[1])};
  Schema both = inputs[0].schema();
  both.insert(both.end(), inputs[1].schema().begin(), inputs[1].schema().end());
  const auto columnOf = [&](std::size_t side, std::size_t index) {
    rule.sides.at(side).wanted[index] = true;
    return columnAt(both, side * inputs[0].schema().size() + index);
  };

  std::vector<Column> outputs;
  for (const std::string& name : on) {
    const auto keyOf = [&](std::size_t side) {
      return columnOf(side, given.at(side).schema().indexOf(name));
    };
    const Column key = keyOf(type == kRight ? 1 : 0);
    outputs.push_back(type == kFull ? functions::coalesce({key, keyOf(1)}).alias(key.name()) : key);
  }
  for (std::size_t side = 0; side < given.size(); ++side) {
    for (std::size_t index = 0; index < given.at(side).schema().size(); ++index) {
      std::string name = given.at(side).schema()[index].name;
      if (std::ranges::any_of(on, [&](const std::string& key) { return sameName(key, name); }))
        continue;
      while (side == 1 && schema().find(name)) name += "_right";
      outputs.push_back(columnOf(side, index).alias(name));
    }
  }
  const auto build = [inputs, joiner = std::make_shared<const Joiner>(std::move(rule))] {
    return Rdd<RecordBatch>(
        std::make_shared<Node>(std::vector{inputs[0].batches().node(), inputs[1].batches().node()},
                               "join", [joiner](Node& stage) { return joiner->plan(stage); }));
  };
  return whole(context(), both, build).select(outputs);
}

}  // namespace iskra
