#include <fast_float/fast_float.h>

#include "bench.hpp"
#include "iskra/mllib.hpp"

namespace iskra::bench {
namespace {

/// Every fifth row is a test row, and the last column is the label.
std::array<Rdd<LabeledPoint>, 2> trainAndTest(const Bench& bench, std::size_t firstFeature,
                                              std::size_t unusedAtEnd) {
  const auto rows = [&](bool test) {
    return materialized(
        bench.sc.textFile(bench.file)
            .zipWithIndex()
            .filter([test](const auto& line) {
              return line.second > 0 && (line.second % 5 == 1) == test;
            })
            .map([=](const auto& line) {
              std::vector<double> cells;
              for (const auto cell : std::views::split(line.first, ',')) {
                fast_float::from_chars(cell.data(), cell.data() + cell.size(),
                                       cells.emplace_back());
              }
              return LabeledPoint{
                  cells.back(),
                  Vector(std::span(cells).first(cells.size() - unusedAtEnd).subspan(firstFeature))};
            }));
  };
  return {rows(false), rows(true)};
}

template <typename Fit>
void timeRegression(const Bench& bench, const std::array<Rdd<LabeledPoint>, 2>& data,
                    const Fit& fit) {
  bench.time(
      "iskra", [&] { return fit(data[0]); },
      [&](const auto& model) {
        return RegressionMetrics(data[1].map([&](const LabeledPoint& point) {
                 return std::pair{model.predict(point.features), point.label};
               }))
            .rootMeanSquaredError();
      });
}

}  // namespace

bool runLearningJob(const Bench& bench) {
  if (bench.job == "sgd") {
    timeRegression(bench, trainAndTest(bench, 0, 1), [](const auto& points) {
      return LinearRegressionWithSGD::train(points,
                                            {.iterations = 100, .step = 0.1, .convergenceTol = 0});
    });
  } else if (bench.job == "tree") {
    timeRegression(bench, trainAndTest(bench, 2, 3), [&](const auto& points) {
      return DecisionTree::trainRegressor(points, {.maxDepth = bench.depth, .maxBins = bench.bins});
    });
  } else {
    return false;
  }
  return true;
}

}  // namespace iskra::bench
