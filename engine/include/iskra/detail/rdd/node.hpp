#pragma once

#include <functional>
#include <optional>

#include "iskra/detail/rdd/layout.hpp"
#include "iskra/detail/rdd/lineage.hpp"
#include "iskra/detail/runtime/job.hpp"
#include "iskra/rdd/stream.hpp"

namespace iskra::detail {

class Node;
using NodePtr = std::shared_ptr<Node>;

/// How to compute a node's partitions once its collective stages have run.
struct Plan {
  LayoutPtr layout;
  /// Local: never communicates. It owns whatever a shuffle produced.
  std::function<AnyStream(int partition)> read;
  /// Each key lives in partition `scaleHash(hashKey(key), layout->size())`.
  bool hashPartitioned = false;
  /// Each partition is as long as the first parent's.
  bool parentSizes = false;
  /// A partition's length, if there is a faster way to it than `read`.
  std::function<std::int64_t(int partition)> count{};
  /// It has all its rows from a shuffle and never reads the parents, so they can go.
  bool ownsRows = false;
};

class Cache : public Spillable {
 public:
  using Spillable::Spillable;
  virtual ~Cache() = default;

  /// `plan` computes a partition that is not there yet.
  virtual AnyStream read(const Plan& plan, int partition) = 0;
  virtual std::size_t partitions() const = 0;
};

/// One step of a lineage. It does not know its element type, so it is compiled once.
class Node {
 public:
  /// Collective; runs once, after the parents' planners.
  using Planner = std::function<Plan(Node&)>;

  /// `arguments` is a hash of whatever ranks must agree on for this step.
  Node(std::shared_ptr<Job> job, std::string name, Planner planner, std::uint64_t arguments = 0);
  Node(std::vector<NodePtr> parents, std::string name, Planner planner,
       std::uint64_t arguments = 0);
  Node(const Node&) = delete;
  ~Node();

  Job& job() const { return *job_; }
  const std::shared_ptr<Job>& sharedJob() const { return job_; }
  const std::string& name() const { return lineage_->name; }
  const std::shared_ptr<Lineage>& lineage() const { return lineage_; }
  Node& parent(std::size_t index = 0) const { return *parents_[index]; }
  const std::vector<NodePtr>& parents() const { return parents_; }

  /// Identifies `action` on this lineage.
  Call call(std::string_view action) const;

  /// Collective the first time: runs the lineage's stages, parents first.
  const Plan& plan();
  const Layout& layout() { return *plan().layout; }

  /// Collective the first time: the position of each partition's first element, then the total.
  const std::vector<std::int64_t>& offsets();
  /// The same, for the number of rows on this rank.
  std::size_t localRows();

  /// Local, after `plan`, for one of this rank's partitions.
  AnyStream read(int partition);

  /// Collective: passes each of this rank's partitions to `consume`, in order.
  using Consumer = FunctionRef<void(int partition, AnyStream rows)>;
  void scan(std::string_view action, Consumer consume);
  /// The same for partitions `first` to `end - 1`.
  void scan(std::string_view action, int first, int end, Consumer consume);

  /// Collective: computes every partition.
  std::int64_t count();

  bool cached() const { return lineage_->cached; }
  /// A cache that has taken the place of the steps before it stays, and null moves it to disk.
  void setCache(std::unique_ptr<Cache> cache);
  bool restsOnCache() const { return restsOnCache_; }

  /// From now on `plan` gives the same partitions, and the steps before this one can go. Without
  /// a plan, they stay.
  void markCheckpointed(std::optional<Plan> plan, std::vector<std::int64_t> offsets);
  bool checkpointed() const { return checkpointed_; }

 private:
  std::vector<std::int64_t> countPartitions(std::string_view action, bool shortCuts);
  void planOwnStep();
  void releaseOldRounds();
  /// The most caches in a row that computing this step may pass through, with its own.
  int rounds() const { return roundsBefore_ + (wasCached_ ? 1 : 0); }

  std::shared_ptr<Job> job_;
  std::vector<NodePtr> parents_;
  std::shared_ptr<Lineage> lineage_;
  std::uint64_t fingerprint_;
  Planner planner_;
  std::optional<Plan> plan_;
  std::unique_ptr<Cache> cache_;
  std::vector<std::int64_t> offsets_;
  int roundsBefore_ = 0;
  bool wasCached_ = false;
  bool restsOnCache_ = false;
  bool checkpointed_ = false;
};

/// Where a stream's rows are in their RDD.
struct Place {
  int partition = 0;
  /// Set only for a step that asked for positions.
  std::int64_t firstRow = 0;
};

/// What a step within partitions needs and preserves.
struct Traits {
  bool needsPositions = false;
  bool keepsSizes = false;
  bool keepsKeys = false;
  std::uint64_t arguments = 0;
};

NodePtr narrowNode(NodePtr parent, std::string name, Traits traits,
                   std::function<AnyStream(AnyStream, Place)> transform);

NodePtr unionNode(std::vector<NodePtr> parents);

/// Who receives a gathered result.
enum class Audience { kAll, kRoot };

/// Collective: gathers what `write` encodes for each of partitions `first` to `end - 1`, and passes
/// the pieces to `read` in partition order. `write` returns its number of rows and adds their size
/// in memory to `bytes`; it may stop once that is past `limit`. Then nothing is gathered, and the
/// result is false. Before any `read`, `expect` is told the total number of rows.
struct Gather {
  std::string_view action;
  int first;
  int end;
  std::size_t limit;
  Audience audience = Audience::kAll;

  bool run(Node& node, FunctionRef<std::size_t(AnyStream, Writer&, std::size_t& bytes)> write,
           FunctionRef<void(std::size_t rows)> expect,
           FunctionRef<void(Reader&, std::size_t rows)> read) const;
};

}  // namespace iskra::detail
