#pragma once

#include "iskra/ml.hpp"
#include "mllib/points.hpp"

namespace iskra::test {

using Rows = std::vector<Row>;

/// Columns "features", "label" and "weight", from `randomPoints`. With `classes`, the label is one.
inline DataFrame pointTable(const Context& context, std::size_t count, int classes = 0,
                            bool repeatInsteadOfWeigh = false) {
  Rows rows;
  int weight = 0;
  for (const LabeledPoint& point : randomPoints(7, count, 4, 8)) {
    weight = (weight + 1) % 4;
    const double label =
        classes == 0
            ? point.label
            : std::clamp(std::floor(point.label / 2 + classes / 2.0 - 0.7), 0.0, classes - 1.0);
    rows.insert(rows.end(), repeatInsteadOfWeigh ? weight : 1,
                {point.features.toArray(), label, repeatInsteadOfWeigh ? 1 : weight});
  }
  return createDataFrame(context, rows, {"features", "label", "weight"});
}

/// A column's numbers; those of vectors end to end.
inline std::vector<double> numbersIn(const DataFrame& data, const std::string& column) {
  std::vector<double> numbers;
  for (const Row& row : data.select({column}).collect()) {
    const auto more = row[0].type() == DataType::kVector ? row[0].as<std::vector<double>>()
                                                         : std::vector{row[0].as<double>()};
    numbers.insert(numbers.end(), more.begin(), more.end());
  }
  return numbers;
}

inline auto near(const std::vector<double>& expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

}  // namespace iskra::test
