#include "iskra/store/atomic_output.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>

#include "iskra/base/bytes.hpp"
#include "iskra/base/error.hpp"
#include "iskra/store/file.hpp"

namespace iskra {
namespace fs = std::filesystem;

namespace {

std::atomic<const char*> openDraft = nullptr;
std::atomic<const char*> openNote = nullptr;

std::string replacedBy(const std::string& draft) { return draft + "-replaced"; }

void removeDraftAndEnd(int signal) {
  if (const char* const draft = openDraft) unlink(draft);
  if (const char* const note = openNote) unlink(note);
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
  notePath_ = path.parent_path() /
              fmt::format(".iskra-draft-{:016x}", hashBytes(asBytes(path.filename().native())));
  draft_ = notePath_ + uniqueName();
  takeOverNote();
}

void AtomicOutput::takeOverNote() {
  std::error_code ignored;
  // Making the draft will say what is wrong with the folder, or make it.
  if (access(fs::path(notePath_).parent_path().c_str(), W_OK) != 0) return;
  if (fs::exists(notePath_, ignored) && access(notePath_.c_str(), W_OK) != 0) return;
  std::optional<File> note = File::lock(notePath_, printable(target_));
  if (!note) return;
  const std::string own = draft_.substr(notePath_.size());
  std::string earlier = own;
  if (note->readSome(0, std::as_writable_bytes(std::span(earlier))) == own.size() &&
      std::ranges::all_of(earlier, [](unsigned char digit) { return std::isxdigit(digit) != 0; })) {
    const std::string abandoned = notePath_ + earlier;
    // A writer that was killed in the middle of `publish` had moved the old output aside.
    if (!fs::exists(target_, ignored)) fs::rename(replacedBy(abandoned), target_, ignored);
    fs::remove_all(abandoned, ignored);
    fs::remove_all(replacedBy(abandoned), ignored);
  }
  try {
    note->write(0, asBytes(own));
  } catch (const Error&) {
    fs::remove(notePath_, ignored);
    throw;
  }
  note_.emplace(std::move(*note));
}

AtomicOutput::~AtomicOutput() {
  if (openDraft == draft_.c_str()) openDraft = openNote = nullptr;
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
  if (note_) fs::remove(notePath_, ignored);
}

File AtomicOutput::create() const {
  if (fs::is_directory(target_)) {
    fail("cannot write {}: it is a folder; give the path of a file", printable(target_));
  }
  openDraft = draft_.c_str();
  openNote = note_ ? notePath_.c_str() : nullptr;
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
  const std::string replaced = replacedBy(draft_);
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
