#include "plan/random_plans.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "iskra/frame/functions.hpp"
#include "support/support.hpp"

namespace iskra::test {
namespace {
using model::Rows;
using Indices = std::vector<std::size_t>;

constexpr std::size_t kMostRows = 300;

Indices firstIndices(std::size_t count) {
  Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Names namesOf(const Plan& plan, const Indices& columns) {
  Names names;
  for (const std::size_t column : columns) names.push_back(plan.schema()[column].name);
  return names;
}

/// With no rows yet.
template <typename Combine>
Plan combined(const Plan& left, const Plan& right, const Combine& combine) {
  Plan both{{}, {}, false, left.hasSignedZeros && right.hasSignedZeros};
  for (std::size_t i = 0; i < left.frames.size(); ++i)
    both.frames.push_back(combine(left.frames[i], right.frames[i]));
  return both;
}

bool onlyFilters(std::string_view how) { return how == "semi" || how == "anti"; }

}  // namespace

RandomPlans::RandomPlans(unsigned seed, std::vector<Context> contexts, std::size_t firstRows)
    : dice_(seed), contexts_(std::move(contexts)), firstRows_(firstRows) {
  // The numbers come first among the types.
  types_.push_back(allTypes()[dice_.below(10)]);
  while (types_.size() < 5) types_.push_back(dice_.among(allTypes()));
}

std::string RandomPlans::history(std::size_t last) const {
  std::string text;
  for (std::size_t i = 0; i <= last; ++i)
    text += fmt::format("t{} = {}  [{} rows]\n", i, texts_[i], steps_[i].rows.size());
  return text;
}

Plan RandomPlans::retried(const Plan& input, FunctionRef<Plan()> draw) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    try {
      return draw();
    } catch (const model::Undefined&) {
      continue;
    }
  }
  return input;
}

Plan RandomPlans::record(Plan plan, std::string text) {
  if (plan.rows.size() > kMostRows + 2 * firstRows_) throw model::Undefined();
  // An empty table would hide the faults of everything above it, so it is kept rare.
  if (plan.rows.empty() && !dice_.oneIn(8) && !steps_.empty()) throw model::Undefined();
  plan.step = steps_.size();
  texts_.push_back(std::move(text));
  return steps_.emplace_back(std::move(plan));
}

Plan RandomPlans::derive(const Plan& input, Rows rows, const std::string& text,
                         const Change& change) {
  Plan plan{{}, std::move(rows), input.isOrdered, input.hasSignedZeros};
  for (const DataFrame& frame : input.frames) plan.frames.push_back(change(frame));
  return record(std::move(plan), fmt::format("t{}.{}", input.step, text));
}

