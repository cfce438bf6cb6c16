#pragma once

#include "feature/columns.hpp"
#include "iskra/frame/data_frame.hpp"

namespace iskra::ml {

/// A prediction or score, its label and its weight.
struct Scored {
  double score;
  double label;
  double weight;
};

/// Throws an `Error` that names the column at a null, a NaN or a negative weight.
inline Rdd<Scored> scoredRows(const DataFrame& data, const Column& score,
                              const std::string& labelCol, const std::string& weightCol) {
  const DataFrame chosen =
      data.select({score, numbersOf(labelCol, "the label"),
                   weightCol.empty() ? lit(1.0) : numbersOf(weightCol, "the weight")});
  return detail::mapFrameRows(
      chosen.batches(), [names = chosen.columns()](const RecordBatch& batch, std::size_t row) {
        for (std::size_t i = 0; i < 3; ++i) {
          if (!batch[i].isNull(row) && batch[i].doubles[row] >= (i == 2 ? 0 : -HUGE_VAL)) continue;
          fail("{}{} is {}, so the row cannot be scored; drop or correct it", batch.locate(row),
               inQuotes(names[i]), batch[i].value(row).toString());
        }
        return Scored{batch[0].doubles[row], batch[1].doubles[row], batch[2].doubles[row]};
      });
}

}  // namespace iskra::ml
