#include "iskra/detail/runtime/job.hpp"

#include <array>
#include <cstdlib>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/store/memory_limits.hpp"
#include "runtime/hosts.hpp"
#include "runtime/progress_bar.hpp"
#include "runtime/recovery.hpp"
#include "runtime/trace.hpp"

namespace iskra::detail {
namespace {

/// Sets a variable until the end of the scope.
template <typename T>
class Scoped {
 public:
  Scoped(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  Scoped(const Scoped&) = delete;
  ~Scoped() { variable_ = old_; }

 private:
  T& variable_;
  T old_;
};

// The rest is for the operating system's file cache and the program's own data.
std::size_t budgetFor(const Settings& settings, Communicator& comm) {
  const std::vector<MemoryLimit> own = memoryLimits();
  BufferWriter encoded;
  encodeAll<MemoryLimit>(encoded, own);
  const Gathered gathered = comm.allGather({"start-up"}, encoded.view());
  std::vector<MemoryLimit> all;
  for (const ByteView bytes : gathered.byRank) {
    for (Reader in(bytes); in.remaining() > 0;) all.push_back(decode<MemoryLimit>(in));
  }
  return settings.memory > 0 ? settings.memory : memoryShare(own, all) / 4 * 3;
}

// /tmp is often in memory, which is no place to spill to.
std::string scratchFor(const Settings& settings) {
  if (!settings.scratch.empty()) return settings.scratch;
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

// A processor without fused multiply-add rounds in its own way, and then all ranks must.
void agreeOnInstructionSet(Job& job) {
  const std::int64_t own = simd::supportedTargets();
  const std::int64_t common = job.mergeOverRanks(
      {"start-up"}, own, [](std::int64_t& all, std::int64_t more) { all &= more; });
  if (common != own) simd::restrictTargets(common);
}

}  // namespace

struct Job::Monitor {
  std::optional<ProgressBar> bar;
  std::optional<Trace> trace;
};

Job::Job(Communicator comm, const Settings& settings)
    : comm_(std::move(comm)),
      store_(budgetFor(settings, comm_), scratchFor(settings)),
      optimizes_(settings.optimize),
      monitor_(std::make_unique<Monitor>()),
      recovery_(std::make_unique<Recovery>(*this, settings)) {
  hosts_ = std::make_unique<Hosts>(*this);
  hosts_->checkSameProgram();
  agreeOnInstructionSet(*this);
  if (!settings.checkpoints.empty()) recovery_->open(settings.checkpoints);
  if (rank() == 0 && errorsGoToTerminal()) monitor_->bar.emplace();
  if (!settings.profile.empty()) monitor_->trace.emplace(settings.profile, rank() == 0);
}

Job::~Job() = default;

Metrics Job::metrics() const {
  Metrics metrics = counters_;
  metrics.bytesSpilled = static_cast<std::int64_t>(store_.spilledBytes());
  metrics.secondsWaiting = comm_.secondsWaiting();
  metrics.traffic = comm_.traffic();
  return metrics;
}

Communicator& Job::comm() {
  if (activity_ != Activity::kDriver) {
    fail(
        "an action was called inside a function given to another operation, as in "
        "a.map([=](auto x) {{ return x * b.count(); }}); run it first and capture its result");
  }
  return comm_;
}

void Job::runTasks(const Call& call, std::span<const int> partitions, FunctionRef<void(int)> task) {
  Communicator& ranks = comm();
  Stage stage(*this, call.name, partitions.size());
  std::optional<Failure> failure;
  for (const int partition : partitions) {
    try {
      const Scoped inTask(activity_, Activity::kTask);
      task(partition);
      stage.step();
    } catch (...) {
      failure = ranks.currentFailure(partition);
      break;
    }
  }
  ranks.agree(call, failure);
}

void Job::runLocal(const Call& call, FunctionRef<void()> work) {
  Communicator& ranks = comm();
  std::optional<Failure> failure;
  try {
    const Scoped local(activity_, Activity::kLocal);
    work();
  } catch (...) {
    failure = ranks.currentFailure();
  }
  ranks.agree(call, failure);
}

void Job::funnel(const Call& call, FunctionRef<void(Reader&)> merge,
                 FunctionRef<void(Writer&)> write, FunctionRef<void(Reader&)> read) {
  Communicator& ranks = comm();
  std::optional<Failure> failure;
  const auto attempt = [&](FunctionRef<void()> work) {
    try {
      const Scoped inTask(activity_, Activity::kTask);
      if (!failure) work();
    } catch (...) {
      failure = ranks.currentFailure();
    }
  };
  // The first byte says whether a value follows, which it does not after a failure.
  BufferWriter encoded;
  bool whole = true;
  const auto send = [&] {
    encoded.writeByte(1);
    if (whole) attempt([&] { write(encoded); });
    return whole && !failure ? encoded.view() : ByteView();
  };
  const auto receive = [&](ByteView bytes) {
    whole = whole && !bytes.empty();
    if (!whole) return;
    Reader in(bytes.subspan(1));
    attempt([&] { merge(in); });
  };
  ranks.funnel(call, receive, send);
  const ByteView merged = rank() == 0 ? send() : ByteView();
  ranks.agree(call, failure);
  const Bytes result = ranks.broadcast(call, merged);
  runLocal(call, [&] {
    Reader in(ByteView(result).subspan(1));
    read(in);
  });
}

bool Job::hasCheckpoints() const { return !recovery_->folder().empty(); }

void Job::recordInput(ByteView bytes) { history_ = combineHashes(history_, hashBytes(bytes)); }

void Job::lookAhead(FunctionRef<bool()> pass) {
  for (const auto& weak : tallies_) {
    if (const auto tally = weak.lock()) tally->tentative = {};
  }
  const Scoped looking(lookingAhead_, true);
  if (!pass()) return;
  for (const auto& weak : tallies_) {
    if (const auto tally = weak.lock()) tally->counted.add(tally->tentative);
  }
}

void Job::computeOnce(FunctionRef<void()> work) {
  const Scoped counting(lookingAhead_, false);
  work();
}

std::shared_ptr<Tally> Job::newTally() {
  std::erase_if(tallies_, [](const auto& weak) { return weak.expired(); });
  auto tally = std::make_shared<Tally>();
  tallies_.push_back(tally);
  return tally;
}

ExactSum* Job::destination(Tally& tally) const {
  if (activity_ != Activity::kTask && rank() != 0) return nullptr;
  return lookingAhead_ ? &tally.tentative : &tally.counted;
}

std::vector<ExactSum> Job::sumOverRanks(const Call& call, std::vector<ExactSum> own) {
  return mergeOverRanks(call, std::move(own),
                        [](std::vector<ExactSum>& all, const std::vector<ExactSum>& more) {
                          for (std::size_t i = 0; i < all.size(); ++i) all[i].add(more.at(i));
                        });
}

std::vector<std::int64_t> Job::totals() {
  std::vector<ExactSum> all;
  for (const auto& weak : tallies_) {
    if (const auto tally = weak.lock()) all.push_back(tally->counted);
  }
  BufferWriter encoded;
  encode(encoded, sumOverRanks({"saving accumulators", all.size()}, all));
  std::vector<std::int64_t> words(encoded.size() / sizeof(std::int64_t) + 1);
  Reader(encoded.view()).read(words.data(), encoded.size());
  return words;
}

void Job::restoreTotals(std::span<const std::int64_t> totals) {
  if (totals.empty()) return;
  Reader in(std::as_bytes(totals));
  const auto sums = decode<std::vector<ExactSum>>(in);
  auto next = sums.begin();
  for (const auto& weak : tallies_) {
    const auto tally = weak.lock();
    if (!tally || next == sums.end()) continue;
    tally->counted = rank() == 0 ? *next : ExactSum();
    ++next;
  }
}

void Job::writeProfile() {
  if (monitor_->trace) monitor_->trace->write(*this);
}

Job::Stage::Stage(Job& job, std::string name, std::size_t steps)
    : job_(job), name_(std::move(name)), before_(job.metrics()) {
  Monitor& monitor = *job_.monitor_;
  if (monitor.bar) monitor.bar->begin(name_, steps);
  if (monitor.trace) start_ = monitor.trace->microseconds();
}

void Job::Stage::step() {
  if (job_.monitor_->bar) job_.monitor_->bar->step();
}

Job::Stage::~Stage() {
  Monitor& monitor = *job_.monitor_;
  if (monitor.bar) monitor.bar->end();
  if (monitor.trace) monitor.trace->record(name_, start_, before_, job_.metrics());
}

}  // namespace iskra::detail
