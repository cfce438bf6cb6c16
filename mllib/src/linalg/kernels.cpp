#include "linalg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace iskra::ml::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, InstanceBlock::kPadding>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr std::size_t kTile = 4;

HWY_INLINE double total(Lanes lanes) { return hn::GetLane(hn::SumOfLanes(kTag, lanes)); }

// Four columns at a time, so that each load and store of the products serves four.
void multiplyDense(const InstanceBlock& block, const double* w, std::size_t features,
                   double* HWY_RESTRICT products) {
  const std::size_t rows = block.paddedRows();
  for (std::size_t first = 0; first < features; first += kTile) {
    std::array<const double*, kTile> columns{};
    std::array<double, kTile> factors{};
    for (std::size_t k = 0; k < kTile; ++k) {
      columns[k] = block.column(std::min(first + k, features - 1));
      factors[k] = first + k < features ? w[first + k] : 0;
    }
    for (std::size_t row = 0; row < rows; row += hn::Lanes(kTag)) {
      Lanes sum = hn::Load(kTag, products + row);
      for (std::size_t k = 0; k < kTile; ++k) {
        sum = hn::MulAdd(hn::Load(kTag, columns[k] + row), hn::Set(kTag, factors[k]), sum);
      }
      hn::Store(sum, kTag, products + row);
    }
  }
}

/// sums[i + j * stride] += a[i] · b[j], for a tile whose partial sums all fit in registers.
template <std::size_t Width>
HWY_INLINE void addTile(std::span<const double* const> a, std::span<const double* const> b,
                        std::size_t rows, double* sums, std::size_t stride) {
  const auto at = [](std::span<const double* const> columns, std::size_t i) {
    return columns[std::min(i, columns.size() - 1)];
  };
  Lanes tile[Width][kTile];  // NOLINT(*-c-arrays): std::array would drop the vector attributes.
  for (auto& line : tile) {
    for (Lanes& lanes : line) lanes = hn::Zero(kTag);
  }
  for (std::size_t row = 0; row < rows; row += hn::Lanes(kTag)) {
    for (std::size_t j = 0; j < Width; ++j) {
      const Lanes right = hn::Load(kTag, at(b, j) + row);
      for (std::size_t i = 0; i < kTile; ++i) {
        tile[j][i] = hn::MulAdd(hn::Load(kTag, at(a, i) + row), right, tile[j][i]);
      }
    }
  }
  for (std::size_t j = 0; j < Width; ++j) {
    for (std::size_t i = 0; i < kTile; ++i) {
      if (i < a.size() && j < b.size()) sums[i + j * stride] += total(tile[j][i]);
    }
  }
}

void addDots(std::span<const double* const> columns, const double* r, std::size_t rows,
             double* sums) {
  for (std::size_t i = 0; i < columns.size(); i += kTile) {
    addTile<1>(columns.subspan(i), {&r, 1}, rows, sums + i, 0);
  }
}

void addUpperProducts(std::span<const double* const> a, std::span<const double* const> b,
                      std::size_t rows, double* sums) {
  for (std::size_t j = 0; j < b.size(); j += kTile) {
    for (std::size_t i = 0; i <= j; i += kTile) {
      addTile<kTile>(a.subspan(i), b.subspan(j), rows, sums + i + j * a.size(), a.size());
    }
  }
}

}  // namespace iskra::ml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iskra::ml {
namespace {

HWY_EXPORT(multiplyDense);
HWY_EXPORT(addDots);
HWY_EXPORT(addUpperProducts);

std::vector<const double*> columnsOf(const InstanceBlock& block, std::size_t features) {
  std::vector<const double*> columns(features);
  for (std::size_t i = 0; i < features; ++i) columns[i] = block.column(i);
  return columns;
}

void addSparseGram(const InstanceBlock& block, Eigen::MatrixXd& gram) {
  const Eigen::Index ones = gram.rows() - 2;
  const Eigen::Index labels = ones + 1;
  const int* const indices = block.indices.data();
  const double* const values = block.values.data();
  for (std::size_t row = 0; row < block.rows; ++row) {
    const double weight = block.weights[row];
    const double label = block.labels[row];
    const std::size_t start = block.rowStarts[row];
    for (std::size_t j = start; j < block.rowStarts[row + 1]; ++j) {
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

void multiply(const InstanceBlock& block, std::span<const double> w, double intercept,
              double* products) {
  std::fill_n(products, block.paddedRows(), intercept);
  if (!block.isSparse())
    return HWY_DYNAMIC_DISPATCH(multiplyDense)(block, w.data(), w.size(), products);
  for (std::size_t row = 0; row < block.rows; ++row) {
    double sum = intercept;
    for (std::size_t i = block.rowStarts[row]; i < block.rowStarts[row + 1]; ++i) {
      sum += block.values[i] * w[static_cast<std::size_t>(block.indices[i])];
    }
    products[row] = sum;
  }
}

void addTransposed(const InstanceBlock& block, const double* r, std::span<double> sums) {
  if (!block.isSparse()) {
    return HWY_DYNAMIC_DISPATCH(addDots)(columnsOf(block, sums.size()), r, block.paddedRows(),
                                         sums.data());
  }
  for (std::size_t row = 0; row < block.rows; ++row) {
    const double factor = r[row];
    for (std::size_t i = block.rowStarts[row]; i < block.rowStarts[row + 1]; ++i) {
      sums[static_cast<std::size_t>(block.indices[i])] += block.values[i] * factor;
    }
  }
}

double dot(const double* a, const double* b, std::size_t size) {
  double sum = 0;
  HWY_DYNAMIC_DISPATCH(addDots)({&a, 1}, b, size, &sum);
  return sum;
}

void addGram(const InstanceBlock& block, Eigen::MatrixXd& gram) {
  if (block.isSparse()) return addSparseGram(block, gram);
  const std::size_t rows = block.paddedRows();
  Buffer<double> ones(rows, 0.0);
  std::fill_n(ones.data(), block.rows, 1.0);
  std::vector<const double*> columns = columnsOf(block, static_cast<std::size_t>(gram.rows()) - 2);
  columns.insert(columns.end(), {ones.data(), block.labels.data()});

  std::vector<const double*> weighted = columns;
  Buffer<double> scaled;
  if (!std::equal(ones.begin(), ones.end(), block.weights.begin())) {
    scaled.reserve(rows * columns.size());
    for (const double*& column : weighted) {
      scaled.generate(rows, [&](std::size_t row) { return column[row] * block.weights[row]; });
      column = scaled.end() - rows;
    }
  }
  HWY_DYNAMIC_DISPATCH(addUpperProducts)(columns, weighted, rows, gram.data());
}

}  // namespace iskra::ml
#endif
