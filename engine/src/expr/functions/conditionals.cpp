#include "frame/kernels.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra::functions {
namespace {

using namespace detail;

/// Assembles a column from pieces of its own length, each of which gives some of the rows.
class Patchwork {
 public:
  Patchwork(DataType type, std::size_t rows) : type_(type), rows_(rows), open_(allRows(rows)) {}

  /// The rows that no piece has given yet. They stay null.
  const Mask& open() const { return open_; }

  void cover(Mask rows, ColumnPtr piece) {
    if (!anyRow(rows)) return;
    open_ = open_ - rows;
    pieces_.emplace_back(std::move(rows), std::move(piece));
  }

  ColumnPtr finish() const {
    if (pieces_.empty()) return constantColumn(null, type_, rows_);
    if (pieces_.size() == 1 && !anyRow(open_)) return pieces_[0].second;
    if (type_ == DataType::kVector) return finishVectors();
    ColumnData result{.type = type_, .size = rows_, .nulls = open_};
    for (const auto& [rows, piece] : pieces_) {
      if (piece->hasNulls()) result.nulls = result.nulls | (rows & piece->nulls);
    }
    if (type_ == DataType::kString) return finishTexts(std::move(result));
    if (type_ == DataType::kBoolean) result.flags.assign(open_.size(), 0);
    const ColumnData* earlier = pieces_[0].second.get();
    for (const auto& [rows, piece] : pieces_) {
      if (type_ == DataType::kBoolean) {
        result.flags = result.flags | (rows & piece->flags);
      } else if (&rows != &pieces_[0].first || pieces_.size() == 1) {
        chooseRows(rows, *piece, *std::exchange(earlier, &result), result);
      }
    }
    return finishColumn(std::move(result));
  }

 private:
  ColumnPtr finishTexts(ColumnData result) const {
    if (!anyRow(result.nulls)) result.nulls = {};
    std::size_t distinct = 0;
    for (const auto& [rows, piece] : pieces_) distinct += piece->texts->size();
    // Each row's text is copied from where it is, or else all dictionaries are joined.
    const bool coded = distinct <= rows_ / 2;
    Buffer<std::pair<std::string_view, const char*>> sources(coded ? 0 : rows_);
    Texts texts;
    if (coded) {
      texts.add({});
      result.codes.assign(rows_, 0);
    }
    std::size_t bytes = Texts::kSlack;
    for (const auto& [rows, piece] : pieces_) {
      const ColumnData& from = *piece;
      if (!coded) {
        forEachRow(rows, [&](std::size_t row) {
          bytes += (sources[row] = {from.text(row), from.texts->limit()}).first.size();
        });
        continue;
      }
      forEachRow(rows, [first = static_cast<std::uint32_t>(texts.size()), out = result.codes.data(),
                        in = from.codes.data()](std::size_t row) { out[row] = first + in[row]; });
      for (std::size_t code = 0; code < from.texts->size(); ++code) texts.add((*from.texts)[code]);
    }
    texts.reserve(sources.size(), bytes);
    for (const auto& [text, limit] : sources) texts.add(text, limit);
    result.texts = std::make_shared<const Texts>(std::move(texts));
    return share(std::move(result));
  }

  ColumnPtr finishVectors() const {
    Buffer<const ColumnData*> sources(rows_, nullptr);
    for (const auto& [rows, piece] : pieces_)
      forEachRow(rows, [&, source = piece.get()](std::size_t row) { sources[row] = source; });
    ColumnBuilder result(type_);
    for (const ColumnData* source : sources)
      source != nullptr ? result.addFrom(*source, result.size()) : result.addNull();
    return result.finish();
  }

  DataType type_;
  std::size_t rows_;
  Mask open_;
  std::vector<std::pair<Mask, ColumnPtr>> pieces_;
};

Column caseOf(const std::vector<Column>& parts) {
  std::string name = "CASE";
  for (std::size_t i = 0; i < parts.size(); i += 2)
    name += fmt::format(" WHEN {} THEN {}", parts[i].name(), parts[i + 1].name());
  name += " END";
  return {name, [=](Scope& scope) {
            std::vector<Bound> conditions;
            std::vector<Column> results;
            for (std::size_t i = 0; i < parts.size(); i += 2) {
              conditions.push_back(
                  coerce(parts[i].bind(scope), DataType::kBoolean, "when", parts[i].name()));
              results.push_back(parts[i + 1]);
            }
            const std::vector<Bound> values = bindAlike(scope, results, name);
            std::vector<Bound> all = values;
            all.insert(all.end(), conditions.begin(), conditions.end());
            return lazyKernel(values[0].type, all, [=](const RecordBatch& batch) {
              Patchwork result(values[0].type, batch.rows);
              for (std::size_t i = 0; i < values.size(); ++i) {
                const Mask rows =
                    result.open() & evaluateWhere(conditions[i], batch, result.open())->flags;
                result.cover(rows, evaluateWhere(values[i], batch, rows));
              }
              return result.finish();
            });
          }};
}

Column extreme(std::string_view function, const std::vector<Column>& columns, Operator beats) {
  const std::string name = callName(function, columns);
  return {name, [=](Scope& scope) {
            const std::vector<Bound> bounds = bindAlike(scope, columns, name);
            const DataType type = bounds[0].type;
            return applyKernel(
                type, bounds,
                [type, compare = comparisonFor(beats)](std::span<const ColumnPtr> in,
                                                       const RecordBatch& batch) {
                  ColumnPtr best = in[0];
                  for (const ColumnPtr& other : in.subspan(1)) {
                    Patchwork better(type, batch.rows);
                    better.cover(compare(std::array{other, best}, batch)->flags | nullRows(*best),
                                 other);
                    better.cover(better.open(), best);
                    best = better.finish();
                  }
                  return best;
                });
          }};
}

}  // namespace

When::When(std::vector<Column> parts) : Column(caseOf(parts)), parts_(std::move(parts)) {}

When When::when(const Column& condition, const Operand& value) const {
  std::vector<Column> parts = parts_;
  parts.insert(parts.end(), {condition, value});
  return When(std::move(parts));
}

Column When::otherwise(const Operand& value) const { return when(lit(true), value); }

When when(const Column& condition, const Operand& value) { return When({condition, value}); }

Column coalesce(const std::vector<Column>& columns) {
  const std::string name = callName("coalesce", columns);
  return {name, [=](Scope& scope) {
            const std::vector<Bound> values = bindAlike(scope, columns, name);
            return lazyKernel(values[0].type, values, [values](const RecordBatch& batch) {
              Patchwork result(values[0].type, batch.rows);
              for (const Bound& value : values) {
                const ColumnPtr piece = evaluateWhere(value, batch, result.open());
                result.cover(result.open() - nullRows(*piece), piece);
              }
              return result.finish();
            });
          }};
}

Column greatest(const std::vector<Column>& columns) {
  return extreme("greatest", columns, Operator::kGreater);
}
Column least(const std::vector<Column>& columns) {
  return extreme("least", columns, Operator::kLess);
}
Column asc(const Column& column) { return column.asc(); }
Column desc(const Column& column) { return column.desc(); }

}  // namespace iskra::functions
