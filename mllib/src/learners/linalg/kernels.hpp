#pragma once

#include "learners/linalg/instances.hpp"

/// Passes over a block of rows, dense or sparse. An array with an entry a row must be a whole
/// `Buffer`: the loops run on to the end of its last cache line.
namespace iskra::ml {

/// X w + intercept, where X is the features. A row's product does not depend on the rows around it.
Buffer<double> multiply(const ColumnData& features, std::span<const double> w, double intercept);

/// sums += Xᵀ r.
void addTransposed(const ColumnData& features, const double* r, std::span<double> sums);

double dot(const double* a, const double* b, std::size_t size);
double total(const Buffer<double>& values);
bool allFinite(const Buffer<double>& values);

/// gram += Zᵀ W Z, where Z is X, then a column of ones, then the labels, and W holds the row
/// weights. `gram` is the upper triangle, column after column.
void addGram(const InstanceBlock& block, double* gram);

/// Where a column starts in such a triangle.
constexpr std::size_t triangle(std::size_t column) { return column * (column + 1) / 2; }
inline std::size_t gramSums(int features) {
  return triangle(static_cast<std::size_t>(features) + 2);
}

/// sums[i] += columns[i] · r.
void addDots(std::span<const double* const> columns, const double* r, std::size_t size,
             double* sums);

/// Replaces each value with its natural logarithm.
void logarithm(Buffer<double>& values);

/// Replaces each margin m with 1 / (1 + e^-m). If `losses` is given, sets it to log(1 + e^m).
void logistic(Buffer<double>& margins, Buffer<double>* losses = nullptr);

/// Replaces each row's margins, a column a class, with its probabilities. Returns each row's log of
/// the sum of e^margin.
Buffer<double> softmax(std::span<Buffer<double>> margins);

}  // namespace iskra::ml
