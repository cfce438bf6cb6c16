#include "iskra/detail/runtime/checkpoint.hpp"

#include "iskra/detail/base/key.hpp"
#include "runtime/recovery.hpp"

namespace iskra::detail {

Checkpoint::Checkpoint(Job& job, std::string name, std::uint64_t signature)
    : job_(job), name_(std::move(name)), key_(hashValue(job.history(), name_, signature)) {
  enter(-1);
}

void Checkpoint::enter(std::int64_t step) const {
  job_.history() = combineHashes(key_, static_cast<std::uint64_t>(step));
}

Bytes Checkpoint::saved() const {
  Recovery& recovery = job_.recovery();
  if (!recovery.resumes()) return {};
  const std::optional<Bytes> own =
      recovery.journal() != nullptr ? recovery.journal()->find(key_) : std::nullopt;
  if (own) recovery.say(fmt::format("note: {} resumes from a checkpoint", name_));
  return job_.comm().broadcast({"resuming " + name_}, own ? ByteView(*own) : ByteView());
}

void Checkpoint::put(When when, std::int64_t progress, FunctionRef<void(Writer&)> write) const {
  Recovery& recovery = job_.recovery();
  if (recovery.journal() == nullptr) return;
  const auto addToJournal = [&] {
    BufferWriter state;
    encode(state, job_.nextSeed());
    write(state);
    recovery.journal()->put(key_, progress, state.view());
  };
  if (when == When::kNow) return recovery.save(addToJournal);
  if (!recovery.isDue()) return when == When::kSoon ? addToJournal() : void();
  try {
    recovery.save(addToJournal);
  } catch (const Error& error) {
    // The work in hand is worth more than the means to resume it.
    if (!std::exchange(recovery.hasFailed, true))
      recovery.say(fmt::format("warning: a checkpoint was not saved, and the job goes on: {}",
                               error.what()));
  }
}

}  // namespace iskra::detail
