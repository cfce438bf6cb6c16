#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace iskra {

inline constexpr int kMaxPartitions = 1 << 20;

namespace detail {

class Job;

/// Which rank computes each partition. There is always at least one.
class Layout {
 public:
  /// `weight` is the number of partitions that this much data deserves; 0 means as many as it has.
  Layout(const Job& job, std::vector<int> owners, int weight = 0);
  /// The partitions of `parts`, one after another.
  Layout(const Job& job, std::vector<std::shared_ptr<const Layout>> parts);
  Layout(const Layout&) = delete;
  ~Layout();

  /// Each rank gets a contiguous run.
  static std::shared_ptr<const Layout> even(const Job& job, int partitions);

  int size() const { return size_; }
  int weight() const { return weight_; }
  int owner(int partition) const { return owners()[static_cast<std::size_t>(partition)]; }
  const std::vector<int>& owners() const;
  /// This rank's partitions, in order.
  const std::vector<int>& owned() const;

 private:
  int rank_;
  int size_ = 0;
  int weight_ = 0;
  /// The lists are made on first use, since most links of a chain of unions never need theirs.
  mutable std::vector<std::shared_ptr<const Layout>> parts_;
  mutable std::vector<int> owners_;
  mutable std::optional<std::vector<int>> owned_;
};

using LayoutPtr = std::shared_ptr<const Layout>;

/// Default partition counts. They grow with the square root of the input, so that both their number
/// and their size stay moderate from a kilobyte to a terabyte.
int partitionsForBytes(std::uint64_t bytes);
int partitionsForRows(std::uint64_t rows);

/// Where part number `part` starts when `total` is cut into `parts`.
std::uint64_t cutPoint(std::uint64_t total, int part, int parts);

/// Returns `count`. Throws `Error` unless it is from `least` to `kMaxPartitions`.
int checkPartitions(std::string_view operation, int count, int least = 0);

}  // namespace detail
}  // namespace iskra
