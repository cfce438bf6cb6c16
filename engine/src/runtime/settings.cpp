#include "iskra/runtime/settings.hpp"

#include <fast_float/fast_float.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <cstdlib>

namespace iskra {
namespace {

double parseInterval(std::string_view text) {
  constexpr double kLongest = 1e9;
  double seconds = -1;
  const char* const end = fast_float::from_chars(text.begin(), text.end(), seconds).ptr;
  if (end != text.end() || !(seconds >= 0 && seconds <= kLongest))
    fail("ISKRA_CHECKPOINT_INTERVAL is {}; write a number of seconds, such as 60", inQuotes(text));
  return seconds;
}

}  // namespace

std::size_t parseMemorySize(std::string_view text) {
  double amount = 0;
  const auto [rest, error] = fast_float::from_chars(text.begin(), text.end(), amount);
  std::string unit = boost::to_upper_copy(std::string(rest, text.end()));
  std::erase(unit, ' ');
  if (const auto power = std::string_view("KMGT").find(unit[0]); power != std::string::npos) {
    amount = std::ldexp(amount, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.substr(1) == "IB" ? 2 : 1);
  }
  const bool inRange = amount >= 1 && amount < 0x1p62;
  if (error != std::errc() || !inRange || (!unit.empty() && unit != "B")) {
    fail("ISKRA_MEMORY is {}, which is not a size; write one such as 256M or 4G", inQuotes(text));
  }
  return static_cast<std::size_t>(amount);
}

Settings Settings::fromEnvironment(Communicator& comm) {
  const auto variable = [&](const char* name) {
    const char* value = std::getenv(name);
    return std::string(asText(comm.broadcast({name}, asBytes(value != nullptr ? value : ""))));
  };
  const std::string memory = variable("ISKRA_MEMORY");
  const std::string interval = variable("ISKRA_CHECKPOINT_INTERVAL");
  return {.memory = memory.empty() ? 0 : parseMemorySize(memory),
          .scratch = variable("ISKRA_SCRATCH"),
          .profile = variable("ISKRA_PROFILE"),
          .checkpoints = variable("ISKRA_CHECKPOINTS"),
          .checkpointInterval =
              interval.empty() ? std::nullopt : std::optional(parseInterval(interval)),
          .run = variable("ISKRA_RUN"),
          .optimize = variable("ISKRA_OPTIMIZE") != "0"};
}

}  // namespace iskra
