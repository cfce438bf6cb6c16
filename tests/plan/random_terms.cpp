#include "plan/random_terms.hpp"

#include "iskra/frame/functions.hpp"
#include "plan/model.hpp"

namespace iskra::test {
namespace {
using enum DataType::Kind;
namespace F = functions;

const Names kComparisons{"=", "!=", "<", "<=", ">", ">=", "<=>"};

Term literal(const Value& value) {
  return {lit(value), value.type(), [value](const Row&) { return value; }};
}

/// Null where `input` is.
Term mapped(Column column, DataType type, const Term& input,
            const std::function<Value(const Value&)>& map) {
  return {std::move(column), std::move(type), [=](const Row& row) {
            const Value value = input.value(row);
            return value.isNull() ? value : map(value);
          }};
}

Term isNull(const Term& input, bool wanted) {
  return {wanted ? input.column.isNull() : input.column.isNotNull(), kBoolean,
          [=](const Row& row) { return input.value(row).isNull() == wanted; }};
}

}  // namespace

RandomTerms::RandomTerms(Dice& dice, DataFrame table, Names names)
    : dice_(dice), table_(std::move(table)), names_(std::move(names)) {}

Term RandomTerms::column(std::size_t index) const {
  return {col(names_[index]), table_.schema()[index].type,
          [index](const Row& row) { return row[index]; }};
}

std::optional<Term> RandomTerms::columnWhere(const std::function<bool(const DataType&)>& suits) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (suits(table_.schema()[i].type)) found.push_back(i);
  }
  return found.empty() ? std::nullopt : std::optional(column(dice_.among(found)));
}

Term RandomTerms::constant(const DataType& type) {
  Value value = dice_.oneIn(10) ? Value() : anyValue(dice_, type, !dice_.oneIn(4));
  return {lit(value).cast(type), type, [value](const Row&) { return value; }};
}

Term RandomTerms::ofType(const DataType& type, int depth) {
  if (depth > 0 && dice_.oneIn(3)) {
    const Term a = ofType(type, depth - 1);
    const Term b = ofType(type, depth - 1);
    if (dice_.oneIn(2)) return choice(condition(depth - 1), a, b);
    return {F::coalesce({a.column, b.column}), type, [=](const Row& row) {
              const Value first = a.value(row);
              return first.isNull() ? b.value(row) : first;
            }};
  }
  const auto found = columnWhere([&](const DataType& other) { return other == type; });
  return found && !dice_.oneIn(3) ? *found : constant(type);
}

Term RandomTerms::any(int depth) {
  if (depth == 0) return column(dice_.below(names_.size()));
  switch (dice_.below(7)) {
    case 0:
    case 1: return number(depth);
    case 2: return condition(depth);
    case 3: return nested(depth);
    case 4: return partOf(any(depth - 1));
    case 5: return ofType(any(0).type, depth);
    default: return any(0);
  }
}

Term RandomTerms::number(int depth) {
  if (depth == 0 || dice_.oneIn(5)) {
    const auto found = columnWhere([](const DataType& type) { return isNumeric(type); });
    if (found && !dice_.oneIn(4)) return *found;
    return literal(dice_.among<Value>({0, 1, 2, -3, 0.5, Decimal("1.5"), Decimal("0.07")}));
  }
  if (dice_.oneIn(4)) return guardedDivision(depth);
  const Term a = number(depth - 1);
  if (dice_.oneIn(5)) return conversion(a);
  const char symbol = "++--**/%"[dice_.below(8)];
  return arithmetic(symbol, a, number(depth - 1));
}

Term RandomTerms::arithmetic(char symbol, const Term& a, const Term& b) const {
  const Column result = callFunction({&symbol, 1}, {a.column, b.column});
  const DataType type = typeOf(result);
  return {result, type, [=](const Row& row) {
            return model::arithmetic(symbol, a.value(row), b.value(row), type);
          }};
}

Term RandomTerms::choice(const Term& test, const Term& yes, const Term& no) const {
  return {F::when(test.column, yes.column).otherwise(no.column), yes.type,
          [=](const Row& row) { return (model::isTrue(test.value(row)) ? yes : no).value(row); }};
}

Term RandomTerms::guardedDivision(int depth) {
  const Term divisor = number(depth - 1);
  const char symbol = dice_.oneIn(3) ? '%' : '/';
  const Term quotient = arithmetic(symbol, number(depth - 1), divisor);
  const Term otherwise = constant(quotient.type);
  return dice_.oneIn(2) ? choice(comparison("!=", divisor, literal(0)), quotient, otherwise)
                        : choice(comparison("=", divisor, literal(0)), otherwise, quotient);
}

Term RandomTerms::conversion(const Term& input) {
  std::vector<DataType> targets{kDouble};
  if (!isFloating(input.type))
    targets.insert(targets.end(), {DataType::decimal(12, 1), DataType::decimal(30, 6)});
  if (isIntegral(input.type)) targets.insert(targets.end(), {kInt8, kInt16, kInt32, kInteger});
  const DataType type = dice_.among(targets);
  const bool orNull = dice_.oneIn(2);
  return mapped(orNull ? input.column.tryCast(type) : input.column.cast(type), type, input,
                [=](const Value& value) {
                  try {
                    return model::convert(value, type);
                  } catch (const model::Undefined&) {
                    if (!orNull) throw;
                    return Value();
                  }
                });
}

