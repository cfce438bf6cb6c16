#include "assessment.hpp"
#include "commands.hpp"
#include "iskra/io/input_files.hpp"

namespace iskra::cli {
namespace {

constexpr const char* kTyped = " typed ";

/// A sign starts a formula unless a number, in any dialect, is all that follows.
bool looksLikeFormula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(' ');
  if (start == std::string_view::npos) return false;
  if (std::string_view("=@\t\r").find(text[start]) != std::string_view::npos) return true;
  const std::string_view rest = text.substr(start + 1);
  return (text[start] == '+' || text[start] == '-') && rest != "inf" && rest != "Infinity" &&
         (rest.find_first_not_of("0123456789.,eE+- $") != std::string_view::npos ||
          rest.find_first_of("eE") == 0 ||
          std::ranges::adjacent_find(rest, [](char before, char next) {
            return (next == '+' || next == '-') && (before | 0x20) != 'e';
          }) != rest.end());
}

/// Collective: one warning for all the values that the model has no category for.
void warnOfUnseen(const DataFrame& data, const ml::PipelineModel& model) {
  const auto* const indexer = model.find<ml::StringIndexerModel>();
  std::string list;
  for (std::size_t i = 0; indexer != nullptr && i < indexer->options().inputCols.size(); ++i) {
    const std::string& name = indexer->options().inputCols[i];
    const std::vector<Value> known(indexer->labels(i).begin(), indexer->labels(i).end());
    const Row unseen =
        data.filter(!col(name).isin(known)).agg({functions::count(), functions::min(name)}).first();
    if (unseen[0] == Value(0)) continue;
    list += fmt::format("{}{} in {} (such as {})", list.empty() ? "" : ", ", unseen[0].toString(),
                        inQuotes(name), inQuotes(unseen[1].toString()));
  }
  if (!list.empty())
    data.context().warn("values that were unseen or rare in training are treated as missing: " +
                        list);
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
    input_.addOptionsTo(*command);
    return command->footer("Example:\n  iskra predict model.json new.csv --out predictions.csv");
  }

  std::uint64_t bytesPerRank() const override { return std::uint64_t{8} << 20; }

  void run(const Context& context) const override {
    if (!out_.empty()) input_.checkOutput(context, out_, {model_});
    const ml::PipelineModel model = loadTrained(context, model_);
    CsvOptions options = input_.options();
    options.textPrefix = kTyped;
    const DataFrame data =
        readFor(context, model.stage<ml::InputTable>(), input_.files(), options, false);
    warnOfUnseen(data, model);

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
    for (const Field& field : std::span(data.schema()).first(data.schema().size() / 2)) {
      add(udf(defuse)(kTyped + field.name), field.name);
    }
    const Names classes = targetOf(model).classes;
    add(classes.empty() ? col("prediction") : udf(defuse)("prediction"), "prediction");
    for (std::size_t label = 0; label < classes.size(); ++label)
      add(shareOf(label), "probability_" + classes[label]);

    writeCsvFile(model.transform(data).select(columns), out_,
                 {.overwrite = true, .compression = io::InputFile{out_}.compression()});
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
    const ml::PipelineModel model = loadTrained(context, model_);
    const auto& table = model.stage<ml::InputTable>();
    const Target target = targetOf(model);
    const DataFrame labelled =
        target.labelled(readFor(context, table, input_.files(), input_.options(), true));
    warnOfUnseen(labelled, model);
    watch.charge("read");
    const Assessment assessment(target, model.transform(labelled), labelled, false);
    watch.charge("evaluate");
    if (!context.isRoot()) return;
    fmt::print("{}", json_ ? resultJson(static_cast<std::int64_t>(table.options().trainingRows),
                                        assessment, watch)
                           : fmt::format("On {} rows\n{}", assessment.rows,
                                         report::toText(assessment.table("the model"))));
  }

 private:
  std::string model_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> predictCommand() { return std::make_unique<Predict>(); }
std::unique_ptr<Command> evaluateCommand() { return std::make_unique<Evaluate>(); }

}  // namespace iskra::cli
