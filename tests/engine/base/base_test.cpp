#include <boost/serialization/shared_ptr.hpp>

#include "support/property.hpp"
#include "support/reading.hpp"

namespace iskra::test {
namespace {
struct Outside {
  std::shared_ptr<Reading> text;
  int number = 0;
};
struct Plain {
  int number = 0;
};
}  // namespace
}  // namespace iskra::test

namespace boost::serialization {
template <typename Archive>
void serialize(Archive& archive, iskra::test::Outside& value, unsigned /*version*/) {
  archive& value.text& value.number;
}
}  // namespace boost::serialization

namespace iskra::test {
namespace {

static_assert(Encodable<Reading> && Encodable<Outside> && Encodable<std::optional<Reading>>);
static_assert(!Encodable<Plain> && !Encodable<std::pair<int, Plain>> && !Encodable<const char*>);
static_assert(!Encodable<std::string_view> && !Codec<std::pair<char, double>>::kRaw);

template <typename T>
T roundTrip(const T& value) {
  BufferWriter out;
  encode(out, value);
  Reader in(out.view());
  T copy = decode<T>(in);
  EXPECT_EQ(in.remaining(), 0);
  return copy;
}

using Nested = std::tuple<std::map<std::string, std::vector<bool>>, std::set<int>,
                          std::array<short, 3>, std::vector<std::pair<char, double>>>;

RC_GTEST_PROP(Codec, NestedContainersRoundTrip, (const Nested& value)) {
  RC_ASSERT(roundTrip(value) == value);
}

TEST(Codec, ValuesFromOneReusedSlotStayDistinct) {
  BufferWriter out;
  Reading slot;
  for (const int id : {1, 2, 3}) encode(out, slot = Reading(id));
  Reader in(out.view());
  for (const int id : {1, 2, 3}) {
    decodeInto(in, slot);
    EXPECT_EQ(slot, Reading(id));
  }
  EXPECT_EQ(*roundTrip(Outside{std::make_shared<Reading>(5), 7}).text, Reading(5));
  EXPECT_EQ(roundTrip(std::optional<Reading>()), std::nullopt);
}

TEST(Keys, ZerosAreOneKeyAndSoAreNans) {
  const double nan = std::nan("1");
  const auto rows = sc().parallelize<double>({0.0, nan, -0.0, -std::nan("2"), 1.0, -HUGE_VAL});
  const auto keys = rows.distinct().sortBy(std::identity()).collect();
  EXPECT_THAT(keys, testing::ElementsAre(-INFINITY, 0.0, 1.0, testing::IsNan()));
  EXPECT_EQ(rows.map([](double x) { return std::tuple(x, 1); }).distinct().count(), 4);
  EXPECT_ERROR(rows.countByValue(), "NaN");
}

RC_GTEST_PROP(BoundSearch, CountsLikeLowerBound,
              (std::vector<std::uint64_t> bounds, std::vector<std::uint64_t> words)) {
  std::ranges::sort(bounds);
  words.insert(words.end(), bounds.begin(), bounds.end());
  words.insert(words.end(), {0, ~std::uint64_t{0}});
  std::vector<std::uint32_t> counts(words.size());
  simd::BoundSearch(bounds).countBelow(words, counts.data());
  for (std::size_t i = 0; i < words.size(); ++i) {
    RC_ASSERT(counts[i] == std::ranges::lower_bound(bounds, words[i]) - bounds.begin());
  }
}

TEST(Keys, EveryByteOfATextCounts) {
  for (std::size_t size = 1; size <= 2 * kShortText; ++size) {
    const std::string text(size, 'a');
    EXPECT_TRUE(sameText(text, std::string(size, 'a')));
    EXPECT_NE(hashText(text), hashText(text + 'a'));
    for (std::size_t at = 0; at < size; ++at) {
      const std::string other = std::string(text).replace(at, 1, "b");
      EXPECT_FALSE(sameText(text, other));
      EXPECT_NE(hashText(text), hashText(other));
    }
  }
}

RC_GTEST_PROP(MinAndMax, MatchTheStandardLibrary, (std::vector<std::int64_t> values)) {
  values.push_back(values.empty() ? 0 : values[0]);
  const auto [least, greatest] = std::ranges::minmax(values);
  RC_ASSERT(simd::minAndMax(values) == std::pair(least, greatest));
  std::vector<double> numbers(values.begin(), values.end());
  RC_ASSERT(simd::minAndMax(numbers) ==
            std::pair(static_cast<double>(least), static_cast<double>(greatest)));
  numbers.insert(numbers.begin(), std::nan(""));
  RC_ASSERT(simd::minAndMax(numbers).first == static_cast<double>(least));
  RC_ASSERT(std::isnan(simd::minAndMax(numbers).second));
}

TEST(ExactSum, LosesNothing) {
  const auto sumOf = [](std::initializer_list<double> terms) {
    ExactSum sum;
    for (const double term : terms) sum.add(term);
    return sum.toDouble();
  };
  EXPECT_EQ(sumOf({1e308, 1e308, -0.1, -1e308, -1e308}), -0.1);
  EXPECT_EQ(sumOf({5e-324, 5e-324}), 1e-323);
  EXPECT_EQ(sumOf({0x1p53, 1, 0x1p-200}), 0x1p53 + 2);
  EXPECT_EQ(sumOf({1, INFINITY}), INFINITY);
  EXPECT_THAT(sumOf({INFINITY, -INFINITY}), testing::IsNan());
}

TEST(RangeAllocator, ReusesGapsAndJoinsNeighbours) {
  RangeAllocator ranges;
  ranges.give(0, 30);
  for (const std::size_t start : {0, 10, 20}) EXPECT_EQ(ranges.take(10), start);
  ranges.give(20, 10);
  ranges.give(0, 10);
  EXPECT_EQ(ranges.take(11), std::nullopt);
  ranges.give(10, 10);
  EXPECT_EQ(ranges.take(30), 0);
}

TEST(Messages, ShowControlCharactersAsText) {
  EXPECT_EQ(printable("Łódź\x1b[2J\n\xff"), "Łódź\\x1b[2J\\n\\xff");
}

TEST(Settings, ReadSizesAsPeopleWriteThem) {
  EXPECT_EQ(parseMemorySize("256M"), 256U << 20);
  EXPECT_EQ(parseMemorySize("1.5 gb"), 1536U << 20);
  EXPECT_EQ(parseMemorySize("64KiB"), 65536);
  EXPECT_EQ(parseMemorySize("1000"), 1000);
  for (const char* bad : {"lots", "-1G", "0", "5X", "1e30", "nan", "M"}) {
    EXPECT_ERROR(parseMemorySize(bad), "ISKRA_MEMORY", bad);
  }
}

}  // namespace
}  // namespace iskra::test
