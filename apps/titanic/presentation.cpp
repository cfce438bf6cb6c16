#include "parts.hpp"
#include "report/charts.hpp"

namespace titanic {
namespace {

namespace report = iskra::report;
using iskra::apps::Json;
using iskra::apps::Narrator;

void presentSearch(const std::string& title, const Json& search, Narrator& narrator) {
  narrator.heading(title);
  report::Table table(1);
  for (const auto& entry : search.at("best_params").items()) table[0].push_back(entry.key());
  table[0].insert(table[0].end(), {"Mean AUC", ""});
  for (const Json& params : search.at("params")) {
    const double metric = search.at("avg_metrics").at(table.size() - 1);
    auto& row = table.emplace_back();
    for (const Json& value : params) row.push_back(value.dump());
    row.insert(row.end(),
               {fmt::format("{:.4f}", metric), params == search.at("best_params") ? "best" : ""});
  }
  narrator.table(table);
  narrator.paragraph(
      fmt::format("Refitted on all training rows, the best has a test AUC of {:.4f}.",
                  search.at("test_auc").get<double>()));
}

}  // namespace

void present(const Json& results, Narrator& narrator) {
  narrator.heading("The data");
  for (const char* key : {"schema_text", "first_rows", "describe_text"})
    narrator.listing(results.at(key).get<std::string>());
  narrator.paragraph(fmt::format("{} of {} ages are missing.", results.at("missing_ages").dump(),
                                 results.at("rows").dump()));
  report::Table ages{{"Gender", "Mean age"}};
  for (const auto& entry : results.at("mean_age_by_gender").items())
    ages.push_back({entry.key(), report::number(iskra::apps::numberIn(entry.value()))});
  narrator.table(ages);

  narrator.heading("Logistic regression");
  narrator.paragraph(fmt::format("Trained on {} passengers and tested on the other {}.",
                                 results.at("split").at("train").dump(),
                                 results.at("split").at("test").dump()));
  report::Table models{{"Model", "Training AUC", "Test AUC"}};
  std::vector<std::string> charts;
  for (const auto& [key, name] : {std::pair{"manual", "Step by step, ages by gender"},
                                  {"pipeline", "Pipeline with an Imputer"}}) {
    const Json& model = results.at(key).at("logistic");
    models.push_back(
        {name, report::number(model.at("train_auc")), report::number(model.at("test_auc"))});
    charts.push_back(report::rocChart(name, model.at("test_roc")));
  }
  narrator.table(models);
  narrator.page().charts(charts);

  presentSearch("Cross-validating logistic regression, 5 folds", results.at("cv_logistic"),
                narrator);
  presentSearch("Cross-validating boosted trees, 5 folds", results.at("cv_gbt"), narrator);
  const Json& importances = results.at("cv_gbt").at("importances");
  narrator.page().charts(
      {report::barChart("What the best trees rely on", importances.at(0), importances.at(1))});
}

}  // namespace titanic
