#include "runtime/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

namespace iskra::detail {

bool errorsGoToTerminal() {
  if (isatty(STDERR_FILENO) != 0 || std::getenv("ISKRA_TERMINAL") != nullptr) return true;
  // The mpirun of version 5, which is PRRTE, would hold the line back, and may later write it to
  // standard output.
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr || std::getenv("PRTE_LAUNCHED") != nullptr)
    return false;
  // mpirun gives each rank a pipe, and copies it to its own standard error.
  std::error_code ignored;
  const std::string launcher =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), ignored);
  return launcher.starts_with("/dev/pts/") || launcher.starts_with("/dev/tty");
}

ProgressBar::ProgressBar()
    : thread_([this](const std::stop_token& stop) {
        constexpr std::chrono::milliseconds kFrame{200};
        std::unique_lock lock(mutex_);
        while (!wake_.wait_for(lock, stop, kFrame, [&] { return stop.stop_requested(); })) draw();
      }) {}

void ProgressBar::begin(const std::string& name, std::size_t steps) {
  const std::scoped_lock lock(mutex_);
  if (depth_++ > 0) return;
  name_ = name;
  steps_ = steps;
  done_ = 0;
  start_ = Clock::now();
}

void ProgressBar::step() {
  const std::scoped_lock lock(mutex_);
  if (depth_ == 1) ++done_;
}

void ProgressBar::end() {
  const std::scoped_lock lock(mutex_);
  if (--depth_ == 0 && std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::draw() {
  constexpr std::size_t kWidth = 20;
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  if (depth_ == 0 || seconds < 1) return;
  const std::size_t filled = steps_ > 0 ? kWidth * std::min(done_, steps_) / steps_ : 0;
  std::string line = fmt::format("\r{:.32} [{}{}] {:.0f} s", name_, std::string(filled, '#'),
                                 std::string(kWidth - filled, '.'), seconds);
  if (done_ > 0 && done_ < steps_) {
    const double left = seconds * static_cast<double>(steps_ - done_) / static_cast<double>(done_);
    line += fmt::format(", {:.0f} s left", left);
  }
  std::fputs((line + "\x1b[K").c_str(), stderr);
  drawn_ = true;
}

}  // namespace iskra::detail
