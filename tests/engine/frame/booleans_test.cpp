// Booleans are bits, unlike every other type, so each operation is tried on them.
#include <random>

#include "engine/frame/frames.hpp"

namespace iskra::test {
namespace {

namespace F = functions;
using std::int64_t;
using Flag = std::optional<bool>;

Value valueOf(Flag flag) { return flag ? Value(*flag) : Value(); }

std::vector<std::pair<Flag, Flag>> randomFlags(unsigned seed) {
  std::mt19937 random(seed);
  const auto flag = [&, nullEvery = 2 + random() % 200] {
    return random() % nullEvery == 0 ? Flag() : Flag(random() % 2 == 0);
  };
  std::vector<std::pair<Flag, Flag>> rows(1 + random() % 400);
  for (auto& row : rows) row = {flag(), flag()};
  return rows;
}

RC_GTEST_PROP(Booleans, ExpressionsMatchAModel, ()) {
  const auto rows = randomFlags(anySeed());
  Rows expected;
  for (const auto& [a, b] : rows) {
    const auto both = [isKnown = a && b](bool result) { return isKnown ? Value(result) : Value(); };
    expected.push_back(
        {a == false || b == false ? false : both(true), a == true || b == true ? true : both(false),
         both(a < b), both(a >= b), both(a != b), valueOf(a ? a : b), valueOf(std::max(a, b)),
         valueOf(a == true ? b : Flag()), a ? Value(int{*a}) : Value(), both(a != b), valueOf(a)});
  }
  const Column a("a");
  const Column b("b");
  const DataFrame data = createDataFrame(sc().parallelize(rows, 2), {"a", "b"});
  RC_ASSERT(textOf(data.select({a && b, a || b, a < b, a >= b, a != b, F::coalesce({a, b}),
                                F::greatest({a, b}), F::when(a, b), a.cast("long"),
                                udf([](bool x, bool y) { return x != y; })(a, b),
                                a.isin({true})})) == textOf(expected));
}

RC_GTEST_PROP(Booleans, SurviveSortsGroupsAndSpills, ()) {
  auto rows = randomFlags(anySeed());
  const DataFrame data = createDataFrame(starved().parallelize(rows, 2), {"a", "b"}).cache();
  std::map<Flag, std::pair<int64_t, Flag>> groups;
  for (const auto& [a, b] : rows) groups[a] = {groups[a].first + 1, std::max(groups[a].second, b)};
  Rows expected;
  for (const auto& [a, group] : groups)
    expected.push_back({valueOf(a), group.first, valueOf(group.second)});
  RC_ASSERT(textOf(data.groupBy("a").agg({F::count(), F::max("b")}).orderBy("a")) ==
            textOf(expected));
  RC_ASSERT(data.agg({F::max("a")}).first()[0] == valueOf(groups.rbegin()->first));
  RC_ASSERT(data.summarize()[0].max == valueOf(groups.rbegin()->first));

  std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first; });
  for (auto& row : rows) row.second = row.second ? Flag(true) : Flag();
  Rows ordered;
  for (const auto& [a, b] : rows) ordered.push_back({valueOf(a), valueOf(b)});
  RC_ASSERT(textOf(data.orderBy("a").replace({{false, true}}, {"b"})) == textOf(ordered));
}

}  // namespace
}  // namespace iskra::test
