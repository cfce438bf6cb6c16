// Times one job through the public API. compare.py runs it beside the peers.
#include "bench.hpp"
#include "workflow/command_line.hpp"

int main(int argc, char** argv) {
  return iskra::run(argc, argv, [&](const iskra::Context& sc) {
    iskra::bench::Bench bench{sc};
    CLI::App app("Times one job", "iskra-bench");
    app.add_option("job", bench.job)->required();
    app.add_option("file", bench.file);
    app.add_option("--rows", bench.rows);
    app.add_option("--keys", bench.keys);
    app.add_option("--shape", bench.shape)
        ->check(CLI::IsMember({"uniform", "text", "skewed", "sorted"}));
    app.add_option("--trees", bench.trees);
    app.add_option("--depth", bench.depth);
    app.add_option("--bins", bench.bins);
    app.add_option("--repeat", bench.repeat);
    if (!iskra::apps::parseCommandLine(sc, app, argc, argv)) return;
    if (!runShuffleJob(bench) && !runFrameJob(bench) && !runPipelineJob(bench) &&
        !runLearningJob(bench))
      iskra::fail("there is no job {}", iskra::inQuotes(bench.job));
  });
}
