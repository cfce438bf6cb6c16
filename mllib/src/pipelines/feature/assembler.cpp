#include "iskra/detail/column/masks.hpp"
#include "iskra/ml/features.hpp"
#include "learners/linalg/kernels.hpp"
#include "pipelines/feature/columns.hpp"

namespace iskra::ml {
namespace {

bool mayBeMissing(const ColumnData& column) {
  return column.hasNulls() || (column.type == DataType::kDouble && !allFinite(column.doubles()));
}

/// As in Spark, NaN inside a vector does not count.
Mask missingRows(const ColumnData& column) {
  using namespace detail;
  return column.type == DataType::kDouble ? nullRows(column) | nanRows(column.doubles())
                                          : nullRows(column);
}

ColumnPtr nullVectorsToNan(const ColumnData& column) {
  const VectorRows& vectors = column.vectors();
  ColumnBuilder filled(DataType::kVector);
  for (std::size_t row = 0; row < column.size; ++row) {
    if (column.isNull(row)) {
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
  Buffer<double> values = column->doubles();
  detail::forEachNull(*column, [&](std::size_t row) { values[row] = std::nan(""); });
  return doubleColumn(std::move(values));
}

/// Either a dense column or some sparse vectors, and the slot at which they start.
struct Piece {
  std::size_t firstSlot;
  const double* numbers;
  const VectorRows* sparse;
};

ColumnPtr assembleSparse(std::span<const Piece> pieces, std::size_t width, std::size_t rows) {
  VectorRows vectors{width};
  vectors.rowStarts.emplace(0);
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Piece& piece : pieces) {
      const auto add = [&](std::size_t slot, double value) {
        if (value == 0) return;
        vectors.indices.emplace(static_cast<int>(piece.firstSlot + slot));
        vectors.values.emplace(value);
      };
      piece.sparse != nullptr ? piece.sparse->forEachActive(row, add) : add(0, piece.numbers[row]);
    }
    vectors.rowStarts.emplace(vectors.indices.size());
  }
  return vectorColumn(std::move(vectors), rows);
}

/// Dense parts are shared, not copied. One sparse part makes the whole sparse.
ColumnPtr assemble(std::span<const ColumnPtr> parts, std::size_t rows) {
  std::vector<ColumnPtr> dense;
  std::vector<Piece> pieces;
  std::size_t width = 0;
  const auto addDense = [&](const ColumnPtr& slot) {
    pieces.push_back({width++, dense.emplace_back(slot)->doubles().data(), nullptr});
  };
  for (const ColumnPtr& part : parts) {
    if (part->type == DataType::kDouble) {
      addDense(part);
    } else if (const VectorRows& vectors = part->vectors(); vectors.isSparse()) {
      pieces.push_back({std::exchange(width, width + vectors.width), nullptr, &vectors});
    } else {
      std::ranges::for_each(vectors.slots, addDense);
    }
  }
  return dense.size() == pieces.size() ? denseVectorColumn(std::move(dense))
                                       : assembleSparse(pieces, width, rows);
}

/// The named column as vectors or doubles.
Column partOf(const std::string& name) {
  return checkedColumn(name, [name](const expr::ExprPtr& part) {
    if (part->type == DataType::kString)
      fail("{} is text; number it with StringIndexer before assembling it", inQuotes(name));
    return part->type == DataType::kVector ? part : asNumbers(part, "VectorAssembler");
  });
}

/// Null if a vector's slots are not known before its rows are.
Attributes attributesOf(const expr::Exprs& parts, const Names& names) {
  const auto all = std::make_shared<std::vector<Attribute>>();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i]->attributes) {
      all->insert(all->end(), parts[i]->attributes->begin(), parts[i]->attributes->end());
    } else if (parts[i]->type == DataType::kVector) {
      return nullptr;
    } else {
      all->push_back({names[i]});
    }
  }
  return all;
}

ColumnPtr completeRows(Inputs in, const RecordBatch& batch) {
  using namespace detail;
  Mask complete = allRows(batch.rows);
  for (const ColumnPtr& part : in) {
    if (mayBeMissing(*part)) complete = complete - missingRows(*part);
  }
  return booleanColumn(std::move(complete), batch.rows);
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
  const bool keep = options().handleInvalid == "keep";
  const auto kernel = [names, keep](Inputs in, const RecordBatch& batch) {
    std::vector<ColumnPtr> parts;
    for (const ColumnPtr& part : in) {
      const auto reject = [&](std::size_t row) {
        fail(
            "{}{} is {}; fill it in with an Imputer, or set the VectorAssembler's handleInvalid to "
            "skip or keep",
            batch.locate(row), inQuotes(names[parts.size()]), part->isNull(row) ? "null" : "NaN");
      };
      // Vectors that are all null may not show their width.
      const bool tolerated = keep && (part->type == DataType::kDouble || part->vectors().width > 0);
      if (!tolerated && mayBeMissing(*part)) detail::forEachRow(missingRows(*part), reject);
      parts.push_back(nullsToNan(part));
    }
    return assemble(parts, batch.rows);
  };
  const auto derive = [=](const expr::Exprs& in) {
    return Derivation{DataType::kVector, kernel, attributesOf(in, names)};
  };
  std::vector<Column> parts;
  std::ranges::transform(names, std::back_inserter(parts), partOf);
  Edit edit{
      {derived("VectorAssembler", hashValue(keep), parts, derive).alias(options().outputCol)}};
  if (options().handleInvalid == "skip") {
    edit.keep = derived("complete", 0, parts,
                        {.type = DataType::kBoolean, .kernel = completeRows, .isFallible = false});
  }
  return {edit};
}

}  // namespace iskra::ml
