#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace iskra::detail {

/// Whether a person is watching standard error, directly or through mpirun.
bool errorsGoToTerminal();

/// Draws a line on standard error once something has run for a second. It has its own thread, so it
/// keeps moving while the rank computes or waits.
class ProgressBar {
 public:
  ProgressBar();

  /// Activities nest, and the bar shows the outermost: a whole fit rather than each of its passes.
  void begin(const std::string& name, std::size_t steps);
  void step();
  void end();

 private:
  using Clock = std::chrono::steady_clock;

  void draw();

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::string name_;
  std::size_t steps_ = 0;
  std::size_t done_ = 0;
  int depth_ = 0;
  bool drawn_ = false;
  Clock::time_point start_;
  std::jthread thread_;
};

}  // namespace iskra::detail
