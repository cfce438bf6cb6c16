#include "commands.hpp"
#include "workflow/figures.hpp"

namespace iskra::cli {
namespace {

using apps::Json;
using apps::toJson;

std::string asJson(std::int64_t rows, const std::vector<ColumnSummary>& summaries) {
  Json columns = Json::array();
  for (const ColumnSummary& column : summaries) {
    columns.push_back({{"name", column.name},
                       {"type", typeName(column.type)},
                       {"nulls", column.nulls},
                       {"mean", toJson(column.mean)},
                       {"stddev", toJson(column.stddev)},
                       {"min", toJson(column.min)},
                       {"max", toJson(column.max)}});
  }
  return Json{{"rows", rows}, {"columns", columns}}.dump(1) + '\n';
}

class Describe final : public Command {
 public:
  CLI::App* define(CLI::App& app) override {
    CLI::App* command =
        app.add_subcommand("describe", "Show each column's type, nulls, mean, spread and range");
    input_.addOptionsTo(*command);
    command->add_flag("--json", json_, "Print JSON");
    return command->footer("Example:\n  iskra describe sales.csv");
  }

  void run(const Context& context) const override {
    const std::vector<ColumnSummary> summaries = input_.read(context).data.summarize();
    if (!context.isRoot()) return;
    const std::int64_t rows = summaries.front().count + summaries.front().nulls;
    fmt::print("{}", json_ ? asJson(rows, summaries)
                           : fmt::format("{} rows, {} columns\n{}", rows, summaries.size(),
                                         report::toText(apps::summaryTable(summaries))));
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> describeCommand() { return std::make_unique<Describe>(); }

}  // namespace iskra::cli
