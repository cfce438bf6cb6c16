#include "linalg/block_builder.hpp"

namespace iskra::ml {

BlockBuilder::BlockBuilder(int features, bool forceDense)
    : features_(static_cast<std::size_t>(features)), forceDense_(forceDense) {}

void BlockBuilder::start(std::int64_t position, bool sparse) {
  constexpr std::size_t kDenseValues = 8192;
  constexpr std::size_t kMostLines = 127;
  // An odd number of cache lines a column, so that a row's values spread over the cache sets.
  const std::size_t lines =
      kDenseValues / InstanceBlock::kPadding / std::max<std::size_t>(features_, 1);
  capacity_ = InstanceBlock::kPadding *
              (sparse ? kMostLines : std::clamp<std::size_t>(lines, 5, kMostLines) | 1);
  block_.firstRow = position;
  block_.stride = sparse ? 0 : capacity_;
  block_.labels.resize(capacity_);
  block_.weights.resize(capacity_);
  block_.values.resize(block_.stride * features_);
  block_.rowStarts.assign(sparse ? 1 : 0, 0);
}

void BlockBuilder::add(std::int64_t position, double label, double weight, const Vector& features) {
  if (empty()) start(position, features.isSparse() && !forceDense_);
  const std::size_t row = block_.rows++;
  block_.labels[row] = label;
  block_.weights[row] = weight;
  if (block_.isSparse()) {
    features.forEachActive([&](int index, double value) {
      block_.indices.emplace(index);
      block_.values.emplace(value);
    });
    block_.rowStarts.emplace(block_.indices.size());
    return;
  }
  double* const cells = block_.values.data() + row;
  const std::size_t stride = block_.stride;
  for (std::size_t i = 0; features.isSparse() && i < features_; ++i) cells[i * stride] = 0;
  features.forEachActive(
      [=](int index, double value) { cells[static_cast<std::size_t>(index) * stride] = value; });
}

Batch<InstanceBlock> BlockBuilder::finish() {
  const auto pad = [&](double* column) {
    std::fill(column + block_.rows, column + capacity_, 0.0);
  };
  pad(block_.labels.data());
  pad(block_.weights.data());
  for (std::size_t i = 0; !block_.isSparse() && i < features_; ++i)
    pad(block_.values.data() + i * block_.stride);
  return Batch<InstanceBlock>({&block_, 1});
}

}  // namespace iskra::ml
