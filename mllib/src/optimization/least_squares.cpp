#include "optimization/least_squares.hpp"

#include "iskra/iskra.hpp"
#include "linalg/kernels.hpp"

namespace iskra::ml {

Eigen::MatrixXd gramOf(const Rdd<InstanceBlock>& blocks, int features) {
  const Eigen::Index size = features + 2;
  const auto summarize = [size](Stream<InstanceBlock> partition) -> Eigen::VectorXd {
    Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(size, size);
    for (const InstanceBlock& block : partition) addGram(block, gram);
    return gram.reshaped();
  };
  const Eigen::MatrixXd upper =
      blocks
          .reducePartitions("least squares", summarize,
                            [](Eigen::VectorXd& a, const Eigen::VectorXd& b) { a += b; })
          .reshaped(size, size);
  return upper.selfadjointView<Eigen::Upper>();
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
      block.weights ? void(weights = block.weights->doubles) : weights.assign(rows, 1);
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