Indices RandomPlans::someColumns(const Plan& input, std::size_t most) {
  Indices columns;
  for (std::size_t draws = 1 + dice_.below(most); draws > 0; --draws) {
    const std::size_t column = dice_.below(input.width());
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  return columns;
}

Plan RandomPlans::any(int operators) {
  std::vector<DataType> types{types_[0]};
  for (std::size_t more = 1 + dice_.below(4); more > 0; --more)
    types.push_back(dice_.among(types_));
  return above(source(types), operators);
}

Plan RandomPlans::source(const std::vector<DataType>& types) {
  Plan plan{{}, Rows(dice_.oneIn(30) ? 0 : 1 + dice_.below(dice_.oneIn(6) ? 150 : 25)), true};
  if (steps_.empty() && firstRows_ > 0) plan.rows.resize(firstRows_);
  Schema schema;
  Names fields;
  for (const DataType& type : types) {
    schema.push_back({newName(), type});
    fields.push_back(fmt::format("{}: {}", schema.back().name, typeName(type)));
    const bool hasNulls = !dice_.oneIn(3);
    const bool isOrdinary = dice_.oneIn(2);
    const bool isVaried = plan.rows.size() > kMostRows && dice_.oneIn(2);
    for (Row& row : plan.rows) {
      row.push_back(hasNulls && dice_.oneIn(6)     ? Value()
                    : isVaried && !dice_.oneIn(10) ? oneOfMany(dice_, type)
                                                   : anyValue(dice_, type, isOrdinary));
    }
  }
  const int partitions = 1 + static_cast<int>(dice_.below(4));
  for (const Context& context : contexts_)
    plan.frames.push_back(createDataFrame(context.parallelize(plan.rows, partitions), schema));
  plan.step = steps_.size();
  texts_.push_back(fmt::format("table({}) in {} partitions", fmt::join(fields, ", "), partitions));
  return steps_.emplace_back(std::move(plan));
}

Plan RandomPlans::above(const Plan& input, int operators) {
  if (operators == 0) return input;
  const Plan next = retried(input, [&] {
    switch (dice_.below(20)) {
      case 0:
      case 1: {
        RandomTerms random(dice_, input.frames[0]);
        std::vector<Term> terms;
        for (const std::size_t column : someColumns(input, 4))
          terms.push_back(random.column(column));
        terms.push_back(random.any(3));
        return selected(input, terms);
      }
      case 2:
      case 3: return withColumn(input);
      case 4:
      case 5:
      case 6:
      case 7: return filtered(input);
      case 8:
      case 9: return grouped(input);
      case 10: return deduplicated(input);
      case 11: return sorted(input, dice_.oneIn(2));
      case 12: return limited(input);
      case 13: return united(input);
      case 14:
        return dice_.oneIn(3) ? derive(input, input.rows, "checkpoint()", &DataFrame::checkpoint)
                              : derive(input, input.rows, "cache()", &DataFrame::cache);
      case 15: return joined(input, dice_.oneIn(2) ? input : dice_.among(steps_));
      default: {
        const Plan other = any(static_cast<int>(dice_.below(3)) % operators);
        return dice_.oneIn(3) ? joined(other, input) : joined(input, other);
      }
    }
  });
  return above(next, operators - 1);
}

Plan RandomPlans::selected(const Plan& input, const std::vector<Term>& terms) {
  std::vector<Column> columns;
  Names texts;
  Rows rows(input.rows.size());
  for (const Term& term : terms) {
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(term.value(input.rows[i]));
    columns.push_back(term.column.alias(newName()));
    texts.push_back(fmt::format("{} AS {}", term.column.name(), columns.back().name()));
  }
  return derive(input, std::move(rows), fmt::format("select({})", fmt::join(texts, ", ")),
                [&](const DataFrame& frame) { return frame.select(columns); });
}

Plan RandomPlans::renamed(const Plan& input) {
  const RandomTerms random(dice_, input.frames[0]);
  std::vector<Term> terms;
  for (std::size_t i = 0; i < input.width(); ++i) terms.push_back(random.column(i));
  return selected(input, terms);
}

Plan RandomPlans::withColumn(const Plan& input) {
  const Term term = RandomTerms(dice_, input.frames[0]).any(3);
  const std::size_t at = dice_.oneIn(3) ? dice_.below(input.width()) : input.width();
  const std::string name = at < input.width() ? input.schema()[at].name : newName();
  Rows rows = input.rows;
  for (Row& row : rows) {
    const Value value = term.value(row);
    (at < row.size() ? row[at] : row.emplace_back()) = value;
  }
  return derive(input, std::move(rows), fmt::format("withColumn({}, {})", name, term.column.name()),
                [&](const DataFrame& frame) { return frame.withColumn(name, term.column); });
}

Plan RandomPlans::filtered(const Plan& input) {
  const Term test = RandomTerms(dice_, input.frames[0]).condition(static_cast<int>(dice_.below(4)));
  Rows rows = input.rows;
  std::erase_if(rows, [&](const Row& row) { return !model::isTrue(test.value(row)); });
  return derive(input, std::move(rows), fmt::format("filter({})", test.column.name()),
                [&](const DataFrame& frame) { return frame.filter(test.column); });
}

Plan RandomPlans::sorted(const Plan& input, bool totally) {
  Indices columns = someColumns(input, 3);
  for (std::size_t i = 0; totally && i < input.width(); ++i) columns.push_back(i);
  std::vector<model::SortKey> keys;
  std::vector<Column> order;
  Names texts;
  for (const std::size_t column : columns) {
    const std::string& name = input.schema()[column].name;
    const bool descending = keys.emplace_back(model::SortKey{column, dice_.oneIn(2)}).descending;
    order.push_back(descending ? col(name).desc() : col(name));
    texts.push_back(name + (descending ? " DESC" : ""));
  }
  Plan known = input;
  known.isOrdered = input.isOrdered || totally;
  known.hasSignedZeros = input.hasSignedZeros && input.isOrdered;
  return derive(known, model::sort(input.rows, keys),
                fmt::format("orderBy({})", fmt::join(texts, ", ")),
                [&](const DataFrame& frame) { return frame.orderBy(order); });
}

Plan RandomPlans::limited(const Plan& input) {
  const Plan ordered = input.isOrdered && dice_.oneIn(2) ? input : sorted(input, !input.isOrdered);
  const std::size_t count = dice_.below(ordered.rows.size() + 3);
  Rows rows = ordered.rows;
  rows.resize(std::min(count, rows.size()));
  return derive(ordered, std::move(rows), fmt::format("limit({})", count),
                [&](const DataFrame& frame) { return frame.limit(static_cast<int>(count)); });
}

Plan RandomPlans::deduplicated(const Plan& input) {
  const bool isWhole = dice_.oneIn(2);
  Plan from = isWhole || input.isOrdered ? input : sorted(input, true);
  const Indices keys = isWhole ? firstIndices(from.width()) : someColumns(from, 2);
  Rows rows;
  for (const Rows& group : model::groups(from.rows, keys)) rows.push_back(group[0]);
  from.isOrdered = from.hasSignedZeros = false;
  if (isWhole) return derive(from, std::move(rows), "distinct()", &DataFrame::distinct);
  const Names names = namesOf(from, keys);
  return derive(from, std::move(rows), fmt::format("dropDuplicates({})", fmt::join(names, ", ")),
                [&](const DataFrame& frame) { return frame.dropDuplicates(names); });
}

Plan RandomPlans::grouped(const Plan& input) {
  return retried(input, [&] {
    const Indices keys = dice_.oneIn(6) ? Indices() : someColumns(input, 3);
    const Names names = namesOf(input, keys);
    const std::vector<Column> keyColumns(names.begin(), names.end());
    const std::vector<Rows> groups =
        keys.empty() ? std::vector<Rows>(1, input.rows) : model::groups(input.rows, keys);
    Rows rows;
    for (const Rows& group : groups)
      rows.push_back(keys.empty() ? Row() : model::project(group[0], keys));

    RandomTerms random(dice_, input.frames[0]);
    std::vector<Column> calls;
    Names texts;
    for (std::size_t more = 1 + dice_.below(3); more > 0; --more) {
      const auto function =
          dice_.among<std::string>({"sum", "avg", "min", "max", "count", "countDistinct"});
      const int depth = static_cast<int>(dice_.below(2));
      Term term = random.any(depth);
      if ((function == "avg" || function == "sum") && !(function == "sum" && isInterval(term.type)))
        term = random.number(depth);
      const Column call = function == "countDistinct" ? functions::countDistinct(term.column)
                                                      : callFunction(function, {term.column});
      const DataType type = input.frames[0].agg({call}).schema()[0].type;
      for (std::size_t i = 0; i < groups.size(); ++i) {
        std::vector<Value> values;
        for (const Row& row : groups[i]) values.push_back(term.value(row));
        rows[i].push_back(model::aggregate(function, std::move(values), type));
      }
      calls.push_back(call.alias(newName()));
      texts.push_back(fmt::format("{} AS {}", call.name(), calls.back().name()));
    }
    Plan from = input;
    from.isOrdered = from.hasSignedZeros = false;
    return derive(
        from, std::move(rows),
        fmt::format("groupBy({}).agg({})", fmt::join(names, ", "), fmt::join(texts, ", ")),
        [&](const DataFrame& frame) { return frame.groupBy(keyColumns).agg(calls); });
  });
}

Plan RandomPlans::united(const Plan& input) {
  std::vector<DataType> types;
  for (const Field& field : input.schema()) types.push_back(field.type);
  const Plan other = dice_.oneIn(2) ? source(types) : filtered(input);
  Plan both = combined(input, other, std::mem_fn(&DataFrame::unionWith));
  both.rows = input.rows;
  both.rows.insert(both.rows.end(), other.rows.begin(), other.rows.end());
  both.isOrdered = input.isOrdered && other.isOrdered;
  return record(std::move(both), fmt::format("t{}.unionWith(t{})", input.step, other.step));
}

Plan RandomPlans::joined(const Plan& left, const Plan& right) {
  constexpr std::size_t kMostPairs = 5000;
  if (left.rows.size() * right.rows.size() > kMostPairs + 12 * firstRows_) return left;
  const auto how = dice_.among<std::string>(
      {"inner", "inner", "inner", "left", "right", "full", "semi", "anti"});
  return retried(left, [&] {
    return dice_.oneIn(5) ? joinedByName(left, right, how) : joinedOnCondition(left, right, how);
  });
}

std::optional<Term> RandomPlans::joinCondition(RandomTerms& terms, const Plan& left,
                                               const Plan& right) {
  std::vector<std::pair<Term, Term>> pairs;
  for (std::size_t i = 0; i < left.width(); ++i) {
    for (std::size_t j = 0; j < right.width(); ++j) {
      if (RandomTerms::areComparable(left.schema()[i].type, right.schema()[j].type))
        pairs.emplace_back(terms.column(i), terms.column(left.width() + j));
    }
  }
  std::optional<Term> all;
  const auto add = [&](const Term& part) {
    all = all ? RandomTerms::connected(dice_.oneIn(12) ? "or" : "and", *all, part) : part;
  };
  const auto addComparisons = [&](std::size_t count, const Names& symbols) {
    for (; count > 0 && !pairs.empty(); --count) {
      auto [a, b] = dice_.among(pairs);
      if (dice_.oneIn(2)) std::swap(a, b);
      add(RandomTerms::comparison(dice_.among(symbols), a, b));
    }
  };
  addComparisons(dice_.among<std::size_t>({0, 0, 1, 1, 1, 1, 2}), {"=", "=", "<=>"});
  addComparisons(dice_.among<std::size_t>({0, 0, 0, 1, 2}), {"<", "<=", ">", ">=", "!="});
  if (dice_.oneIn(3)) add(terms.condition(2));
  return all;
}

Plan RandomPlans::joinedOnCondition(const Plan& left, const Plan& right, const std::string& how) {
  // Aliases tell the sides apart where they share names, and a select then gives new ones.
  const bool sharesNames = std::ranges::any_of(right.schema(), [&](const Field& field) {
    return left.schema().find(field.name).has_value();
  });
  const auto side = [&](const DataFrame& frame, const char* alias) {
    return sharesNames ? frame.alias(alias) : frame;
  };
  Names names;
  for (const Field& field : left.schema()) names.push_back((sharesNames ? "l." : "") + field.name);
  for (const Field& field : right.schema()) names.push_back((sharesNames ? "r." : "") + field.name);
  RandomTerms terms(dice_, side(left.frames[0], "l").crossJoin(side(right.frames[0], "r")), names);
  const std::optional<Term> test = joinCondition(terms, left, right);
  // The engine takes `a = a` for a slip, as it usually is.
  const auto tryJoin = [&] {
    side(left.frames[0], "l").join(side(right.frames[0], "r"), test->column);
  };
  if (test && errorOf(tryJoin).find("compares a column with itself") != std::string::npos)
    throw model::Undefined();

  std::vector<Column> shown;
  Names newNames;
  for (std::size_t i = 0; sharesNames && !onlyFilters(how) && i < names.size(); ++i)
    shown.push_back(col(names[i]).alias(newNames.emplace_back(newName())));
  Plan both = combined(left, right, [&](const DataFrame& a, const DataFrame& b) {
    const DataFrame result =
        !test && how == "inner"
            ? side(a, "l").crossJoin(side(b, "r"))
            : side(a, "l").join(side(b, "r"), test ? test->column : lit(true), how);
    return shown.empty() ? result : result.select(shown);
  });
  both.rows =
      model::join({left.rows, left.width()}, {right.rows, right.width()}, how,
                  [&](const Row& pair) { return !test || model::isTrue(test->value(pair)); });
  return record(std::move(both),
                fmt::format("t{}.join(t{}, {}, {}){}", left.step, right.step,
                            test ? test->column.name() : "true", how,
                            shown.empty() ? "" : fmt::format(" AS {}", fmt::join(newNames, ", "))));
}

Plan RandomPlans::joinedByName(const Plan& left, const Plan& right, const std::string& how) {
  const std::size_t key = dice_.below(left.width());
  const Field& field = left.schema()[key];
  const auto match = std::ranges::find(right.schema(), field.type, &Field::type);
  if (match == right.schema().end()) throw model::Undefined();
  const auto rightKey = static_cast<std::size_t>(match - right.schema().begin());
  const std::size_t otherKey = left.width() + rightKey;

  Rows rows = model::join(
      {left.rows, left.width()}, {right.rows, right.width()}, how, [&](const Row& pair) {
        return !pair[key].isNull() && std::is_eq(model::compare(pair[key], pair[otherKey]));
      });
  Indices shown = firstIndices(left.width() + (onlyFilters(how) ? 0 : right.width()));
  std::erase_if(shown, [&](std::size_t column) { return column == key || column == otherKey; });
  shown.insert(shown.begin(), key);
  for (Row& row : rows) {
    if (how == "right" || (how == "full" && row[key].isNull())) row[key] = row[otherKey];
  }
  const Plan other = renamed(right);
  const std::string& otherName = other.schema()[rightKey].name;
  Plan both = combined(left, other, [&](const DataFrame& a, const DataFrame& b) {
    return a.join(b.withColumnRenamed(otherName, field.name), Names{field.name}, how);
  });
  both.rows = model::project(rows, shown);
  return record(std::move(both), fmt::format("t{}.join(t{} with {} AS {}, [{}], {})", left.step,
                                             other.step, otherName, field.name, field.name, how));
}

}  // namespace iskra::test
