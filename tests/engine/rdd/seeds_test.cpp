#include "iskra/detail/runtime/checkpoint.hpp"
#include "iskra/frame.hpp"
#include "support/support.hpp"

namespace iskra::test {
namespace {
using std::int64_t;

/// Every kind of sampling call in turn, each with the seed in `seed`, if there is one.
std::vector<std::vector<int64_t>> samples(const Context& context, auto... seed) {
  const auto rows = context.range(400);
  const DataFrame table =
      createDataFrame(rows.map([](int64_t i) { return std::tuple(i); }), {"id"});
  const auto idsOf = [](const DataFrame& some) {
    std::vector<int64_t> ids;
    for (const Row& row : some.collect()) ids.push_back(row[0].as<int64_t>());
    return ids;
  };
  const auto keyed = rows.keyBy([](int64_t) { return 0; });
  return {rows.sample(false, 0.1, seed++...).collect(),
          rows.sample(false, 0.1, seed++...).collect(),
          rows.randomSplit({1, 9}, seed++...)[0].collect(),
          rows.takeSample(true, 40, seed++...),
          keyed.sampleByKey(false, {{0, 0.1}}, seed++...).values().collect(),
          idsOf(table.sample(true, 0.1, seed++...)),
          idsOf(table.randomSplit({1, 9}, seed++...)[0]),
          rows.sample(false, 0.1, seed++...).collect()};
}

TEST(Seeds, TheNthCallWithoutOneTakesTheDefaultPlusN) {
  const Context context(Communicator::world(), {});
  const auto expected = samples(context, kDefaultSeed);
  const auto unseeded = samples(context);
  EXPECT_EQ(unseeded, expected);
  EXPECT_NE(unseeded[0], unseeded[1]);
  EXPECT_EQ(samples(Context(Communicator::self(), {})), expected);
}

TEST(Seeds, GoOnFromACheckpointOfWorkThatSampled) {
  const TempFolder folder;
  const auto attempt = [&] {
    const Context context(Communicator::world(), {.checkpoints = folder.path()});
    const detail::Checkpoint work(context.job(), "some work", 0);
    if (int64_t count = 0; !work.restore(count)) {
      count = context.range(100).sample(false, 0.5).count();
      context.onRoot([&] { work.commit(count); });
    }
    return context.range(100).sample(false, 0.5).collect();
  };
  const auto expected = sc().range(100).sample(false, 0.5, kDefaultSeed + 1).collect();
  EXPECT_EQ(attempt(), expected);
  EXPECT_THAT(warningsOf([&] { EXPECT_EQ(attempt(), expected); }), mentions("resumes"));
}

}  // namespace
}  // namespace iskra::test
