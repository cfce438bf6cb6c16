#include "support/support.hpp"

#include <filesystem>

#include "iskra/detail/store/atomic_output.hpp"

namespace iskra::test {
namespace fs = std::filesystem;

Context& sc() {
  static Context context(Communicator::world(), {});
  return context;
}

Context& starved() {
  static Context context(Communicator::world(), {.memory = 1024});
  return context;
}

Context& alone() {
  static Context context(Communicator::self(), {});
  return context;
}

Context& unoptimized() {
  static Context context(Communicator::world(), {.optimize = false});
  return context;
}

std::string errorOf(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

std::string warningsOf(FunctionRef<void()> action) {
  testing::internal::CaptureStderr();
  const std::string error = errorOf(action);
  const std::string text = testing::internal::GetCapturedStderr();
  EXPECT_EQ(error, "nothing was thrown");
  return *sc().broadcast(text);
}

TempFolder::TempFolder()
    : path_(sc().onRoot([] {
        std::string pattern = fs::temp_directory_path() / "iskra-test-XXXXXX";
        return std::string(mkdtemp(pattern.data()));
      })) {}

TempFolder::~TempFolder() {
  sc().onRoot([] {});
  if (sc().isRoot()) fs::remove_all(path_);
}

std::string TempFolder::write(std::string_view name, std::string_view content) const {
  std::string path = *this / name;
  sc().onRoot([] {});
  sc().onRoot([&] {
    fs::create_directories(fs::path(path).parent_path());
    writeFileAtomically(path, content);
  });
  return path;
}

std::string TempFolder::read(std::string_view name) const {
  return sc().onRoot([&] { return readFile(*this / name); });
}

std::vector<std::string> TempFolder::list(std::string_view name) const {
  return sc().onRoot([&] {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(*this / name))
      names.push_back(entry.path().filename());
    return sorted(names);
  });
}

std::string sharedFile(std::string_view name) {
  const char* folder = std::getenv("ISKRA_SHARED_DIR");
  const std::string path = fmt::format("{}/{}", folder != nullptr ? folder : "../shared", name);
  return fs::exists(path) ? path : "";
}

}  // namespace iskra::test
