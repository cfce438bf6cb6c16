#include "launcher.hpp"

#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <filesystem>

#include "iskra/io/input_files.hpp"

namespace iskra::cli {
namespace {

constexpr const char* kArgumentsVariable = "ISKRA_RELAUNCHED_ARGUMENTS";

constexpr const char* kStartVariable = "ISKRA_STARTED";

int ranksFor(const Input& input, std::uint64_t bytesPerRank) {
  if (input.ranks() > 0) return input.ranks();
  std::uint64_t bytes = 0;
  for (const std::string& path : input.files()) {
    for (const io::InputFile& file : io::listFiles(path)) bytes += file.size;
  }
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return static_cast<int>(
      std::min(bytes / bytesPerRank, static_cast<std::uint64_t>(CPU_COUNT(&cores))));
}

}  // namespace

std::optional<int> launchedRank() {
  for (const char* name : {"PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = std::getenv(name)) return std::atoi(rank);
  }
  return std::nullopt;
}

void relaunchIfLarge(const Input& input, std::uint64_t bytesPerRank, char** argv) {
  if (launchedRank()) return;
  // Listing the machine's devices is a third of MPI's start, and of no use on one host.
  setenv("HWLOC_PLUGINS_PATH", "/dev/null", /*replace=*/0);
  setenv("HWLOC_COMPONENTS", "-linuxio", /*replace=*/0);
  const int ranks = ranksFor(input, bytesPerRank);
  if (ranks <= 1) return;
  // Unbound, so that two such jobs do not share one core.
  Names words{"mpirun",
              "--quiet",
              "--allow-run-as-root",
              "--oversubscribe",
              "--bind-to",
              "none",
              "--stdin",
              "none",
              "-np",
              std::to_string(ranks),
              std::filesystem::read_symlink("/proc/self/exe")};
  // mpirun would take a lone colon, and some options, for its own.
  std::string arguments;
  for (char** argument = argv + 1; *argument != nullptr; ++argument)
    arguments += fmt::format("{}:{}", std::strlen(*argument), *argument);
  setenv(kArgumentsVariable, arguments.c_str(), 1);
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  fail("cannot start mpirun: {}; install Open MPI's launcher, or pass --ranks 1",
       std::strerror(errno));
}

double secondsSinceStart() {
  const double now =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  setenv(kStartVariable, std::to_string(now).c_str(), /*replace=*/0);
  return now - std::strtod(std::getenv(kStartVariable), nullptr);
}

Names commandLine(int argc, char** argv) {
  const char* passed = std::getenv(kArgumentsVariable);
  if (passed == nullptr || argc > 1) return {argv + 1, argv + argc};
  Names words;
  for (std::string_view rest = passed; !rest.empty();) {
    const std::size_t start = rest.find(':') + 1;
    const std::size_t length = std::stoul(std::string(rest.substr(0, start)));
    words.emplace_back(rest.substr(start, length));
    rest.remove_prefix(std::min(rest.size(), start + length));
  }
  return words;
}

}  // namespace iskra::cli
