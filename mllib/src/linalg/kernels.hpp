#pragma once

#include "iskra/mllib/linalg/instances.hpp"

/// Passes over a block of rows, dense or sparse. Vectors with an entry a row have the block's
/// padding, and the alignment of a `Buffer`.
namespace iskra::ml {

/// products = X w + intercept.
void multiply(const InstanceBlock& block, std::span<const double> w, double intercept,
              double* products);

/// sums += Xᵀ r.
void addTransposed(const InstanceBlock& block, const double* r, std::span<double> sums);

/// The sum of a[i] b[i], for `size` a multiple of the padding.
double dot(const double* a, const double* b, std::size_t size);

/// gram += Zᵀ W Z, where Z is X, then a column of ones, then the labels, and W holds the row
/// weights. Only the upper triangle is right.
void addGram(const InstanceBlock& block, Eigen::MatrixXd& gram);

}  // namespace iskra::ml
