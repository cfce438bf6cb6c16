#pragma once

#include <chrono>
#include <set>

#include "iskra/detail/runtime/job.hpp"
#include "iskra/detail/store/checkpoint_folder.hpp"
#include "store/journal.hpp"

namespace iskra::detail {

/// A job's checkpoints: where they go, and when. Rank 0 alone keeps the journal.
class Recovery {
 public:
  Recovery(Job& job, Settings settings) : job_(job), settings_(std::move(settings)) {}

  /// Collective. A folder that is open already stays in use.
  void open(const std::string& parent);
  /// The job has succeeded, so its checkpoints can go.
  void finish();

  /// The same on every rank; empty if there are no checkpoints.
  const std::string& folder() const { return folder_; }
  /// Whether an earlier run left anything.
  bool resumes() const { return resumes_; }

  /// Null on other ranks than 0, and without a folder.
  Journal* journal() { return journal_ ? &*journal_ : nullptr; }
  bool isDue() const { return journal_ && Clock::now() >= due_; }
  /// Adds to the journal with `put`, and flushes it.
  void save(FunctionRef<void()> put);

  /// Rank 0 calls this for each data set that is saved in `subfolder`, or restored from it.
  /// Its lineage shares `needed`, and sets it once an action needs those rows.
  void noteRows(const std::string& subfolder, std::shared_ptr<bool> needed);
  /// On rank 0: removes the data sets that nothing descends from any more, and that served only to
  /// compute later checkpoints. A resumed job will not read those.
  void releaseRows();
  /// On rank 0.
  bool hasReleased(const std::string& subfolder) const;

  /// On rank 0, once for each text.
  void say(const std::string& line);

  /// A save has failed, and the user has been told.
  bool hasFailed = false;

  /// Rank 0 calls these with the files that the job reads, and before it replaces `target`.
  void noteInput(const std::string& path) { inputs_.insert(path); }
  void noteOutput(const std::string& target);

 private:
  using Clock = std::chrono::steady_clock;

  void openOnRoot(const std::string& parent);
  void schedule(Clock::duration lastSave);

  Job& job_;
  Settings settings_;
  std::string folder_;
  bool resumes_ = false;
  std::optional<CheckpointFolder> files_;
  std::optional<Journal> journal_;
  Clock::time_point due_;
  /// For each subfolder of rows, whether an action has needed it.
  std::map<std::string, std::shared_ptr<bool>> rows_;
  std::set<std::string> said_;
  std::set<std::string> inputs_;
  std::set<std::string> outputs_;
};

}  // namespace iskra::detail
