#include "presentation.hpp"

#include "report/charts.hpp"

namespace bike {
namespace {

namespace report = iskra::report;
using iskra::apps::Json;
using iskra::apps::Narrator;
using iskra::apps::numberIn;
using Names = std::vector<std::pair<const char*, const char*>>;

report::Table errorTable(const Json& scores, const Names& models) {
  report::Table table{{"Model", "MSE", "MAE", "RMSLE", "R2"}};
  for (const auto& [key, name] : models) {
    auto& row = table.emplace_back(1, name);
    for (const char* metric : {"mse", "mae", "rmsle", "r2"}) {
      const double value = numberIn(scores.at(key).at(metric));
      row.push_back(std::isnan(value) ? report::number(value) : fmt::format("{:.4f}", value));
    }
  }
  return table;
}

void presentData(const Json& results, Narrator& narrator) {
  narrator.heading("The data");
  narrator.paragraph(
      fmt::format("{} hours. The linear model has {} features: {} one-hot slots and {} numbers.",
                  results.at("rows").dump(), results.at("feature_length").dump(),
                  results.at("categorical_length").dump(), results.at("numeric_length").dump()));
  std::vector<std::string> charts;
  for (const auto& [key, name] :
       Names{{"count", "Rentals"}, {"log", "Log of rentals"}, {"sqrt", "Square root of rentals"}}) {
    const Json& histogram = results.at("histograms").at(key);
    charts.push_back(report::histogramChart({name, name, "Hours"}, histogram.at("edges"),
                                            histogram.at("counts")));
  }
  narrator.page().charts(charts);
}

void presentSweeps(const Json& results, Narrator& narrator) {
  narrator.heading("Tuning, one parameter at a time");
  narrator.paragraph(fmt::format("Trained on {} hours and scored on the other {}.",
                                 results.at("split").at("train").dump(),
                                 results.at("split").at("test").dump()));
  report::Table best{{"Parameter", "Best value", "RMSLE"}};
  std::vector<std::string> charts;
  for (const auto& [key, name] : Names{{"iterations", "Iterations"},
                                       {"step", "Step size"},
                                       {"l2", "L2 strength"},
                                       {"l1", "L1 strength"},
                                       {"intercept", "Intercept"},
                                       {"tree_depth", "Tree depth"},
                                       {"tree_bins", "Tree bins"}}) {
    const Json& sweep = results.at("sweeps").at(key);
    std::vector<std::string> settings;
    std::vector<double> errors;
    std::size_t lowest = 0;
    for (const Json& value : sweep.at("params")) {
      settings.push_back(value.is_boolean() ? (value ? "with" : "without") : report::number(value));
      errors.push_back(numberIn(sweep.at("rmsle").at(errors.size())));
      if (errors.back() < errors[lowest] || std::isnan(errors[lowest])) lowest = errors.size() - 1;
    }
    best.push_back({name, settings[lowest], fmt::format("{:.4f}", errors[lowest])});
    charts.push_back(report::sweepChart({name, name, "Test RMSLE"}, settings, errors));
  }
  narrator.table(best);
  narrator.page().charts(charts);
  narrator.page().paragraph(
      "Lower is better. RMSLE is undefined once a prediction falls below -1.");
  const Json& zeros = results.at("l1_zero_weights");
  narrator.paragraph(fmt::format("L1 of strength 1, 10 and 100 sets {}, {} and {} weights to zero.",
                                 zeros.at("1").dump(), zeros.at("10").dump(),
                                 zeros.at("100").dump()));
}

}  // namespace

void present(const Json& results, Narrator& narrator) {
  presentData(results, narrator);
  narrator.heading("The published models, fitted and scored on all hours");
  narrator.table(errorTable(results, {{"linear", "Linear"},
                                      {"tree", "Tree"},
                                      {"linear_log", "Linear, log target"},
                                      {"tree_log", "Tree, log target"}}));
  presentSweeps(results, narrator);
  narrator.heading("Doing better, on the held-out hours");
  narrator.table(errorTable(results.at("held_out"),
                            {{"linear", "Linear, as published"},
                             {"better_linear", "Linear: weather, log target, more steps"},
                             {"tree", "Tree, as published"},
                             {"better_tree", "Tree: categorical features, deeper"}}));
  narrator.paragraph(fmt::format(
      "The last model is saved as tree_model.json. Reloaded, it differs on {} test hours.",
      results.at("reloaded_model_differs_on").dump()));
}

}  // namespace bike
