#include "iskra/detail/base/standard_output.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>

#include "iskra/base/error.hpp"

namespace iskra {

void flushStandardOutput() {
  errno = 0;
  // Through the buffer, because the stream may have been told to throw.
  const bool streamFailed =
      std::cout.rdbuf() != nullptr && (std::cout.rdbuf()->pubsync() != 0 || std::cout.bad());
  const bool failed = std::fflush(stdout) != 0 || std::ferror(stdout) != 0 || streamFailed;
  // A stream remembers that an earlier write failed, but not why.
  const char* reason = errno != 0 ? std::strerror(errno) : "part of it was lost";
  if (!failed) {
    // NFS reports a full disk only when a descriptor is closed.
    const int copy = dup(STDOUT_FILENO);
    if (copy < 0 || close(copy) == 0) return;
    reason = std::strerror(errno);
  }
  fail("cannot write to standard output: {}; check that its disk has room", reason);
}

}  // namespace iskra
