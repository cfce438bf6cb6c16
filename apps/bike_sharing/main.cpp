// Predicts hourly bike rentals with a linear model and a decision tree, then tunes both.
// Read it from the top as a tour of the RDD API: every rank runs all of this code.
#include <boost/container/static_vector.hpp>

#include "hours.hpp"
#include "iskra/mllib.hpp"
#include "presentation.hpp"

namespace bike {
namespace {

using iskra::DecisionTree;
using iskra::LabeledPoint;
using iskra::LinearRegressionWithSGD;
using iskra::Rdd;
using iskra::RegType;
using iskra::SgdOptions;
using iskra::TreeOptions;
using iskra::apps::Arguments;
using iskra::apps::Json;
using Points = Rdd<LabeledPoint>;

// 1. Features

/// For each categorical column, the number of each of its values.
using Mappings = std::vector<std::map<int, std::int64_t>>;

Mappings mappingsOf(const Rdd<Hour>& hours) {
  Mappings mappings;
  for (std::size_t column = 0; column < Hour().categories.size(); ++column) {
    mappings.push_back(hours.map([column](const Hour& hour) { return hour.categories[column]; })
                           .distinct()
                           .sortBy(std::identity())
                           .zipWithIndex()
                           .collectAsMap());
  }
  return mappings;
}

/// A slot for each value of each category, then the numbers. The published workflow forgot to set
/// the weather's slots, and its figures are reproduced by doing the same.
Points oneHotFeatures(const Rdd<Hour>& hours, const Mappings& mappings, bool withWeather) {
  // The lambda runs later, on whichever rank holds the row, so it captures by value.
  return hours.map([mappings, withWeather](const Hour& hour) {
    boost::container::static_vector<int, 12> slots;
    boost::container::static_vector<double, 12> values;
    int size = 0;
    for (std::size_t column = 0; column < mappings.size(); ++column) {
      if (withWeather || column != Hour::kWeather) {
        slots.push_back(size + static_cast<int>(mappings[column].at(hour.categories[column])));
        values.push_back(1);
      }
      size += static_cast<int>(mappings[column].size());
    }
    for (const double number : hour.numbers) {
      slots.push_back(size++);
      values.push_back(number);
    }
    return LabeledPoint{hour.count,
                        {size, {slots.data(), slots.size()}, {values.data(), values.size()}}};
  });
}

/// A tree can use the columns as they are.
Points rawFeatures(const Rdd<Hour>& hours) {
  return hours.map([](const Hour& hour) {
    Eigen::VectorXd features(hour.categories.size() + hour.numbers.size());
    std::ranges::copy(hour.numbers, std::ranges::copy(hour.categories, features.begin()).out);
    return LabeledPoint{hour.count, std::move(features)};
  });
}

Points withLogLabels(const Points& points) {
  return points.map([](const LabeledPoint& point) {
    return LabeledPoint{std::log(point.label), point.features};
  });
}

// 2. Fitting and scoring

constexpr bool kLogTarget = true;

SgdOptions published() { return {.iterations = 10, .step = 0.1}; }

/// Errors on the scale of the counts, also for a model that was fitted to their logs.
template <typename Model>
Json score(const Model& model, const Points& points, bool logTarget = false) {
  const auto actual = points.map(&LabeledPoint::label);
  const auto predicted = points.map([model, logTarget](const LabeledPoint& point) {
    const double prediction = model.predict(point.features);
    return logTarget ? std::exp(prediction) : prediction;
  });
  const iskra::RegressionMetrics metrics(predicted.zip(actual));
  Json result{{"mse", metrics.meanSquaredError()},
              {"mae", metrics.meanAbsoluteError()},
              {"rmsle", metrics.rootMeanSquaredLogError()},
              {"r2", metrics.r2()},
              {"first_predictions", predicted.take(5)}};
  if constexpr (requires { model.depth(); })
    result.update({{"depth", model.depth()}, {"nodes", model.numNodes()}});
  return result;
}

void fitLinearToAllRows(const Points& points, Json& results) {
  const auto model = LinearRegressionWithSGD::train(points, published());
  results["linear"] = score(model, points);
  results["linear_weights"] = model.weights().toArray();
  results["linear_log"] =
      score(LinearRegressionWithSGD::train(withLogLabels(points), published()), points, kLogTarget);
}

void fitTreeToAllRows(const Points& points, Json& results) {
  results["tree"] = score(DecisionTree::trainRegressor(points), points);
  results["tree_log"] =
      score(DecisionTree::trainRegressor(withLogLabels(points)), points, kLogTarget);
}

// 3. Holding out test rows

template <typename T>
struct Split {
  Rdd<T> train;
  Rdd<T> test;
};

Split<Hour> holdOut(const Rdd<Hour>& hours, const Arguments& arguments) {
  const auto keyed = hours.zipWithIndex().map([](const auto& row) {
    return std::pair{row.second, row.first};
  });
  const auto test = arguments.modulo
                        ? keyed.filter([](const auto& row) { return row.first % 5 == 0; })
                        : keyed.sample(false, 0.2, arguments.seed);
  return {keyed.subtractByKey(test).values().cache(), test.values().cache()};
}

// 4. Tuning, one parameter at a time

/// The test RMSLE for each of `values` of the option `field`.
template <typename Options, typename Value>
Json sweep(const Split<LabeledPoint>& data, Options options, Value Options::*field,
           const std::vector<Value>& values) {
  Json errors;
  for (const Value value : values) {
    options.*field = value;
    if constexpr (std::is_same_v<Options, SgdOptions>) {
      errors.push_back(
          score(LinearRegressionWithSGD::train(data.train, options), data.test)["rmsle"]);
    } else {
      errors.push_back(
          score(DecisionTree::trainRegressor(data.train, options), data.test)["rmsle"]);
    }
  }
  return {{"params", values}, {"rmsle", errors}};
}

void tuneLinear(const Split<LabeledPoint>& data, Json& results) {
  SgdOptions l1 = published();
  SgdOptions l2 = published();
  l1.regType = RegType::kL1;
  l2.regType = RegType::kL2;
  Json& sweeps = results["sweeps"];
  sweeps["iterations"] =
      sweep(data, {.step = 0.01}, &SgdOptions::iterations, {1, 5, 10, 20, 50, 100});
  sweeps["step"] = sweep(data, published(), &SgdOptions::step, {0.01, 0.025, 0.05, 0.1, 1.0});
  sweeps["l2"] = sweep(data, l2, &SgdOptions::regParam, {0, 0.01, 0.1, 1, 5, 10, 20});
  sweeps["l1"] = sweep(data, l1, &SgdOptions::regParam, {0, 0.01, 0.1, 1, 10, 100, 1000});
  l2.regParam = 1;
  sweeps["intercept"] = sweep(data, l2, &SgdOptions::intercept, {false, true});
  for (const int strength : {1, 10, 100}) {
    l1.regParam = strength;
    const iskra::Vector weights = LinearRegressionWithSGD::train(data.train, l1).weights();
    results["l1_zero_weights"][std::to_string(strength)] = weights.size() - weights.numNonzeros();
  }
  results["held_out"]["linear"] =
      score(LinearRegressionWithSGD::train(data.train, published()), data.test);
}

void tuneTree(const Split<LabeledPoint>& data, Json& results) {
  results["sweeps"]["tree_depth"] =
      sweep(data, {}, &TreeOptions::maxDepth, {1, 2, 3, 4, 5, 10, 20});
  results["sweeps"]["tree_bins"] =
      sweep(data, {}, &TreeOptions::maxBins, {2, 4, 8, 16, 32, 64, 100});
  results["held_out"]["tree"] = score(DecisionTree::trainRegressor(data.train), data.test);
}

// 5. Doing better, and keeping the model

void improveLinear(const Split<Hour>& hours, const Mappings& mappings, Json& results) {
  const auto model = LinearRegressionWithSGD::train(
      withLogLabels(oneHotFeatures(hours.train, mappings, true)),
      {.iterations = 2000, .step = 1, .intercept = true, .convergenceTol = 0});
  results["held_out"]["better_linear"] =
      score(model, oneHotFeatures(hours.test, mappings, true), kLogTarget);
}

void improveTree(const Split<LabeledPoint>& data, const Mappings& mappings,
                 const Arguments& arguments, Json& results) {
  TreeOptions options{.maxDepth = 15, .minInstancesPerNode = 5};
  for (std::size_t column = 0; column < mappings.size(); ++column) {
    const int categories = mappings[column].rbegin()->first + 1;
    options.categoricalFeaturesInfo[static_cast<int>(column)] = categories;
    options.maxBins = std::max(options.maxBins, categories);
  }
  const auto model = DecisionTree::trainRegressor(data.train, options);
  results["held_out"]["better_tree"] = score(model, data.test);

  const std::string path = arguments.drafts + "/tree_model.json";
  model.save(data.test.context(), path);
  const auto reloaded = iskra::DecisionTreeModel::load(data.test.context(), path);
  results["reloaded_model_differs_on"] =
      data.test
          .filter([=](const LabeledPoint& point) {
            return reloaded.predict(point.features) != model.predict(point.features);
          })
          .count();
}

Json describe(const Rdd<Hour>& hours, const Mappings& mappings) {
  const LabeledPoint first = oneHotFeatures(hours, mappings, false).first();
  Json results{{"rows", hours.count()}};
  for (const auto& mapping : mappings) results["category_counts"].push_back(mapping.size());
  results["categorical_length"] = first.features.size() - std::ssize(Hour().numbers);
  results["numeric_length"] = Hour().numbers.size();
  results["feature_length"] = first.features.size();
  results["first_point"] = {{"label", first.label},
                            {"linear_features", first.features.toArray()},
                            {"tree_features", rawFeatures(hours).first().features.toArray()}};
  const auto histogramOf = [counts = hours.map(&Hour::count)](double (*scale)(double)) {
    const iskra::Histogram histogram = counts.map(scale).histogram(40);
    return Json{{"edges", histogram.edges}, {"counts", histogram.counts}};
  };
  results["histograms"] = {{"count", histogramOf([](double count) { return count; })},
                           {"log", histogramOf([](double count) { return std::log(count); })},
                           {"sqrt", histogramOf([](double count) { return std::sqrt(count); })}};
  return results;
}

Json compute(const iskra::Context& sc, const Arguments& arguments) {
  // Nothing is parsed until an action asks; the cache keeps the result for all later ones.
  const Rdd<Hour> hours = readHours(sc, arguments.file).cache();
  const std::int64_t rows = hours.count();
  const Split<Hour> split = holdOut(hours, arguments);
  if (split.train.isEmpty() || split.test.isEmpty()) {
    iskra::fail(
        "{} has {} rows of data, too few to train and test on; check that it is the whole file",
        iskra::printable(arguments.file), rows);
  }
  const Mappings mappings = mappingsOf(hours);
  Json results = describe(hours, mappings);
  results["split"] = {{"train", split.train.count()}, {"test", split.test.count()}};

  // A cache is freed with the last handle to its RDD, so each of these lasts for one call.
  const auto oneHot = [&](const Rdd<Hour>& part) {
    return oneHotFeatures(part, mappings, false).cache();
  };
  fitLinearToAllRows(oneHot(hours), results);
  fitTreeToAllRows(rawFeatures(hours).cache(), results);
  tuneLinear({oneHot(split.train), oneHot(split.test)}, results);
  improveLinear(split, mappings, results);

  const Split<LabeledPoint> raw{rawFeatures(split.train).cache(), rawFeatures(split.test).cache()};
  tuneTree(raw, results);
  improveTree(raw, mappings, arguments, results);
  return results;
}

}  // namespace
}  // namespace bike

int main(int argc, char** argv) {
  return iskra::apps::runWorkflow(argc, argv,
                                  {.name = "bike-sharing",
                                   .title = "Predicting hourly bike rentals",
                                   .input = "hour.csv from the UCI Bike Sharing data set",
                                   .sample = bike::syntheticHours,
                                   .compute = bike::compute,
                                   .present = bike::present});
}
