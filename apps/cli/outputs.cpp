#include "outputs.hpp"

#include <filesystem>

#include "iskra/detail/io/input_files.hpp"
#include "iskra/detail/store/atomic_output.hpp"
#include "iskra/ml/pipeline.hpp"
#include "report/page.hpp"

namespace iskra::cli {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view kAdvice = "choose another path, or use --overwrite";

bool isAmong(const std::string& path, const Names& others) {
  std::error_code absent;
  const auto resolved = [&](const std::string& name) {
    return fs::weakly_canonical(fs::absolute(name), absent);
  };
  return std::ranges::any_of(others, [&, own = resolved(path)](const std::string& other) {
    return fs::equivalent(path, other, absent) || own == resolved(other);
  });
}

Names filesOf(const Names& inputs) {
  Names paths;
  for (const std::string& input : inputs) {
    for (const io::InputFile& file : io::listFiles(input)) paths.push_back(file.path);
  }
  return paths;
}

std::string profilePath() {
  const char* const path = std::getenv("ISKRA_PROFILE");
  return path != nullptr ? path : "";
}

/// Whether `predict` could have written the file: its header ends in the columns that that adds.
bool holdsPredictions(const std::string& path) {
  constexpr std::size_t kLongestHeader = std::size_t{4} << 20;
  std::string text(kLongestHeader, '\0');
  try {
    const auto source = io::ByteSource::open(io::listTextFiles(path).at(0), 0);
    std::span room = std::as_writable_bytes(std::span(text));
    while (const std::size_t count = room.empty() ? 0 : source->read(room))
      room = room.subspan(count);
  } catch (const Error&) {
    return false;
  }
  bool isQuoted = false;
  text.erase(std::ranges::find_if(text,
                                  [&](char next) {
                                    isQuoted = isQuoted != (next == '"');
                                    return next == '\n' && !isQuoted;
                                  }),
             text.end());
  text += ',';
  constexpr std::string_view kColumn = ",prediction";
  const std::size_t start = text.rfind(kColumn);
  if (start == std::string::npos) return false;
  std::string_view rest = std::string_view(text).substr(start + kColumn.size());
  while (rest.starts_with("_new")) rest.remove_prefix(4);
  return rest == "," || rest.starts_with(",probability_") || rest.starts_with(",\"probability_");
}

void checkKind(const std::string& path, OutputKind kind) {
  if (kind == OutputKind::kModel)
    return checkReplaceable(path, ml::kModelMarker, "a model", kAdvice);
  if (kind == OutputKind::kReport)
    return checkReplaceable(path, report::kPageMarker, "a report of Iskra's", kAdvice);
  std::error_code absent;
  if (fs::is_regular_file(path, absent) && !fs::is_empty(path) && !holdsPredictions(path))
    fail("{} exists and is not a table of predictions, so it is not overwritten; {}",
         printable(path), kAdvice);
}

}  // namespace

void Outputs::addOptionsTo(CLI::App& command) {
  command.add_flag("--overwrite", overwrites_,
                   "Replace files even if they are not earlier outputs of the same kind");
}

void Outputs::applyToProfile(const Names& inputs) const {
  try {
    if (overwrites_ && !profilePath().empty() && !isAmong(profilePath(), filesOf(inputs)))
      setenv("ISKRA_OVERWRITE_PROFILE", "1", 1);
  } catch (const Error&) {
    // The job will say which input is missing.
  }
}

void Outputs::check(const Context& context,
                    const std::vector<std::pair<std::string, OutputKind>>& outputs,
                    const Names& inputs) const {
  context.onRoot([&] {
    Names taken = filesOf(inputs);
    if (!profilePath().empty()) taken.push_back(profilePath());
    for (const auto& [path, kind] : outputs) {
      if (path.empty()) continue;
      if (isAmong(path, taken))
        fail("{} would be overwritten, but this command also uses it; choose another path",
             printable(path));
      taken.push_back(path);
      if (!overwrites_) checkKind(path, kind);
      // Better to learn now than after the work.
      AtomicOutput(path).create();
    }
  });
}

}  // namespace iskra::cli
