#pragma once

#include "input.hpp"
#include "launch/launch.hpp"

namespace iskra::cli {

/// The subcommand `run`.
class RunCommand {
 public:
  CLI::App* define(CLI::App& app);
  /// `command` is what followed `--`. Returns the exit status.
  int run(const Names& command);

 private:
  launch::Options options_;
  std::optional<int> restarts_;
};

/// Runs the same command on more ranks if it should have them, and returns its exit status then.
std::optional<int> relaunchIfLarge(const Input& input, std::uint64_t bytesPerRank,
                                   const Names& arguments);

/// Since the first call, in this process or the one that launched it.
double secondsSinceStart();

}  // namespace iskra::cli
