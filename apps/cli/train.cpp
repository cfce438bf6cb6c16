#include "commands.hpp"
#include "iskra/detail/store/atomic_output.hpp"
#include "report/charts.hpp"
#include "results.hpp"

namespace iskra::cli {
namespace {

/// Collective: a ROC curve, or the residuals.
std::vector<std::string> chartsOf(const automl::Assessment& assessment) {
  const automl::Target& target = assessment.target();
  if (const auto& curves = assessment.curves())
    return {
        report::rocChart("ROC curve for " + inQuotes(target.classes[1]), apps::rocPoints(*curves))};
  if (target.classifies()) return {};
  const Histogram residuals = assessment.residuals(40);
  return {report::histogramChart({"Residuals", "Actual less predicted", "Rows"}, residuals.edges,
                                 residuals.counts)};
}

/// Empty for regression, or for too many classes to show.
report::Table confusionTable(const automl::Assessment& assessment) {
  constexpr std::size_t kMostShown = 30;
  const auto& matrix = assessment.confusionMatrix();
  const Names& classes = assessment.target().classes;
  if (matrix.empty() || matrix.size() > kMostShown) return {};
  report::Table table{{"actual \\ predicted"}};
  for (std::size_t label = 0; label < matrix.size(); ++label) {
    const std::string name =
        label < classes.size() ? report::shortened(classes[label], 24) : "(new)";
    table[0].push_back(name);
    auto& row = table.emplace_back(1, name);
    for (const double weight : matrix[label]) row.push_back(report::number(weight, 6));
  }
  return table;
}

report::Table tuningTable(const automl::Tuning& tuning) {
  report::Table table{
      {"settings", fmt::format("{}, {} folds", tuning.metricName, tuning.folds), ""}};
  for (std::size_t i = 0; i < tuning.grid.size(); ++i) {
    table.push_back({tuning.grid[i].empty() ? "as given" : ml::toString(tuning.grid[i]),
                     report::number(tuning.metrics[i]), i == tuning.best ? "best" : ""});
  }
  return table;
}

apps::Narrator narrate(const automl::TrainResult& result, std::vector<std::string> charts) {
  const automl::Assessment& assessment = result.assessment;
  apps::Narrator story(fmt::format("Predicting {} with {}",
                                   printable(assessment.target().column.name), result.description));
  story.heading(fmt::format("On {} held-out rows, after training on {}", assessment.rows(),
                            result.trainingRows));
  story.table(metricsTable(assessment, result.description));
  const auto [names, shares] =
      apps::topFeatures(result.importances.names, result.importances.shares);
  charts.push_back(report::barChart("Top features", names, shares));
  story.page().charts(charts);
  if (const report::Table confusion = confusionTable(assessment); !confusion.empty()) {
    story.page().heading("Confusion matrix");
    story.page().table(confusion);
  }
  story.heading("Top features");
  report::Table top{{"feature", "importance"}};
  for (std::size_t i = 0; i < names.size(); ++i)
    top.push_back({names[i], fmt::format("{:.3f}", shares[i])});
  story.table(top);
  if (result.tuning) {
    story.heading("Cross-validation on the training rows");
    story.table(tuningTable(*result.tuning));
  }
  story.page().heading("The data");
  story.page().table(apps::summaryTable(result.columns));
  return story;
}

class Train final : public Command {
 public:
  CLI::App* define(CLI::App& app) override {
    CLI::App* command = app.add_subcommand("train", "Fit a model, say how good it is, and save it");
    const auto addList = [&](const std::string& name, Names& target, const std::string& description,
                             const std::string& form) {
      return command->add_option(name, target, description)
          ->type_name(form)
          ->allow_extra_args(false);
    };
    command->add_option("--label", options_.label, "The column to predict")
        ->type_name("COL")
        ->required();
    command->add_option("--out", out_, "Where to save the model")->type_name("MODEL")->required();
    command->add_option("--model", options_.request.model, "By default gbt")
        ->check(CLI::IsMember({"gbt", "forest", "tree", "linear", "logistic"}));
    command->add_option("--task", options_.task, "By default chosen from the label")
        ->check(CLI::IsMember({"regression", "classification"}));
    addList("--features", options_.features, "Use only these columns", "A,B")->delimiter(',');
    addList("--drop", options_.drop, "Leave these columns out", "A,B")->delimiter(',');
    command->add_option("--weight", options_.weight, "A column of row weights")->type_name("COL");
    CLI::Option* test =
        command->add_option("--test", test_, "Test on this file")->type_name("FILE");
    command
        ->add_option("--test-fraction", options_.testFraction,
                     "Test on this share of the rows, and keep them out of the saved model")
        ->excludes(test);
    command->add_option("--seed", options_.request.seed, "For the split and the model");
    addList("--set", options_.request.settings, "A parameter of the model", "NAME=VALUE");
    addList("--grid", options_.request.grid, "Values of a parameter to cross-validate", "NAME=A,B");
    command
        ->add_option("--folds", options_.request.folds, "Folds of cross-validation; 3 by default")
        ->check(CLI::Range(2, 1000).description(""));
    command->add_option("--report", report_, "Also write an HTML report")->type_name("FILE.html");
    command->add_flag("--exact-labels", options_.exactLabels,
                      "Keep apart classes that differ only in letter case or spaces");
    outputs_.addOptionsTo(*command);
    command->add_flag("--json", json_, "Print JSON");
    input_.addOptionsTo(*command);
    return command->footer(
        "Examples:\n  iskra train houses.csv --label price --out model.json\n"
        "  iskra train churn.csv --label left --out model.json --grid maxDepth=4,6,8 --report "
        "report.html");
  }

  std::uint64_t bytesPerRank() const override { return std::uint64_t{1} << 20; }

  Names inputs() const override {
    Names paths = input_.files();
    if (!test_.empty()) paths.push_back(test_);
    return paths;
  }

  void run(const Context& context) const override {
    options_.check();
    outputs_.check(context, {{out_, OutputKind::kModel}, {report_, OutputKind::kReport}}, inputs());
    Stopwatch watch;
    automl::TrainOptions options = options_;
    options.afterPhase = [&](const char* phase) { watch.charge(phase); };
    if (!test_.empty()) {
      options.readTest = [&](const ml::InputTableOptions& table) {
        return automl::readFor(context, table, {test_}, input_.options(), true);
      };
    }
    const automl::TrainResult result = automl::train(input_.read(context), options);
    apps::Narrator story = narrate(result, report_.empty() ? Names() : chartsOf(result.assessment));
    watch.charge("evaluate");
    result.model.save(context, out_, outputs_.overwrites());
    watch.charge("fit");
    context.onRoot([&] {
      if (!report_.empty()) writeFileAtomically(report_, story.page().html());
      watch.charge("evaluate");
      if (json_) return fmt::print("{}", resultJson(result.trainingRows, result.assessment, watch));
      fmt::print("{}\nSaved {}, fitted on {}.\n", story.text(), printable(out_),
                 result.fittedToAllRows ? "all rows" : "the training rows");
    });
  }

 private:
  automl::TrainOptions options_;
  std::string out_;
  std::string test_;
  std::string report_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> trainCommand() { return std::make_unique<Train>(); }

}  // namespace iskra::cli
