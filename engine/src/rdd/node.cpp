#include "iskra/rdd/node.hpp"

#include <numeric>
#include <set>

#include "iskra/base/key.hpp"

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
      name_(std::move(name)),
      fingerprint_(
          combineHashes(hashText(name_) ^ hashText(planner.target_type().name()), arguments)),
      planner_(std::move(planner)) {}

Node::Node(std::vector<NodePtr> parents, std::string name, Planner planner, std::uint64_t arguments)
    : Node(parents.front()->job_, std::move(name), std::move(planner), arguments) {
  for (const NodePtr& parent : parents) {
    if (parent->job_ != job_) fail("{}: the RDDs belong to different contexts", name_);
    fingerprint_ = combineHashes(fingerprint_, parent->fingerprint_);
  }
  parents_ = std::move(parents);
}

// One ancestor at a time, since recursion would overflow the stack on a long lineage.
Node::~Node() {
  cache_.reset();
  plan_.reset();
  while (!parents_.empty()) {
    const NodePtr ancestor = std::move(parents_.back());
    parents_.pop_back();
    if (ancestor.use_count() > 1) continue;
    std::ranges::move(std::exchange(ancestor->parents_, {}), std::back_inserter(parents_));
  }
}

Call Node::call(std::string_view action) const {
  return {fmt::format("{} of {}", action, name_), fingerprint_};
}

const Plan& Node::plan() {
  if (plan_) return *plan_;
  job_->comm();
  // When a step is planned depends on what a resumed job skips, so its history must not show it.
  const std::uint64_t trail = job_->trail();
  for (std::vector<Node*> path{this}; !path.empty();) {
    Node& node = *path.back();
    const auto unplanned =
        std::ranges::find_if(node.parents_, [](const NodePtr& parent) { return !parent->plan_; });
    if (unplanned != node.parents_.end()) {
      path.push_back(unplanned->get());
    } else {
      node.plan_ = node.planner_(node);
      path.pop_back();
    }
  }
  job_->trail() = trail;
  return *plan_;
}

void Node::replaceLineage(Plan plan, std::vector<std::int64_t> offsets) {
  // Steps that are planned already count on the owners that they saw.
  if (plan_) plan.layout = plan_->layout;
  plan_ = std::move(plan);
  planner_ = nullptr;
  parents_.clear();
  if (offsets_.empty()) offsets_ = std::move(offsets);
}

AnyStream Node::read(int partition) {
  return cache_ ? cache_->read(plan(), partition) : plan().read(partition);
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
  std::vector<std::int64_t> offsets = countPartitions("count", !cached());
  const std::int64_t total = offsets.back();
  if (offsets_.empty()) offsets_ = std::move(offsets);
  return total;
}

void Node::setCache(std::unique_ptr<Cache> cache) {
  job_->comm();
  cache_ = std::move(cache);
}

std::string Node::describe() const {
  std::string text;
  std::set<const Node*> seen;
  for (std::vector<std::pair<const Node*, std::size_t>> open{{this, 0}}; !open.empty();) {
    const auto [node, indent] = open.back();
    open.pop_back();
    const bool repeated = !seen.insert(node).second;
    text += std::string(indent, ' ') + node->name_;
    if (node->plan_) text += fmt::format(" ({} partitions)", node->plan_->layout->size());
    text += repeated ? " [as above]\n" : node->cached() ? " [cached]\n" : "\n";
    if (repeated) continue;
    for (std::size_t i = node->parents_.size(); i-- > 0;) {
      open.emplace_back(&node->parent(i), std::min<std::size_t>(indent + 2, 80));
    }
  }
  return text;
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
    std::vector<int> owners;
    std::vector<int> starts;
    for (const NodePtr& parent : node.parents()) {
      starts.push_back(static_cast<int>(owners.size()));
      const std::vector<int>& more = parent->layout().owners();
      owners.insert(owners.end(), more.begin(), more.end());
      if (owners.size() > kMaxPartitions) {
        fail("union: the result has more than {} partitions; coalesce first", kMaxPartitions);
      }
    }
    return Plan{std::make_shared<Layout>(node.job(), std::move(owners)),
                [&node, starts](int partition) {
                  const auto start = std::ranges::upper_bound(starts, partition) - 1;
                  const auto index = static_cast<std::size_t>(start - starts.begin());
                  return node.parent(index).read(partition - *start);
                }};
  });
}

}  // namespace iskra::detail
