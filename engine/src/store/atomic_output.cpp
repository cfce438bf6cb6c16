#include "iskra/store/atomic_output.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <random>

#include "iskra/base/bytes.hpp"
#include "iskra/base/error.hpp"
#include "iskra/store/file.hpp"

namespace iskra {
namespace fs = std::filesystem;

namespace {

std::atomic<const char*> openDraft = nullptr;

void removeDraftAndEnd(int signal) {
  if (const char* const draft = openDraft) unlink(draft);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void removeDraftOnInterrupt() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, removeDraftAndEnd) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

AtomicOutput::AtomicOutput(const std::string& target) {
  // Following links first keeps the draft on the target's file system, and the link a link.
  std::error_code error;
  fs::path path = fs::weakly_canonical(fs::absolute(target, error), error);
  if (!path.has_filename()) path = path.parent_path();
  if (error || !path.has_filename() || fs::is_other(fs::status(path, error))) {
    fail("cannot write to {}; give the path of an ordinary file or folder", inQuotes(target));
  }
  target_ = path;
  draft_ = path.parent_path() / fmt::format(".iskra-draft-{:08x}", std::random_device()());
}

AtomicOutput::~AtomicOutput() {
  if (openDraft == draft_.c_str()) openDraft = nullptr;
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
}

File AtomicOutput::create() const {
  if (fs::is_directory(target_)) {
    fail("cannot write {}: it is a folder; give the path of a file", printable(target_));
  }
  openDraft = draft_.c_str();
  return File::create(draft_, printable(target_));
}

void AtomicOutput::publish() {
  std::error_code error;
  std::error_code ignored;
  // What replaces a private output must be private too.
  if (const auto old = fs::status(target_, ignored); fs::exists(old)) {
    fs::permissions(draft_, old.permissions(), ignored);
  }
  // A folder cannot be renamed over a full one, so the old one steps aside first.
  const std::string replaced = draft_ + "-replaced";
  const bool stepAside = fs::is_directory(draft_) && fs::is_directory(target_);
  if (stepAside) fs::rename(target_, replaced, error);
  if (!error) fs::rename(draft_, target_, error);
  if (error) {
    if (stepAside) fs::rename(replaced, target_, ignored);
    fail("cannot write {}: {}; choose another path", printable(target_), error.message());
  }
  fs::remove_all(replaced, ignored);
}

void writeFileAtomically(const std::string& path, std::string_view content) {
  AtomicOutput output(path);
  File file = output.create();
  file.append(asBytes(content));
  file.sync();
  output.publish();
}

}  // namespace iskra
