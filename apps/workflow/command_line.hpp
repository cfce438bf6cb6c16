#pragma once

#include <CLI/CLI.hpp>

#include "iskra/rdd/context.hpp"

namespace iskra::apps {

/// Returns false after printing help or a version, and throws `Error` for a mistake.
bool parseCommandLine(const Context& context, CLI::App& app, int argc, char** argv);

}  // namespace iskra::apps
