#include "iskra/detail/store/checkpoint_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "iskra/base/error.hpp"

namespace iskra {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view kJobPrefix = "iskra-job-";
constexpr std::string_view kRunPrefix = "run-";

std::vector<fs::path> entriesOf(const fs::path& folder, std::string_view prefix) {
  std::error_code gone;
  std::vector<fs::path> entries(fs::directory_iterator(folder, gone), {});
  std::erase_if(entries, [&](const fs::path& entry) {
    return !entry.filename().native().starts_with(prefix);
  });
  return entries;
}

fs::path signatureOf(const fs::path& folder, const std::string& run) {
  return folder / fmt::format("{}{}", kRunPrefix, run);
}

bool isHeld(const fs::path& signature) {
  try {
    return !File::lock(signature, signature);
  } catch (const Error&) {
    return false;  // Another run has just removed the folder.
  }
}

}  // namespace

CheckpointFolder::CheckpointFolder(const std::string& parent, std::uint64_t job,
                                   const std::string& run)
    : run_(run),
      path_(fs::absolute(parent) / fmt::format("{}{:016x}", kJobPrefix, job)),
      signature_(signatureOf(path_, run)) {
  std::error_code error;
  fs::create_directories(parent, error);
  if (error || (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST)) {
    fail(
        "cannot write to the checkpoint folder {}: {}; choose a writable folder that all hosts "
        "share",
        printable(parent), error ? error.message() : std::strerror(errno));
  }
  // Whoever could write here could choose the job's results.
  struct stat status {};
  if (lstat(path_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      (status.st_uid != geteuid() && geteuid() != 0)) {
    fail("{} is not a folder of yours; remove it, or choose another checkpoint folder",
         printable(path_));
  }
  // A frozen host may still hold the lock of an earlier attempt.
  fs::remove(signature_, error);
  if (auto lock = File::lock(signature_, "to the checkpoint folder " + printable(parent)))
    lock_.emplace(std::move(*lock));
}

CheckpointFolder::~CheckpointFolder() {
  if (signature_.empty()) return;
  lock_.reset();
  std::error_code notEmpty;
  fs::remove(signature_, notEmpty);
  fs::remove(path_, notEmpty);
}

bool CheckpointFolder::isShared() const {
  return std::ranges::any_of(entriesOf(path_, kRunPrefix), [this](const fs::path& signature) {
    return signature != signature_ && isHeld(signature);
  });
}

// NFS keeps a file that is open, under another name, and so the folder around it.
void CheckpointFolder::finish() {
  lock_.reset();
  release(fs::path(path_).parent_path(), run_);
}

void CheckpointFolder::release(const std::string& parent, const std::string& run) {
  for (const fs::path& folder : entriesOf(parent, kJobPrefix)) {
    std::error_code ignored;
    if (fs::remove(signatureOf(folder, run), ignored) &&
        std::ranges::none_of(entriesOf(folder, kRunPrefix), isHeld))
      fs::remove_all(folder, ignored);
  }
}

}  // namespace iskra
