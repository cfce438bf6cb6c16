#include "commands.hpp"
#include "formulas.hpp"
#include "iskra/detail/io/input_files.hpp"
#include "results.hpp"

namespace iskra::cli {
namespace {

constexpr const char* kTyped = " typed ";

/// Whether any of `columns` is not null.
Column hasAnyCell(std::span<const Column> columns) {
  if (columns.size() == 1) return columns[0].isNotNull();
  const std::size_t half = columns.size() / 2;
  return (hasAnyCell(columns.first(half)) || hasAnyCell(columns.subspan(half))).alias("any");
}

class Predict final : public Command {
 public:
  CLI::App* define(CLI::App& app) override {
    CLI::App* command =
        app.add_subcommand("predict", "Write each row again, with the model's prediction");
    command->add_option("MODEL", model_, "From iskra train")->required();
    command->add_option("--out", out_, "A CSV file to write; by default standard output")
        ->type_name("FILE");
    command->add_flag("--verbatim", verbatim_,
                      "Put no apostrophe before text that a spreadsheet would run as a formula");
    outputs_.addOptionsTo(*command);
    input_.addOptionsTo(*command);
    return command->footer("Example:\n  iskra predict model.json new.csv --out predictions.csv");
  }

  std::uint64_t bytesPerRank() const override { return std::uint64_t{8} << 20; }

  Names inputs() const override {
    Names paths = input_.files();
    paths.push_back(model_);
    return paths;
  }

  void run(const Context& context) const override {
    const Compression compression = io::compressionFor(out_);
    outputs_.check(context, {{out_, OutputKind::kPredictions}}, inputs());
    const ml::PipelineModel model = automl::loadTrained(context, model_);
    CsvOptions options = input_.options();
    options.textPrefix = kTyped;
    options.keepEmptyRows = true;
    const DataFrame data = automl::readFor(context, model.stage<ml::InputTable>().options(),
                                           input_.files(), options, false);
    automl::warnOfUnseen(data, model);

    const Accumulator<std::int64_t> defused = context.longAccumulator();
    const auto defuse = [defused, verbatim = verbatim_](std::string_view text) {
      if (verbatim || !looksLikeFormula(text)) return std::string(text);
      defused.add(1);
      return fmt::format("'{}", text);
    };
    std::vector<Column> columns;
    Schema header;
    const auto add = [&](const Column& column, std::string name) {
      while (header.find(name)) name += "_new";
      header.push_back({name});
      columns.push_back(column.alias(defuse(name)));
    };
    std::vector<Column> typed;
    for (const Field& field : std::span(data.schema()).first(data.schema().size() / 2))
      add(udf(defuse)(typed.emplace_back(kTyped + field.name)), field.name);
    // An empty row keeps its place, and gets no prediction.
    const auto unlessEmpty = [hasCells = hasAnyCell(typed)](const Column& column) {
      return functions::when(hasCells, column);
    };
    const Names classes = automl::targetOf(model).classes;
    add(unlessEmpty(classes.empty() ? col("prediction") : udf(defuse)("prediction")), "prediction");
    for (std::size_t label = 0; label < classes.size(); ++label)
      add(unlessEmpty(automl::shareOf(label)), "probability_" + classes[label]);

    writeCsvFile(model.transform(data).select(columns), out_,
                 {.overwrite = true, .compression = compression});
    if (const std::int64_t count = defused.value(); count > 0) {
      context.note(
          fmt::format("cells that a spreadsheet would run as formulas now start with an "
                      "apostrophe: {}; --verbatim leaves them",
                      count));
    }
  }

 private:
  std::string model_;
  std::string out_;
  bool verbatim_ = false;
};

class Evaluate final : public Command {
 public:
  CLI::App* define(CLI::App& app) override {
    CLI::App* command =
        app.add_subcommand("evaluate", "Say how good a model is on rows that have the label");
    command->add_option("MODEL", model_, "From iskra train")->required();
    command->add_flag("--json", json_, "Print JSON");
    input_.addOptionsTo(*command);
    return command->footer("Example:\n  iskra evaluate model.json test.csv");
  }

  std::uint64_t bytesPerRank() const override { return std::uint64_t{8} << 20; }

  void run(const Context& context) const override {
    Stopwatch watch;
    const ml::PipelineModel model = automl::loadTrained(context, model_);
    const auto& table = model.stage<ml::InputTable>();
    const automl::Target target = automl::targetOf(model);
    const DataFrame labelled = target.labelled(
        automl::readFor(context, table.options(), input_.files(), input_.options(), true));
    automl::warnOfUnseen(labelled, model);
    watch.charge("read");
    const automl::Assessment assessment(target, model.transform(labelled), labelled, false);
    watch.charge("evaluate");
    if (!context.isRoot()) return;
    fmt::print("{}", json_ ? resultJson(static_cast<std::int64_t>(table.options().trainingRows),
                                        assessment, watch)
                           : fmt::format("On {} rows\n{}", assessment.rows(),
                                         report::toText(metricsTable(assessment, "the model"))));
  }

 private:
  std::string model_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> predictCommand() { return std::make_unique<Predict>(); }
std::unique_ptr<Command> evaluateCommand() { return std::make_unique<Evaluate>(); }

}  // namespace iskra::cli
