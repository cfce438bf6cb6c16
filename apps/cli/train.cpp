#include "assessment.hpp"
#include "commands.hpp"
#include "iskra/detail/store/atomic_output.hpp"
#include "model_plan.hpp"
#include "report/charts.hpp"

namespace iskra::cli {
namespace {

/// All that a run has to tell.
struct Outcome {
  std::string title;
  std::string modelName;
  std::vector<ColumnSummary> columns;
  std::int64_t trainingRows;
  Assessment assessment;
  std::pair<Names, std::vector<double>> importances;
  report::Table tuning;
};

apps::Narrator narrate(const Outcome& outcome, const std::vector<std::string>& charts) {
  apps::Narrator story(outcome.title);
  story.heading(fmt::format("On {} held-out rows, after training on {}", outcome.assessment.rows,
                            outcome.trainingRows));
  story.table(outcome.assessment.table(outcome.modelName));
  std::vector<std::string> figures = charts;
  const auto& [names, shares] = outcome.importances;
  figures.push_back(report::barChart("Top features", names, shares));
  story.page().charts(figures);
  if (const report::Table confusion = outcome.assessment.confusion(); !confusion.empty()) {
    story.page().heading("Confusion matrix");
    story.page().table(confusion);
  }
  story.heading("Top features");
  report::Table top{{"feature", "importance"}};
  for (std::size_t i = 0; i < names.size(); ++i)
    top.push_back({names[i], fmt::format("{:.3f}", shares[i])});
  story.table(top);
  if (!outcome.tuning.empty()) {
    story.heading("Cross-validation on the training rows");
    story.table(outcome.tuning);
  }
  story.page().heading("The data");
  story.page().table(report::summaryTable(outcome.columns));
  return story;
}

/// For a page that others will see: a text, or any value of a column that was left out, may be
/// somebody's name or number.
std::vector<ColumnSummary> withoutPrivateValues(std::span<const ColumnSummary> all,
                                                const TablePlan& table) {
  std::vector<ColumnSummary> columns(all.begin(), all.end());
  for (ColumnSummary& column : columns) {
    const bool isUsed = column.name == table.target.column.name ||
                        std::ranges::any_of(table.features, [&](const Feature& feature) {
                          return feature.column.name == column.name;
                        });
    if (!isUsed || column.type == DataType::kString)
      column = {column.name, column.type, column.count, column.nulls};
  }
  return columns;
}

void warnOfLeak(const Context& context, const Outcome& outcome) {
  constexpr std::int64_t kEnoughRows = 50;
  const double share = outcome.importances.second.front();
  if (!outcome.assessment.isNearlyPerfect() ||
      share < (outcome.assessment.rows < kEnoughRows ? 0.6 : 0.3))
    return;
  context.warn(
      fmt::format("the model is almost perfect and leans on {}, which may give the label away; if "
                  "it will not be known in time, --drop it",
                  inQuotes(outcome.importances.first.front())));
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
    command->add_option("--label", label_, "The column to predict")->type_name("COL")->required();
    command->add_option("--out", out_, "Where to save the model")->type_name("MODEL")->required();
    command->add_option("--model", request_.model, "By default gbt")
        ->check(CLI::IsMember({"gbt", "forest", "tree", "linear", "logistic"}));
    command->add_option("--task", task_, "By default chosen from the label")
        ->check(CLI::IsMember({"regression", "classification"}));
    addList("--features", features_, "Use only these columns", "A,B")->delimiter(',');
    addList("--drop", drop_, "Leave these columns out", "A,B")->delimiter(',');
    command->add_option("--weight", weight_, "A column of row weights")->type_name("COL");
    CLI::Option* test =
        command->add_option("--test", test_, "Test on this file")->type_name("FILE");
    command
        ->add_option("--test-fraction", testFraction_,
                     "Test on this share of the rows, and keep them out of the saved model")
        ->excludes(test);
    command->add_option("--seed", request_.seed, "For the split and the model");
    addList("--set", request_.settings, "A parameter of the model", "NAME=VALUE");
    addList("--grid", request_.grid, "Values of a parameter to cross-validate", "NAME=A,B");
    command->add_option("--folds", request_.folds, "Folds of cross-validation; 3 by default")
        ->check(CLI::Range(2, 1000).description(""));
    command->add_option("--report", report_, "Also write an HTML report")->type_name("FILE.html");
    command->add_flag("--exact-labels", exactLabels_,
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
    checkArguments(context);
    Stopwatch watch;
    const CsvTable read = input_.read(context);
    const Names candidates = candidatesIn(read.data.schema());
    checkSettled(read, candidates);
    const DataFrame used = select(read.data, candidates).cache();
    const Target target = chooseTarget(used, label_, impliedTask(), exactLabels_);
    const DataFrame labelled = target.labelled(used);
    const std::vector<ColumnSummary> columns = labelled.select(used.columns()).summarize();
    const TablePlan table{
        target,
        chooseFeatures(labelled, {columns.begin(), columns.begin() + std::ssize(candidates)},
                       !features_.empty()),
        read.notation};
    ModelPlan plan(request_, table, labelled.count(), !weight_.empty());
    plan.noteLostValues(labelled);
    const auto [training, heldOut] = split(labelled, table);
    watch.charge("read");

    report::Table tuning = plan.tune(training);
    ml::PipelineModel model = plan.fit(training);
    watch.charge("fit");
    const Outcome outcome{
        fmt::format("Predicting {} with {}", printable(target.column.name), plan.description()),
        plan.description(),
        withoutPrivateValues(std::span(columns).first(candidates.size() + 1), table),
        training.count(),
        Assessment(target, model.transform(heldOut), training,
                   heldOut.schema().find(kWeight).has_value()),
        importancesOf(model),
        std::move(tuning)};
    warnOfLeak(context, outcome);
    apps::Narrator story = narrate(
        outcome, report_.empty() ? std::vector<std::string>() : outcome.assessment.charts());
    watch.charge("evaluate");

    const bool refit = test_.empty() && !testFraction_;
    if (refit) model = plan.fit(labelled);
    model.save(context, out_, outputs_.overwrites());
    watch.charge("fit");
    context.onRoot([&] {
      if (!report_.empty()) writeFileAtomically(report_, story.page().html());
      watch.charge("evaluate");
      if (json_)
        return fmt::print("{}", resultJson(outcome.trainingRows, outcome.assessment, watch));
      fmt::print("{}\nSaved {}, fitted on {}.\n", story.text(), printable(out_),
                 refit ? "all rows" : "the training rows");
    });
  }

 private:
  void checkArguments(const Context& context) const {
    if (testFraction_ && !(*testFraction_ > 0 && *testFraction_ < 1))
      fail("--test-fraction is {}; it must be above 0 and below 1", *testFraction_);
    if (!task_.empty() && impliedTask() != task_)
      fail("--model {} is for {}; choose another model or task", request_.model, impliedTask());
    outputs_.check(context, {{out_, OutputKind::kModel}, {report_, OutputKind::kReport}}, inputs());
  }

  std::string impliedTask() const {
    return request_.model == "linear"     ? "regression"
           : request_.model == "logistic" ? "classification"
                                          : task_;
  }

  Names candidatesIn(const Schema& schema) const {
    std::set<std::size_t> excluded{schema.indexOf(label_)};
    for (const std::string& name : features_) {
      if (excluded.contains(schema.indexOf(name)))
        fail("{} is the label, so it cannot be one of --features", inQuotes(name));
    }
    if (!weight_.empty()) excluded.insert(schema.indexOf(weight_));
    for (const std::string& name : drop_) excluded.insert(schema.indexOf(name));
    Names names;
    for (const std::string& name : features_.empty() ? schema.names() : features_) {
      if (excluded.insert(schema.indexOf(name)).second) names.push_back(schema.field(name).name);
    }
    return names;
  }

  /// Dates that could be read two ways stop only a model that would use them.
  void checkSettled(const CsvTable& read, const Names& features) const {
    for (const auto& [name, problem] : read.unsettled) {
      if (sameName(name, label_)) throw Error(problem);
      if (std::ranges::count(features, name) > 0) fail("{}, or --drop the column", problem);
    }
  }

  /// The features, the label and the weight.
  DataFrame select(const DataFrame& data, const Names& features) const {
    std::vector<Column> columns(features.begin(), features.end());
    columns.push_back(data[label_]);
    if (!weight_.empty()) columns.push_back(col(weight_).cast(DataType::kDouble).alias(kWeight));
    return data.select(columns);
  }

  std::array<DataFrame, 2> split(const DataFrame& labelled, const TablePlan& table) const {
    constexpr double kDefaultFraction = 0.2;
    if (!test_.empty()) {
      return {labelled, table.target.labelled(readFor(labelled.context(), table.inputTable(0),
                                                      {test_}, input_.options(), true))};
    }
    std::array<DataFrame, 2> parts =
        holdOut(labelled, testFraction_.value_or(kDefaultFraction), request_.seed);
    if (parts[0].isEmpty() || parts[1].isEmpty())
      fail("{} rows are too few to train on some and test on others; give more rows, or --test",
           labelled.count());
    return parts;
  }

  std::string label_;
  std::string out_;
  std::string task_;
  Names features_;
  Names drop_;
  std::string weight_;
  std::string test_;
  std::optional<double> testFraction_;
  ModelRequest request_;
  std::string report_;
  bool exactLabels_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> trainCommand() { return std::make_unique<Train>(); }

}  // namespace iskra::cli
