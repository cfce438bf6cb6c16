#include "iskra/detail/store/atomic_output.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "iskra/base/bytes.hpp"
#include "iskra/base/error.hpp"
#include "iskra/detail/store/file.hpp"

namespace iskra {
namespace fs = std::filesystem;

namespace {

/// What a signal must remove. Any more than these are left to the next writer.
std::array<std::atomic<const AtomicOutput*>, 64> unfinished;
/// A child of a fork inherits that list, but not the drafts.
std::atomic<pid_t> writer;

std::string replacedBy(const std::string& draft) { return draft + "-replaced"; }

/// As `remove_all`, which a signal handler may not call because it allocates.
void removeTree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return;
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return;
  // Other ranks may still be adding files.
  constexpr int kTries = 8;
  for (int tries = 0; tries < kTries && unlinkat(parent, name, AT_REMOVEDIR) != 0; ++tries) {
    alignas(dirent64) std::array<char, 2048> entries{};
    lseek(folder, 0, SEEK_SET);
    for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
      for (const char* next = entries.data(); next < entries.data() + size;) {
        const auto* const entry = reinterpret_cast<const dirent64*>(next);
        const std::string_view own = entry->d_name;
        if (own != "." && own != "..") removeTree(folder, entry->d_name);
        next += entry->d_reclen;
      }
    }
  }
  close(folder);
}

/// A writer that ended in the middle of `publish` had moved the old output aside.
void undo(const std::string& draft, const std::string& replaced, const std::string& target) {
  const bool isTaken = access(target.c_str(), F_OK) == 0;
  isTaken ? removeTree(AT_FDCWD, replaced.c_str()) : void(rename(replaced.c_str(), target.c_str()));
  removeTree(AT_FDCWD, draft.c_str());
}

}  // namespace

void AtomicOutput::discard() const {
  undo(draft_, replaced_, target_);
  if (note_) unlink(notePath_.c_str());
}

void AtomicOutput::discardAllAndEnd(int signal) {
  for (const auto& slot : unfinished) {
    if (const AtomicOutput* const output = slot; output != nullptr && writer == getpid())
      output->discard();
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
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
  replaced_ = replacedBy(draft_);
  takeOverNote();

  writer = getpid();
  for (auto& slot : unfinished) {
    if (const AtomicOutput* vacant = nullptr; slot.compare_exchange_strong(vacant, this)) break;
  }
  // A signal that the program handles or ignores does not end it.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXCPU}) {
    struct sigaction present {};
    if (sigaction(signal, nullptr, &present) == 0 && present.sa_handler == SIG_DFL)
      std::signal(signal, discardAllAndEnd);
  }
}

void AtomicOutput::takeOverNote() {
  std::error_code ignored;
  // Making the draft will say what is wrong with the folder, or make it.
  if (access(fs::path(notePath_).parent_path().c_str(), W_OK) != 0) return;
  if (fs::exists(notePath_, ignored) && access(notePath_.c_str(), W_OK) != 0) return;
  std::optional<File> note = File::lock(notePath_, printable(target_));
  if (!note) {
    // A note that is held is not empty for long. This one was made where there are no locks.
    if (fs::is_empty(notePath_, ignored)) fs::remove(notePath_, ignored);
    return;
  }
  const std::string own = draft_.substr(notePath_.size());
  std::string earlier = own;
  if (note->readSome(0, std::as_writable_bytes(std::span(earlier))) == own.size() &&
      std::ranges::all_of(earlier, [](unsigned char digit) { return std::isxdigit(digit) != 0; })) {
    const std::string abandoned = notePath_ + earlier;
    undo(abandoned, replacedBy(abandoned), target_);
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
  discard();
  for (auto& slot : unfinished) {
    if (slot == this) slot = nullptr;
  }
}

File AtomicOutput::create() const {
  if (fs::is_directory(target_)) {
    fail("cannot write {}: it is a folder; give the path of a file", printable(target_));
  }
  return File::create(draft_, printable(target_), target_);
}

void AtomicOutput::createFolder() const {
  std::error_code error;
  fs::create_directories(fs::path(draft_).parent_path(), error);
  if (error || !iskra::createFolder(draft_, target_)) {
    fail("cannot write {}: {}; choose a writable folder", printable(target_),
         error ? error.message() : std::strerror(errno));
  }
}

void AtomicOutput::publish() {
  std::error_code error;
  // A folder cannot be renamed over a full one, so the old one steps aside first.
  if (fs::is_directory(draft_) && fs::is_directory(target_)) fs::rename(target_, replaced_, error);
  if (!error) fs::rename(draft_, target_, error);
  if (!error) syncFolder(fs::path(target_).parent_path());
  undo(draft_, replaced_, target_);
  if (error) fail("cannot write {}: {}; choose another path", printable(target_), error.message());
}

void checkReplaceable(const std::string& path, std::string_view marker, std::string_view kind,
                      std::string_view advice) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  std::string start(256, '\0');
  const std::size_t size = File::open(path).readSome(0, std::as_writable_bytes(std::span(start)));
  if (size > 0 && start.find(marker) == std::string::npos)
    fail("{} exists and is not {}, so it is not overwritten; {}", printable(path), kind, advice);
}

void writeFileAtomically(const std::string& path, std::string_view content) {
  AtomicOutput output(path);
  File file = output.create();
  file.append(asBytes(content));
  file.sync();
  output.publish();
}

}  // namespace iskra
