#include "iskra/rdd/context.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/standard_output.hpp"
#include "iskra/detail/comm/placement.hpp"
#include "runtime/recovery.hpp"

namespace iskra {
namespace {

/// For an error that comes before the ranks can talk to each other.
int failAlone(const Error& error) {
  if (const auto placement = Placement::fromEnvironment(); placement && placement->rank != 0) {
    // A launcher may end the job at the first failure, before rank 0 has spoken.
    sleep(1);
  } else {
    fmt::print(stderr, "error: {}\n", error.what());
  }
  return 1;
}

}  // namespace

Context::Context(Communicator comm, const Settings& settings)
    : job_(std::make_shared<detail::Job>(std::move(comm), settings)) {}

detail::NodePtr Context::slices(std::string name, std::uint64_t size, int numPartitions,
                                std::function<AnyStream(std::uint64_t, std::size_t)> read) const {
  const int partitions = detail::checkPartitions(name, numPartitions) > 0
                             ? numPartitions
                             : detail::partitionsForRows(size);
  const auto start = [=](int partition) { return detail::cutPoint(size, partition, partitions); };
  auto planner = [=, read = std::move(read)](detail::Node& node) -> detail::Plan {
    return {.layout = detail::Layout::even(node.job(), partitions),
            .read = [=](int part) { return read(start(part), start(part + 1) - start(part)); },
            .count =
                [=](int part) { return static_cast<std::int64_t>(start(part + 1) - start(part)); }};
  };
  return std::make_shared<detail::Node>(job_, std::move(name), std::move(planner),
                                        static_cast<std::uint64_t>(partitions));
}

Rdd<std::int64_t> Context::range(std::int64_t start, std::int64_t end, std::int64_t step,
                                 int numPartitions) const {
  if (step == 0) fail("range: step is 0; it must be positive or negative");
  const Int128 size =
      std::max<Int128>(0, (Int128{end} - start + step - (step > 0 ? 1 : -1)) / step);
  if (size > std::numeric_limits<std::int64_t>::max()) {
    fail("range: {} to {} has more than 2^63 elements; use a shorter one", start, end);
  }
  // Unsigned arithmetic, because a step on the way may wrap even though no element does.
  const auto read = [origin = static_cast<std::uint64_t>(start),
                     stride = static_cast<std::uint64_t>(step)](std::uint64_t first,
                                                                std::size_t count) {
    return generateRows<std::int64_t>(count,
                                      [base = origin + first * stride, stride](std::size_t i) {
                                        return static_cast<std::int64_t>(base + i * stride);
                                      });
  };
  return Rdd<std::int64_t>(slices(fmt::format("range({}, {}, {})", start, end, step),
                                  static_cast<std::uint64_t>(size), numPartitions, read));
}

void Context::setCheckpointDir(const std::string& folder) const {
  if (folder.empty()) fail("setCheckpointDir: the path is empty; name a folder");
  job_->recovery().open(folder);
}

void Context::warn(std::string_view message) const {
  if (isRoot()) fmt::print(stderr, "warning: {}\n", message);
}

void Context::note(std::string_view message) const {
  if (isRoot()) fmt::print(stderr, "note: {}\n", message);
}

int detail::runProgram(int argc, char** argv, FunctionRef<int(Context&)> body) {
  std::optional<MpiSession> session;
  try {
    session.emplace(argc, argv);
  } catch (const Error& error) {
    return failAlone(error);
  }
  // Under `iskra run` the output is a pipe, but someone may be watching its other end.
  if (std::getenv("ISKRA_RUN") != nullptr) std::setvbuf(stdout, nullptr, _IOLBF, 0);
  // A file-size limit should be an error with a message, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  Communicator world = Communicator::world();
  std::optional<Context> context;
  int status = 0;
  const auto attempt = [&](FunctionRef<void()> work) {
    std::optional<Failure> failure;
    try {
      work();
    } catch (...) {
      failure = world.currentFailure();
    }
    return world.leave(failure);
  };

  auto error = attempt([&] {
    context.emplace(Communicator::world(), Settings::fromEnvironment(world));
    try {
      status = body(*context);
    } catch (const std::system_error&) {
      // fmt::print throws this when it cannot write, without saying where to.
      flushStandardOutput();
      throw;
    }
  });
  // The trace of a failed job is the one most wanted.
  const auto profileError = attempt([&] {
    if (context) context->job().writeProfile();
  });
  const auto outputError = attempt([] { flushStandardOutput(); });
  if (!error) error = profileError ? profileError : outputError;
  if (error && world.rank() == 0) fmt::print(stderr, "error: {}\n", *error);
  // No rank may exit, and have the launcher end the job, before the message is out.
  world.leave({});
  if (!error && status == 0) context->job().recovery().finish();
  return error ? 1 : status;
}

}  // namespace iskra
