// A job with every kind of checkpoint and output, for the tests to kill: resumable FOLDER [ROWS].
#include <csignal>
#include <fstream>
#include <iskra/frame.hpp>
#include <iskra/ml.hpp>
#include <iskra/mllib.hpp>

namespace {

using namespace iskra;
using std::int64_t;

/// The file "die-at", if it holds this step's name, has rank 0 killed here, once.
void say(const Context& sc, const std::string& step, const auto& result) {
  if (!sc.isRoot()) return;
  fmt::print("{} {}\n", step, result);
  std::fflush(stdout);
  std::string fatal;
  if (std::ifstream("die-at") >> fatal && fatal == step && std::remove("die-at") == 0)
    std::raise(SIGKILL);
}

double noise(int64_t row, int64_t column) {
  return static_cast<double>(hashKey(std::pair(row, column)) % 1000) / 1000;
}

DataFrame prepare(const Context& sc, const std::string& folder, int64_t rows) {
  const auto computed = sc.longAccumulator();
  const auto sums = sc.range(8 * rows)
                        .map([=](int64_t i) {
                          computed.add(1);
                          return std::pair(i % rows, noise(i, 0));
                        })
                        .reduceByKey(std::plus())
                        .checkpoint();
  say(sc, "rows", computed.value());
  sums.sortByKey().saveAsTextFile(folder + "/sums");
  say(sc, "sums", sums.values().sum());
  const auto table = sums.map([](const auto& entry) {
    const auto [a, b] = std::pair(noise(entry.first, 1), noise(entry.first, 2));
    return std::tuple(a, b, entry.second / 8, a * b + entry.second / 8 > 0.75 ? 1.0 : 0.0);
  });
  writeCsvFile(createDataFrame(table, {"a", "b", "c", "label"}), folder + "/table.csv");
  return readCsv(sc, folder + "/table.csv").checkpoint();
}

void learn(const Context& sc, const std::string& folder, const DataFrame& table) {
  const auto points = table.rdd<double, double, double, double>().map([](const auto& row) {
    const auto [a, b, c, label] = row;
    return LabeledPoint{label, Vector{a, b, c}};
  });
  const auto line = LinearRegressionWithSGD::train(
      points, {.iterations = 40, .miniBatchFraction = 0.5, .convergenceTol = 0});
  line.save(sc, folder + "/sgd.json");
  say(sc, "sgd", line.predict(Vector{1.0, 1.0, 1.0}));

  const DataFrame data =
      ml::VectorAssembler({.inputCols = {"a", "b", "c"}}).transform(table).cache();
  const auto save = [&](const std::string& name, auto model) {
    ml::PipelineModel::of(std::move(model)).save(sc, fmt::format("{}/{}.json", folder, name));
    say(sc, name, "saved");
  };
  save("logistic", ml::LogisticRegression({.regParam = 0.001}).fit(data));
  save("forest", ml::RandomForestClassifier({.numTrees = 12}).fit(data));
  save("boosted", ml::GBTClassifier({.maxIter = 12, .subsamplingRate = 0.7}).fit(data));
  const ml::GBTClassifier newton(
      {.boosting = "newton", .maxIter = 6, .validationFraction = 0.2, .patience = 3});
  const ml::TunedModel tuned =
      ml::CrossValidator(newton, ml::ParamGridBuilder().addGrid(newton, "maxDepth", {2, 4}).build(),
                         ml::BinaryClassificationEvaluator())
          .fit(data);
  save("tuned", tuned.bestModel);
  say(sc, "metric", tuned.avgMetrics[0]);
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [&](const Context& sc) {
    learn(sc, argv[1], prepare(sc, argv[1], argc > 2 ? std::stol(argv[2]) : 20'000));
  });
}
