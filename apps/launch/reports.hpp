#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace iskra::launch {

/// What a keeper tells the launcher. Reports travel in the rank's standard error, which mpirun and
/// srun carry anyway, so that watching a job opens no port.
struct Report {
  enum Kind : char {
    kAlive = 'a',
    kExited = 'e',
    kKilled = 'k',
    kCannotStart = 's',
    /// The message is one of this host's addresses.
    kAddress = 'h',
    /// The message is an address that has stopped answering this host.
    kSilentPeer = 'p',
  };

  Kind kind;
  int rank = 0;
  std::string host{};
  /// The exit status or the signal.
  int number = 0;
  std::string message{};

  std::string encode(std::string_view run) const;
};

/// Separates the reports of one run from the text around them.
class ReportReader {
 public:
  explicit ReportReader(std::string_view run);

  /// Returns the ordinary text, less an end that may be the start of a report.
  std::string read(std::string_view more, std::vector<Report>& reports);

 private:
  std::string mark_;
  std::string pending_;
};

}  // namespace iskra::launch
