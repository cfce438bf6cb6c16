#include <boost/multiprecision/cpp_int.hpp>
#include <random>

#include "iskra/frame.hpp"
#include "support/property.hpp"

namespace iskra::test {
namespace {
namespace F = functions;
using BigInteger = boost::multiprecision::cpp_int;
using testing::Each;
using testing::IsNan;

/// A sum, a mean and a sample variance.
using Figures = std::array<double, 3>;

const std::vector<Column>& aggregates() {
  static const std::vector kAll{F::sum("x"), F::avg("x"), F::variance("x")};
  return kAll;
}

Figures figuresIn(const Row& row, std::size_t first) {
  return {row[first].as<double>(), row[first + 1].as<double>(), row[first + 2].as<double>()};
}

/// The figures of `values`, by every way that there is to ask for them.
std::vector<Figures> everyWay(const Context& context, const std::vector<double>& values,
                              int partitions) {
  const Rdd<double> numbers = context.parallelize(values, partitions);
  const DataFrame table =
      createDataFrame(numbers.map([](double x) { return std::tuple(0.0, x); }), {"key", "x"});
  const StatCounter stats = numbers.stats();
  return {figuresIn(table.groupBy("key").agg(aggregates()).first(), 1),
          figuresIn(table.agg(aggregates()).first(), 0),
          {numbers.sum(), numbers.mean(), stats.sampleVariance()},
          {stats.sum(), table.summarize()[1].mean.as<double>(), stats.sampleVariance()}};
}

/// In units of the smallest double.
BigInteger exactly(double value) {
  int exponent = 0;
  const BigInteger mantissa(
      static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53)));
  return mantissa * (BigInteger(1) << (exponent + 1074)) / (BigInteger(1) << 53);
}

/// Whether `above / below` is within so many half steps between doubles of `value`.
bool isWithin(int halfSteps, double value, const BigInteger& above, const BigInteger& below) {
  const double size = std::abs(value);
  const BigInteger step = exactly(std::nextafter(size, HUGE_VAL)) - exactly(size);
  const BigInteger miss = exactly(value) * below - above;
  return 2 * (miss < 0 ? BigInteger(-miss) : miss) <= halfSteps * step * below;
}

std::vector<double> randomValues(unsigned seed, int count) {
  std::mt19937_64 random(seed);
  const int spread = std::array{1, 12, 60, 900}[random() % 4];
  const int lowest = -static_cast<int>(random() % static_cast<unsigned>(spread / 2 + 20));
  const double offset = random() % 3 == 0 ? 1e9 : 0;
  std::vector<double> values;
  while (std::ssize(values) < count) {
    const double value =
        std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())),
                   std::min(400, lowest - 63 + static_cast<int>(random() % spread)));
    values.push_back(random() % 16 == 0 ? 0 : offset + value);
    if (random() % 4 == 0) values.push_back(-values[random() % values.size()]);
  }
  return values;
}

TEST(Sums, KeepSmallTermsBesideLargeOnesThatCancel) {
  for (const double large : {1e14, 1e30, 1e150}) {
    std::vector<double> values(1002, 0.001);
    values[0] = large;
    values[1] = -large;
    for (const Figures& figures : everyWay(sc(), values, 7)) EXPECT_EQ(figures[0], 1) << large;
  }
}

TEST(Sums, OfEqualValuesHaveThatMeanAndNoVariance) {
  for (const double value : {0.1, 1e15 / 7, 1e-300, 1e200}) {
    for (const Figures& figures : everyWay(sc(), std::vector(3000, value), 3)) {
      EXPECT_EQ(figures[1], value);
      EXPECT_EQ(figures[2], 0) << value;
    }
  }
}

TEST(Sums, OverflowOnlyIfTheTotalDoes) {
  std::vector<double> values(50, 1e308);
  values.resize(99, -1e308);
  for (const Figures& figures : everyWay(sc(), values, 2)) EXPECT_EQ(figures[0], 1e308);
  values.resize(90);
  for (const Figures& figures : everyWay(sc(), values, 2)) EXPECT_EQ(figures[0], HUGE_VAL);
}

TEST(Sums, PassOnWhatIsNotFinite) {
  std::vector<double> values(100, -1e308);
  values[40] = HUGE_VAL;
  for (const Figures& figures : everyWay(sc(), values, 2))
    EXPECT_THAT(figures, testing::ElementsAre(HUGE_VAL, HUGE_VAL, IsNan()));
  for (const double other : {-HUGE_VAL, std::nan("")}) {
    values[70] = other;
    EXPECT_THAT(everyWay(sc(), values, 2), Each(Each(IsNan())));
  }
}

RC_GTEST_PROP(Sums, AreExactAndTheSameEveryWay, ()) {
  const std::vector<double> values = randomValues(anySeed(), 2 + pick(pick(4) == 0 ? 5000 : 40));
  const std::vector<Figures> all = everyWay(pick(2) == 0 ? sc() : starved(), values, 1 + pick(5));
  for (const Figures& figures : all) RC_ASSERT(figures == all[0]);

  BigInteger sum;
  BigInteger squares;
  for (const double value : values) {
    const BigInteger units = exactly(value);
    sum += units;
    squares += units * units;
  }
  const BigInteger count(values.size());
  RC_ASSERT(isWithin(1, all[0][0], sum, 1));
  RC_ASSERT(isWithin(2, all[0][1], sum, count));
  RC_ASSERT(isWithin(3, all[0][2], count * squares - sum * sum, count * (count - 1) * exactly(1)));
}

TEST(Sums, OfManyGroupsWithNullsAreThoseOfEachAlone) {
  constexpr std::int64_t kGroups = 30'000;
  std::vector<std::tuple<std::int64_t, std::optional<double>>> rows;
  std::vector<StatCounter> expected(kGroups);
  for (unsigned seed = 0; seed < 8; ++seed) {
    const std::vector<double> values = randomValues(seed, kGroups);
    for (std::size_t key = 0; key < kGroups; ++key) {
      rows.emplace_back(key, key % 8 == seed ? std::nullopt : std::optional(values[key]));
      if (key % 8 != seed) expected[key].add(std::span(values).subspan(key, 1));
    }
  }
  StatCounter all;
  for (const StatCounter& group : expected) all.merge(group);
  const auto figuresOf = [](const StatCounter& counter) {
    return Figures{counter.sum(), counter.mean(), counter.sampleVariance()};
  };
  for (const Context& context : {sc(), starved()}) {
    const DataFrame table = createDataFrame(context.parallelize(rows, 5), {"key", "x"});
    EXPECT_EQ(figuresIn(table.agg(aggregates()).first(), 0), figuresOf(all));
    const auto isRight = [&](const Row& row) {
      return figuresIn(row, 1) == figuresOf(expected.at(row[0].as<std::int64_t>()));
    };
    EXPECT_EQ(std::ranges::count_if(table.groupBy("key").agg(aggregates()).collect(), isRight),
              kGroups);
  }
}

}  // namespace
}  // namespace iskra::test
