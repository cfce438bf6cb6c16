#pragma once

#include "iskra/frame/data_frame.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {

/// A prediction or score, its label and its weight.
using Scored = std::tuple<double, double, double>;

/// Throws an `Error` that names the column at a null, a NaN or a negative weight.
Rdd<RecordBatch> scoredColumns(const DataFrame& data, const Column& score,
                               const std::string& labelCol, const std::string& weightCol);
Rdd<Scored> scoredRows(const DataFrame& data, const Column& score, const std::string& labelCol,
                       const std::string& weightCol);

}  // namespace iskra::ml
