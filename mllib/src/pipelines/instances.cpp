#include "pipelines/instances.hpp"

#include "learners/linalg/kernels.hpp"
#include "pipelines/feature/columns.hpp"
#include "pipelines/feature/vectors.hpp"

namespace iskra::ml {
namespace {

/// Checks a DataFrame's rows and lends them out as blocks.
class FrameBlocks {
 public:
  FrameBlocks(InstanceColumns columns, const Instances& data)
      : columns_(std::move(columns)), data_(data) {}

  /// The batches' columns are features, label, weight and held-out flag; the last two may be
  /// absent.
  Stream<InstanceBlock> read(Stream<RecordBatch> batches, std::int64_t position,
                             double fraction) const {
    for (const RecordBatch& whole : batches) {
      const RecordBatch batch =
          fraction < 1 ? whole.gather(drawRows(position, whole.rows, fraction)) : whole;
      const InstanceBlock block{position, batch.columns[0], batch.columns[1],
                                data_.weighted ? batch.columns[2] : nullptr,
                                columns_.heldOut.empty() ? nullptr : batch.columns.back()};
      position += static_cast<std::int64_t>(whole.rows);
      if (batch.rows == 0) continue;
      check(batch);
      co_yield Batch<InstanceBlock>({&block, 1});
    }
  }

 private:
  static Buffer<std::uint32_t> drawRows(std::int64_t position, std::size_t count, double fraction) {
    RowRandom random(kSampleSeed, position);
    Buffer<std::uint32_t> rows;
    SampleRate(false, fraction).draw(random, 0, count, rows);
    return rows;
  }

  void check(const RecordBatch& batch) const {
    checkVectors(batch[0], batch, columns_.features, static_cast<std::size_t>(data_.features),
                 data_.attributes, columns_.allowMissing);
    const auto checkNumbers = [&](const ColumnData& column, const std::string& name,
                                  std::string_view role, double least) {
      const double* const values = column.doubles().data();
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (!column.isNull(row) && std::isfinite(values[row]) && values[row] >= least) continue;
        fail("{}the {} {} is {}; drop the row, or give it a number{}", batch.locate(row), role,
             inQuotes(name), column.value(row).toString(), least == 0 ? " of at least 0" : "");
      }
    };
    if (batch[1].hasNulls() || !allFinite(batch[1].doubles()))
      checkNumbers(batch[1], columns_.label, "label", -HUGE_VAL);
    if (data_.weighted) checkNumbers(batch[2], columns_.weight, "weight", 0);
  }

  InstanceColumns columns_;
  Instances data_;
};

}  // namespace

Instances instancesOf(const DataFrame& data, const InstanceColumns& columns) {
  std::vector<Column> needed{
      featuresColumn(columns.features),
      columns.label.empty() ? lit(0.0) : numbersOf(columns.label, "the label")};
  if (!columns.weight.empty()) needed.push_back(numbersOf(columns.weight, "the weight"));
  if (!columns.heldOut.empty()) {
    needed.push_back(
        numbersOf(columns.heldOut, "the validation indicator").cast(DataType::kBoolean));
  }
  const DataFrame chosen = data.select(needed);
  const std::vector<std::int64_t> offsets = chosen.offsets();
  const Rdd<RecordBatch> batches = chosen.batches();
  const auto first =
      batches
          .map([](const RecordBatch& batch) {
            const VectorRows& vectors = batch[0].vectors();
            return std::pair(vectors.width, vectors.isSparse() ? vectors.indices.size() / batch.rows
                                                               : vectors.width);
          })
          .take(1);
  checkShape(offsets.back(), first.empty() ? 0 : first[0].first);

  const Attributes& label = chosen.schema()[1].attributes;
  Instances instances{.context = data.context(),
                      .rows = offsets.back(),
                      .features = static_cast<int>(first[0].first),
                      .valuesPerRow = first[0].second,
                      .blocks = {},
                      .weighted = !columns.weight.empty(),
                      .attributes = chosen.schema()[0].attributes,
                      .label = {columns.label, label ? label->front().categories : Names()},
                      .allowsMissing = columns.allowMissing};
  for (const int partition : batches.node()->layout().owned()) {
    instances.localRows += static_cast<std::size_t>(*(offsets.begin() + partition + 1) -
                                                    *(offsets.begin() + partition));
  }
  instances.blocks = [batches, offsets, reader = FrameBlocks(columns, instances)](double fraction) {
    return batches.mapStream("training rows", {}, [=](Stream<RecordBatch> input, Place place) {
      return reader.read(std::move(input), offsets[static_cast<std::size_t>(place.partition)],
                         fraction);
    });
  };
  return instances;
}

}  // namespace iskra::ml
