#include "learners/linalg/instances.hpp"

#include "iskra/iskra.hpp"

namespace iskra::ml {

void checkShape(std::int64_t rows, std::size_t features) {
  if (rows == 0) fail("there are no rows to train on; check the input and any filters");
  if (features == 0) fail("the first training row has no features; give each row at least one");
}

std::string Instances::featureName(std::size_t feature) const {
  return attributes ? inQuotes(attributes->at(feature).name) : fmt::format("feature {}", feature);
}

Rdd<InstanceBlock> Instances::blocksFor(std::size_t sums) const {
  constexpr std::size_t kFewest = 8;
  const std::size_t values =
      static_cast<std::size_t>(rows) * std::max<std::size_t>(1, valuesPerRow);
  const std::size_t worthwhile = std::bit_floor(std::max(kFewest, values / (4 * sums)));
  const Rdd<InstanceBlock> all = blocks(1);
  return std::cmp_less(worthwhile, all.getNumPartitions())
             ? all.coalesce(static_cast<int>(worthwhile))
             : all;
}

std::vector<ColumnPtr> denseSlots(const ColumnData& column) {
  const VectorRows& vectors = column.vectors();
  if (!vectors.isSparse()) return vectors.slots;
  std::vector<Buffer<double>> columns(vectors.width, Buffer<double>(column.size, 0.0));
  for (std::size_t row = 0; row < column.size; ++row) {
    vectors.forEachActive(row, [&](std::size_t slot, double value) { columns[slot][row] = value; });
  }
  std::vector<ColumnPtr> slots;
  slots.reserve(columns.size());
  for (Buffer<double>& values : columns) slots.push_back(doubleColumn(std::move(values)));
  return slots;
}

}  // namespace iskra::ml
