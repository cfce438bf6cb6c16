#include "runtime/recovery.hpp"

#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/store/atomic_output.hpp"
#include "runtime/hosts.hpp"

namespace iskra::detail {
namespace {
namespace fs = std::filesystem;

/// Holds the name of an input that the job has overwritten.
constexpr const char* kSpentFile = "/replaced-input";

/// Of the notes of the loaded libraries, which hold their build ids.
std::uint64_t hashLibraries() {
  std::uint64_t hash = 0;
  const auto add = [](dl_phdr_info* library, std::size_t, void* state) {
    auto& all = *static_cast<std::uint64_t*>(state);
    if (std::strchr(library->dlpi_name, '/') == nullptr) return 0;  // The program, or the kernel's.
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const auto* const start =
          std::bit_cast<const std::byte*>(library->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == PT_NOTE) all = combineHashes(all, hashBytes({start, segment.p_memsz}));
    }
    return 0;
  };
  dl_iterate_phdr(add, &hash);
  return hash;
}

// Before MPI loads its plug-ins, which differ with the launcher.
const std::uint64_t kLibraries = hashLibraries();

std::uint64_t identifyJob() {
  // From the kernel, since the program may have shortened its `argv`.
  std::ifstream command("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(command, word, '\0');) words.push_back(word);
  words.at(0).clear();
  return hashValue(hashFile(kOwnProgram), kLibraries, words, fs::current_path().native(), geteuid(),
                   simd::fusesMultiplyAdd());
}

bool isWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

void Recovery::open(const std::string& parent) {
  if (!folder_.empty()) return;
  const Call call{"opening the checkpoint folder"};
  job_.runLocal(call, [&] {
    if (job_.rank() == 0) Hosts::naming([&] { openOnRoot(parent); });
  });
  const std::string own = files_ ? files_->path() : "";
  job_.hosts().checkShared(own, "the checkpoint folder " + printable(parent));
  std::tie(folder_, resumes_) = job_.fromRoot(call, std::pair(own, journal_ && !journal_->empty()));
  schedule({});
}

void Recovery::openOnRoot(const std::string& parent) {
  const std::string run = settings_.run.empty() ? uniqueName() : settings_.run;
  const std::string& own = files_.emplace(parent, identifyJob(), run).path();
  if (fs::exists(own + kSpentFile)) {
    fail(
        "an interrupted run of this job has overwritten its own input {}, so it cannot start "
        "again; "
        "check that input, then remove {}",
        printable(readFile(own + kSpentFile)), printable(own));
  }
  for (const std::string& file : journal_.emplace(own).damagedFiles())
    say(fmt::format("warning: the checkpoint {} is damaged; its work is done again",
                    printable(file)));
}

void Recovery::finish() {
  if (!files_) return;
  if (!settings_.run.empty() && !settings_.checkpoints.empty()) return files_->leaveToLauncher();
  files_->finish();
}

void Recovery::save(FunctionRef<void()> put) {
  const Clock::time_point start = Clock::now();
  schedule({});  // Even if this fails.
  put();
  journal_->flush();
  schedule(Clock::now() - start);
}

void Recovery::schedule(Clock::duration lastSave) {
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds kUsualInterval(5);
  constexpr int kWorkPerSave = 50;
  const Seconds interval = settings_.checkpointInterval
                               ? Seconds(*settings_.checkpointInterval)
                               : std::max<Seconds>(kUsualInterval, kWorkPerSave * lastSave);
  due_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(interval);
}

void Recovery::noteRows(const std::string& subfolder, std::shared_ptr<bool> needed) {
  rows_[subfolder] = std::move(needed);
}

void Recovery::releaseRows() {
  std::vector<std::string> spent;
  for (const auto& [subfolder, needed] : rows_) {
    if (needed.use_count() == 1 && !*needed) spent.push_back(subfolder);
  }
  if (spent.empty() || files_->isShared()) return;
  // The journal first, so that a resumed job can tell these from damaged ones.
  save([&] {
    for (const std::string& subfolder : spent) journal_->put(hashText(subfolder), 0, {});
  });
  for (const std::string& subfolder : spent) {
    std::error_code ignored;
    fs::remove_all(fs::path(folder_) / subfolder, ignored);
    rows_.erase(subfolder);
  }
}

bool Recovery::hasReleased(const std::string& subfolder) const {
  return journal_->find(hashText(subfolder)).has_value();
}

void Recovery::say(const std::string& line) {
  if (job_.rank() == 0 && said_.insert(line).second) fmt::print(stderr, "{}\n", line);
}

void Recovery::noteOutput(const std::string& target) {
  std::error_code ignored;
  const fs::path output = fs::weakly_canonical(fs::absolute(target) / "", ignored).parent_path();
  // What the job wrote itself, it can write again.
  if (!outputs_.insert(output).second || !files_ || !fs::exists(output, ignored)) return;
  for (const std::string& input : inputs_) {
    if (isWithin(fs::weakly_canonical(fs::absolute(input), ignored), output))
      return writeFileAtomically(folder_ + kSpentFile, input);
  }
}

}  // namespace iskra::detail
