#include <numeric>

#include "frame/kernels.hpp"
#include "iskra/frame/functions.hpp"

namespace iskra::functions {
namespace {

/// Assembles a column from pieces, each of which covers some of the rows still open.
class Patchwork {
 public:
  explicit Patchwork(std::size_t rows) : open_(rows), sources_(rows, {kNoPiece, 0}) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  RowNumbers open() const { return open_; }

  /// Closes the open rows for which `take(i)` holds, and returns them.
  template <typename Take>
  Buffer<std::uint32_t> close(const Take& take) {
    Buffer<std::uint32_t> taken;
    Buffer<std::uint32_t> left;
    for (std::size_t i = 0; i < open_.size(); ++i) (take(i) ? taken : left).emplace(open_[i]);
    open_ = std::move(left);
    return taken;
  }

  /// Row `rows[i]` takes `piece[i]`, until a later piece covers it.
  void cover(RowNumbers rows, ColumnPtr piece) {
    for (std::size_t i = 0; i < rows.size(); ++i) sources_[rows[i]] = {pieces_.size(), i};
    pieces_.push_back(std::move(piece));
  }

  ColumnPtr finish(DataType type) const {
    ColumnBuilder result(type);
    for (const auto& [piece, row] : sources_)
      piece == kNoPiece ? result.addNull() : result.addFrom(*pieces_[piece], row);
    return result.finish();
  }

 private:
  static constexpr std::size_t kNoPiece = ~std::size_t{0};

  Buffer<std::uint32_t> open_;
  Buffer<std::pair<std::size_t, std::size_t>> sources_;
  std::vector<ColumnPtr> pieces_;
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
            const std::vector<Bound> values = detail::bindAlike(scope, results, name);
            std::vector<Bound> all = values;
            all.insert(all.end(), conditions.begin(), conditions.end());
            return detail::lazyKernel(values[0].type, all, [=](const RecordBatch& batch) {
              Patchwork result(batch.rows);
              for (std::size_t i = 0; i < values.size(); ++i) {
                const ColumnPtr holds = detail::evaluateRows(conditions[i], batch, result.open());
                const auto rows =
                    result.close([&](std::size_t row) { return holds->integers[row] != 0; });
                result.cover(rows, detail::evaluateRows(values[i], batch, rows));
              }
              return result.finish(values[0].type);
            });
          }};
}

Column extreme(std::string_view function, const std::vector<Column>& columns, int sign) {
  const std::string name = detail::callName(function, columns);
  return {
      name, [=](Scope& scope) {
        const std::vector<Bound> bounds = detail::bindAlike(scope, columns, name);
        return applyKernel(
            bounds[0].type, bounds,
            [sign](std::span<const ColumnPtr> in, const RecordBatch& batch) {
              ColumnBuilder result(in[0]->type);
              for (std::size_t row = 0; row < batch.rows; ++row) {
                const ColumnData* best = in[0].get();
                for (const ColumnPtr& other : in.subspan(1)) {
                  if (other->isNull(row)) continue;
                  if (best->isNull(row) ||
                      sign * std::clamp(detail::compareCells(*other, row, *best, row), -1, 1) > 0)
                    best = other.get();
                }
                result.addFrom(*best, row);
              }
              return result.finish();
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
  const std::string name = detail::callName("coalesce", columns);
  return {name, [=](Scope& scope) {
            const std::vector<Bound> values = detail::bindAlike(scope, columns, name);
            return detail::lazyKernel(values[0].type, values, [values](const RecordBatch& batch) {
              Patchwork result(batch.rows);
              for (const Bound& value : values) {
                ColumnPtr piece = detail::evaluateRows(value, batch, result.open());
                if (piece->size == batch.rows && !piece->hasNulls()) return piece;
                result.cover(result.open(), piece);
                result.close([&](std::size_t row) { return !piece->isNull(row); });
              }
              return result.finish(values[0].type);
            });
          }};
}

Column greatest(const std::vector<Column>& columns) { return extreme("greatest", columns, 1); }
Column least(const std::vector<Column>& columns) { return extreme("least", columns, -1); }
Column asc(const Column& column) { return column.asc(); }
Column desc(const Column& column) { return column.desc(); }

}  // namespace iskra::functions
