#include "column/keys/direct_index.hpp"

#include "iskra/detail/base/simd.hpp"
#include "iskra/detail/base/vectorized.hpp"

namespace iskra::detail {

double DirectIndex::placesIn(const std::vector<Side>& sides) {
  double places = 1;
  for (const Side& side : sides) places *= static_cast<double>(side.greatest - side.least + 1);
  return places;
}

void DirectIndex::cover(const KeyWords& keys, std::span<const std::uint64_t> known) {
  if (hasGivenUp_ || keys.rows == 0) return;
  rows_ += keys.rows;
  std::vector<Side> box = box_;
  for (std::size_t i = 0; i < keys.columns.size(); ++i) {
    const auto [least, greatest] =
        simd::minAndMax({reinterpret_cast<const std::int64_t*>(keys.columns[i]), keys.rows});
    Side& side = i < seen_.size() ? seen_[i] : seen_.emplace_back(least, greatest);
    side = {std::min<Int128>(side.least, least), std::max<Int128>(side.greatest, greatest)};
    if (!isActive()) continue;
    const Int128 spare = (side.greatest - side.least) / 2;
    if (side.least < box[i].least) box[i].least = side.least - spare;
    if (side.greatest > box[i].greatest) box[i].greatest = side.greatest + spare;
  }
  // Filling the table must cost less than the rows do, and it must not dwarf the keys in memory.
  constexpr std::size_t kPerRow = 32, kPerKey = 16, kCached = 1 << 18;
  constexpr double kMostPlaces = 1 << 28, kTolerated = 4;
  const auto affordable = static_cast<double>(
      std::min(kPerRow * rows_, std::max(kCached, kPerKey * known.size() / seen_.size())));
  if (!isActive()) box = seen_;
  const double places = placesIn(box);
  hasGivenUp_ = places > kMostPlaces || (isActive() && places > kTolerated * affordable);
  if (hasGivenUp_) {
    table_ = {};
  } else if (isActive() ? box != box_ : places <= affordable) {
    box_ = std::move(box);
    build(known);
  }
}

void DirectIndex::build(std::span<const std::uint64_t> known) {
  table_.assign(static_cast<std::size_t>(placesIn(box_)) + 1, KeyIndex::kAbsent);
  const std::uint64_t* word = known.data();
  for (std::uint32_t number = 0; word != known.data() + known.size(); ++number) {
    std::uint64_t place = 0;
    for (const Side& side : box_)
      place = place * side.length() + (*word++ - static_cast<std::uint64_t>(side.least));
    table_[place] = number;
  }
}

void DirectIndex::locate(const KeyWords& keys, std::uint32_t* places) const {
  const auto outside = static_cast<std::uint32_t>(table_.size() - 1);
  std::fill_n(places, keys.rows, 0);
  for (std::size_t i = 0; i < box_.size(); ++i) {
    simd::fill(places, keys.rows,
               [places, outside, words = keys.columns[i], length = box_[i].length(),
                origin = static_cast<std::uint64_t>(box_[i].least)](std::size_t row) {
                 const std::uint64_t offset = words[row] - origin;
                 const std::uint32_t place =
                     places[row] * length + static_cast<std::uint32_t>(offset);
                 return (int{offset < length} & int{places[row] != outside}) != 0 ? place : outside;
               });
  }
}

}  // namespace iskra::detail
