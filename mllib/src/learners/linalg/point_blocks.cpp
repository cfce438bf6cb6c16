#include "iskra/iskra.hpp"
#include "learners/linalg/instances.hpp"

namespace iskra::ml {
namespace {

bool isUsable(const LabeledPoint& point, int features) {
  return point.features.size() == features && point.features.allFinite() &&
         std::isfinite(point.label);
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

/// Gathers points into blocks. Where a block ends depends on its rows alone, and so do its sums.
class BlockBuilder {
 public:
  BlockBuilder(int features, double fraction, std::int64_t firstRow)
      : features_(static_cast<std::size_t>(features)),
        fraction_(fraction),
        position_(firstRow),
        random_(kSampleSeed, firstRow),
        // An odd number of cache lines a column, so that a row's values spread over the cache sets.
        capacity_(8 * (std::clamp<std::size_t>(kValues / 8 / features_, 8, 127) | 1)) {}

  bool empty() const { return labels_.empty(); }
  bool full() const {
    return labels_.size() == (sparse_.isSparse() ? kSparseRows : capacity_) ||
           sparse_.indices.size() >= kValues;
  }

  /// Adds points until the block is full, and returns how many it passed.
  std::size_t add(std::span<const LabeledPoint> points) {
    constexpr std::size_t kAhead = 8;
    std::size_t i = 0;
    for (; i < points.size() && !full(); ++i, ++position_) {
      if (fraction_ < 1) {
        if (random_.next() >= fraction_) continue;
      } else if (i + kAhead < points.size()) {
        __builtin_prefetch(points[i + kAhead].features.values().data());
      }
      if (!isUsable(points[i], static_cast<int>(features_)))
        reject(points[i], static_cast<int>(features_), position_);
      addRow(points[i]);
    }
    return i;
  }

  Batch<InstanceBlock> finish() {
    const std::size_t rows = labels_.size();
    block_.labels = doubleColumn(std::exchange(labels_, {}));
    if (sparse_.isSparse()) {
      sparse_.width = features_;
      block_.features = vectorColumn(std::exchange(sparse_, {}), rows);
    } else {
      std::vector<ColumnPtr> slots;
      for (Buffer<double>& column : columns_) {
        column.truncate(rows);
        slots.push_back(doubleColumn(std::move(column)));
      }
      block_.features = denseVectorColumn(std::move(slots));
    }
    return Batch<InstanceBlock>({&block_, 1}, true);
  }

 private:
  static constexpr std::size_t kValues = 16384;
  static constexpr std::size_t kSparseRows = 1024;

  /// The block's first row decides whether it is sparse.
  void start(bool sparse) {
    block_ = {position_, nullptr, nullptr};
    labels_.reserve(std::max(capacity_, kSparseRows));
    columns_.clear();
    while (!sparse && columns_.size() < features_) columns_.emplace_back(capacity_);
    if (sparse) sparse_.rowStarts.emplace(0);
  }

  void addRow(const LabeledPoint& point) {
    if (empty()) start(point.features.isSparse());
    const std::size_t row = labels_.size();
    labels_.emplace(point.label);
    if (sparse_.isSparse()) {
      point.features.forEachActive([&](int index, double value) {
        sparse_.indices.emplace(index);
        sparse_.values.emplace(value);
      });
      sparse_.rowStarts.emplace(sparse_.indices.size());
      return;
    }
    for (std::size_t i = 0; point.features.isSparse() && i < features_; ++i) columns_[i][row] = 0;
    point.features.forEachActive(
        [columns = columns_.data(), row](int index, double value) { columns[index][row] = value; });
  }

  std::size_t features_;
  double fraction_;
  std::int64_t position_;
  RowRandom random_;
  std::size_t capacity_;
  InstanceBlock block_;
  Buffer<double> labels_;
  std::vector<Buffer<double>> columns_;
  VectorRows sparse_;
};

Stream<InstanceBlock> toBlocks(Stream<LabeledPoint> points, int features, double fraction,
                               std::int64_t firstRow) {
  BlockBuilder builder(features, fraction, firstRow);
  while (Batch<LabeledPoint> batch = points.next()) {
    while (batch) {
      batch = batch.slice(builder.add(batch), batch.size());
      if (builder.full()) co_yield builder.finish();
    }
  }
  if (!builder.empty()) co_yield builder.finish();
}

}  // namespace

Instances Instances::of(const Rdd<LabeledPoint>& points) {
  const std::int64_t rows = points.node()->offsets().back();
  constexpr std::int64_t kFirstRows = 256;
  const auto first = points
                         .map([](const LabeledPoint& point) {
                           return std::pair(point.features.size(), point.features.values().size());
                         })
                         .take(kFirstRows);
  const int features = first.empty() ? 0 : first[0].first;
  checkShape(rows, static_cast<std::size_t>(features));
  std::size_t values = 0;
  for (const auto& [size, stored] : first) values += stored;
  const auto blocks = [points, features](double fraction) {
    return points.mapStream("training rows", {.needsPositions = true},
                            [=](Stream<LabeledPoint> partition, Place place) {
                              return toBlocks(std::move(partition), features, fraction,
                                              place.firstRow);
                            });
  };
  return {points.context(),      rows,  points.node()->localRows(), features,
          values / first.size(), blocks};
}

}  // namespace iskra::ml