Term RandomTerms::condition(int depth) {
  const int below = std::max(depth - 1, 0);
  switch (dice_.below(depth == 0 ? 4 : 11)) {
    case 0: {
      const Term input = any(below);
      return isNull(input, dice_.oneIn(3));
    }
    case 1: return membership(any(0));
    case 4:
    case 5: {
      const Term a = condition(below);
      const Term b = condition(below);
      return connected(dice_.oneIn(2) ? "and" : "or", a, b);
    }
    case 6: {
      const Term input = condition(below);
      return mapped(!input.column, kBoolean, input,
                    [](const Value& value) { return !value.get<bool>(); });
    }
    case 7: {
      const Term divisor = number(0);
      const Term quotient = arithmetic('/', number(0), divisor);
      return connected("and", comparison("!=", divisor, literal(0)),
                       comparison(">=", quotient, literal(0)));
    }
    case 8: {
      // Only an earlier filter or join can make this one safe.
      const Term quotient = arithmetic(dice_.oneIn(2) ? '/' : '%', literal(7), number(0));
      const Term other = number(0);
      if (areComparable(quotient.type, other.type))
        return comparison(dice_.among(kComparisons), quotient, other);
      break;
    }
    default: break;
  }
  const Term a = dice_.oneIn(2) ? number(below) : any(below);
  Term b = isNumeric(a.type) ? number(below) : ofType(a.type, below);
  if (!areComparable(a.type, b.type)) b = constant(a.type);
  return comparison(dice_.among(kComparisons), a, b);
}

Term RandomTerms::membership(const Term& input) {
  if (isNested(input.type)) return isNull(input, false);
  std::vector<Value> list{anyValue(dice_, input.type, true), anyValue(dice_, input.type, false)};
  const bool hasNull = dice_.oneIn(5);
  std::vector<Value> given = list;
  if (hasNull) given.emplace_back();
  return mapped(input.column.isin(given), kBoolean, input, [=](const Value& value) {
    const bool isIn = std::ranges::any_of(
        list, [&](const Value& other) { return std::is_eq(model::compare(value, other)); });
    return isIn || !hasNull ? Value(isIn) : Value();
  });
}

Term RandomTerms::nested(int depth) {
  const Term a = any(depth - 1);
  if (dice_.oneIn(2)) {
    const Term b = ofType(a.type, 0);
    return {F::array({a.column, b.column}), DataType::array(a.type), [=](const Row& row) {
              return Array{{a.value(row), b.value(row)}};
            }};
  }
  const Term b = any(0);
  return {F::structOf({a.column.alias("p"), b.column.alias("q")}),
          DataType::structOf({{"p", a.type}, {"q", b.type}}), [=](const Row& row) {
            return Struct{{a.value(row), b.value(row)}};
          }};
}

Term RandomTerms::partOf(const Term& whole) {
  if (whole.type == kStruct) {
    const std::size_t index = dice_.below(2);
    const Field& field = whole.type.fields()[index];
    return mapped(whole.column.getField(field.name), field.type, whole,
                  [=](const Value& value) { return value.get<Struct>().values[index]; });
  }
  if (whole.type == kArray) {
    return mapped(F::when(F::size(whole.column) > 0, F::elementAt(whole.column, -1)),
                  whole.type.element(), whole, [](const Value& value) {
                    const std::vector<Value>& all = value.get<Array>().elements;
                    return all.empty() ? Value() : all.back();
                  });
  }
  if (whole.type == kMap) {
    return mapped(whole.column.getItem("k"), whole.type.element().fields()[1].type, whole,
                  [](const Value& value) {
                    const Map& map = value.get<Map>();
                    return map.keys.empty() ? Value() : map.values[0];
                  });
  }
  if (whole.type != kString && !isIntegral(whole.type)) return whole;
  return mapped(F::concat({whole.column.cast(kString), lit("!")}), kString, whole,
                [](const Value& value) { return value.toString() + "!"; });
}

bool RandomTerms::areComparable(const DataType& a, const DataType& b) {
  if (!isNumeric(a) || !isNumeric(b)) return a == b;
  const auto wholeDigits = [](const DataType& type) {
    return type == kDecimal ? type.precision() - type.scale() : 20;
  };
  return std::max(wholeDigits(a), wholeDigits(b)) + std::max(a.scale(), b.scale()) <=
         DataType::kMaxPrecision;
}

Term RandomTerms::comparison(const std::string& symbol, const Term& a, const Term& b) {
  return {callFunction(symbol, {a.column, b.column}), kBoolean, [=](const Row& row) -> Value {
            const Value x = a.value(row);
            const Value y = b.value(row);
            const std::weak_ordering order = model::compare(x, y);
            if (symbol == "<=>") return std::is_eq(order);
            if (x.isNull() || y.isNull()) return null;
            if (symbol == "!=") return std::is_neq(order);
            const char sign = std::is_lt(order) ? '<' : std::is_gt(order) ? '>' : '=';
            return symbol.find(sign) != std::string::npos;
          }};
}

Term RandomTerms::connected(const std::string& connective, const Term& a, const Term& b) {
  return {callFunction(connective, {a.column, b.column}), kBoolean,
          [=, settles = Value(connective == "or")](const Row& row) {
            const Value first = a.value(row);
            if (first == settles) return settles;
            const Value second = b.value(row);
            return second == settles || !first.isNull() ? second : first;
          }};
}

}  // namespace iskra::test
