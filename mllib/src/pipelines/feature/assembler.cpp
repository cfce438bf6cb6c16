#include "iskra/ml/features.hpp"
#include "learners/linalg/kernels.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {
namespace {

/// As in Spark, NaN inside a vector does not count.
bool isMissing(const ColumnData& column, std::size_t row) {
  return column.isNull(row) ||
         (column.type == DataType::kDouble && std::isnan(column.doubles[row]));
}

bool mayBeMissing(const ColumnPtr& column) {
  return column->hasNulls() || (column->type == DataType::kDouble && !allFinite(column->doubles));
}

ColumnPtr nullVectorsToNan(const ColumnData& vectors) {
  ColumnBuilder filled(DataType::kVector);
  for (std::size_t row = 0; row < vectors.size; ++row) {
    if (vectors.isNull(row)) {
      for (std::size_t slot = 0; slot < vectors.width; ++slot) filled.addSlot(slot, std::nan(""));
    } else {
      vectors.forEachActive(row,
                            [&](std::size_t slot, double value) { filled.addSlot(slot, value); });
    }
    filled.endVector(vectors.width);
  }
  return filled.finish();
}

ColumnPtr nullsToNan(const ColumnPtr& column) {
  if (!column->hasNulls()) return column;
  if (column->type == DataType::kVector) return nullVectorsToNan(*column);
  Buffer<double> values;
  values.generate(column->size, [&](std::size_t row) {
    return column->isNull(row) ? std::nan("") : column->doubles[row];
  });
  return doubleColumn(std::move(values));
}

/// Dense parts are shared, not copied. One sparse part makes the whole sparse.
ColumnPtr assemble(std::span<const ColumnPtr> parts, std::size_t rows) {
  if (std::ranges::none_of(parts, [](const ColumnPtr& part) { return part->isSparse(); })) {
    std::vector<ColumnPtr> slots;
    for (const ColumnPtr& part : parts) {
      part->type == DataType::kDouble
          ? slots.push_back(part)
          : void(slots.insert(slots.end(), part->slots.begin(), part->slots.end()));
    }
    return denseVectorColumn(std::move(slots));
  }
  ColumnData vectors{.type = DataType::kVector, .size = rows};
  vectors.rowStarts.emplace(0);
  for (std::size_t row = 0; row < rows; ++row) {
    vectors.width = 0;
    const auto add = [&](std::size_t slot, double value) {
      if (value == 0) return;
      vectors.indices.emplace(static_cast<int>(vectors.width + slot));
      vectors.doubles.emplace(value);
    };
    for (const ColumnPtr& part : parts) {
      part->type == DataType::kDouble ? add(0, part->doubles[row]) : part->forEachActive(row, add);
      vectors.width += part->type == DataType::kDouble ? 1 : part->width;
    }
    vectors.rowStarts.emplace(vectors.indices.size());
  }
  return share(std::move(vectors));
}

std::vector<Bound> bindParts(Scope& scope, const Names& names) {
  std::vector<Bound> parts;
  for (const std::string& name : names) {
    Bound part = scope.column(name);
    if (part.type == DataType::kString)
      fail("{} is text; number it with StringIndexer before assembling it", inQuotes(name));
    parts.push_back(part.type == DataType::kVector
                        ? std::move(part)
                        : numbersOf(name, "VectorAssembler").bind(scope));
  }
  return parts;
}

/// Null if a vector's slots are not known before its rows are.
Attributes attributesOf(const std::vector<Bound>& parts, const Names& names) {
  const auto all = std::make_shared<std::vector<Attribute>>();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].attributes) {
      all->insert(all->end(), parts[i].attributes->begin(), parts[i].attributes->end());
    } else if (parts[i].type == DataType::kVector) {
      return nullptr;
    } else {
      all->push_back({names[i]});
    }
  }
  return all;
}

ColumnPtr completeRows(Inputs in, const RecordBatch& batch) {
  Buffer<std::int64_t> complete(batch.rows, 1);
  for (const ColumnPtr& part : in) {
    for (std::size_t row = mayBeMissing(part) ? 0 : batch.rows; row < batch.rows; ++row)
      complete[row] &= isMissing(*part, row) ? 0 : 1;
  }
  return integerColumn(std::move(complete), DataType::kBoolean);
}

}  // namespace

void VectorAssemblerOptions::declare(Params& params) {
  params.add("inputCols", &inputCols, "the columns to join");
  params.add("outputCol", &outputCol, "the column to add");
  params.add("handleInvalid", &handleInvalid, "for null and NaN: fail, drop the row, or keep NaN")
      .oneOf({"error", "skip", "keep"});
}

Names VectorAssembler::newColumns() const {
  const auto isOutput = [&](const std::string& name) {
    return sameName(name, options().outputCol);
  };
  return std::ranges::any_of(options().inputCols, isOutput) ? Names() : Names{options().outputCol};
}

std::vector<Edit> VectorAssembler::edits() const {
  const Names& names = options().inputCols;
  if (names.empty()) fail("a VectorAssembler needs at least one of inputCols");
  const auto kernel = [names, keep = options().handleInvalid == "keep"](Inputs in,
                                                                        const RecordBatch& batch) {
    std::vector<ColumnPtr> parts;
    for (const ColumnPtr& part : in) {
      // Vectors that are all null may not show their width.
      const bool tolerated = keep && (part->type == DataType::kDouble || part->width > 0);
      for (std::size_t row = tolerated || !mayBeMissing(part) ? batch.rows : 0; row < batch.rows;
           ++row) {
        if (!isMissing(*part, row)) continue;
        fail(
            "{}{} is {}; fill it in with an Imputer, or set the VectorAssembler's handleInvalid to "
            "skip or keep",
            batch.locate(row), inQuotes(names[parts.size()]), part->isNull(row) ? "null" : "NaN");
      }
      parts.push_back(nullsToNan(part));
    }
    return assemble(parts, batch.rows);
  };
  const Column vectors(options().outputCol, [=](Scope& scope) {
    const std::vector<Bound> parts = bindParts(scope, names);
    Bound bound = applyKernel(DataType::kVector, parts, kernel, true);
    bound.attributes = attributesOf(parts, names);
    return bound;
  });
  const Column complete("complete", [=](Scope& scope) {
    return applyKernel(DataType::kBoolean, bindParts(scope, names), completeRows);
  });
  return {{{vectors}, options().handleInvalid == "skip" ? std::optional(complete) : std::nullopt}};
}

}  // namespace iskra::ml
