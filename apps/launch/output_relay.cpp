#include "launch/output_relay.hpp"

#include <unistd.h>

#include <cstring>

#include "iskra/base/bytes.hpp"
#include "iskra/base/error.hpp"
#include "launch/process.hpp"

namespace iskra::launch {
namespace {

// A reader that has gone raises a signal, which ends the job as quietly as any pipeline.
void print(std::string_view text) {
  if (!writeAll(STDOUT_FILENO, text) && errno != EPIPE)
    fail("cannot write to standard output: {}", std::strerror(errno));
}

}  // namespace

void OutputRelay::pass(std::string_view text) {
  if (!mayRestart_) return print(text);
  std::string fresh;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; ++nextLine_) {
    unfinishedLine_ += text.substr(0, end + 1);
    text.remove_prefix(end + 1);
    const std::uint64_t hash = hashBytes(asBytes(unfinishedLine_));
    if (nextLine_ == lineHashes_.size() || lineHashes_[nextLine_] != hash) {
      lineHashes_.resize(nextLine_);
      lineHashes_.push_back(hash);
      fresh += unfinishedLine_;
    }
    unfinishedLine_.clear();
  }
  unfinishedLine_ += text;
  print(fresh);
}

void OutputRelay::finish() { print(std::exchange(unfinishedLine_, {})); }

void OutputRelay::restart() {
  unfinishedLine_.clear();
  nextLine_ = 0;
}

}  // namespace iskra::launch
