#include <charconv>
#include <random>

#include "../../../engine/src/formats/csv/nearest_double.hpp"
#include "iskra/frame.hpp"
#include "support/support.hpp"

namespace iskra::test {
namespace {

TEST(Decimals, AreWrittenAsTheStandardLibraryWritesThem) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200'000; ++i) {
    // Short mantissas make ties, and powers of two.
    const auto mantissa = static_cast<double>(random() >> (11 + (i % 2 == 0 ? 0 : random() % 52)));
    const double value = i % 5 == 0 ? static_cast<double>(random() % 1'000'000'000) / 1e6
                                    : std::ldexp(mantissa, static_cast<int>(random() % 34) - 10 -
                                                               std::ilogb(std::max(mantissa, 1.0)));
    if (value < 1e-3 || value >= 1e7 || value == std::floor(value)) continue;
    std::array<char, 40> text{};
    std::to_chars(text.data(), &text.back(), value, std::chars_format::fixed);
    ASSERT_EQ(Value(value).toString(), text.data());
  }
}

TEST(Decimals, AreReadAsTheStandardLibraryReadsThem) {
  std::mt19937_64 random(1);
  constexpr int kCases = 200'000;
  int undecided = 0;
  for (int i = 0; i < kCases; ++i) {
    const std::uint64_t digits = random() % 10'000'000'000'000'000'000U >> random() % 64;
    const int exponent = static_cast<int>(random() % 565) - 294;
    const std::string text = fmt::format("{}e{}", digits, exponent);
    std::uint64_t bits = 0;
    if (!io::csv::nearestDouble(digits, exponent, bits)) {
      ++undecided;
      continue;
    }
    ASSERT_EQ(std::bit_cast<double>(bits), std::strtod(text.c_str(), nullptr)) << text;
  }
  EXPECT_LT(undecided, kCases / 1000);
}

TEST(Decimals, ThatAreTiesRoundToEven) {
  const TempFolder folder;
  const std::vector<std::string> cells{"9007199254740993.0", "9007199254740995.0", "1e23",
                                       "4503599627370497.5", "0.000000000000000000"};
  std::string file = "x\n";
  for (const std::string& cell : cells) file += cell + "\n";
  const std::vector<Row> rows = readCsv(sc(), folder.write("ties.csv", file)).collect();
  for (std::size_t i = 0; i < cells.size(); ++i)
    EXPECT_EQ(rows.at(i)[0].as<double>(), std::stod(cells[i]));
}

}  // namespace
}  // namespace iskra::test
