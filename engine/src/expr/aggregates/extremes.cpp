#include "column/cell_codec.hpp"
#include "column/keys/sort_keys.hpp"
#include "column/text_reader.hpp"
#include "expr/aggregates/states.hpp"
#include "expr/registry.hpp"

// Aggregates that pick one of their values. Of equal ones, the first wins.
namespace iskra::expr {
namespace {
using namespace detail;

template <typename T, int Sign>
struct Extreme {
  using Input = T;
  T best = 0;
  std::int64_t seen = 0;

  void add(T value) { merge({value, 1}); }
  static T pick(std::span<const T> values) {
    const auto [least, greatest] = simd::minAndMax(values);
    return Sign > 0 ? greatest : least;
  }
  static bool picksZero(std::span<const T> values) { return pick(values) == 0; }
  void addAll(std::span<const T> values, std::int64_t) {
    const T found = pick(values);
    // The search takes -0.0 for 0.0.
    add(std::is_floating_point_v<T> && found == 0 ? *std::ranges::find(values, found) : found);
  }
  void merge(const Extreme& later) {
    if (later.seen != 0 && (seen == 0 || Sign * compareKeys(later.best, best) > 0)) *this = later;
  }
  void finish(ColumnBuilder& out, const AggregateTypes& types) const {
    if (seen == 0) return out.addNull();
    if constexpr (std::is_floating_point_v<T>) {
      out.addDouble(best);
    } else {
      types.result == DataType::kDecimal ? out.addUnscaled(best) : out.addInteger(best);
    }
  }
};

/// For texts, and for the values that are compared by their sort keys.
class VaryingExtreme final : public Aggregator {
 public:
  VaryingExtreme(DataType type, bool greatest)
      : type_(std::move(type)), isText_(domainOf(type_) == Domain::kText), greatest_(greatest) {}

  std::vector<DataType> stateTypes() const override { return {type_}; }
  std::size_t bytes() const override { return 2 * best_.size() * sizeof best_[0] + textBytes_; }

  void resize(std::size_t groups) override {
    best_.resize(groups);
    cells_.resize(isText_ ? 0 : groups);
    if (groups == 0) textBytes_ = 0;
  }

  void add(RowNumbers groups, const ColumnPtr& values) override {
    const ColumnPtr keys = isText_ ? values : textColumn(sortKeys({&values, 1}));
    const ColumnPtr cells = isText_ ? nullptr : encodeCells(*values);
    forEachPresent(values->validity, groups.size(),
                   [&, texts = TextReader(*keys)](std::size_t row) {
                     std::optional<std::string>& best = best_[groups[row]];
                     const std::string_view key = texts[row];
                     if (best && (greatest_ ? key <= *best : key >= *best)) return;
                     const std::size_t before = best ? best->capacity() : 0;
                     best = key;
                     textBytes_ += (best->capacity() - before) * (isText_ ? 1 : 2);
                     if (cells) cells_[groups[row]] = cells->text(row);
                   });
  }

  ColumnPtr results(std::size_t first, std::size_t count) override {
    Texts texts;
    Mask validity;
    const ColumnPtr encodedNull = encodeCells(*constantColumn(null, type_, 1));
    for (std::size_t group = first; group < first + count; ++group, texts.end()) {
      if (best_[group]) {
        texts.append(isText_ ? *best_[group] : cells_[group]);
      } else {
        isText_ ? setNull(validity, count, group - first) : texts.append(encodedNull->text(0));
      }
    }
    return isText_ ? textColumn(std::move(texts), std::move(validity), type_)
                   : decodeCells(texts, type_);
  }

 private:
  DataType type_;
  bool isText_;
  bool greatest_;
  std::vector<std::optional<std::string>> best_;
  /// The encoded value of each key that is not the value itself.
  std::vector<std::string> cells_;
  std::size_t textBytes_ = 0;
};

/// Unlike the others, this one does not skip nulls.
class First final : public Aggregator {
 public:
  explicit First(const DataType& type) : type_(type), values_(type) {}

  std::vector<DataType> stateTypes() const override { return {type_}; }
  std::size_t bytes() const override { return bytes_; }

  void resize(std::size_t groups) override {
    if (groups == 0) *this = First(type_);
  }

  void add(RowNumbers groups, const ColumnPtr& values) override {
    const Buffer<std::uint32_t> rows = firstRowsOf(groups, values_.size());
    values_.addFrom(*values, rows);
    bytes_ += valueBytes(*values) / values->size * rows.size();
  }

  ColumnPtr results(std::size_t first, std::size_t count) override {
    if (first == 0) finished_ = values_.finish();
    return count == finished_->size ? finished_ : gather(finished_, rowRange(first, count));
  }

 private:
  DataType type_;
  ColumnBuilder values_;
  ColumnPtr finished_;
  std::size_t bytes_ = 0;
};

template <int Sign>
std::unique_ptr<Aggregator> makeExtreme(const AggregateTypes& types) {
  if (!wordsAreExact(types.input)) return std::make_unique<VaryingExtreme>(types.input, Sign > 0);
  if (isFloating(types.input))
    return std::make_unique<WordAggregator<Extreme<double, Sign>>>(types);
  return std::make_unique<WordAggregator<Extreme<std::int64_t, Sign>>>(types);
}

}  // namespace

void addExtremes(Registry& registry) {
  const auto same = [](const DataType& type) { return AggregateTypes{type, type}; };
  registry.addAggregate({"min", "The least value.", same, makeExtreme<-1>});
  registry.addAggregate(
      {"max", "The greatest value. NaN is above every number.", same, makeExtreme<1>});
  registry.addAggregate({"first_of_duplicates", "", same, [](const AggregateTypes& types) {
                           return std::make_unique<First>(types.input);
                         }});
}

}  // namespace iskra::expr
