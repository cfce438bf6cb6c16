// Times jobs through the public API. compare.py runs it beside the peers.
#include <hwy/targets.h>
#include <malloc.h>

#include <chrono>
#include <fstream>

#include "bench.hpp"
#include "iskra/detail/base/simd.hpp"
#include "workflow/command_line.hpp"

namespace iskra::bench {
namespace {

/// Collective, so that the slowest rank counts.
double now(const Context& sc) {
  sc.job().comm().agree({"the clock"});
  return sc.job().fromRoot(
      {"the clock"},
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count());
}

void resetPeakMemory() {
  pool::trim();
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
}

std::int64_t peakMemory() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  std::int64_t kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

}  // namespace

bool Bench::wants(std::string_view prefix) const {
  return std::ranges::any_of(jobs, [&](const std::string& job) { return job.starts_with(prefix); });
}

// The rule for repeating is that of peers/__main__.py.
void Bench::measure(const std::string& name, FunctionRef<void()> discard, FunctionRef<void()> work,
                    FunctionRef<double()> summarize) const {
  if (std::ranges::count(jobs, name) == 0) return;
  resetPeakMemory();
  double best = INFINITY;
  double total = 0;
  Traffic before;
  Traffic after;
  for (int runs = 0; runs < 2 || (total < 2 && (runs < 3 || total < 0.1)); ++runs) {
    discard();
    const double start = now(sc);
    before = sc.metrics().traffic;
    work();
    after = sc.metrics().traffic;
    const double seconds = now(sc) - start;
    best = std::min(best, seconds);
    total += seconds;
  }
  std::array<std::int64_t, 2> most{peakMemory(), after.bytes - before.bytes};
  std::int64_t memory = most[0];
  sc.job().comm().sumInPlace({"memory"}, {&memory, 1});
  sc.job().comm().maxInPlace({"memory"}, most);
  const double result = summarize();
  if (!sc.isRoot()) return;
  fmt::print(R"({{"job": "{}", "peer": "iskra", "seconds": {}, "result": {}, "memory": {}, )"
             R"("rank_memory": {}, "rank_bytes": {}, "collectives": {}}})"
             "\n",
             name, best, result, memory, most[0], most[1], after.collectives - before.collectives);
}

double digestOf(const DataFrame& table, bool ordered) {
  const DataFrame numbered = ordered ? table.withRowNumber("(row)") : table;
  std::vector<Column> cells;
  for (const Field& field : table.schema()) {
    const Column cell = field.type == DataType::kString ? functions::length(field.name)
                        : field.type == DataType::kDate
                            ? functions::dateDiff(field.name, lit(Date()))
                            : col(field.name);
    cells.push_back(cell.cast(DataType::kDouble));
  }
  if (ordered) cells.push_back(cells[0] * (col("(row)") % 7));
  for (Column& cell : cells) cell = functions::sum(cell);
  auto digest = static_cast<double>(table.count());
  for (const Value& sum : numbered.agg(cells).first())
    digest += sum.isNull() ? 0 : sum.as<double>();
  return digest;
}

}  // namespace iskra::bench

int main(int argc, char** argv) {
  using namespace iskra::bench;
  return iskra::run(argc, argv, [&](const iskra::Context& sc) {
    Bench bench{sc};
    CLI::App app("Times jobs", "iskra-bench");
    app.add_option("file", bench.file)->required();
    app.add_option("scratch", bench.scratch)->required();
    app.add_option("jobs", bench.jobs)->required();
    app.add_flag_callback("--avx2", [] { iskra::simd::restrictTargets(~(HWY_AVX2 - 1)); });
    if (!iskra::apps::parseCommandLine(sc, app, argc, argv)) return;
    for (const auto family :
         {timeFrames, timeExpressions, timeRdds, timeGeneratedPairs, timeStages, timeLearners})
      family(bench);
  });
}
