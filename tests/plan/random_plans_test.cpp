#include "plan/random_plans.hpp"

#include <fmt/ranges.h>

#include "support/property.hpp"

namespace iskra::test {
namespace {
using model::Rows;

/// Empty if there is none.
std::string difference(Rows got, Rows wanted, bool inOrder, bool signedZeros) {
  const auto before = [&](const Row& a, const Row& b) {
    return std::is_lt(model::compareStrictly(a, b, signedZeros));
  };
  if (!inOrder) {
    std::ranges::sort(got, before);
    std::ranges::sort(wanted, before);
  }
  const auto [a, b] = std::ranges::mismatch(
      got, wanted, [&](const Row& x, const Row& y) { return !before(x, y) && !before(y, x); });
  if (a == got.end() && b == wanted.end()) return "";
  return fmt::format("{} rows for {}, and {} row {} is {} instead of {}", got.size(), wanted.size(),
                     inOrder ? "in order" : "sorted", a - got.begin(),
                     a == got.end() ? "absent" : a->toString(),
                     b == wanted.end() ? "none" : b->toString());
}

std::string inSequence(const Rows& got, const Rows& wanted) {
  return difference(got, wanted, true, true);
}

/// In the order of a plan's frames.
enum Setting : std::size_t { kUsual, kUnoptimized, kAlone, kStarved };
const Names kSettings{"as usual", "unoptimized", "alone", "starved"};

/// Empty if there is none.
std::string faultOf(const Plan& plan) {
  Rows usual;
  for (const Setting setting : {kUsual, kUnoptimized, kAlone, kStarved}) {
    std::string fault;
    try {
      const Rows rows = plan.frames[setting].collect();
      fault = setting <= kUnoptimized
                  ? difference(rows, plan.rows, plan.isOrdered, plan.hasSignedZeros)
                  : inSequence(rows, usual);
      if (setting == kUsual) usual = rows;
      // A count needs no column.
      if (setting == kUsual && plan.frames[setting].count() != std::ssize(rows))
        fault += " (count differs from collect)";
    } catch (const Error& error) {
      fault = error.what();
    }
    if (!fault.empty()) return fmt::format("{}: {}", kSettings[setting], fault);
  }
  return "";
}

void checkRandomPlan(std::size_t firstRows) {
  RandomPlans plans(anySeed(), {sc(), unoptimized(), alone(), starved()}, firstRows);
  std::string fault;
  try {
    fault = faultOf(plans.any(1 + static_cast<int>(plans.dice().below(7))));
  } catch (const Error& error) {
    fault = fmt::format("while it was built: {}", error.what());
  }
  if (fault.empty()) return;
  // The first step that is wrong says the most.
  for (const Plan& step : plans.steps()) {
    const std::string first = faultOf(step);
    if (first.empty()) continue;
    RC_LOG() << plans.history(step.step) << first << '\n';
    RC_FAIL(step.frames[kUsual].explainString());
  }
  RC_FAIL(plans.history(plans.steps().size() - 1) + fault);
}

RC_GTEST_PROP(RandomPlans, GiveTheModelsRowsInEverySetting, ()) {
  // Now and then a table fills whole batches, as the quickest kernels need.
  checkRandomPlan(pick(25) < 24 ? 0 : 9000);
}

DataFrame byPosition(const DataFrame& input, std::size_t kind) {
  switch (kind) {
    case 0: return input.randomSplit({0.6, 0.4}, 7)[1];
    case 1: return input.sample(false, 0.5, 7);
    case 2: return input.sample(true, 1.5, 7);
    case 3: return input.withRowNumber("position").filter(col("position") % 3 != 0);
    default: return input.limit(5);
  }
}

RC_GTEST_PROP(RandomPlans, KeepTheirPositionsWhateverIsSelectedOrCachedLater, ()) {
  RandomPlans plans(anySeed(), {sc(), sc()});
  Dice& dice = plans.dice();
  const Plan left = plans.any(static_cast<int>(dice.below(3)));
  Plan plan = plans.joined(left, plans.any(1));
  if (dice.oneIn(2)) plan = plans.grouped(plan);
  if (dice.oneIn(2)) plan = plans.joined(plan, plans.any(0));
  const DataFrame& input = plan.frames[0];
  const std::size_t kind = dice.below(5);
  const DataFrame chosen = byPosition(input, kind);
  RC_LOG() << plans.history(plan.step) << "by position " << kind << '\n';

  const std::size_t one = dice.below(plan.width());
  const auto oneColumn = [&] { return chosen.select(plan.schema()[one].name).collect(); };
  const Rows narrow = oneColumn();
  const Rows rows = chosen.collect();
  RC_ASSERT(inSequence(narrow, model::project(rows, {one})) == "");
  // The second frame was built apart, so it cannot just remember what the first did.
  RC_ASSERT(inSequence(byPosition(plan.frames[1], kind).collect(), rows) == "");
  RC_ASSERT(chosen.count() == std::ssize(rows));

  // Caching any table below, or the result itself, must move no row.
  const bool cachesResult = dice.oneIn(4);
  const Plan cached = dice.oneIn(2) ? plan : dice.among(plans.steps());
  RC_LOG() << "cached " << (cachesResult ? "the result" : fmt::format("t{}", cached.step)) << '\n';
  (cachesResult ? chosen : cached.frames[0]).cache();
  RC_ASSERT(inSequence(oneColumn(), narrow) == "");
  RC_ASSERT(inSequence(chosen.collect(), rows) == "");
}

}  // namespace
}  // namespace iskra::test
