#pragma once

#include <random>

#include "iskra/mllib.hpp"
#include "support/support.hpp"

namespace iskra::test {

/// Features in steps of 1/`levels` from -1 to 1, a third of them zero, and a noisy label.
inline std::vector<LabeledPoint> randomPoints(unsigned seed, std::size_t rows, int features,
                                              unsigned levels = 50) {
  std::mt19937 random(seed);
  std::vector<LabeledPoint> points(rows);
  for (LabeledPoint& point : points) {
    Eigen::VectorXd x(features);
    for (double& value : x)
      value = random() % 3 == 0 ? 0 : static_cast<double>(random() % (2 * levels + 1)) / levels - 1;
    point.label = 3 * x[0] + x.squaredNorm() + static_cast<double>(random()) / 4e9;
    point.features = x;
  }
  return points;
}

inline LabeledPoint toSparse(const LabeledPoint& point) {
  std::vector<int> indices;
  std::vector<double> values;
  point.features.forEachActive([&](int index, double value) {
    if (value == 0) return;
    indices.push_back(index);
    values.push_back(value);
  });
  return {point.label, Vectors::sparse(point.features.size(), indices, values)};
}

}  // namespace iskra::test
