#include "iskra/detail/rdd/actions.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

namespace iskra::detail {

std::size_t checkCount(std::string_view action, std::int64_t count) {
  if (count < 0) fail("{}: the count is {}; it must not be negative", action, count);
  return static_cast<std::size_t>(count);
}

void failEmpty(std::string_view action) {
  fail("{}: the RDD is empty; check with isEmpty first, or use fold with a starting value", action);
}

std::vector<std::int64_t> drawPositions(std::int64_t total, bool withReplacement, std::size_t count,
                                        std::uint64_t seed) {
  std::vector<std::int64_t> positions;
  RowRandom random(seed, 0);
  // The entries that a Fisher-Yates shuffle of all positions would have changed so far.
  boost::unordered_flat_map<std::int64_t, std::int64_t> swapped;
  const auto at = [&](std::int64_t slot) {
    return swapped.contains(slot) ? swapped.at(slot) : slot;
  };
  for (std::int64_t left = total; left > 0 && positions.size() < count;) {
    const auto slot =
        std::min(left - 1, static_cast<std::int64_t>(random.next() * static_cast<double>(left)));
    positions.push_back(at(slot));
    if (!withReplacement) swapped.insert_or_assign(slot, at(--left));
  }
  return positions;
}

std::vector<SampleRate> splitRates(const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!std::isfinite(total) || total <= 0 || std::ranges::min(weights) < 0) {
    fail(
        "randomSplit: the weights must be finite, not negative and not all zero, as in {{0.7, "
        "0.3}}");
  }
  std::vector<SampleRate> rates;
  double before = 0;
  for (const double weight : weights) {
    rates.push_back(SampleRate::between(before / total, (before + weight) / total));
    before += weight;
  }
  return rates;
}

}  // namespace iskra::detail
