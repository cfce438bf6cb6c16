#include "iskra/mllib/linalg/instances.hpp"

#include "iskra/iskra.hpp"
#include "linalg/block_builder.hpp"

namespace iskra {
namespace {

constexpr std::uint64_t kSampleSeed = 0x15C4A;

// Zero times a number is zero, but times NaN or infinity it is NaN.
bool isUsable(const LabeledPoint& point, int features) {
  const auto values = point.features.values();
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
  return point.features.size() == features && (all * 0.0).sum() + point.label * 0.0 == 0;
}

[[noreturn]] void reject(const LabeledPoint& point, int features, std::int64_t position) {
  try {
    checkFeatures(point.features, features);
  } catch (const Error& error) {
    fail("training row {} (from 0): {}", position, error.what());
  }
  fail("training row {} (from 0): the label is {}; drop the row or fill in a number", position,
       point.label);
}

class Blocker {
 public:
  Blocker(int features, BlockRequest request, std::int64_t firstRow)
      : features_(features),
        fraction_(request.fraction),
        position_(firstRow),
        random_(kSampleSeed, firstRow),
        builder_(features, request.dense) {}

  /// Adds points until the block is full, and returns how many it passed.
  std::size_t add(std::span<const LabeledPoint> points) {
    constexpr std::size_t kAhead = 8;
    std::size_t i = 0;
    for (; i < points.size() && !builder_.full(); ++i, ++position_) {
      if (fraction_ < 1) {
        if (random_.next() >= fraction_) continue;
      } else if (i + kAhead < points.size()) {
        __builtin_prefetch(points[i + kAhead].features.values().data());
      }
      if (!isUsable(points[i], features_)) reject(points[i], features_, position_);
      builder_.add(position_, points[i].label, 1, points[i].features);
    }
    return i;
  }

  ml::BlockBuilder& builder() { return builder_; }

 private:
  int features_;
  double fraction_;
  std::int64_t position_;
  RowRandom random_;
  ml::BlockBuilder builder_;
};

Stream<InstanceBlock> toBlocks(Stream<LabeledPoint> points, Blocker blocker) {
  ml::BlockBuilder& builder = blocker.builder();
  while (Batch<LabeledPoint> batch = points.next()) {
    while (batch) {
      batch = batch.slice(blocker.add(batch), batch.size());
      if (!builder.full()) continue;
      co_yield builder.finish();
      builder.clear();
    }
  }
  if (!builder.empty()) co_yield builder.finish();
}

}  // namespace

Instances Instances::of(const Rdd<LabeledPoint>& points) {
  const std::int64_t rows = points.node()->offsets().back();
  if (rows == 0) fail("there are no rows to train on; check the input and any filters");
  const Vector first = points.first().features;
  const int features = first.size();
  if (features == 0) fail("the training rows have no features; give each at least one");
  const auto blocks = [points, features](BlockRequest request) {
    return points.mapStream("training rows", {.needsPositions = true},
                            [=](Stream<LabeledPoint> rowsOfPartition, Place place) {
                              return toBlocks(std::move(rowsOfPartition),
                                              Blocker(features, request, place.firstRow));
                            });
  };
  return {points.context(),      rows,  points.node()->localRows(), features,
          first.values().size(), blocks};
}

}  // namespace iskra
