#include "iskra/detail/rdd/node.hpp"

#include <numeric>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/stack.hpp"

namespace iskra::detail {
namespace {

std::int64_t countRows(AnyStream rows) {
  std::int64_t count = 0;
  while (const std::size_t size = rows.advance()) count += static_cast<std::int64_t>(size);
  return count;
}

}  // namespace

Node::Node(std::shared_ptr<Job> job, std::string name, Planner planner, std::uint64_t arguments)
    : job_(std::move(job)),
      lineage_(std::make_shared<Lineage>(std::move(name))),
      fingerprint_(combineHashes(hashText(lineage_->name) ^ hashText(planner.target_type().name()),
                                 arguments)),
      planner_(std::move(planner)) {}

Node::Node(std::vector<NodePtr> parents, std::string name, Planner planner, std::uint64_t arguments)
    : Node(parents.front()->job_, std::move(name), std::move(planner), arguments) {
  for (const NodePtr& parent : parents) {
    if (parent->job_ != job_) fail("{}: the RDDs belong to different contexts", lineage_->name);
    fingerprint_ = combineHashes(fingerprint_, parent->fingerprint_);
    lineage_->parents.push_back(parent->lineage_);
  }
  parents_ = std::move(parents);
}

Node::~Node() {
  lineage_->cached = false;
  withEnoughStack([this] {
    cache_.reset();
    plan_.reset();
    planner_ = nullptr;
    parents_.clear();
  });
}

Call Node::call(std::string_view action) const {
  return {fmt::format("{} of {}", action, name()), fingerprint_};
}

const Plan& Node::plan() {
  if (!job_->isSavingRows) lineage_->markNeeded();
  if (plan_) return *plan_;
  job_->comm();
  // A resumed job skips work, and so plans steps at other times. Planning must therefore leave the
  // job's history as it was.
  const std::uint64_t history = job_->history();
  for (std::vector<Node*> path{this}; !path.empty();) {
    Node& node = *path.back();
    const auto unplanned =
        std::ranges::find_if(node.parents_, [](const NodePtr& parent) { return !parent->plan_; });
    if (unplanned != node.parents_.end()) {
      path.push_back(unplanned->get());
    } else {
      node.planOwnStep();
      path.pop_back();
    }
  }
  job_->history() = history;
  return *plan_;
}

void Node::planOwnStep() {
  plan_ = planner_(*this);
  lineage_->partitions = plan_->layout->size();
  if (plan_->ownsRows) parents_.clear();
  for (const NodePtr& parent : parents_) roundsBefore_ = std::max(roundsBefore_, parent->rounds());
}

void Node::markCheckpointed(std::optional<Plan> plan, std::vector<std::int64_t> offsets) {
  checkpointed_ = true;
  if (offsets_.empty()) offsets_ = std::move(offsets);
  if (!plan) return;
  // Steps that are planned already count on the owners that they saw.
  if (plan_) plan->layout = plan_->layout;
  plan_ = std::move(plan);
  planner_ = nullptr;
  parents_.clear();
  roundsBefore_ = 0;
  lineage_->parents.clear();
  lineage_->partitions = plan_->layout->size();
  if (std::exchange(restsOnCache_, false) && !cached()) cache_.reset();
}

// After `unpersist`, a round can only be computed from the round before it, so a loop would hold
// on to all of them. Now and then, a full cache ends the chain.
void Node::releaseOldRounds() {
  constexpr int kMostRounds = 4;
  std::vector<Node*> path{this};
  while (path.back()->rounds() > kMostRounds && !path.back()->cache_) {
    const auto& before = path.back()->parents_;
    if (before.empty()) return;
    path.push_back(std::ranges::max(before, {}, &Node::rounds).get());
  }
  Node& round = *path.back();
  if (round.rounds() <= kMostRounds) return;
  std::int64_t lacking = round.cache_->partitions() < round.layout().owned().size() ? 1 : 0;
  job_->comm().maxInPlace(round.call("releasing the lineage"), {&lacking, 1});
  if (lacking != 0) return;
  round.restsOnCache_ = true;
  round.plan_ = Plan{round.plan_->layout, nullptr, round.plan_->hashPartitioned};
  round.planner_ = nullptr;
  round.parents_.clear();
  round.roundsBefore_ = 0;
  for (std::size_t i = path.size() - 1; i-- > 0;) path[i]->roundsBefore_ = path[i + 1]->rounds();
}

AnyStream Node::read(int partition) {
  return withEnoughStack(
      [&] { return cache_ ? cache_->read(plan(), partition) : plan().read(partition); });
}

void Node::scan(std::string_view action, Consumer consume) {
  scan(action, 0, layout().size(), consume);
}

void Node::scan(std::string_view action, int first, int end, Consumer consume) {
  const std::vector<int>& owned = layout().owned();
  const std::span range(std::ranges::lower_bound(owned, first),
                        std::ranges::lower_bound(owned, end));
  job_->runTasks(call(action), range, [&](int partition) {
    AnyStream rows = read(partition);
    rows.countInto(job_->counters().rows);
    consume(partition, std::move(rows));
  });
  releaseOldRounds();
}

std::vector<std::int64_t> Node::countPartitions(std::string_view action, bool shortCuts) {
  const auto& count = plan().count;
  std::vector<std::int64_t> offsets(static_cast<std::size_t>(layout().size()) + 1);
  scan(action, [&](int partition, AnyStream rows) {
    offsets[static_cast<std::size_t>(partition) + 1] =
        shortCuts && count ? count(partition) : countRows(std::move(rows));
  });
  job_->comm().sumInPlace(call(action), offsets);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

const std::vector<std::int64_t>& Node::offsets() {
  Node* counted = this;
  while (counted->offsets_.empty() && counted->plan().parentSizes) counted = &counted->parent();
  if (counted->offsets_.empty()) {
    job_->lookAhead([&] {
      counted->offsets_ = counted->countPartitions("sizes", true);
      return false;
    });
  }
  return offsets_ = counted->offsets_;
}

std::size_t Node::localRows() {
  const std::int64_t* const starts = offsets().data();
  std::int64_t rows = 0;
  for (const int partition : layout().owned()) rows += starts[partition + 1] - starts[partition];
  return static_cast<std::size_t>(rows);
}

// Counting is how users fill a cache, so it takes no short cut past one.
std::int64_t Node::count() {
  if (checkpointed_ && !cached()) return offsets_.back();
  std::vector<std::int64_t> offsets = countPartitions("count", !cached());
  const std::int64_t total = offsets.back();
  if (offsets_.empty()) offsets_ = std::move(offsets);
  return total;
}

void Node::setCache(std::unique_ptr<Cache> cache) {
  job_->comm();
  lineage_->cached = cache != nullptr;
  wasCached_ = wasCached_ || cached();
  if (!restsOnCache_) {
    cache_ = std::move(cache);
  } else if (!cached()) {
    cache_->spill();
  }
}

NodePtr narrowNode(NodePtr parent, std::string name, Traits traits,
                   std::function<AnyStream(AnyStream, Place)> transform) {
  const std::uint64_t arguments =
      combineHashes(traits.arguments, hashText(transform.target_type().name()));
  auto planner = [traits, transform = std::move(transform)](Node& node) {
    Node& source = node.parent();
    const auto* const offsets = traits.needsPositions ? &source.offsets() : nullptr;
    const auto read = [&source, &transform, offsets](int partition) {
      const std::int64_t firstRow = offsets ? (*offsets)[static_cast<std::size_t>(partition)] : 0;
      return transform(source.read(partition), {partition, firstRow});
    };
    return Plan{source.plan().layout, read, traits.keepsKeys && source.plan().hashPartitioned,
                traits.keepsSizes};
  };
  return std::make_shared<Node>(std::vector{std::move(parent)}, std::move(name), std::move(planner),
                                arguments);
}

// Partitions stay on the ranks that have them.
NodePtr unionNode(std::vector<NodePtr> parents) {
  return std::make_shared<Node>(std::move(parents), "union", [](Node& node) {
    std::vector<LayoutPtr> parts;
    std::vector<int> starts;
    int size = 0;
    for (const NodePtr& parent : node.parents()) {
      starts.push_back(size);
      size += parts.emplace_back(parent->plan().layout)->size();
      if (size > kMaxPartitions) {
        fail("union: the result has more than {} partitions; coalesce first", kMaxPartitions);
      }
    }
    return Plan{std::make_shared<Layout>(node.job(), std::move(parts)),
                [&node, starts](int partition) {
                  const auto start = std::ranges::upper_bound(starts, partition) - 1;
                  const auto index = static_cast<std::size_t>(start - starts.begin());
                  return node.parent(index).read(partition - *start);
                }};
  });
}

}  // namespace iskra::detail
