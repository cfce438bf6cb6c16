#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "iskra/detail/runtime/job.hpp"

namespace iskra::detail {

/// The stages of one rank, for a file in Chrome's trace format, which Perfetto opens.
class Trace {
 public:
  /// The rank that `writes` throws `Error` if the trace would replace a file of another kind.
  Trace(std::string path, bool writes);

  double microseconds() const;
  void record(const std::string& name, double start, const Metrics& before, const Metrics& after);

  /// Collective.
  void write(Job& job) const;

 private:
  void checkPath() const;

  struct Stage {
    std::string name;
    double start;
    double end;
    Metrics work;
  };

  std::string path_;
  std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  std::vector<Stage> stages_;
};

}  // namespace iskra::detail
