#include "parts.hpp"
#include "report/charts.hpp"

namespace brooklyn {
namespace {

namespace report = iskra::report;
using iskra::apps::Json;

std::string largestCounts(const std::string& title, const Json& counts) {
  constexpr std::size_t kShown = 10;
  std::vector<std::string> names;
  std::vector<double> values;
  for (auto entry = counts.begin(); entry != counts.end() && names.size() < kShown; ++entry) {
    names.push_back(entry.key());
    values.push_back(entry.value());
  }
  return report::barChart(title, names, values);
}

}  // namespace

void present(const Json& results, iskra::apps::Narrator& narrator) {
  narrator.heading("The data");
  narrator.paragraph(fmt::format(
      "{} sales in {} neighbourhoods; {} have all that the models need.", results.at("rows").dump(),
      results.at("neighborhood_labels").size(), results.at("rows_after_dropna").dump()));
  narrator.page().charts(
      {largestCounts("Sales by tax class", results.at("tax_class_counts")),
       largestCounts("The busiest neighbourhoods", results.at("neighborhood_counts"))});

  narrator.heading("Small homes (class 1) against all others");
  narrator.paragraph(fmt::format("Trained on {} sales and tested on the other {}.",
                                 results.at("split").at("train").dump(),
                                 results.at("split").at("test").dump()));
  report::Table table{{"Model", "AUC", "Accuracy", "F1"}};
  std::vector<std::string> charts;
  for (const auto& [path, name] : {std::pair{"/one_feature/default", "Logistic, price alone"},
                                   {"/three_features/default", "Logistic, three features"},
                                   {"/better/one_hot", "Logistic, one-hot neighbourhoods"},
                                   {"/better/boosting", "Boosting, one-hot neighbourhoods"}}) {
    const Json& model = results.at(Json::json_pointer(path));
    table.push_back({name, report::number(model.at("auc")), report::number(model.at("accuracy")),
                     report::number(model.at("f1"))});
    charts.push_back(report::rocChart(name, model.at("roc")));
  }
  narrator.table(table);
  const Json& importances = results.at("better").at("importances");
  charts.push_back(
      report::barChart("What the boosted trees rely on", importances.at(0), importances.at(1)));
  narrator.page().charts(charts);

  const Json& multinomial = results.at("multinomial");
  narrator.heading("All tax classes at once");
  narrator.paragraph(fmt::format(
      "Multinomial logistic regression over {} classes has accuracy {:.4f} and F1 {:.4f}.",
      multinomial.at("labels").size(), multinomial.at("default").at("accuracy").get<double>(),
      multinomial.at("default").at("f1").get<double>()));
}

}  // namespace brooklyn
