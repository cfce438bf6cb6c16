#include "iskra/detail/rdd/layout.hpp"

#include <bit>
#include <cmath>

#include "iskra/detail/base/key.hpp"
#include "iskra/detail/base/stack.hpp"
#include "iskra/detail/runtime/job.hpp"

namespace iskra::detail {
namespace {

// A power of two divides evenly among the usual numbers of ranks.
int partitionsForUnits(std::uint64_t units) {
  constexpr std::uint64_t kMaxDefault = 16384;
  const auto root = static_cast<std::uint64_t>(std::ceil(std::sqrt(static_cast<double>(units))));
  return static_cast<int>(std::min(std::bit_ceil(root), kMaxDefault));
}

}  // namespace

Layout::Layout(const Job& job, std::vector<int> owners, int weight)
    : rank_(job.rank()),
      size_(static_cast<int>(owners.size())),
      weight_(std::max({weight, size_, 1})),
      owners_(std::move(owners)) {}

Layout::Layout(const Job& job, std::vector<LayoutPtr> parts)
    : rank_(job.rank()), parts_(std::move(parts)) {
  for (const LayoutPtr& part : parts_) size_ += part->size();
  weight_ = size_;
}

Layout::~Layout() {
  withEnoughStack([this] { parts_.clear(); });
}

const std::vector<int>& Layout::owners() const {
  if (parts_.empty()) return owners_;
  std::vector<LayoutPtr> open(parts_.rbegin(), parts_.rend());
  for (parts_.clear(); !open.empty();) {
    const LayoutPtr part = std::move(open.back());
    open.pop_back();
    owners_.insert(owners_.end(), part->owners_.begin(), part->owners_.end());
    open.insert(open.end(), part->parts_.rbegin(), part->parts_.rend());
  }
  return owners_;
}

const std::vector<int>& Layout::owned() const {
  if (owned_) return *owned_;
  owned_.emplace();
  for (int partition = 0; partition < size(); ++partition) {
    if (owner(partition) == rank_) owned_->push_back(partition);
  }
  return *owned_;
}

LayoutPtr Layout::even(const Job& job, int partitions) {
  std::vector<int> owners;
  owners.reserve(static_cast<std::size_t>(partitions));
  for (int partition = 0; partition < partitions; ++partition) {
    owners.push_back(
        static_cast<int>(cutPoint(static_cast<std::uint64_t>(job.ranks()), partition, partitions)));
  }
  return std::make_shared<Layout>(job, std::move(owners));
}

int partitionsForBytes(std::uint64_t bytes) { return partitionsForUnits(bytes / (20 << 10)); }

// A few rows may each stand for a lot of work, so even they are spread.
int partitionsForRows(std::uint64_t rows) {
  constexpr std::uint64_t kFewRows = 16;
  return std::max(partitionsForUnits(rows / 4096),
                  static_cast<int>(std::clamp<std::uint64_t>(rows, 1, kFewRows)));
}

std::uint64_t cutPoint(std::uint64_t total, int part, int parts) {
  return static_cast<std::uint64_t>(static_cast<UInt128>(total) * static_cast<unsigned>(part) /
                                    static_cast<unsigned>(parts));
}

int checkPartitions(std::string_view operation, int count, int least) {
  if (count < least || count > kMaxPartitions) {
    fail("{}: numPartitions is {}; it must be from 1 to {}", operation, count, kMaxPartitions);
  }
  return count;
}

}  // namespace iskra::detail
