#include <csignal>

#include "commands.hpp"
#include "iskra/detail/base/standard_output.hpp"
#include "launch/keeper.hpp"
#include "launcher.hpp"

namespace iskra::cli {
namespace {

/// CLI11's message, with the nearest command or option for one that it does not know.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  const Names extras = app.remaining(true);
  if (extras.empty()) {
    return fmt::format("{}; see 'iskra {}--help'", printable(error.what()),
                       &command == &app ? "" : command.get_name() + ' ');
  }
  Names known;
  const bool isOption = extras[0].starts_with('-') || &command != &app;
  for (const CLI::Option* option : command.get_options()) {
    if (isOption && option->nonpositional()) known.push_back(option->get_name());
  }
  for (const CLI::App* other : app.get_subcommands({})) {
    if (!isOption) known.push_back(other->get_name());
  }
  return fmt::format("there is no {} {}; {}", isOption ? "option" : "command", inQuotes(extras[0]),
                     suggest(extras[0].substr(0, extras[0].find('=')), known));
}

int dispatch(int argc, char** argv) {
  const Names arguments(argv + 1, argv + argc);
  if (argc > 1 && arguments[0] == launch::kKeeperCommand)
    return launch::keepRank({arguments.begin() + 1, arguments.end()});
  CLI::App app("Describes CSV files, trains and applies models on them, and runs jobs on clusters.",
               "iskra");
  app.set_version_flag("--version", "iskra " ISKRA_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Examples:\n  iskra describe data.csv\n  iskra train data.csv --label price --out "
      "model.json\n"
      "  iskra predict model.json new.csv --out predictions.csv");
  std::vector<std::pair<std::unique_ptr<Command>, const CLI::App*>> commands;
  for (const auto make : {describeCommand, trainCommand, predictCommand, evaluateCommand}) {
    auto& [command, definition] = commands.emplace_back(make(), nullptr);
    definition = command->define(app);
  }
  RunCommand runner;
  const CLI::App* const runs = runner.define(app);
  // The parser never sees the command that `run` is given, so that it can change nothing in it.
  const auto own = argc > 1 && arguments[0] == runs->get_name() ? std::ranges::find(arguments, "--")
                                                                : arguments.end();
  Names words(std::make_reverse_iterator(own), arguments.rend());
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    if (launch::launchedRank().value_or(0) == 0) app.exit(request);
    flushStandardOutput();
    return 0;
  } catch (const CLI::ParseError& error) {
    throw Error(explain(app, error));
  }
  if (runs->parsed()) return runner.run({own == arguments.end() ? own : own + 1, arguments.end()});
  secondsSinceStart();
  const Command& chosen = *std::ranges::find_if(commands, [](const auto& entry) {
                             return entry.second->parsed();
                           })->first;
  chosen.outputs().applyToProfile(chosen.inputs());
  if (const auto status = relaunchIfLarge(chosen.input(), chosen.bytesPerRank(), arguments))
    return *status;
  return run(argc, argv, [&](const Context& context) {
    std::signal(SIGPIPE, SIG_DFL);
    chosen.run(context);
  });
}

}  // namespace
}  // namespace iskra::cli

int main(int argc, char** argv) {
  try {
    return iskra::cli::dispatch(argc, argv);
  } catch (const std::exception& error) {
    // The other ranks leave quietly: their failing first would end rank 0 before it has spoken.
    if (iskra::launch::launchedRank().value_or(0) != 0) return 0;
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
