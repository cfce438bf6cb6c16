#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace iskra::launch {

/// Passes a job's standard output on. A job that starts again prints its first lines again, and for
/// as long as they are the same, they are dropped.
class OutputRelay {
 public:
  /// Unless the job `mayRestart`, nothing is held back or remembered.
  explicit OutputRelay(bool mayRestart) : mayRestart_(mayRestart) {}

  /// These throw `Error` if the output cannot be written.
  void pass(std::string_view text);
  /// Writes a last line that has no end.
  void finish();

  void restart();

 private:
  bool mayRestart_;
  std::string unfinishedLine_;
  std::vector<std::uint64_t> lineHashes_;
  std::size_t nextLine_ = 0;
};

}  // namespace iskra::launch
