#pragma once

#include <string>
#include <string_view>

#include "iskra/detail/store/file.hpp"

namespace iskra {

/// A file or folder that is built under a hidden name beside its target, and appears there complete
/// or not at all. Whatever is not published is removed: at once, also on a signal to end or, if
/// the process is killed outright, by the next writer of that target.
class AtomicOutput {
 public:
  explicit AtomicOutput(const std::string& target);
  AtomicOutput(const AtomicOutput&) = delete;
  ~AtomicOutput();

  /// Where to build it. Nothing is there yet.
  const std::string& draft() const { return draft_; }

  /// These make the draft an empty file or folder, as private as what it will replace.
  File create() const;
  void createFolder() const;

  /// Puts the draft in the place of the target.
  void publish();

 private:
  void takeOverNote();
  /// Safe in a signal handler.
  void discard() const;
  static void discardAllAndEnd(int signal);

  std::string target_;
  /// A locked file that names the draft. Its own name follows from the target's.
  std::string notePath_;
  std::optional<File> note_;
  std::string draft_;
  /// Where an old folder waits while the draft takes its place.
  std::string replaced_;
};

/// Throws `Error` if `path` is a file that is not empty and lacks `marker` near its start. `kind`
/// is what such a file would be, as in "a model", and `advice` ends the message.
void checkReplaceable(const std::string& path, std::string_view marker, std::string_view kind,
                      std::string_view advice = "choose another path");

/// Replaces or creates the file at `path` in one step. Local.
void writeFileAtomically(const std::string& path, std::string_view content);

}  // namespace iskra
