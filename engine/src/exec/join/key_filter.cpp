#include "frame/key_range.hpp"

#include "frame/kernels.hpp"
#include "iskra/detail/base/simd.hpp"

namespace iskra::detail {

void KeyRange::add(std::span<const ColumnPtr> keys) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i]->integers.empty()) continue;
    const auto [least, greatest] = simd::minAndMax(keys[i]->integers);
    bounds_[2 * i] = std::max(bounds_[2 * i], ~least);
    bounds_[2 * i + 1] = std::max(bounds_[2 * i + 1], greatest);
  }
}

RecordBatch KeyRange::filter(const RecordBatch& batch, std::span<const ColumnPtr> keys) const {
  Mask kept = allRows(batch.rows);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i]->integers.empty()) continue;
    const std::int64_t least = ~bounds_[2 * i];
    const std::int64_t greatest = bounds_[2 * i + 1];
    kept = kept & rowsWhere(batch.rows, [=, all = keys[i]->integers.data()](std::size_t row) {
             return int{all[row] >= least} & int{all[row] <= greatest};
           });
  }
  const std::size_t count = countRows(kept);
  return count == 0 ? RecordBatch() : count == batch.rows ? batch : batch.gather(rowsOf(kept));
}

}  // namespace iskra::detail
