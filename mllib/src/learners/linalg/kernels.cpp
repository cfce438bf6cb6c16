#include "learners/linalg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learners/linalg/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "learners/linalg/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace iskra::ml::HWY_NAMESPACE {

constexpr std::size_t kTile = 4;
using Columns = std::span<const double* const>;

// Four columns at a time, so that each load and store of the products serves four.
void multiplyDense(Columns x, const double* w, std::size_t rows, double* HWY_RESTRICT products) {
  for (std::size_t first = 0; first < x.size(); first += kTile) {
    std::array<const double*, kTile> columns{};
    std::array<double, kTile> factors{};
    for (std::size_t k = 0; k < kTile; ++k) {
      columns[k] = x[std::min(first + k, x.size() - 1)];
      factors[k] = first + k < x.size() ? w[first + k] : 0;
    }
    for (std::size_t row = 0; row < rows; row += hn::Lanes(kTag)) {
      Lanes sum = hn::Load(kTag, products + row);
      for (std::size_t k = 0; k < kTile; ++k)
        sum = hn::MulAdd(hn::Load(kTag, columns[k] + row), hn::Set(kTag, factors[k]), sum);
      hn::Store(sum, kTag, products + row);
    }
  }
}

/// With AVX2, GCC would load a vector again for each product, and loads would set the pace.
HWY_INLINE Lanes inRegister(Lanes lanes) {
#if HWY_TARGET == HWY_AVX2
  asm("" : "+x"(lanes.raw));
#endif
  return lanes;
}

/// Calls `use(i, j, a[i] · b[j])`, for a tile whose partial sums all fit in registers.
template <std::size_t Height, std::size_t Width, typename Use>
HWY_INLINE void multiplyTile(Columns a, Columns b, std::size_t rows, Use use) {
  std::array<const double*, Height> lefts{};
  std::array<const double*, Width> rights{};
  for (std::size_t i = 0; i < Height; ++i) lefts[i] = a[i < a.size() ? i : 0];
  for (std::size_t j = 0; j < Width; ++j) rights[j] = b[j < b.size() ? j : 0];
  std::array<LineSums, Height * Width> tile;  // NOLINT(*-member-init)
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Height * Width; ++i) tile[i] = zeroSums();
  forEachPart(
      rows, [&](auto load, std::size_t part) HWY_ATTR __attribute__((always_inline)) {
        Lanes right[Width];  // NOLINT(*-c-arrays): std::array would drop the vector attributes.
#pragma GCC unroll 4
        for (std::size_t j = 0; j < Width; ++j) right[j] = inRegister(load(rights[j]));
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Height; ++i) {
          const Lanes left = inRegister(load(lefts[i]));
#pragma GCC unroll 4
          for (std::size_t j = 0; j < Width; ++j) {
            Lanes& sum = tile[j * Height + i].parts[part];
            sum = hn::MulAdd(left, right[j], sum);
          }
        }
      });
#pragma GCC unroll 4
  for (std::size_t j = 0; j < Width; ++j) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Height; ++i) {
      if (i < a.size() && j < b.size()) use(i, j, sumOf(tile[j * Height + i]));
    }
  }
}

void addColumnDots(Columns columns, const double* r, std::size_t rows, double* sums) {
  for (std::size_t first = 0; first < columns.size(); first += kTile)
    multiplyTile<kTile, 1>(columns.subspan(first), {&r, 1}, rows,
                           [=](std::size_t i, std::size_t, double sum) { sums[first + i] += sum; });
}

// A panel of `a` stays in cache while all of `b` passes it.
void addUpperProducts(Columns a, Columns b, std::size_t rows, double* sums) {
  constexpr std::size_t kPanelValues = 32768;
  // Only AVX-512 has the registers for sixteen sums.
  constexpr std::size_t kHeight = kParts == 1 ? 4 : 2;
  constexpr std::size_t kWidth = kParts == 1 ? 4 : 3;
  const std::size_t panel = kHeight * (kPanelValues / kHeight / rows + 1);
  for (std::size_t first = 0; first < a.size(); first += panel) {
    for (std::size_t left = first; left < b.size(); left += kWidth) {
      for (std::size_t top = first; top < std::min({left + kWidth, first + panel, a.size()});
           top += kHeight)
        multiplyTile<kHeight, kWidth>(a.subspan(top), b.subspan(left), rows,
                                      [=](std::size_t i, std::size_t j, double sum) {
                                        if (top + i <= left + j)
                                          sums[triangle(left + j) + top + i] += sum;
                                      });
    }
  }
}

