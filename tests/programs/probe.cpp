// Whole jobs whose exit status, output or memory the tests look at: probe SCENARIO [ROWS].
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iskra/iskra.hpp>

namespace {

using iskra::Context;
using std::int64_t;

void oneRankThrows(const Context& sc) {
  sc.range(1000)
      .map([](int64_t i) {
        if (i == 937) throw std::runtime_error("bad reading 937");
        return std::pair{i % 10, i};
      })
      .reduceByKey(std::plus())
      .collect();
}

std::string countPast31Bits(const Context& sc) {
  const auto rows = sc.range(2'200'000'000);
  const auto larger = [](int64_t a, int64_t b) { return std::max(a, b); };
  const int64_t count = rows.filter([](int64_t i) { return i >= 0; }).count();
  const int64_t sum = rows.sum();
  return fmt::format("{} {} {}", count, sum, rows.zipWithIndex().values().reduce(larger));
}

std::string movePast31Bits(const Context& sc) {
  const auto valueOf = [](int64_t i) {
    return std::string(std::size_t{1} << 20, static_cast<char>(i));
  };
  const auto intact = sc.range(0, 2200, 1, 1)
                          .map([=](int64_t i) {
                            return std::pair{i, valueOf(i)};
                          })
                          .partitionBy(2, [](int64_t) { return 1; })
                          .filter([=](const auto& row) { return row.second == valueOf(row.first); })
                          .map([](const auto& row) { return row.second.size(); })
                          .cache();
  const int64_t count = intact.count();
  const std::uint64_t bytes = intact.sum();
  return fmt::format("{} {} {}", count, bytes,
                     static_cast<std::uint64_t>(sc.metrics().bytesSent) >= bytes);
}

/// A digest of the rows and their order.
template <typename T>
std::uint64_t digestOf(const iskra::Rdd<T>& rows) {
  return rows.aggregate(
      std::uint64_t{0},
      [](std::uint64_t digest, const T& row) { return digest * 31 + iskra::hashKey(row); },
      iskra::combineHashes);
}

std::string shuffleMuch(const Context& sc, std::string_view operation, int64_t rows) {
  const auto pairs = [&](int64_t count, int64_t step) {
    return sc.range(count).keyBy([=](int64_t i) { return iskra::hashKey(i * step % count); });
  };
  const std::uint64_t digest = operation == "sort" ? digestOf(pairs(rows, 1).sortByKey())
                               : operation == "reduce"
                                   ? digestOf(pairs(rows, 2).reduceByKey(std::plus()))
                                   : digestOf(pairs(rows / 2, 1).join(pairs(rows / 2, 7)));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::array<int64_t, 2> most{usage.ru_maxrss * 1024, sc.metrics().bytesSpilled};
  sc.job().comm().maxInPlace({"usage"}, most);
  return fmt::format("{} {} {}", digest, most[0], most[1]);
}

void rewriteInput(const Context& sc) {
  sc.textFile("lines")
      .map([](const std::string& line) { return line + "!"; })
      .saveAsTextFile("lines", {.overwrite = true});
  std::raise(SIGKILL);
}

std::string perform(const Context& sc, std::string_view scenario, int64_t rows) {
  if (scenario == "count-past-31-bits") return countPast31Bits(sc);
  if (scenario == "move-past-31-bits") return movePast31Bits(sc);
  if (scenario == "sort" || scenario == "reduce" || scenario == "join")
    return shuffleMuch(sc, scenario, rows);
  if (scenario == "one-rank-throws") oneRankThrows(sc);
  if (scenario == "throw-outside" && sc.rank() == 1) throw std::logic_error("gave up");
  if (scenario == "leave-early" && !sc.isRoot()) return "";
  if (scenario == "slow") sc.range(4).foreach ([](int64_t) { usleep(400'000); });
  if (scenario == "busy") sc.range(1).foreach ([](int64_t) { sleep(3); });
  if (scenario == "rewrite-input") rewriteInput(sc);
  if (scenario == "crash")
    sc.range(1'000'000).distinct().foreach ([](int64_t) { std::raise(SIGKILL); });
  return std::to_string(sc.range(10).count());
}

}  // namespace

int main(int argc, char** argv) {
  return iskra::run(argc, argv, [&](const Context& sc) {
    const std::string result = perform(sc, argv[1], argc > 2 ? std::stol(argv[2]) : 0);
    if (sc.isRoot()) fmt::print("{}\n", result);
  });
}
