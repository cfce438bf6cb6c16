#include "expr/evaluator.hpp"

#include "expr/tree.hpp"
#include "iskra/detail/base/stack.hpp"
#include "iskra/detail/column/masks.hpp"

namespace iskra::expr {
namespace {
using namespace detail;

std::string cellText(const ColumnData& column, std::size_t row) {
  const Value value = column.value(column.size == 1 ? 0 : row);
  const bool isPlain =
      value.isNull() || isNumeric(value.kind()) || value.kind() == DataType::kBoolean;
  return isPlain ? value.toString() : inQuotes(value.toString());
}

[[noreturn]] void explain(const RowError& error, const Expr& expr, Inputs in,
                          const RecordBatch& batch) {
  const std::string place = batch.locate(error.row);
  if (expr.as<Cast>() != nullptr) {
    fail("{}{} in column {} {}", place, inQuotes(in[0]->value(error.row).toString()),
         inQuotes(nameOf(*expr.arguments[0])), error.what());
  }
  if (!error.showsArguments) fail("{}{} {}", place, printable(nameOf(expr)), error.what());
  std::string values;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (expr.arguments[i]->as<Literal>() != nullptr) continue;
    values += fmt::format(" {} {} is {}", values.empty() ? "where" : "and",
                          inQuotes(nameOf(*expr.arguments[i])), cellText(*in[i], error.row));
  }
  fail("{}{} failed{}: {}", place, printable(nameOf(expr)), values, error.what());
}

bool isBuiltIn(const Expr& expr) {
  return expr.as<Call>() == nullptr || expr.as<Call>()->function->isBuiltIn;
}

}  // namespace

/// The evaluation of one batch.
class Evaluator::Run {
 public:
  Run(const Evaluator& evaluator, const RecordBatch& batch)
      : evaluator_(evaluator), batch_(batch), results_(evaluator.steps_.size()) {}

  /// The values of a step in the `wanted` rows; null means all.
  ColumnPtr valuesOf(std::size_t index, const Mask* wanted) {
    const Step& step = evaluator_.steps_[index];
    Result& result = results_[index];
    if (result.isWhole && result.column) return result.column;
    if (step.arguments.empty() && !step.kernel) {
      result.isWhole = true;
      return result.column =
                 step.constant ? repeat(step.constant, batch_.rows) : batch_.columns[step.input];
    }
    if (wanted != nullptr && !anyRow(*wanted))
      return constantColumn(null, step.expr->type, batch_.rows);
    if (wanted != nullptr && result.column && !anyRow(*wanted - result.rows)) return result.column;
    if (wanted != nullptr) result.rows = result.column ? result.rows | *wanted : *wanted;
    const bool wantsAll = wanted == nullptr || countRows(result.rows) == batch_.rows;
    withEnoughStack([&] { compute(step, wantsAll ? nullptr : &result.rows, result); });
    // A long chain then holds only a few columns at a time.
    for (const std::size_t argument : step.arguments) {
      if (result.isWhole && ++results_[argument].used == evaluator_.steps_[argument].uses)
        results_[argument].column = nullptr;
    }
    return result.column;
  }

 private:
  struct Result {
    ColumnPtr column;
    /// Whether `column` is right in all rows, or else in which.
    bool isWhole = false;
    Mask rows;
    std::size_t used = 0;
  };

  void compute(const Step& step, const Mask* wanted, Result& result) {
    const Signature& signature = *signatureIn(*step.expr);
    result.isWhole = wanted == nullptr;
    if (signature.lazy) {
      const auto evaluate = [&](std::size_t i, const Mask& rows) {
        return valuesOf(step.arguments[i], &rows);
      };
      result.column =
          signature.lazy({step.arguments.size(), batch_.rows,
                          wanted != nullptr ? *wanted : allRows(batch_.rows), evaluate});
      return;
    }
    std::vector<ColumnPtr> in;
    in.reserve(step.arguments.size());
    bool argumentsAreWhole = true;
    for (const std::size_t argument : step.arguments) {
      const ColumnPtr& constant = evaluator_.steps_[argument].constant;
      in.push_back(constant ? constant : valuesOf(argument, wanted));
      argumentsAreWhole = argumentsAreWhole && (constant || results_[argument].isWhole);
    }
    if (wanted != nullptr && !suitsAllRows(step, in, *wanted)) {
      result.column = applyWhere(step, std::move(in), *wanted);
      return;
    }
    try {
      result.column = apply(step, in, batch_);
      result.isWhole = result.isWhole || argumentsAreWhole;
    } catch (const Error&) {
      if (wanted == nullptr) throw;
      result.column = applyWhere(step, std::move(in), *wanted);
    }
  }

  /// Computing rows that nobody wants is mostly cheaper than picking the others, and seldom fails.
  bool suitsAllRows(const Step& step, Inputs in, const Mask& wanted) const {
    if (!isBuiltIn(*step.expr) || !evaluator_.takesShortCuts_) return false;
    const bool isCostly = std::ranges::any_of(in, [&](const ColumnPtr& column) {
      return column->is<Strings>() && 8 * column->strings().texts->size() > batch_.rows;
    });
    return !isCostly || 4 * countRows(wanted) > batch_.rows;
  }

