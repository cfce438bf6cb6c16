// Prints the ten highest-ranked pages of a graph given as lines of "SOURCE TARGET".
#include <iskra/iskra.hpp>
#include <sstream>

namespace {

using Page = std::string;
using Share = std::pair<Page, double>;

constexpr int kIterations = 20;
constexpr double kDamping = 0.85;

std::optional<std::pair<Page, Page>> parseLink(const std::pair<std::string, std::int64_t>& line) {
  std::istringstream words(line.first);
  std::pair<Page, Page> link;
  if (!(words >> link.first) || link.first.starts_with('#')) return std::nullopt;
  if (Page extra; !(words >> link.second) || words >> extra) {
    iskra::fail("line {} is {}; write two pages with a space between them", line.second + 1,
                iskra::inQuotes(line.first));
  }
  return link;
}

// A page passes its rank on in equal shares. The zero keeps pages that nothing links to.
std::vector<Share> sharesOf(const std::pair<Page, std::pair<std::vector<Page>, double>>& page) {
  const auto& [targets, rank] = page.second;
  std::vector<Share> shares{{page.first, 0.0}};
  for (const Page& target : targets)
    shares.emplace_back(target, rank / static_cast<double>(targets.size()));
  return shares;
}

}  // namespace

int main(int argc, char** argv) {
  return iskra::run(argc, argv, [&](iskra::Context& sc) {
    if (argc != 2) iskra::fail("usage: page-rank FILE");
    const auto links =
        sc.textFile(argv[1]).zipWithIndex().flatMap(parseLink).distinct().groupByKey().cache();
    auto ranks = links.mapValues([](const auto&) { return 1.0; });
    for (int i = 0; i < kIterations; ++i) {
      // Both sides are partitioned by page already, so only the shares are shuffled.
      ranks = links.join(ranks)
                  .flatMap(sharesOf)
                  .reduceByKey(std::plus{})
                  .mapValues([](double received) { return 1 - kDamping + kDamping * received; });
    }
    const auto best = ranks.top(10, &Share::second);
    if (!sc.isRoot()) return;
    for (const auto& [page, rank] : best) fmt::print("{:.6f} {}\n", rank, iskra::printable(page));
  });
}
