#pragma once

#include "iskra/frame/column.hpp"

/// Vector columns as the input of a learner or a model.
namespace iskra::ml {

/// The named column. Resolving it throws `Error` unless it holds vectors.
Column featuresColumn(const std::string& name);

/// Throws an `Error` that names the row and the feature unless every vector has `width` slots, all
/// finite or, if `allowMissing`, NaN.
void checkVectors(const ColumnData& column, const RecordBatch& batch, const std::string& name,
                  std::size_t width, const Attributes& attributes, bool allowMissing);

/// The attributes' names, or else "NAME[0]", "NAME[1]" and so on.
std::vector<std::string> slotNames(const Attributes& attributes, const std::string& name,
                                   std::size_t width);

}  // namespace iskra::ml
