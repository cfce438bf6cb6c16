#include "launcher.hpp"

#include <chrono>

#include "iskra/detail/io/input_files.hpp"
#include "launch/cores.hpp"
#include "launch/host_file.hpp"
#include "launch/keeper.hpp"

namespace iskra::cli {
namespace {

constexpr const char* kStartVariable = "ISKRA_STARTED";

int ranksFor(const Input& input, std::uint64_t bytesPerRank) {
  if (input.ranks() > 0) return input.ranks();
  std::uint64_t bytes = 0;
  for (const std::string& path : input.files()) {
    for (const io::InputFile& file : io::listFiles(path)) bytes += file.size;
  }
  return static_cast<int>(
      std::min(bytes / bytesPerRank, static_cast<std::uint64_t>(launch::ownCores())));
}

/// This program and its arguments, less `--ranks`, which must not tie checkpoints to one number.
Names commandOf(const Names& arguments) {
  Names words{launch::ownProgram()};
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (*word == "--ranks" && word + 1 != arguments.end()) {
      ++word;
    } else if (!word->starts_with("--ranks=")) {
      words.push_back(*word);
    }
  }
  return words;
}

}  // namespace

CLI::App* RunCommand::define(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("run", "Run a program on many ranks, and again if one is lost");
  command->add_option("PROGRAM", options_.command, "After --: the program and its arguments");
  command->add_option("--ranks", options_.ranks, "By default one for each core or slot")
      ->check(CLI::Range(1, launch::kMostRanks).description(""));
  command
      ->add_option("--hostfile", options_.hostFile, "By default the Slurm allocation, or this host")
      ->type_name("FILE");
  command
      ->add_option("--checkpoints", options_.checkpoints,
                   "A folder, shared by all hosts, to save progress in and resume from")
      ->type_name("DIR");
  command
      ->add_option("--restarts", restarts_,
                   "After a lost rank or host; by default 3 with checkpoints, and 0 without")
      ->check(CLI::Range(0, 10'000).description(""));
  command
      ->add_option("--timeout", options_.timeout,
                   "A host that is silent this long is lost; by default 30")
      ->type_name("SECONDS")
      ->check(CLI::Range(1.0, 86'400.0).description(""));
  command
      ->add_option("--env", options_.variables,
                   "Another variable to pass to the hosts of --hostfile")
      ->type_name("NAME")
      ->allow_extra_args(false);
  return command->footer(
      "Examples:\n  iskra run --ranks 4 -- ./my-job data.csv\n"
      "  iskra run --hostfile hosts --checkpoints ck -- iskra train data.csv --label y --out "
      "model.json");
}

int RunCommand::run(const Names& command) {
  constexpr int kUsualRestarts = 3;
  if (!options_.command.empty() && !command.empty())
    fail("{} stands before --; put the program and all its arguments after it",
         inQuotes(options_.command[0]));
  if (options_.command.empty()) options_.command = command;
  if (options_.command.empty())
    fail("there is no program to run; name it last, as in 'iskra run -- ./my-job'");
  if (launch::launchedRank())
    fail("'iskra run' starts the ranks itself; do not start it with mpirun or srun");
  options_.useSlurm = true;
  options_.restarts = restarts_.value_or(options_.checkpoints.empty() ? 0 : kUsualRestarts);
  return launch::launch(options_);
}

std::optional<int> relaunchIfLarge(const Input& input, std::uint64_t bytesPerRank,
                                   const Names& arguments) {
  // The one rank of an `iskra run` has no launcher but that.
  if (launch::launchedRank() || !launch::variable("ISKRA_RUN").empty()) return std::nullopt;
  const launch::Options options{.command = commandOf(arguments),
                                .ranks = std::max(1, ranksFor(input, bytesPerRank))};
  if (options.ranks == 1 && options.checkpoints.empty()) return std::nullopt;
  return launch::launch(options);
}

double secondsSinceStart() {
  const double now =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  setenv(kStartVariable, std::to_string(now).c_str(), /*replace=*/0);
  return now - std::strtod(std::getenv(kStartVariable), nullptr);
}

}  // namespace iskra::cli
