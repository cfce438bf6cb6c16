#include "expr/functions/kernels.hpp"
#include "expr/functions/patchwork.hpp"
#include "expr/registry.hpp"

// Logic in three values, and choosing among values.
namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;

/// `decisive` is the value that settles the result alone: false for AND, true for OR.
Overload connective(bool decisive) {
  const auto lazy = [decisive](const LazyArguments& in) {
    const auto settledBy = [&](const ColumnData& side) {
      return decisive ? side.flags() : presentRows(side) - side.flags();
    };
    const ColumnPtr a = in.evaluate(0, in.wanted);
    const Mask early = settledBy(*a);
    const ColumnPtr b = in.evaluate(1, in.wanted - early);
    const Mask settled = early | settledBy(*b);
    return booleanColumn(decisive ? settled : allRows(in.rows) - settled, in.rows,
                         (presentRows(*a) & presentRows(*b)) | settled);
  };
  return only({.parameters = {kBoolean, kBoolean},
               .result = kBoolean,
               .propagatesNulls = false,
               .lazy = lazy});
}

ColumnPtr negation(Inputs in, const RecordBatch& batch) {
  return booleanColumn(allRows(batch.rows) - in[0]->flags(), batch.rows, in[0]->validity);
}

/// Conditions and values by turns, and perhaps a value for all other rows.
std::optional<Signature> caseWhen(const Arguments& arguments) {
  if (arguments.size() < 2) return std::nullopt;
  Exprs values;
  const auto isValue = [&](std::size_t i) { return i % 2 == 1 || i + 1 == arguments.size(); };
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (isValue(i)) values.push_back(arguments.all[i]);
  }
  const DataType type = Arguments{values, arguments.callName}.commonType();
  const auto lazy = [type](const LazyArguments& in) {
    Patchwork result(type, in.rows, in.wanted);
    for (std::size_t i = 0; i < in.size; i += 2) {
      const bool isElse = i + 1 == in.size;
      const Mask rows =
          isElse ? result.open() : result.open() & in.evaluate(i, result.open())->flags();
      if (anyRow(rows)) result.cover(rows, in.evaluate(isElse ? i : i + 1, rows));
    }
    return result.finish();
  };
  Signature signature{.parameters = {}, .result = type, .propagatesNulls = false, .lazy = lazy};
  for (std::size_t i = 0; i < arguments.size(); ++i)
    signature.parameters.push_back(isValue(i) ? type : DataType(kBoolean));
  return signature;
}

std::string printCase(const Names& parts) {
  std::string text = "CASE";
  for (std::size_t i = 0; i < parts.size(); i += 2)
    text += i + 1 < parts.size() ? fmt::format(" WHEN {} THEN {}", parts[i], parts[i + 1])
                                 : " ELSE " + parts[i];
  return text + " END";
}

std::optional<Signature> coalesce(const Arguments& arguments) {
  if (arguments.size() == 0) return std::nullopt;
  const DataType type = arguments.commonType();
  const auto lazy = [type](const LazyArguments& in) {
    Patchwork result(type, in.rows, in.wanted);
    for (std::size_t i = 0; i < in.size && anyRow(result.open()); ++i) {
      const ColumnPtr piece = in.evaluate(i, result.open());
      result.cover(result.open() & presentRows(*piece), piece);
    }
    return result.finish();
  };
  return Signature{.parameters = std::vector(arguments.size(), type),
                   .result = type,
                   .propagatesNulls = false,
                   .lazy = lazy};
}

Overload extreme(bool greatest) {
  return [greatest](const Arguments& arguments) -> std::optional<Signature> {
    if (arguments.size() == 0) return std::nullopt;
    const DataType type = arguments.commonType();
    const auto kernel = [type, greatest](Inputs in, const RecordBatch& batch) {
      ColumnPtr best = in[0];
      for (const ColumnPtr& other : in.subspan(1)) {
        const Mask beats = greatest ? compare(best, other, batch.rows, false)
                                    : compare(other, best, batch.rows, false);
        Patchwork better(type, batch.rows, allRows(batch.rows));
        better.cover((beats & presentRows(*other)) | nullRows(*best), other);
        better.cover(better.open(), best);
        best = better.finish();
      }
      return best;
    };
    return Signature{.parameters = std::vector(arguments.size(), type),
                     .result = type,
                     .kernel = kernel,
                     .propagatesNulls = false};
  };
}

}  // namespace

void addConditionals(Registry& registry) {
  registry.addOverload("and", "Whether both are true. False and null is false.", connective(false))
      .print = printedAs("({} AND {})");
  registry.addOverload("or", "Whether either is true. True or null is true.", connective(true))
      .print = printedAs("({} OR {})");
  registry.addOverload("not", "The opposite truth.", only({{kBoolean}, kBoolean, negation})).print =
      printedAs("(NOT {})");
  registry
      .addOverload("when", "The value after the first true condition, or else an odd last one.",
                   caseWhen)
      .print = printCase;
  registry.addOverload("coalesce", "The first value that is not null.", coalesce);
  registry.addOverload("greatest", "The greatest value that is not null.", extreme(true));
  registry.addOverload("least", "The least value that is not null.", extreme(false));
}

}  // namespace iskra::expr
