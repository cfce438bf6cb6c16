#pragma once

#include "iskra/detail/store/file.hpp"

namespace iskra {

/// One job's private folder inside the folder that the user named. Runs of the same job share it,
/// even at the same time, and the last to succeed removes it. Local.
class CheckpointFolder {
 public:
  /// Creates it if need be, and signs `run` in.
  CheckpointFolder(const std::string& parent, std::uint64_t job, const std::string& run);
  CheckpointFolder(const CheckpointFolder&) = delete;
  /// Keeps whatever a later run can use.
  ~CheckpointFolder();

  const std::string& path() const { return path_; }

  /// Whether another run is signed in, and may be reading what is here.
  bool isShared() const;

  /// The run has succeeded, so the folder goes, unless another run is using it.
  void finish();

  /// The run has succeeded, but its launcher may yet lose a rank, so `release` is left to that.
  void leaveToLauncher() { signature_.clear(); }

  /// Removes the folders in `parent` that `run` has signed in to and no other run is using.
  static void release(const std::string& parent, const std::string& run);

 private:
  std::string run_;
  std::string path_;
  /// A file that is locked for as long as this process lives.
  std::string signature_;
  std::optional<File> lock_;
};

}  // namespace iskra