  ColumnPtr applyWhere(const Step& step, std::vector<ColumnPtr> in, const Mask& wanted) const {
    const Buffer<std::uint32_t> rows = rowsOf(wanted);
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (!isLiteral(step, i)) in[i] = gather(in[i], rows);
    }
    Buffer<std::uint32_t> positions(batch_.rows, 0);
    for (std::uint32_t i = 0; i < rows.size(); ++i) positions[rows[i]] = i;
    return gather(apply(step, in, RecordBatch{batch_.rows, {}, batch_.origin}.gather(rows)),
                  positions);
  }

  bool isLiteral(const Step& step, std::size_t argument) const {
    return evaluator_.steps_[step.arguments[argument]].constant != nullptr;
  }

  /// Each literal in `in` has one row.
  ColumnPtr apply(const Step& step, std::vector<ColumnPtr> in, const RecordBatch& batch) const {
    const Signature& signature = *signatureIn(*step.expr);
    std::size_t varying = 0;
    std::size_t last = 0;
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (isLiteral(step, i)) continue;
      ++varying;
      last = i;
    }
    if (varying == 1 && in[last]->is<Strings>() && signature.propagatesNulls &&
        !signature.isFallible && isBuiltIn(*step.expr) && evaluator_.takesShortCuts_) {
      const ColumnPtr coded = in[last];
      const auto& [texts, codes] = coded->strings();
      if (!codes.empty() && texts->size() <= 2 * batch.rows) {
        in[last] = share({coded->type, texts->size(), Strings{texts}});
        return keepValid(gather(apply(step, std::move(in), {texts->size()}), codes),
                         coded->validity);
      }
    }
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (isLiteral(step, i) && (!signature.takesScalars || (varying == 0 && i == 0)))
        in[i] = repeat(in[i], batch.rows);
    }
    try {
      ColumnPtr column = step.kernel(in, batch);
      ISKRA_ASSERT(column->size == batch.rows && column->type == step.expr->type);
      return column;
    } catch (const RowError& error) {
      explain(error, *step.expr, in, batch);
    }
  }

  const Evaluator& evaluator_;
  const RecordBatch& batch_;
  std::vector<Result> results_;
};

Evaluator::Evaluator(const Exprs& outputs, const Exprs& inputs, bool takesShortCuts)
    : takesShortCuts_(takesShortCuts) {
  std::unordered_map<ColumnId, std::size_t> positions;
  for (std::size_t i = 0; i < inputs.size(); ++i) positions.emplace(idOf(inputs[i]), i);
  std::unordered_map<const Expr*, std::size_t> stepOf;
  std::unordered_multimap<std::uint64_t, std::size_t> byHash;
  forEachNode(outputs, [&](const ExprPtr& expr) {
    if (expr->as<Alias>() != nullptr)
      return void(stepOf[expr.get()] = stepOf.at(expr->arguments[0].get()));
    Step step{expr};
    for (const ExprPtr& argument : expr->arguments)
      step.arguments.push_back(stepOf.at(argument.get()));
    for (auto [known, end] = byHash.equal_range(expr->hash); known != end; ++known) {
      const Step& other = steps_[known->second];
      if (other.arguments == step.arguments && sameNode(*other.expr, *expr))
        return void(stepOf[expr.get()] = known->second);
    }
    if (const auto* constant = expr->as<Literal>()) {
      step.constant = constantColumn(constant->value, expr->type, 1);
    } else if (const Signature* signature = signatureIn(*expr)) {
      step.kernel = signature->prepare ? signature->prepare(expr->arguments) : signature->kernel;
    } else {
      ISKRA_ASSERT(positions.contains(idOf(expr)));
      step.input = positions[idOf(expr)];
    }
    for (const std::size_t argument : step.arguments) ++steps_[argument].uses;
    byHash.emplace(expr->hash, stepOf[expr.get()] = steps_.size());
    steps_.push_back(std::move(step));
  });
  for (const ExprPtr& output : outputs)
    ++steps_[outputs_.emplace_back(stepOf.at(output.get()))].uses;
}

RecordBatch Evaluator::evaluate(const RecordBatch& batch) const {
  ISKRA_ASSERT(batch.rows > 0);
  Run run(*this, batch);
  RecordBatch result{batch.rows, {}, batch.origin};
  result.columns.reserve(outputs_.size());
  for (const std::size_t output : outputs_) result.columns.push_back(run.valuesOf(output, nullptr));
  return result;
}

Mask Evaluator::select(const RecordBatch& batch, Mask rows) const {
  Run run(*this, batch);
  for (const std::size_t output : outputs_) {
    if (anyRow(rows)) rows = rows & run.valuesOf(output, &rows)->flags();
  }
  return rows;
}

}  // namespace iskra::expr
