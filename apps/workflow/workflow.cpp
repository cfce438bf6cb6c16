#include "workflow/workflow.hpp"

#include <filesystem>

#include "iskra/detail/store/atomic_output.hpp"
#include "workflow/command_line.hpp"

namespace iskra::apps {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view kResultsMarker = R"("generator": "Iskra")";

/// Collects a run's files in a hidden folder, and moves them into place once all are there. If the
/// run fails, nothing is left, not even a folder that was made for it.
class OutputFolder {
 public:
  OutputFolder(const std::string& folder, bool overwrite) : folder_(folder) {
    if (!overwrite) {
      constexpr std::string_view kAdvice = "choose another --out, or use --overwrite";
      checkReplaceable(folder_ / "results.json", kResultsMarker, "a workflow's results", kAdvice);
      checkReplaceable(folder_ / "report.html", report::kPageMarker, "a report of Iskra's",
                       kAdvice);
    }
    std::error_code error;
    for (fs::path path = folder_; !path.empty() && !fs::exists(path, error);
         path = path.parent_path()) {
      created_.push_back(path);
    }
    fs::create_directories(folder_, error);
    if (!error) fs::create_directory(drafts_.emplace(folder_ / "results.json").draft(), error);
    if (error)
      fail("cannot write to {}: {}; choose another --out", printable(folder), error.message());
  }
  OutputFolder(const OutputFolder&) = delete;

  ~OutputFolder() {
    drafts_.reset();
    std::error_code notEmpty;
    for (const fs::path& path : created_) fs::remove(path, notEmpty);
  }

  const std::string& drafts() const { return drafts_.value().draft(); }

  /// Is as private as the file that it will replace.
  void add(const std::string& name, std::string_view content) const {
    File file =
        File::create(drafts() + '/' + name, printable((folder_ / name).native()), folder_ / name);
    file.append(asBytes(content));
    file.sync();
  }

  void publish(const std::string& input) const {
    const std::vector<fs::path> files(fs::directory_iterator(drafts()), {});
    for (const fs::path& file : files) {
      const fs::path target = folder_ / file.filename();
      std::error_code absent;
      if (fs::is_directory(target, absent) || fs::equivalent(target, input, absent)) {
        fail("cannot write {}: it is a folder or the input; choose another --out",
             printable(target.native()));
      }
    }
    for (const fs::path& file : files) fs::rename(file, folder_ / file.filename());
    syncFolder(folder_);
  }

 private:
  fs::path folder_;
  std::vector<fs::path> created_;
  std::optional<AtomicOutput> drafts_;
};

void runOnRanks(const Context& sc, int argc, char** argv, const Workflow& workflow) {
  Arguments arguments;
  std::string out = "out/" + workflow.name;
  std::string split = "random";
  bool overwrite = false;
  CLI::App app(workflow.title + ". Writes results.json and report.html.", workflow.name);
  const CLI::Option* file =
      app.add_option("FILE", arguments.file, workflow.input + "; by default a synthetic sample");
  app.add_option("--out", out, "The folder to write to")->capture_default_str();
  app.add_option("--split", split, "Hold out rows at random or by row number")
      ->check(CLI::IsMember({"random", "modulo"}))
      ->capture_default_str();
  app.add_option("--seed", arguments.seed, "The seed of the random split")->capture_default_str();
  app.add_flag("--overwrite", overwrite,
               "Replace files in that folder even if Iskra did not write them");
  if (!parseCommandLine(sc, app, argc, argv)) return;
  arguments.modulo = split == "modulo";
  arguments.synthetic = file->empty();

  std::optional<OutputFolder> output;
  sc.onRoot([&] { arguments.drafts = output.emplace(out, overwrite).drafts(); });
  // Not as a result of `onRoot`: checkpoints would then be tied to its random name.
  arguments.drafts = sc.job().fromRoot({"the folder of drafts"}, arguments.drafts);
  if (arguments.synthetic) {
    arguments.file = arguments.drafts + "/synthetic_sample.csv";
    sc.onRoot([&] { output->add("synthetic_sample.csv", workflow.sample()); });
  }
  Json results = workflow.compute(sc, arguments);
  results["synthetic"] = arguments.synthetic;

  sc.onRoot([&] {
    Narrator narrator(workflow.title);
    if (arguments.synthetic) {
      narrator.notice(
          fmt::format("This run used a SYNTHETIC sample that the program made up, so its "
                      "figures say nothing about the real data. For that, pass {}.",
                      workflow.input));
    }
    workflow.present(results, narrator);
    output->add("results.json",
                fmt::format("{{\n {},{}\n", kResultsMarker, results.dump(1).substr(1)));
    output->add("report.html", narrator.page().html());
    output.value().publish(arguments.file);
    fmt::print("{}\nWrote results.json and report.html to {}\n", narrator.text(), printable(out));
  });
}

}  // namespace

void Narrator::heading(std::string_view text) {
  page_.heading(text);
  text_ += fmt::format("\n{}\n", printable(text));
}

void Narrator::paragraph(std::string_view text) {
  page_.paragraph(text);
  text_ += fmt::format("  {}\n", printable(text));
}

void Narrator::notice(std::string_view text) {
  page_.notice(text);
  text_ += fmt::format("\n  {}\n", printable(text));
}

void Narrator::table(const report::Table& rows) {
  page_.table(rows);
  text_ += report::toText(rows);
}

void Narrator::listing(std::string_view text) {
  page_.listing(text);
  text_ += text;
}

int runWorkflow(int argc, char** argv, const Workflow& workflow) {
  return run(argc, argv, [&](const Context& sc) { runOnRanks(sc, argc, argv, workflow); });
}

double numberIn(const Json& value) { return value.is_null() ? NAN : value.get<double>(); }

}  // namespace iskra::apps
