#include "input.hpp"

namespace iskra::cli {
namespace {

constexpr CsvOptionNames kOptionNames{.header = "--header",
                                      .noHeader = "--no-header",
                                      .delimiter = "--delimiter",
                                      .skipRows = "--skip-rows",
                                      .encoding = "--encoding",
                                      .nullValue = "--null",
                                      .decimal = "--decimal",
                                      .dayFirst = "--day-first",
                                      .monthFirst = "--month-first",
                                      .types = "--type",
                                      .doubledQuotes = "--quoting doubled",
                                      .noQuotes = "--quoting none",
                                      .keepAllRows = "--keep-all-rows"};

}  // namespace

void Input::addOptionsTo(CLI::App& command) {
  command.add_option("FILE", files_, "CSV files, folders or patterns; may be compressed")
      ->required();
  const auto add = [&](const std::string& name, auto&& target, const std::string& description) {
    return command.add_option(name, target, description)->group("Reading files");
  };
  const auto addFlag = [&](const std::string& name, std::optional<bool>& target, bool value,
                           const std::string& description) {
    command
        .add_flag_callback(
            name, [&target, value] { target = value; }, description)
        ->group("Reading files");
  };
  add("--ranks", ranks_, "Processes to use; by default one for small files, all cores for large")
      ->check(CLI::Range(1, 4096).description(""));
  add("--delimiter", delimiter_, "Between cells, if it is not found by itself; 'tab' for a tab");
  add("--null", options_.nullValue, "Another text that means null");
  add("--encoding", options_.encoding, "If not UTF-8: latin1, windows-1252, utf-16 and so on");
  add("--skip-rows", options_.skipRows, "Lines before the header");
  add("--decimal", options_.decimal, "The decimal mark: . or ,");
  add("--type", types_, "A column's type: integer, double, boolean, date, timestamp or string")
      ->type_name("COL=TYPE")
      ->allow_extra_args(false);
  add("--quoting", quoting_,
      "A quote inside a quoted cell is doubled or follows a backslash; or no cell is quoted")
      ->check(CLI::IsMember({"doubled", "backslash", "none"}));
  command
      .add_flag("--keep-all-rows", options_.keepAllRows,
                "Read comments, a row of units and a row of totals as data")
      ->group("Reading files");
  addFlag("--header", options_.header, true, "The first row is names, even if it looks like data");
  addFlag("--no-header", options_.header, false, "The first row is data");
  addFlag("--day-first", options_.dayFirst, true, "01/02/2024 is in February");
  addFlag("--month-first", options_.dayFirst, false, "01/02/2024 is in January");
}

CsvOptions Input::options() const {
  CsvOptions options = options_;
  options.optionNames = kOptionNames;
  if (!quoting_.empty()) {
    options.quoting = quoting_ == "doubled" ? CsvQuoting::kDoubled
                      : quoting_ == "none"  ? CsvQuoting::kNone
                                            : CsvQuoting::kBackslash;
  }
  if (delimiter_ == "tab" || delimiter_ == "\\t") {
    options.delimiter = '\t';
  } else if (!delimiter_.empty()) {
    if (delimiter_.size() > 1)
      fail("--delimiter is {}; give one character, or 'tab'", inQuotes(delimiter_));
    options.delimiter = delimiter_[0];
  }
  for (const std::string& entry : types_) {
    const std::size_t equals = entry.rfind('=');
    if (equals == std::string::npos)
      fail("--type is {}; write it as COL=TYPE, such as zip=string", inQuotes(entry));
    const DataType type = parseTypeName(entry.substr(equals + 1));
    // On the command line, "float" has its everyday meaning, and loses no digits.
    options.types[entry.substr(0, equals)] = isFloating(type) ? DataType(DataType::kDouble) : type;
  }
  return options;
}

}  // namespace iskra::cli
