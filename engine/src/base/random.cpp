#include "iskra/base/random.hpp"

#include <algorithm>
#include <cmath>

#include "base/philox.hpp"
#include "iskra/base/error.hpp"

namespace iskra {

// One Philox block serves two rows.
RowRandom::RowRandom(std::uint64_t seed, std::int64_t firstRow)
    : seed_(seed), counter_(static_cast<std::uint64_t>(firstRow) / 2) {
  refill();
  used_ = static_cast<std::size_t>(firstRow) % 2;
}

void RowRandom::refill() {
  for (std::size_t i = 0; i < draws_.size(); i += 2) {
    const auto bits = philox({counter_++, 0}, seed_);
    draws_[i] = static_cast<double>(static_cast<std::int64_t>(bits[0] >> 11)) * 0x1p-53;
    draws_[i + 1] = static_cast<double>(static_cast<std::int64_t>(bits[1] >> 11)) * 0x1p-53;
  }
  used_ = 0;
}

SampleRate::SampleRate(bool withReplacement, double fraction) : to_(fraction) {
  const double largest = withReplacement ? kMaxMean : 1;
  if (std::isnan(fraction) || fraction < 0 || fraction > largest) {
    fail("sample: the fraction is {}; {} replacement it must be from 0 to {}", fraction,
         withReplacement ? "with" : "without", largest);
  }
  if (!withReplacement || fraction == 0) return;
  // Counts further than this from the mean are rarer than any draw can express.
  const double reach = 10 * std::sqrt(fraction) + 20;
  fewest_ = static_cast<std::size_t>(std::max(0.0, fraction - reach));
  double total = 0;
  for (std::size_t count = fewest_; static_cast<double>(count) < fraction + reach; ++count) {
    const auto k = static_cast<double>(count);
    total += std::exp(k * std::log(fraction) - fraction - std::lgamma(k + 1));
    cumulative_.push_back(total);
  }
  for (double& share : cumulative_) share /= total;
}

SampleRate SampleRate::between(double from, double to) {
  SampleRate rate(false, to);
  rate.from_ = from;
  return rate;
}

// A few copies are always written and only the right number kept, which saves a branch.
void SampleRate::draw(RowRandom& random, std::uint32_t first, std::size_t count,
                      Buffer<std::uint32_t>& rows) const {
  constexpr std::size_t kUsual = 4;
  std::size_t size = rows.size();
  for (std::uint32_t row = first; row < first + count; ++row) {
    const std::size_t times = copies(random.next());
    if (size + times + kUsual > rows.size()) rows.resize(size + times + kUsual + count);
    std::fill_n(rows.data() + size, kUsual, row);
    if (times > kUsual) std::fill_n(rows.data() + size, times, row);
    size += times;
  }
  rows.truncate(size);
}

std::size_t SampleRate::poisson(double draw) const {
  // Most draws of a small mean end here, without a branch to mispredict.
  constexpr std::size_t kFirst = 6;
  std::size_t count = 0;
  for (std::size_t i = 0; i < kFirst; ++i) count += cumulative_[i] <= draw ? 1 : 0;
  if (count < kFirst) return fewest_ + count;
  const auto above = std::upper_bound(cumulative_.begin(), cumulative_.end(), draw);
  return fewest_ + static_cast<std::size_t>(above - cumulative_.begin());
}

}  // namespace iskra
