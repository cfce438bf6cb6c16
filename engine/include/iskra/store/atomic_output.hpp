#pragma once

#include <string>
#include <string_view>

#include "iskra/store/file.hpp"

namespace iskra {

/// A file or folder that is built under a hidden name beside its target, and appears there complete
/// or not at all. Whatever is not published is removed: at once or, if the process is killed, by
/// the next writer of that target.
class AtomicOutput {
 public:
  explicit AtomicOutput(const std::string& target);
  AtomicOutput(const AtomicOutput&) = delete;
  ~AtomicOutput();

  /// Where to build it. Nothing is there yet.
  const std::string& draft() const { return draft_; }

  /// Makes the draft an empty file.
  File create() const;

  /// Puts the draft in the place of the target.
  void publish();

 private:
  void takeOverNote();

  std::string target_;
  /// A locked file that names the draft. Its own name follows from the target's.
  std::string notePath_;
  std::optional<File> note_;
  std::string draft_;
};

/// Has Ctrl-C, and a launcher's signal to end, remove the draft of a file that is being written.
void removeDraftOnInterrupt();

/// Replaces or creates the file at `path` in one step. Local.
void writeFileAtomically(const std::string& path, std::string_view content);

}  // namespace iskra
