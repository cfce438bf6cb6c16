#include "learners/optimization/least_squares.hpp"

#include <numeric>
#include "iskra/iskra.hpp"

#include "learners/linalg/kernels.hpp"

namespace iskra::ml {

Eigen::MatrixXd gramOf(const Rdd<InstanceBlock>& blocks, int features) {
  const auto summarize = [features](Stream<InstanceBlock> partition) {
    Buffer<double> sums(gramSums(features), 0.0);
    for (const InstanceBlock& block : partition) addGram(block, sums.data());
    return sums;
  };
  const Buffer<double> upper = blocks.reducePartitions(
      "least squares", summarize, [](Buffer<double>& all, const Buffer<double>& later) {
        std::ranges::transform(all, later, all.begin(), std::plus());
      });
  Eigen::MatrixXd gram(features + 2, features + 2);
  const double* next = upper.data();
  for (Eigen::Index j = 0; j < gram.cols(); ++j) {
    for (Eigen::Index i = 0; i <= j; ++i) gram(i, j) = gram(j, i) = *next++;
  }
  return gram;
}

// Cholesky's method, taking the largest remaining pivot, so that dependence shows in the last ones.
std::optional<Eigen::VectorXd> solveSymmetric(const Eigen::MatrixXd& matrix, Eigen::VectorXd right,
                                              double worstCondition) {
  const auto size = static_cast<std::size_t>(right.size());
  std::vector<Eigen::Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> pivots(matrix.diagonal().begin(), matrix.diagonal().end());
  const double least = worstCondition * std::ranges::max(pivots);
  // The factor's rows, in `order`.
  std::vector<Buffer<double>> factor(size, Buffer<double>(size));
  std::vector<const double*> rows(size);
  std::ranges::transform(factor, rows.begin(),
                         [](const Buffer<double>& row) { return row.data(); });
  std::vector<double> dots(size);
  for (std::size_t k = 0; k < size; ++k) {
    const std::span open = std::span(pivots).subspan(k);
    const std::size_t best =
        k + static_cast<std::size_t>(std::ranges::max_element(open) - open.begin());
    if (!(pivots[best] > least)) return std::nullopt;
    std::swap(order[k], order[best]);
    std::swap(pivots[k], pivots[best]);
    std::swap(factor[k], factor[best]);
    std::swap(rows[k], rows[best]);
    const double root = factor[k][k] = std::sqrt(pivots[k]);
    const double solved = right[order[k]] /= root;
    std::ranges::fill(dots, 0);
    addDots(std::span(rows).subspan(k + 1), rows[k], k, dots.data());
    for (std::size_t i = k + 1; i < size; ++i) {
      const double entry = factor[i][k] = (matrix(order[i], order[k]) - dots[i - k - 1]) / root;
      pivots[i] -= entry * entry;
      right[order[i]] -= entry * solved;
    }
  }
  for (std::size_t k = size; k-- > 0;) {
    const double solved = right[order[k]] /= factor[k][k];
    for (std::size_t i = 0; i < k; ++i) right[order[i]] -= factor[k][i] * solved;
  }
  return right;
}

SquaredError squaredError(const Eigen::MatrixXd& gram, const Eigen::VectorXd& model) {
  const Eigen::Index size = model.size();
  // Column by column, since a library product's order of additions can vary with the machine.
  Eigen::VectorXd products = -gram.col(size);
  for (Eigen::Index i = 0; i < size; ++i) {
    if (model[i] != 0) products += gram.col(i) * model[i];
  }
  return {.gradient = products.head(size),
          .loss = (products.head(size).dot(model) - products[size]) / 2,
          .baseline = gram(size, size) / 2,
          .weight = gram(size - 1, size - 1)};
}

SquaredError squaredError(const Rdd<InstanceBlock>& blocks, const Eigen::VectorXd& model,
                          double fraction, std::uint64_t seed) {
  const auto features = static_cast<std::size_t>(model.size() - 1);
  const auto summarize = [&](Stream<InstanceBlock> partition) {
    SquaredError sums{.gradient = Eigen::VectorXd::Zero(model.size())};
    Buffer<double> weights;
    Buffer<double> weighted;
    for (const InstanceBlock& block : partition) {
      const std::size_t rows = block.rows();
      block.weights ? void(weights = block.weights->doubles()) : weights.assign(rows, 1);
      if (fraction < 1) {
        RowRandom random(seed, block.firstRow);
        for (double& weight : weights) weight *= random.next() < fraction ? 1 : 0;
      }
      const auto weigh = [&](const double* values) {
        weighted.clear();
        weighted.generate(rows, [&](std::size_t i) { return weights[i] * values[i]; });
        return dot(weighted.data(), values, rows) / 2;
      };
      Buffer<double> errors =
          multiply(*block.features, {model.data(), features}, model[model.size() - 1]);
      for (std::size_t i = 0; i < rows; ++i) errors[i] -= block.label()[i];
      sums.baseline += weigh(block.label());
      sums.loss += weigh(errors.data());
      addTransposed(*block.features, weighted.data(), {sums.gradient.data(), features});
      sums.gradient[model.size() - 1] += total(weighted);
      sums.weight += total(weights);
    }
    return sums;
  };
  return blocks.reducePartitions("gradient", summarize, [](SquaredError& a, const SquaredError& b) {
    a.gradient += b.gradient;
    a.loss += b.loss;
    a.baseline += b.baseline;
    a.weight += b.weight;
  });
}

}  // namespace iskra::ml
