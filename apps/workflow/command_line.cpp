#include "workflow/command_line.hpp"

namespace iskra::apps {

bool parseCommandLine(const Context& context, CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    if (context.isRoot()) app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    fail("{}; see '{} --help'", printable(error.what()), app.get_name());
  }
}

}  // namespace iskra::apps
