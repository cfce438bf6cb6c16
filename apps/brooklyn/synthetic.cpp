#include <cmath>

#include "parts.hpp"

namespace brooklyn {

std::string syntheticSales() {
  constexpr int kNeighborhoods = 40;
  iskra::RowRandom random(iskra::kDefaultSeed, 0);
  const auto below = [&](int count) {
    return static_cast<int>(random.next() * random.next() * count);
  };
  std::string text = "neighborhood,tax_class,sale_price,year_of_sale\n";
  for (int sale = 0; sale < 20'000; ++sale) {
    const int area = below(kNeighborhoods);
    const bool home = random.next() < 0.1 + 0.8 * (area * 17 % kNeighborhoods) / kNeighborhoods;
    const auto kind = static_cast<std::size_t>(below(4));
    const char* const taxClass = home ? std::array{"1", "1A", "1B", "1C"}.at(kind)
                                      : std::array{"2", "4", "2A", "2C"}.at(kind);
    const int year = 2016 + static_cast<int>(random.next() * 7);
    // A third of all transfers are between relatives, for nothing.
    const double price =
        random.next() < 0.33
            ? 0
            : std::exp(13.4 + 0.03 * (year - 2016) + (home ? 1 : 3.5) * (random.next() - 0.5));
    text += fmt::format("AREA {:02},{},{:.0f},{}\n", area + 1, sale % 200 == 0 ? "" : taxClass,
                        price, year);
  }
  return text;
}

}  // namespace brooklyn
