#include <cmath>

#include "column/common_type.hpp"
#include "column/keys/sort_keys.hpp"
#include "column/text_reader.hpp"
#include "expr/evaluator.hpp"
#include "expr/functions/kernels.hpp"
#include "expr/registry.hpp"
#include "expr/resolve.hpp"
#include "iskra/detail/column/lookup.hpp"

namespace iskra::expr {
namespace {
using enum DataType::Kind;
using namespace detail;

// As in Spark, NaN equals itself and is above every number.
template <typename T>
Mask compareNumbers(std::span<const T> left, std::span<const T> right, std::size_t rows,
                    bool forEqual) {
  return withOperands(left, right, [=](auto a, auto b) {
    const auto isNan = [](T value) {
      if constexpr (std::is_floating_point_v<T>) return int{std::isnan(value)};
      return 0;
    };
    if (forEqual) {
      return rowsWhere(rows, [=](std::size_t row) {
        return int{a(row) == b(row)} | (isNan(a(row)) & isNan(b(row)));
      });
    }
    return rowsWhere(
        rows, [=](std::size_t row) { return int{!(a(row) >= b(row))} & (1 - isNan(a(row))); });
  });
}

// The first eight bytes settle most comparisons.
Mask compareTexts(const ColumnData& a, const ColumnData& b, std::size_t rows, bool forEqual) {
  const Buffer<std::uint64_t> left = orderedWords(a);
  const Buffer<std::uint64_t> right = orderedWords(b);
  Mask holds = forEqual ? noRows(rows) : compareNumbers<std::uint64_t>(left, right, rows, false);
  forEachRow(compareNumbers<std::uint64_t>(left, right, rows, true),
             [&, first = TextReader(a), second = TextReader(b)](std::size_t row) {
               const std::string_view x = first[rowIn(a, row)];
               const std::string_view y = second[rowIn(b, row)];
               holds[row / 64] |= std::uint64_t{forEqual ? sameText(x, y) : x < y} << (row % 64);
             });
  return holds;
}

/// The types at which two operands are compared. A column is cast only if it must be.
std::vector<DataType> comparedTypes(const Arguments& arguments) {
  const DataType common = arguments.commonType();
  std::vector types{common, common};
  if (common == kDecimal) {
    types = {decimalOperand(arguments, 0), decimalOperand(arguments, 1)};
    const DataType both = *findCommonType(types[0], types[1]);
    for (DataType& type : types) {
      if (type.scale() != both.scale()) type = both;
    }
  }
  for (const std::size_t side : {0, 1}) {
    const Value* const constant = arguments.constant(side);
    const DataType& other = arguments.type(1 - side);
    if (constant != nullptr && constant->kind() == kInteger && isIntegral(other) &&
        !firstOutOfRange(other, {&constant->get<std::int64_t>(), 1}, {}))
      types = {other, other};
  }
  return types;
}

struct Comparison {
  bool forEqual;
  bool swapped;
  bool negated;
};

Overload comparing(Kernel kernel, bool propagatesNulls) {
  return [=](const Arguments& arguments) -> std::optional<Signature> {
    if (arguments.size() != 2) return std::nullopt;
    return Signature{.parameters = comparedTypes(arguments),
                     .result = kBoolean,
                     .kernel = kernel,
                     .propagatesNulls = propagatesNulls,
                     .takesScalars = propagatesNulls};
  };
}

Overload comparing(Comparison how) {
  return comparing(
      [how](Inputs in, const RecordBatch& batch) {
        Mask holds =
            compare(in[how.swapped ? 1 : 0], in[how.swapped ? 0 : 1], batch.rows, how.forEqual);
        return booleanColumn(how.negated ? allRows(batch.rows) - holds : std::move(holds),
                             batch.rows, validityWithScalars(in, batch.rows));
      },
      true);
}

ColumnPtr equalOrBothNull(Inputs in, const RecordBatch& batch) {
  const Mask equal =
      compare(in[0], in[1], batch.rows, true) & presentRows(*in[0]) & presentRows(*in[1]);
  return booleanColumn(equal | (nullRows(*in[0]) & nullRows(*in[1])), batch.rows);
}

/// The second argument is an array that is the same in every row.
std::optional<Signature> membership(const Arguments& arguments) {
  if (arguments.size() != 2 || arguments.type(1) != kArray || arguments.constant(1) == nullptr ||
      arguments.constant(1)->isNull())
    return std::nullopt;
  const bool isEmpty = arguments.constant(1)->get<Array>().elements.empty();
  const DataType type =
      detail::commonType(arguments.type(0), arguments.type(1).element(), arguments.callName());
  const auto prepare = [](const Exprs& operands) -> Kernel {
    const ColumnPtr list =
        Evaluator({operands[1]}, {}).evaluate({1}).columns[0]->as<Lists>().elements;
    return [lookup = Lookup(list), list](Inputs in, const RecordBatch& batch) {
      if (list->size == 0) return booleanColumn(noRows(batch.rows), batch.rows);
      const Buffer<std::uint32_t> found = lookup.find(in[0]);
      const Mask matches = rowsWhere(batch.rows, [all = found.data()](std::size_t row) {
        return all[row] != Lookup::kAbsent;
      });
      return booleanColumn(matches, batch.rows,
                           list->hasNulls() ? presentRows(*in[0]) & matches : in[0]->validity);
    };
  };
  return Signature{.parameters = {type, DataType::array(type)},
                   .result = kBoolean,
                   .propagatesNulls = !isEmpty,
                   .takesScalars = true,
                   .prepare = prepare};
}

}  // namespace

Mask compare(const ColumnPtr& a, const ColumnPtr& b, std::size_t rows, bool forEqual) {
  const auto as = [&]<typename T>(T) {
    return compareNumbers(Widened<T>(*a).span(), Widened<T>(*b).span(), rows, forEqual);
  };
  switch (domainOf(a->type)) {
    case Domain::kReal: return as(double());
    case Domain::kText: return compareTexts(*a, *b, rows, forEqual);
    case Domain::kNested:
      return compareTexts(*textColumn(sortKeys({&a, 1})), *textColumn(sortKeys({&b, 1})), rows,
                          forEqual);
    case Domain::kFlag: {
      const Mask x = (a->size == rows ? a : repeat(a, rows))->flags();
      const Mask y = (b->size == rows ? b : repeat(b, rows))->flags();
      return forEqual ? allRows(rows) - (x ^ y) : y - x;
    }
    case Domain::kInteger:
    case Domain::kWideDecimal: break;
  }
  using Narrow = Buffer<std::int32_t>;
  if (a->is<Narrow>() && b->is<Narrow>())
    return compareNumbers<std::int32_t>(a->as<Narrow>(), b->as<Narrow>(), rows, forEqual);
  return a->is<Buffer<Int128>>() || b->is<Buffer<Int128>>() ? as(Int128()) : as(std::int64_t());
}

void addComparisons(Registry& registry) {
  const auto add = [&](const std::string& symbol, std::string_view description,
                       Overload overload) -> auto& {
    return registry.addOverload(symbol, description, std::move(overload)).print =
               printedAs("({} " + symbol + " {})");
  };
  add("=", "Whether two values are equal. NaN equals NaN.", comparing({true, false, false}));
  add("!=", "Whether two values differ.", comparing({true, false, true})) =
      printedAs("(NOT ({} = {}))");
  add("<", "Whether the first is less. NaN is above every number.",
      comparing({false, false, false}));
  add("<=", "Whether the first is less or equal.", comparing({false, true, true}));
  add(">", "Whether the first is greater.", comparing({false, true, false}));
  add(">=", "Whether the first is greater or equal.", comparing({false, false, true}));
  add("<=>", "Whether two values are equal, or both null.", comparing(equalOrBothNull, false));
  registry.addOverload("in", "Whether the value is in a constant array.", membership).print =
      [](const Names& in) {
        const std::string list =
            in.size() > 1 && in[1].starts_with('[') ? in[1].substr(1, in[1].size() - 2) : "...";
        return fmt::format("({} IN ({}))", in.empty() ? "" : in[0], list);
      };
}

}  // namespace iskra::expr
