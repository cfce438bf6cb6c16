#include "pipelines/evaluation/scored_rows.hpp"

#include "iskra/detail/base/vectorized.hpp"

namespace iskra::ml {
namespace {

void check(const RecordBatch& batch, const Names& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto isBad = [all = batch[i].doubles().data(), least = i == 2 ? 0 : -HUGE_VAL](
                           std::size_t row) { return !(all[row] >= least); };
    if (!batch[i].hasNulls() && !simd::any(batch.rows, isBad)) continue;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (!batch[i].isNull(row) && !isBad(row)) continue;
      fail("{}{} is {}, so the row cannot be scored; drop or correct it", batch.locate(row),
           inQuotes(names[i]), batch[i].value(row).toString());
    }
  }
}

}  // namespace

Rdd<RecordBatch> scoredColumns(const DataFrame& data, const Column& score,
                               const std::string& labelCol, const std::string& weightCol) {
  const DataFrame chosen =
      data.select({score, numbersOf(labelCol, "the label"),
                   weightCol.empty() ? lit(1.0) : numbersOf(weightCol, "the weight")});
  return chosen.batches().map([names = chosen.columns()](const RecordBatch& batch) {
    check(batch, names);
    return batch;
  });
}

Rdd<Scored> scoredRows(const DataFrame& data, const Column& score, const std::string& labelCol,
                       const std::string& weightCol) {
  return detail::mapFrameRows(
      scoredColumns(data, score, labelCol, weightCol),
      [](const RecordBatch& batch, std::size_t row) {
        return Scored{batch[0].doubles()[row], batch[1].doubles()[row], batch[2].doubles()[row]};
      });
}

}  // namespace iskra::ml
