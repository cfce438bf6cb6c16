#pragma once

#include <nlohmann/json.hpp>

#include "iskra/rdd/context.hpp"
#include "report/page.hpp"

/// The command line and the outputs that the workflow programs share.
namespace iskra::apps {

using Json = nlohmann::ordered_json;

struct Arguments {
  /// The user's file, or else a generated sample.
  std::string file;
  bool synthetic = false;
  /// Split by row number, as Spark's reference figures do, and not at random.
  bool modulo = false;
  std::uint64_t seed = kDefaultSeed;
  /// A folder for files that should reach the output folder only if the whole run succeeds.
  std::string drafts;
};

/// Tells the story of a run twice: to the terminal, and in report.html.
class Narrator {
 public:
  explicit Narrator(const std::string& title) : page_(title), text_(title + '\n') {}

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void notice(std::string_view text);
  void table(const report::Table& rows);
  void listing(std::string_view text);

  /// For what only the report shows.
  report::Page& page() { return page_; }
  const std::string& text() const { return text_; }

 private:
  report::Page page_;
  std::string text_;
};

struct Workflow {
  std::string name;
  std::string title;
  /// What FILE is, for the help and the notice about synthetic data.
  std::string input;
  /// The text of a file like it.
  std::string (*sample)();
  /// Collective. Returns the content of results.json.
  Json (*compute)(const Context&, const Arguments&);
  /// Runs on rank 0.
  void (*present)(const Json& results, Narrator&);
};

/// A workflow's whole `main`.
int runWorkflow(int argc, char** argv, const Workflow& workflow);

/// A result that is NaN where results.json says null.
double numberIn(const Json& value);

}  // namespace iskra::apps
