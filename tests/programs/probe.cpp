// Whole jobs whose exit status, output or memory the tests look at: probe SCENARIO [ROWS].
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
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

/// Steps with every rank until the file "stop" is there. The file "running" says that it has begun.
void runUntilStopped(const Context& sc) {
  while (!sc.onRoot([] { return std::filesystem::exists("stop"); })) {
    sc.range(1000).map([](int64_t i) { return i % 100; }).distinct(sc.numRanks()).count();
    if (sc.isRoot()) std::ofstream("running") << sc.numRanks();
    usleep(10'000);
  }
}

/// The fewest times that a rank went to sleep while it waited for rank 0.
int64_t napsWhileWaiting(const Context& sc) {
  const auto naps = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return int64_t{usage.ru_nvcsw};
  };
  const int64_t before = naps();
  sc.onRoot([] { usleep(500'000); });
  int64_t negated = sc.isRoot() ? std::numeric_limits<int64_t>::min() : before - naps();
  sc.job().comm().maxInPlace({"naps"}, {&negated, 1});
  return -negated;
}

/// More than any buffer holds.
void printMuch(std::string_view way) {
  const std::string text(100'000, 'x');
  if (way == "cout") std::cout << text;
  if (way == "stdio") std::fputs(text.c_str(), stdout);
  if (way == "fmt") fmt::print("{}", text);
}

std::string perform(const Context& sc, std::string_view scenario, int64_t rows) {
  if (scenario == "count-past-31-bits") return countPast31Bits(sc);
  if (scenario == "move-past-31-bits") return movePast31Bits(sc);
  if (scenario == "sort" || scenario == "reduce" || scenario == "join")
    return shuffleMuch(sc, scenario, rows);
  if (scenario == "naps") return std::to_string(napsWhileWaiting(sc));
  if (scenario == "has-mpi") return iskra::MpiSession::isRunning() ? "yes" : "no";
  if (scenario == "ranks") return std::to_string(sc.numRanks());
  if (scenario == "until-stopped") runUntilStopped(sc);
  if (scenario == "abort" && sc.rank() == sc.numRanks() - 1) std::abort();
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
    if (argv[1] == std::string_view("print")) return sc.isRoot() ? printMuch(argv[2]) : void();
    const std::string result = perform(sc, argv[1], argc > 2 ? std::stol(argv[2]) : 0);
    if (sc.isRoot()) fmt::print("{}\n", result);
  });
}