double scaledSum(const double* values, std::size_t size, double factor) {
  LineSums sums = zeroSums();
  forEachPart(size, [&](auto load, std::size_t part) HWY_ATTR {
    sums.parts[part] = hn::Add(sums.parts[part], hn::Mul(load(values), hn::Set(kTag, factor)));
  });
  return sumOf(sums);
}

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::ml {
namespace {

HWY_EXPORT(multiplyDense);
HWY_EXPORT(addColumnDots);
HWY_EXPORT(addUpperProducts);
HWY_EXPORT(scaledSum);

std::vector<const double*> columnsOf(const VectorRows& x) {
  std::vector<const double*> columns(x.width);
  for (std::size_t i = 0; i < x.width; ++i) columns[i] = x.slots[i]->doubles().data();
  return columns;
}

void addSparseGram(const InstanceBlock& block, double* sums) {
  const VectorRows& x = block.features->vectors();
  const auto gram = [sums](auto i, auto j) -> double& {
    return sums[triangle(static_cast<std::size_t>(j)) + static_cast<std::size_t>(i)];
  };
  const std::size_t ones = x.width;
  const std::size_t labels = ones + 1;
  const int* const indices = x.indices.data();
  const double* const values = x.values.data();
  const double* const weights = block.weight();
  const double* const y = block.label();
  for (std::size_t row = 0; row < block.rows(); ++row) {
    const double weight = weights != nullptr ? weights[row] : 1;
    const double label = y[row];
    const std::size_t start = x.rowStarts[row];
    for (std::size_t j = start; j < x.rowStarts[row + 1]; ++j) {
      const double weighted = weight * values[j];
      double* const column = &gram(0, indices[j]);
      for (std::size_t i = start; i <= j; ++i) column[indices[i]] += values[i] * weighted;
      gram(indices[j], ones) += weighted;
      gram(indices[j], labels) += weighted * label;
    }
    gram(ones, ones) += weight;
    gram(ones, labels) += weight * label;
    gram(labels, labels) += weight * label * label;
  }
}

}  // namespace

Buffer<double> multiply(const ColumnData& features, std::span<const double> w, double intercept) {
  const VectorRows& x = features.vectors();
  Buffer<double> products(features.size, intercept);
  if (!x.isSparse())
    HWY_DYNAMIC_DISPATCH(multiplyDense)(columnsOf(x), w.data(), features.size, products.data());
  for (std::size_t row = 0; x.isSparse() && row < features.size; ++row) {
    double sum = intercept;
    x.forEachActive(row, [&](std::size_t slot, double value) { sum += value * w[slot]; });
    products[row] = sum;
  }
  return products;
}

void addTransposed(const ColumnData& features, const double* r, std::span<double> sums) {
  const VectorRows& x = features.vectors();
  if (!x.isSparse()) return addDots(columnsOf(x), r, features.size, sums.data());
  for (std::size_t row = 0; row < features.size; ++row) {
    x.forEachActive(row, [sums, factor = r[row]](std::size_t slot, double value) {
      sums[slot] += value * factor;
    });
  }
}

void addDots(std::span<const double* const> columns, const double* r, std::size_t size,
             double* sums) {
  HWY_DYNAMIC_DISPATCH(addColumnDots)(columns, r, size, sums);
}

double dot(const double* a, const double* b, std::size_t size) {
  double sum = 0;
  addDots({&a, 1}, b, size, &sum);
  return sum;
}

double total(const Buffer<double>& values) {
  return HWY_DYNAMIC_DISPATCH(scaledSum)(values.data(), values.size(), 1);
}

// Zero times a number is zero, but times NaN or infinity it is NaN.
bool allFinite(const Buffer<double>& values) {
  return HWY_DYNAMIC_DISPATCH(scaledSum)(values.data(), values.size(), 0) == 0;
}

void addGram(const InstanceBlock& block, double* gram) {
  if (block.features->vectors().isSparse()) return addSparseGram(block, gram);
  const Buffer<double> ones(block.rows(), 1.0);
  std::vector<const double*> columns = columnsOf(block.features->vectors());
  columns.insert(columns.end(), {ones.data(), block.label()});
  std::vector<const double*> weighted = columns;
  std::vector<Buffer<double>> scaled(block.weights ? columns.size() : 0);
  for (std::size_t i = 0; i < scaled.size(); ++i) {
    scaled[i].generate(block.rows(), [x = columns[i], w = block.weight()](std::size_t row) {
      return x[row] * w[row];
    });
    weighted[i] = scaled[i].data();
  }
  HWY_DYNAMIC_DISPATCH(addUpperProducts)(columns, weighted, block.rows(), gram);
}

}  // namespace iskra::ml
#endif
