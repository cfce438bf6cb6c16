#include "pipelines/feature/vectors.hpp"

#include "learners/linalg/kernels.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {

Column featuresColumn(const std::string& name) {
  return checkedColumn(name, [name](const expr::ExprPtr& column) {
    if (column->type != DataType::kVector) {
      fail("{} is of type {}, but features must be vectors; make them with VectorAssembler",
           inQuotes(name), typeName(column->type));
    }
    return column;
  });
}

void checkVectors(const ColumnData& column, const RecordBatch& batch, const std::string& name,
                  std::size_t width, const Attributes& attributes, bool allowMissing) {
  const VectorRows& vectors = column.vectors();
  const auto isFinite = [](const ColumnPtr& slot) { return allFinite(slot->doubles()); };
  if (!column.hasNulls() && vectors.width == width && allFinite(vectors.values) &&
      std::ranges::all_of(vectors.slots, isFinite))
    return;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (column.isNull(row))
      fail("{}{} is null; drop the row first", batch.locate(row), inQuotes(name));
    if (vectors.width != width) {
      fail("{}{} has {} features, but {} are expected; give every row the same features",
           batch.locate(row), inQuotes(name), vectors.width, width);
    }
    vectors.forEachActive(row, [&](std::size_t slot, double value) {
      if (std::isfinite(value) || (allowMissing && std::isnan(value))) return;
      fail("{}the feature {} is {}; drop the row, or fill in a number, as Imputer does",
           batch.locate(row), inQuotes(slotNames(attributes, name, width).at(slot)), value);
    });
  }
}

std::vector<std::string> slotNames(const Attributes& attributes, const std::string& name,
                                   std::size_t width) {
  std::vector<std::string> names;
  names.reserve(width);
  for (std::size_t slot = 0; slot < width; ++slot) {
    names.push_back(attributes && attributes->size() == width ? (*attributes)[slot].name
                                                              : fmt::format("{}[{}]", name, slot));
  }
  return names;
}

}  // namespace iskra::ml
